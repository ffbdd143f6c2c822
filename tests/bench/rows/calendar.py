"""Rows for planning."""

import json
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from measure import medians
from table import Row, in_floors

FINDINGS = 1_000


def plan(bench: Bench) -> Iterator[Row]:
    lines = Path(bench.input_file("findings", FINDINGS))
    array = lines.with_suffix(".array.json")
    array.write_text(json.dumps([json.loads(line) for line in lines.read_text().splitlines()]))
    trials = {
        "stored": bench.lodge(FINDINGS).trial("calendar", "plan", "--dry-run", "--json"),
        "in a file": bench.lodge(0).trial("calendar", "plan", "--dry-run", "--json", "--findings", str(array)),
    }
    for where, trial in trials.items():
        ours, one_floor = medians(trial, bench.floor)
        yield in_floors(f"`calendar plan`, {FINDINGS:,} findings {where}", ours, one_floor, 10)
