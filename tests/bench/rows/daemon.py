"""Rows for `lodge serve` with a bot."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from subprocess import Popen

from bench import Bench, open_ids
from bot_api import BotApi
from measure import Failed, Program, cpu_seconds, resident_mib
from table import Row, in_floors, under

BACKLOG = 1_000
PATIENCE = 60
# Lets the work of starting up end before anything is measured.
SETTLE = 3


@dataclass(frozen=True)
class Daemon:
    lodge: Program
    api: BotApi
    process: Popen[bytes]

    def wait_for(self, what: str, done: Callable[[], bool]) -> None:
        self.api.serve_until(lambda: done() or self.process.poll() is not None, PATIENCE)
        if not done() or self.process.poll() is not None:
            raise self.lodge.failure(f"serve did not {what}")


@contextmanager
def settled_daemon(bench: Bench) -> Iterator[Daemon]:
    with closing(BotApi()) as api:
        lodge = bench.lodge(bench.largest, **api.env)
        with lodge.running("serve") as process:
            daemon = Daemon(lodge, api, process)
            daemon.wait_for("poll", api.is_polled)
            api.serve_for(SETTLE)
            yield daemon


def reply_seconds(daemon: Daemon, text: str) -> float:
    api = daemon.api
    # Telegram allows a chat about one message a second, and a person types no faster.
    api.serve_for(1.1)
    daemon.wait_for("poll", api.is_polled)
    api.sent.clear()
    start = time.perf_counter()
    api.say(text)
    daemon.wait_for(f"answer {text!r}", lambda: any(text in sent for sent, _ in api.sent))
    return next(at for sent, at in api.sent if text in sent) - start


def answer_seconds(daemon: Daemon, command: str) -> float:
    daemon.api.serve_for(1.1)
    daemon.api.sent.clear()
    start = time.perf_counter()
    daemon.api.say(command.lstrip("*"))
    daemon.wait_for(f"answer {command}", lambda: bool(daemon.api.sent))
    return daemon.api.sent[0][1] - start


def reply(bench: Bench) -> Iterator[Row]:
    with settled_daemon(bench) as daemon:
        _warm_up, *times = (reply_seconds(daemon, f"collect parcel x{run}") for run in range(12))
    work = f"Telegram message to reply, {bench.largest:,} stored"
    yield in_floors(work, statistics.median(times), bench.median_floor(), 3)


def backlog_seconds(bench: Bench) -> float:
    with closing(BotApi()) as api:
        lodge = bench.lodge(0, **api.env)
        for number in range(BACKLOG):
            api.say(f"collect parcel x{number}")
        start = time.perf_counter()
        with lodge.running("serve") as process:
            Daemon(lodge, api, process).wait_for("confirm the backlog", lambda: not api.unconfirmed)
            elapsed = time.perf_counter() - start
        if (stored := len(open_ids(lodge))) != BACKLOG:
            raise Failed(f"{BACKLOG} confirmed messages left {stored} tasks.")
    return elapsed


def backlog(bench: Bench) -> Iterator[Row]:
    seconds = statistics.median(backlog_seconds(bench) for _ in range(5))
    yield in_floors(
        f"a backlog of {BACKLOG:,} messages, from start to all confirmed", seconds, bench.median_floor(), 250
    )


def idle(bench: Bench) -> Iterator[Row]:
    seconds = bench.options.idle_seconds
    with settled_daemon(bench) as daemon:
        for command in ("/today", "/search parcel", "/stats", "/plan", "collect the parcel"):
            answer_seconds(daemon, command)
        daemon.api.serve_for(2 * SETTLE)
        pid = daemon.process.pid
        start, cpu_before = time.perf_counter(), cpu_seconds(pid)
        memory = resident_mib(pid)
        while time.perf_counter() - start < seconds:
            daemon.api.serve_for(1)
            memory = max(memory, resident_mib(pid))
        share = (cpu_seconds(pid) - cpu_before) / (time.perf_counter() - start)
        daemon.wait_for("keep polling", daemon.api.is_polled)
    work = f"idle daemon for {seconds:g} s after use, {bench.largest:,} stored"
    yield under(f"{work}: memory", memory, 20, "MiB")
    yield under(f"{work}: CPU", 100 * share, 0.1, "% of a core")
