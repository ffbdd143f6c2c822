"""Rows for calls to `lodge mcp`, from the request to its answer."""

import json
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from bench import Bench
from measure import Failed, Program
from table import Row

from .sweep import ROUNDS, furnished, summary

CALLS: list[tuple[str, dict[str, object]]] = [
    ("task_add", {"text": "collect the parcel tomorrow"}),
    ("hub_priority", {}),
    ("hub_priority", {"filter": "cellar"}),
    ("hub_priority", {"filter": "is:done"}),
    ("search", {"query": "cellar"}),
    ("search", {"query": "+medical"}),
    ("show", {"id": 1}),
    ("note_add", {"text": "a thought"}),
    ("fact_set", {"subject": "me", "predicate": "likes", "value": "tea"}),
    ("research", {}),
    ("research_watch", {"text": "heat pumps https://example.org/feed"}),
    ("calendar", {}),
    ("calendar_plan", {}),
    ("runs", {}),
    ("runs", {"id": 1, "diff": True}),
    ("run_start", {"request": "add a line"}),
    ("run_control", {"id": 1, "action": "merge"}),
    ("approvals", {}),
    ("audit", {}),
    ("code_impact", {"target": "greet"}),
    ("seo", {"workflow": "technical-audit"}),
    ("incidents", {}),
]


def calls(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        yield from summary(bench, "MCP calls", size, call_times(furnished(bench, size)))


def call_times(lodge: Program) -> dict[str, float]:
    incident = json.loads(lodge.output("incident", "list", "--json"))[0]["id"]
    task = json.loads(lodge.output("task", "add", "one that is not private", "--json"))["id"]
    wanted = [
        *CALLS,
        ("task_update", {"ids": [task], "note": "a remark"}),
        ("incident_note", {"id": incident, "text": "it began at noon"}),
    ]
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
        # Few rounds, since only twenty proposals may wait.
        return {
            f"{name} {json.dumps(arguments)}": median(
                ask("tools/call", {"name": name, "arguments": arguments}) for _ in range(ROUNDS)
            )
            for name, arguments in wanted
        }
