"""Rows for calls to `lodge mcp`, from the request to its answer."""

import json
import subprocess
import time
from collections.abc import Iterator

from bench import Bench
from measure import Failed, medians
from table import Row, in_floors

CALLS: list[tuple[str, dict[str, object]]] = [
    ("task_add", {"text": "collect the parcel tomorrow"}),
    ("hub_priority", {}),
    ("hub_priority", {"filter": "cellar"}),
    ("hub_priority", {"filter": "is:done"}),
    ("search", {"query": "cellar"}),
    ("search", {"query": "+medical"}),
    ("show", {"id": 1}),
]


def calls(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(bench.largest)
    with subprocess.Popen(
        [lodge.path, "mcp"], env=lodge.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(method: str, params: dict[str, object]) -> float:
            assert server.stdin and server.stdout
            request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
            start = time.perf_counter()
            print(request, file=server.stdin, flush=True)
            answer = server.stdout.readline()
            elapsed = time.perf_counter() - start
            if '"result"' not in answer or '"isError":true' in answer:
                raise Failed(f"lodge mcp answered {request} with {answer}")
            return elapsed

        client = {"name": "bench", "version": "1"}
        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        for name, arguments in CALLS:
            params: dict[str, object] = {"name": name, "arguments": arguments}
            ours, floor = medians(lambda _, params=params: ask("tools/call", params), bench.floor)
            yield in_floors(f"MCP `{name} {json.dumps(arguments)}`, {bench.largest:,} stored", ours, floor, 25)
