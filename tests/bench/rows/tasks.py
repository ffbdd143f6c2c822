"""Rows for one-shot commands."""

import time
from collections.abc import Iterator

from bench import Bench, open_ids
from measure import Program, Trial, medians
from table import Row, faster, in_floors, ms, under


def capture(lodge: Program) -> Trial:
    return lambda run: lodge.seconds("task", "add", f"collect parcel number {run} tomorrow #errand")


def floor(bench: Bench) -> Iterator[Row]:
    yield Row("a floor: `sqlite3` commits one row", peer=ms(bench.median_floor()))


def write_row(bench: Bench, work: str, lodge: Trial, taskwarrior: Trial, at_most: float) -> Row:
    ours, one_floor = medians(lodge, bench.floor)
    # Taskwarrior runs afterwards, or the others' commits would wait for the files that it leaves unflushed.
    return in_floors(work, ours, one_floor, at_most, f"Taskwarrior: {ms(medians(taskwarrior)[0])}")


def add(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        theirs = bench.taskwarrior(size).trial("add", "collect parcel", "due:tomorrow", "+errand")
        yield write_row(bench, f"`task add`, {size:,} stored", capture(bench.lodge(size)), theirs, 2)


def done_row(bench: Bench, size: int) -> Row:
    lodge, peer = bench.lodge(size), bench.taskwarrior(size)
    ids = bench.one_per_run(open_ids(lodge))
    keys = bench.one_per_run([str(task.key) for task in bench.tasks(size) if task.status == "open"])
    return write_row(
        bench,
        f"`task done`, {size:,} stored",
        lambda run: lodge.seconds("task", "done", ids[run]),
        lambda run: peer.seconds(keys[run], "done"),
        2.5,
    )


def done(bench: Bench) -> Iterator[Row]:
    return (done_row(bench, size) for size in bench.options.sizes)


def priority(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        ours, theirs = medians(bench.lodge(size).trial("hub", "priority"), bench.taskwarrior(size).trial("next"))
        at_least = 50 if size >= 100_000 else 15 if size >= 10_000 else 1
        yield faster(f"`hub priority`, {size:,} stored", ours, "Taskwarrior `next`", theirs, at_least)


def listing(bench: Bench) -> Iterator[Row]:
    lodge, peer = bench.lodge(bench.largest), bench.taskwarrior(bench.largest)
    forms = (["task", "list"], ["task", "list", "--json"])
    *ours, theirs = medians(*(lodge.trial(*args) for args in forms), peer.trial("list"))
    their_memory = f"Taskwarrior `list`: {peer.peak_mib('list'):.0f} MiB"
    for args, seconds in zip(forms, ours):
        work = f"`{' '.join(args)}`, {bench.largest:,} stored"
        yield faster(work, seconds, "Taskwarrior `list`", theirs, 20)
        yield under(f"{work}: peak memory", lodge.peak_mib(*args), 100, "MiB", their_memory)


def capture_during_ingest(bench: Bench) -> Iterator[Row]:
    """Reports the slowest capture: most of them miss the moments when the ingest holds the database."""
    lodge, incoming = bench.lodge(bench.largest), bench.input_file("findings", bench.largest, other_seed=True)
    one_floor = bench.median_floor()
    times: list[float] = []
    with lodge.running("task", "ingest", incoming) as ingest:
        while not times or ingest.poll() is None:
            times.append(capture(lodge)(len(times)))
            time.sleep(0.02)
        if ingest.returncode:
            raise lodge.failure(f"task ingest exited {ingest.returncode}")
    yield in_floors(
        f"slowest of {len(times)} captures during a `task ingest` of {bench.largest:,}", max(times), one_floor, 50
    )
