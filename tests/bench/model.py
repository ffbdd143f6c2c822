"""A model on loopback, which a Lodge is set to use."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from measure import Program

Request = dict[str, Any]


@contextmanager
def model_for(lodge: Program, answer: Callable[[Request], str]) -> Iterator[list[Request]]:
    """Gives the requests that it has had."""
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            streams = request.get("stream")
            choice = {"index": 0, "delta" if streams else "message": {"content": answer(request)}, "finish_reason": "stop"}
            body = json.dumps({"choices": [choice]})
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

        def log_message(self, format: str, *args: object) -> None:
            """Keeps requests out of the table."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        for key, value in {"provider": "openai-compat", "model": "bench", "base_url": address}.items():
            lodge.output("config", "set", f"models.bench.{key}", value)
        yield requests
        server.shutdown()
