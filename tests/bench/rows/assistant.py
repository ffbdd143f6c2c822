"""The row that sizes a chat turn's fixed prompt."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

from bench import Bench
from table import Row, verdict

# Fewer than the tokenizers that were tried give for this JSON, so the count errs high.
BYTES_PER_TOKEN = 3.4


class Listener(BaseHTTPRequestHandler):
    """Measures what it is sent, and says hello."""

    size = 0

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        Listener.size = len(json.dumps([request["messages"], request["tools"]], separators=(",", ":")))
        chunk = {"choices": [{"index": 0, "delta": {"content": "Hello."}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the table."""


def prompt(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(bench.largest)
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        for key, value in {"provider": "openai-compat", "model": "listener", "base_url": address}.items():
            lodge.output("config", "set", f"models.listener.{key}", value)
        lodge.output("ask", "hello")
        server.shutdown()
    tokens = round(Listener.size / BYTES_PER_TOKEN)
    work = f"a chat turn's fixed prompt, {bench.largest:,} stored"
    yield Row(work, f"at most {tokens:,} tokens", target="under 2,000", result=verdict(tokens < 2000))
