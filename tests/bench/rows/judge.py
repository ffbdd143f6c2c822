"""Rows that count the calls of a judgement."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

from bench import Bench
from table import Row, verdict


class NeutralModel(BaseHTTPRequestHandler):
    """Gives every finding a 5."""

    calls = 0

    def do_POST(self) -> None:
        NeutralModel.calls += 1
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        findings = request["response_format"]["json_schema"]["schema"]["properties"]
        content = json.dumps({finding: {"reason": "Ordinary.", "score": 5} for finding in findings})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the table."""


def calls(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(bench.largest)
    with HTTPServer(("127.0.0.1", 0), NeutralModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        for key, value in {"provider": "openai-compat", "model": "neutral", "base_url": address}.items():
            lodge.output("config", "set", f"models.neutral.{key}", value)
        for when, wanted, target in (("at first", range(1, 5), "at most 4"), ("again", range(1), "none")):
            NeutralModel.calls = 0
            lodge.output("hub", "priority", "--judge")
            work, made = f"`hub priority --judge`, {bench.largest:,} stored, {when}", NeutralModel.calls
            yield Row(work, f"{made} model calls", target=target, result=verdict(made in wanted))
        server.shutdown()
