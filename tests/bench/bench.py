"""Hands each row a Lodge, a Taskwarrior or the floor, filled with the same tasks."""

import json
import os
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import inputs
from measure import MAX_RUNS, Failed, Program, medians


@dataclass(frozen=True)
class Options:
    lodge: Path
    sizes: list[int]
    seed: int
    linked: bool
    idle_seconds: float
    soak_minutes: float


def program(name: str, folder: Path, **env: str) -> Program:
    path = shutil.which(name)
    if not path:
        raise Failed(f"{name} is not an executable program.")
    return Program(
        path, folder, {"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "Europe/Berlin", "LANG": "C.UTF-8", **env}
    )


def copy_durably(source: str, destination: str) -> None:
    """Otherwise the first commits would also pay for writing out the copy."""
    shutil.copy2(source, destination)
    with open(destination, "rb") as file:
        os.fsync(file.fileno())


def open_ids(lodge: Program) -> list[str]:
    return [str(finding["id"]) for finding in json.loads(lodge.output("task", "list", "--json"))]


class Bench:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.options = options
        self.largest = max(options.sizes)
        self._scratch = scratch
        self._copies: list[Path] = []
        self._sqlite = program("sqlite3", scratch)
        self._floor_database = str(scratch / "floor.db")
        self._sqlite.output(self._floor_database, "PRAGMA journal_mode=WAL; CREATE TABLE t(id INTEGER PRIMARY KEY, x)")

    def floor(self, run: int) -> float:
        """One durable insert by the `sqlite3` command: the least that a capture could cost."""
        return self._sqlite.seconds(self._floor_database, f"PRAGMA synchronous=FULL; INSERT INTO t(x) VALUES ({run})")

    def median_floor(self) -> float:
        return medians(self.floor)[0]

    @staticmethod
    def growth_allowed(size: int) -> int:
        """Targets are set at 100,000 findings. At ten times that, time may grow twelvefold."""
        return 12 if size >= 1_000_000 else 1

    def tasks(self, size: int) -> Iterator[inputs.Task]:
        return inputs.tasks(size, self.options.seed, self.options.linked)

    def one_per_run(self, ids: list[str]) -> list[str]:
        return random.Random(self.options.seed).sample(ids, MAX_RUNS + 1)

    def input_file(self, form: str, size: int, other_seed: bool = False) -> str:
        """The stored tasks in one of `inputs.WRITERS`' forms, or as many different ones."""
        seed = self.options.seed + other_seed
        path = self._scratch / f"{form}-{size}-{seed}.json"
        if not path.exists():
            with path.open("w") as file:
                inputs.WRITERS[form](inputs.tasks(size, seed, self.options.linked), file)
        return str(path)

    def lodge(self, size: int, **env: str) -> Program:
        """A Lodge of the caller's own with `size` findings."""

        def at(folder: Path, **env: str) -> Program:
            return program(str(self.options.lodge), folder, LODGE_HOME=str(folder / "lodge"), **env)

        def fill(folder: Path) -> None:
            if not size:
                at(folder).output("task", "list")
            elif self.options.linked:
                at(folder).output("import", "taskwarrior", self.input_file("taskwarrior", size))
            else:
                at(folder).output("task", "ingest", self.input_file("findings", size))

        return at(self._copy_of(f"lodge-{size}", fill), **env)

    def taskwarrior(self, size: int) -> Program:
        """A Taskwarrior of the caller's own with the same tasks."""

        def fill(folder: Path) -> None:
            (folder / ".task").mkdir()
            (folder / ".taskrc").write_text(
                "confirmation=off\nrecurrence.confirmation=no\nhooks=off\nnews.version=2.6.0\n"
            )
            program("task", folder).seconds("import", self.input_file("taskwarrior", size))
            # The first report moves closed tasks to their own file.
            program("task", folder).seconds("next")

        return program("task", self._copy_of(f"taskwarrior-{size}", fill))

    def clean_up(self) -> None:
        while self._copies:
            shutil.rmtree(self._copies.pop())

    def _copy_of(self, name: str, fill: Callable[[Path], None]) -> Path:
        original = self._scratch / name
        if not original.exists():
            unfinished = Path(tempfile.mkdtemp(dir=self._scratch))
            fill(unfinished)
            unfinished.rename(original)
        copy = self._scratch / f"copy-{len(self._copies)}"
        self._copies.append(copy)
        shutil.copytree(original, copy, copy_function=copy_durably)
        return copy
