"""Rows for pipeline runs."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from bench import Bench, open_ids, program
from measure import Failed, Program, medians
from table import Row, in_floors, ms

FILES = 100
COMMITS = 100
# With their stages, the checks counting as one.
WORKFLOWS = {"quick": 2, "default": 8}
DEADLINE_SECONDS = 60

MODEL = """
[models.script]
provider = "command"
command = ["sh", "-c", '''
case $LODGE_ROLE in
generator) echo more >> file-0;;
researcher) echo '{"questions": ["Q"], "answers": [], "summary": "S"}';;
planner) echo '{"questions": [], "summary": "S", "sprints": [{"title": "T", "scope": "S", "paths": ["file-0"],
    "criteria": ["C"], "nonGoals": [], "checks": [], "dependsOn": []}]}';;
curator) echo '{"files": [], "patterns": [], "pitfalls": [], "reuse": [], "summary": "S"}';;
evaluator) echo '{"criteria": [{"criterion": 1, "evidence": "E", "met": true}], "problems": [], "summary": "S",
    "verdict": "pass"}';;
esac''']
local = true
"""


def with_project(bench: Bench, size: int) -> Program:
    """A Lodge with a project, whose agents and check take no time."""
    lodge = bench.lodge(size)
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
    return lodge


def stage(bench: Bench) -> Iterator[Row]:
    """Times a run from `do --yes` to its merge approval."""
    lodge = with_project(bench, bench.largest)
    ids = iter(open_ids(lodge))

    # `runs wait` looks too seldom for this.
    with closing(sqlite3.connect(lodge.folder / "lodge/lodge.db")) as database:

        def whole_run(workflow: str, _run: int) -> float:
            start = time.perf_counter()
            lodge.seconds("do", next(ids), "--workflow", workflow, "--yes")
            status = "queued"
            while status in ("queued", "running") and time.perf_counter() - start < DEADLINE_SECONDS:
                time.sleep(0.002)
                [(run, status)] = database.execute("SELECT id, status FROM runs ORDER BY id DESC LIMIT 1").fetchall()
            if status != "passed":
                raise Failed(f"A run is {status}:\n{lodge.output('runs', 'log', str(run))}")
            return time.perf_counter() - start

        for workflow, stages in WORKFLOWS.items():
            whole, one_floor = medians(partial(whole_run, workflow), bench.floor)
            work = f"a stage of `{workflow}` without its model and checks, {FILES} files"
            yield in_floors(work, whole / stages, one_floor, 25, f"the whole run of {stages} stages: {ms(whole)}")
