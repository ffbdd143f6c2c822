"""The groups of rows, by the name that `--only` takes. To add one, write a function that yields rows and list it."""

from collections.abc import Callable, Iterator

from bench import Bench
from table import Row

from . import assistant, calendar, code, daemon, health, judge, mcp, runs, soak, sweep, tasks, vault, web

GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "floor": tasks.floor,
    "add": tasks.add,
    "done": tasks.done,
    "priority": tasks.priority,
    "list": tasks.listing,
    "other": sweep.commands,
    "busy": tasks.capture_during_ingest,
    "stage": runs.stage,
    "judge": judge.calls,
    "prompt": assistant.prompt,
    "turn": assistant.turn,
    "vault": vault.notes,
    "search": vault.findings,
    "health": health.apple_import,
    "plan": calendar.plan,
    "code": code.audit_and_graph,
    "web": web.pages,
    "web-idle": web.idle,
    "mcp": mcp.calls,
    "reply": daemon.reply,
    "bot": sweep.bot_commands,
    "backlog": daemon.backlog,
    "idle": daemon.idle,
    "soak": soak.soak,
}
