"""The least of a Bot API that a daemon needs, on loopback.

It has no thread, so that no hand-over between threads is counted against Lodge: it serves only inside `serve_until`.
"""

import json
import re
import selectors
import socket
import time
from collections.abc import Callable
from typing import Any

OWNER = {"id": 5_000_000_001, "is_bot": False, "first_name": "Owner"}
CHAT = {"id": OWNER["id"], "type": "private", "first_name": "Owner"}
BOT = {"id": 7_000_000_001, "is_bot": True, "first_name": "Lodge", "username": "lodge_bench_bot"}
BOT_FLAGS = ("can_join_groups", "can_read_all_group_messages", "supports_inline_queries", "has_main_web_app")
FIXED_RESULTS: dict[str, object] = {
    "getme": BOT | dict.fromkeys(BOT_FLAGS, False),
    "getwebhookinfo": {"url": "", "has_custom_certificate": False, "pending_update_count": 0},
}


class BotApi:
    def __init__(self) -> None:
        self.unconfirmed: list[dict[str, Any]] = []
        # The text of each message, with its time of arrival.
        self.sent: list[tuple[str, float]] = []
        self._last_id = 0
        self._poll: tuple[socket.socket, int, float] | None = None
        self._buffers: dict[socket.socket, bytes] = {}
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ, self._listener)

    def close(self) -> None:
        for connection in (self._listener, *self._buffers):
            connection.close()
        self._selector.close()

    @property
    def env(self) -> dict[str, str]:
        return {
            "TELEGRAM_API_URL": f"http://127.0.0.1:{self._listener.getsockname()[1]}",
            "TELEGRAM_BOT_TOKEN": f"{BOT['id']}:BENCH-token-for-the-loopback-api-001",
            "TELEGRAM_ALLOWED_USERS": str(OWNER["id"]),
        }

    def is_polled(self) -> bool:
        return self._poll is not None

    def say(self, text: str) -> None:
        """Queues a message from the owner, and hands it at once to a waiting poll."""
        message = self._message(OWNER, text)
        self.unconfirmed.append({"update_id": message["message_id"], "message": message})
        self._answer_poll()

    def serve_until(self, done: Callable[[], bool], seconds: float) -> bool:
        """Returns whether `done` came true in time."""
        deadline = time.perf_counter() + seconds
        while not done():
            if (left := deadline - time.perf_counter()) <= 0:
                return False
            for key, _ in self._selector.select(min(left, 0.25)):
                if key.data is self._listener:
                    self._accept()
                else:
                    self._read(key.data)
            self._answer_poll()
        return True

    def serve_for(self, seconds: float) -> None:
        self.serve_until(lambda: False, seconds)

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._buffers[connection] = b""
        self._selector.register(connection, selectors.EVENT_READ, connection)

    def _read(self, connection: socket.socket) -> None:
        try:
            received = connection.recv(1 << 16)
        except ConnectionError:
            received = b""
        if not received:
            self._selector.unregister(connection)
            del self._buffers[connection]
            connection.close()
            if self._poll and self._poll[0] is connection:
                self._poll = None
            return
        self._buffers[connection] += received
        head, complete, body = self._buffers[connection].partition(b"\r\n\r\n")
        length = re.search(rb"(?im)^content-length: *(\d+)", head)
        if complete and len(body) >= (int(length[1]) if length else 0):
            self._buffers[connection] = b""
            method = head.split()[1].rpartition(b"/")[2].decode().lower()
            self._call(connection, method, json.loads(body) if body.startswith(b"{") else {})

    def _call(self, connection: socket.socket, method: str, params: dict[str, Any]) -> None:
        if method == "getupdates":
            self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= params.get("offset", 0)]
            deadline = time.perf_counter() + min(params.get("timeout", 0), 50)
            self._poll = (connection, min(params.get("limit", 100), 100), deadline)
        elif method in ("sendmessage", "sendphoto", "editmessagetext", "editmessagereplymarkup"):
            text = params.get("text", "unchanged")
            if method.startswith("send"):
                self.sent.append((text, time.perf_counter()))
            self._reply(connection, self._message(BOT, text))
        else:
            self._reply(connection, FIXED_RESULTS.get(method, True))

    def _answer_poll(self) -> None:
        if self._poll:
            connection, limit, deadline = self._poll
            if self.unconfirmed or time.perf_counter() >= deadline:
                self._poll = None
                self._reply(connection, self.unconfirmed[:limit])

    def _message(self, sender: dict[str, object], text: str) -> dict[str, object]:
        self._last_id += 1
        return {"message_id": self._last_id, "date": int(time.time()), "chat": CHAT, "from": sender, "text": text}

    def _reply(self, connection: socket.socket, result: object) -> None:
        body = json.dumps({"ok": True, "result": result}).encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        try:
            connection.sendall(head + body)
        except ConnectionError:
            pass  # The next read finds the connection closed.
