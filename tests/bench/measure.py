"""Times whole processes."""

import itertools
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MAX_RUNS = 31
MIN_RUNS = 3
SECONDS_PER_SIDE = 3.0

# One run of something, given the run's number; returns its seconds.
Trial = Callable[[int], float]


class Failed(Exception):
    """The work was not done, so its time means nothing."""


@dataclass(frozen=True)
class Program:
    """A program with its own folder and environment."""

    path: str
    folder: Path
    env: dict[str, str]

    @property
    def log(self) -> Path:
        return self.folder / "stderr.log"

    def failure(self, what: str) -> Failed:
        return Failed(f"{Path(self.path).name} {what}:\n{self.log.read_text(errors='replace')[-2000:]}")

    def seconds(self, *args: str) -> float:
        """Runs once with the output discarded. `subprocess` would add a good part of a floor to each side."""
        with open(os.devnull, "r+b") as null, self.log.open("wb") as log:
            streams = [(os.POSIX_SPAWN_DUP2, file.fileno(), fd) for fd, file in enumerate((null, null, log))]
            start = time.perf_counter()
            _, status = os.waitpid(os.posix_spawn(self.path, [self.path, *args], self.env, file_actions=streams), 0)
            elapsed = time.perf_counter() - start
        if status:
            raise self.failure(f"{' '.join(args)} exited {os.waitstatus_to_exitcode(status)}")
        return elapsed

    def trial(self, *args: str) -> Trial:
        return lambda _: self.seconds(*args)

    def output(self, *args: str) -> str:
        done = subprocess.run(
            [self.path, *args], env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failed(f"{Path(self.path).name} {' '.join(args)} exited {done.returncode}:\n{done.stderr[-2000:]}")
        return done.stdout

    def peak_mib(self, *args: str) -> float:
        """Asks GNU time, because the peak that Linux reports for our own child includes this interpreter's memory."""
        report = self.folder / "peak"
        Program("/usr/bin/time", self.folder, self.env).seconds("-f", "%M", "-o", str(report), self.path, *args)
        return int(report.read_text()) / 1024

    @contextmanager
    def running(self, *args: str) -> Iterator[subprocess.Popen[bytes]]:
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [self.path, *args], env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def medians(*sides: Trial) -> list[float]:
    """Runs the sides in turn, so that a busy moment hits them all. Run 0 warms the cache; a slow side stops early."""
    for side in sides:
        side(0)
    times: list[list[float]] = [[] for _ in sides]
    for run, (side, taken) in itertools.product(range(1, MAX_RUNS + 1), zip(sides, times)):
        if len(taken) < MIN_RUNS or sum(taken) < SECONDS_PER_SIDE:
            taken.append(side(run))
    return [statistics.median(taken) for taken in times]


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    """Its own time to the nanosecond, and that of finished children to the clock tick."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    own_clock = ~pid << 3 | 2  # What clock_getcpuclockid(3) gives.
    return time.clock_gettime(own_clock) + sum(map(int, after_name[13:15])) / os.sysconf("SC_CLK_TCK")
