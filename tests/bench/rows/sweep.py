"""Every other command and bot command, at each size. A size gets one row, for its slowest, and one for each miss."""

import statistics
import sys
import time
from collections.abc import Iterator

from bench import Bench, open_ids
from measure import Program, Trial, medians
from table import Row, in_floors, ms

from .daemon import Daemon, settled_daemon
from .tasks import capture

# Those that need nothing but findings. A command that needs a model, a service or a file has a group of its own.
COMMANDS = """today; stats; status; doctor; review; idea; usage; tick; list-approvals; hub priority --tag phone;
    hub priority --domain work --due 7; filter list; facts list; facts add --subject me --predicate likes --value tea;
    note a thought; vault tasks; ask parcel; jobs list; jobs history; egress status; egress log; config check;
    outbox list; models list; calendar list; calendar agenda; calendar busy; calendar plan --dry-run; research job list;
    research digest; medical show; medical review; medical supplements list; project list; runs list; workflows; role list;
    incident list; playbook list; pack list; memory list; skill list; telemetry status; brief --all; fleet list"""
BOT_COMMANDS = """/help; /today; /wrapup; /priority; /list; /idea; /review; /search parcel; /status; /usage; /pending; /runs;
    /brief; /fleet"""
# Planning has a target of its own, at 1,000 findings.
WITHOUT_TARGET = {"calendar plan --dry-run"}
LIMIT = 25


def each(listed: str) -> list[str]:
    return [command.strip() for command in listed.split(";")]


def summary(kind: str, size: int, times: dict[str, float], floor: float) -> Iterator[Row]:
    print(*(f"{ms(seconds):>10}  {name}" for name, seconds in times.items()), sep="\n", file=sys.stderr)
    bounded = {name: seconds for name, seconds in times.items() if name not in WITHOUT_TARGET}
    slowest, *rest = sorted(bounded, key=bounded.__getitem__, reverse=True)
    yield in_floors(f"slowest of {len(bounded)} {kind}, {size:,} stored: `{slowest}`", times[slowest], floor, LIMIT)
    for name in (name for name in rest if times[name] > LIMIT * floor):
        yield in_floors(f"`{name}`, {size:,} stored", times[name], floor, LIMIT)
    for name in sorted(WITHOUT_TARGET & times.keys()):
        yield Row(f"`{name}`, {size:,} stored", ms(times[name]), f"floor: {ms(floor)}", f"{times[name] / floor:,.2f} floors")


def trials(bench: Bench, lodge: Program) -> dict[str, Trial]:
    ids = bench.one_per_run(open_ids(lodge))

    def undo(run: int) -> float:
        capture(lodge)(run)
        return lodge.seconds("undo")

    return {
        "task show": lambda run: lodge.seconds("task", "show", ids[run]),
        "task edit": lambda run: lodge.seconds("task", "edit", ids[run], "--title", f"a better title {run}"),
        "task snooze": lambda run: lodge.seconds("task", "snooze", ids[run], "--until", "tomorrow"),
        "undo": undo,
        **{command: lodge.trial(*command.split()) for command in each(COMMANDS)},
    }


def commands(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        times = {name: medians(trial)[0] for name, trial in trials(bench, bench.lodge(size)).items()}
        yield from summary("other commands", size, times, bench.median_floor())


def answer_seconds(daemon: Daemon, command: str) -> float:
    daemon.api.serve_for(1.1)
    daemon.api.sent.clear()
    start = time.perf_counter()
    daemon.api.say(command)
    daemon.wait_for(f"answer {command}", lambda: bool(daemon.api.sent))
    return daemon.api.sent[0][1] - start


def bot_commands(bench: Bench) -> Iterator[Row]:
    with settled_daemon(bench) as daemon:
        times = {name: statistics.median(answer_seconds(daemon, name) for _ in range(3)) for name in each(BOT_COMMANDS)}
    yield from summary("bot commands", bench.largest, times, bench.median_floor())
