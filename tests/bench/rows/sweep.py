"""Every other command and bot command, at each size. A size gets one row, for its slowest, and one for each miss."""

import json
import shlex
import sqlite3
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, closing
from pathlib import Path

from bench import Bench, open_ids
from measure import Program
from table import Row, in_floors, ms

from .daemon import answer_seconds, settled_daemon
from .runs import with_project

TOUR = [line for line in (Path(__file__).parents[1] / "tour.txt").read_text().splitlines() if not line.startswith("#")]
ROUNDS = 5
# As in the tour, * marks a larger output: here a picture of the whole week.
BOT_COMMANDS = """/help; /today; /wrapup; /priority; /priority cellar; /list; /idea; /review; /filter; /search parcel; /show 1;
    /edit 1 p2; /snooze 2 tomorrow; /undo; /note a thought; /memory; */plan; /status; /doctor; /usage; /stats; /pending; /runs;
    /brief; /fleet; /watches; /incident; /playbook"""
LIMIT = 25


def each(listed: str) -> list[str]:
    return [command.strip() for command in listed.split(";")]


def summary(bench: Bench, kind: str, size: int, times: dict[str, float]) -> Iterator[Row]:
    print(*(f"{ms(seconds):>10}  {name}" for name, seconds in times.items()), sep="\n", file=sys.stderr)
    floor, limit = bench.median_floor(), LIMIT * bench.growth_allowed(size)
    bounded = [name for name in times if not name.startswith("*")]
    slowest, *rest = sorted(bounded, key=times.__getitem__, reverse=True)
    yield in_floors(f"slowest of {len(bounded)} {kind}, {size:,} stored: `{slowest}`", times[slowest], floor, limit)
    for name in (name for name in rest if times[name] > limit * floor):
        yield in_floors(f"`{name}`, {size:,} stored", times[name], floor, limit)
    for name in (name for name in times if name not in bounded and size == bench.largest):
        yield Row(f"`{name[1:]}`, {size:,} stored", ms(times[name]), f"floor: {ms(floor)}")


def furnished(bench: Bench, size: int) -> Program:
    """A Lodge that has something of everything: a project with a finished run, a note, lab results and a site."""
    lodge = with_project(bench, size)
    for name, text in {
        "labs.csv": "marker,value,unit,date\nferritin,20,ng/mL,2026-01-05\n",
        "site/index.html": "<title>Home</title><h1>Home</h1>",
        "lodge/vault/parcel.md": "The parcel comes on Monday.\n",
        "project/greet.py": "def greet() -> None: ...\n",
    }.items():
        (lodge.folder / name).parent.mkdir(exist_ok=True)
        (lodge.folder / name).write_text(text)
    lodge.output("config", "set", "seo.sites.own.url", "https://example.org")
    lodge.output("config", "set", "seo.sites.own.folder", str(lodge.folder / "site"))
    lodge.output("run", "add a line", "--yes")
    lodge.output("runs", "wait", "1")
    lodge.output("incident", "start", "the disk is full")
    lodge.output("incident", "abort", "--reason", "a false alarm")
    return lodge


def tour_times(lodge: Program) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)
    ids, new = open_ids(lodge), ""
    with closing(sqlite3.connect(lodge.folder / "lodge/lodge.db")) as database:
        for round_ in range(1, ROUNDS + 1):
            for line in TOUR:
                [(approval,)] = database.execute("SELECT max(id) FROM approvals").fetchall()
                args = shlex.split(line.lstrip("*").format(n=round_, id=ids[round_], new=new, approval=approval))
                start = time.perf_counter()
                if "--json" in args:
                    new = json.loads(lodge.output(*args))["id"]
                    times[line].append(time.perf_counter() - start)
                else:
                    times[line].append(lodge.seconds(*args))
    return {line: statistics.median(taken) for line, taken in times.items()}


def commands(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        lodge = furnished(bench, size)
        with chdir(lodge.folder):
            times = tour_times(lodge)
        yield from summary(bench, "other commands", size, times)


def bot_commands(bench: Bench) -> Iterator[Row]:
    with settled_daemon(bench) as daemon:
        rounds = [{name: answer_seconds(daemon, name) for name in each(BOT_COMMANDS)} for _ in range(ROUNDS)]
    times = {name: statistics.median(taken[name] for taken in rounds) for name in rounds[0]}
    yield from summary(bench, "bot commands", bench.largest, times)
