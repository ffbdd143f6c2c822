"""A daemon in steady use for a long time, which must not grow."""

import itertools
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from table import Row, under

from .daemon import answer_seconds, reply_seconds, settled_daemon
from .sweep import BOT_COMMANDS, each


def heap_mib(pid: int) -> float:
    """Without the program's own pages, which come and go."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def soak(bench: Bench) -> Iterator[Row]:
    """Compares the second quarter, when every cache is warm, with the last."""
    minutes = bench.options.soak_minutes
    heaps: list[list[float]] = [[], [], [], []]
    handles = [0] * 4
    with settled_daemon(bench) as daemon:
        start, pid = time.perf_counter(), daemon.process.pid
        for turn, command in enumerate(itertools.cycle(each(BOT_COMMANDS))):
            if (quarter := int((time.perf_counter() - start) / (15 * minutes))) > 3:
                break
            reply_seconds(daemon, f"collect parcel x{turn}")
            answer_seconds(daemon, command)
            daemon.lodge.output("note", f"thought {turn}")
            heaps[quarter].append(heap_mib(pid))
            handles[quarter] = max(handles[quarter], len(os.listdir(f"/proc/{pid}/fd")))
            if turn % 100 == 0:
                lately = heaps[quarter][-100:]
                spread = f"{min(lately):.1f} to {max(lately):.1f} MiB, median {statistics.median(lately):.1f}"
                print(f"turn {turn}: {spread}; {handles[quarter]} open files", file=sys.stderr)
    work = f"{minutes:g} minutes of steady use, {turn:,} captures, commands and notes"
    for name, of in (("median", statistics.median), ("peak", max)):
        yield under(f"{work}: {name} heap's growth from {of(heaps[1]):.1f} MiB", of(heaps[3]) - of(heaps[1]), 2, "MiB")
    yield under(f"the same: growth from {handles[1]} open files", handles[3] - handles[1], 4, "files")
