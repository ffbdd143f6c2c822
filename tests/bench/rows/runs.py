"""Rows for pipeline runs."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing

from bench import Bench, open_ids, program
from measure import Failed, medians
from table import Row, in_floors, ms

FILES = 100
COMMITS = 100
# The agent's, and the checks'.
STAGES = 2
DEADLINE_SECONDS = 60

MODEL = """
[models.script]
provider = "command"
command = ["sh", "-c", "echo more >> file-0"]
local = true
"""


def stage(bench: Bench) -> Iterator[Row]:
    """Times a run from `do --yes` to its merge approval, with an agent and a check that take no time."""
    lodge = bench.lodge(bench.largest)
    repository, home = lodge.folder / "project", lodge.folder / "lodge"
    git = program("git", lodge.folder)
    git.output("init", "-q", "-b", "main", str(repository))
    inside = ("-C", str(repository), "-c", "user.name=Bench", "-c", "user.email=bench@localhost")
    for number in range(FILES + COMMITS):
        (repository / f"file-{number % FILES}").write_text(f"line {number}\n" * 200)
        if number >= FILES:
            git.output(*inside, "add", ".")
            git.output(*inside, "commit", "-qm", f"Change {number}")
    with (home / "config.toml").open("a") as settings:
        settings.write(MODEL)
    lodge.output("project", "add", str(repository), "--check", "true")
    ids = bench.one_per_run(open_ids(lodge))

    # `runs wait` looks too seldom for this.
    with closing(sqlite3.connect(home / "lodge.db")) as database:

        def whole_run(run: int) -> float:
            start = time.perf_counter()
            lodge.seconds("do", ids[run], "--yes")
            status = "queued"
            while status in ("queued", "running") and time.perf_counter() - start < DEADLINE_SECONDS:
                time.sleep(0.002)
                [(status,)] = database.execute("SELECT status FROM runs ORDER BY id DESC LIMIT 1").fetchall()
            if status != "passed":
                raise Failed(f"A run is {status}:\n{lodge.output('runs', 'log', str(run + 1))}")
            return time.perf_counter() - start

        whole, one_floor = medians(whole_run, bench.floor)
    work = f"a pipeline stage without its model and checks, {FILES} files"
    yield in_floors(work, whole / STAGES, one_floor, 25, f"the whole run of {STAGES} stages: {ms(whole)}")
