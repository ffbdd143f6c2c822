"""Rows for the readiness audit and the code graph, on a copy of Lodge's own sources and tests."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, program
from measure import medians
from table import Row, ms

PROJECT = Path(__file__).resolve().parents[3]


def beside(work: str, lodge: float, name: str, peer: float) -> Row:
    """These peers do less, so there is a ratio and no target."""
    return Row(work, ms(lodge), f"{name}: {ms(peer)}", f"{lodge / peer:,.1f}x the time")


def audit_and_graph(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(0)
    tree = lodge.folder / "tree"
    for folder in ("src", "tests"):
        shutil.copytree(PROJECT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    files = [path for path in tree.rglob("*") if path.is_file()]
    size = f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.1f} MB"
    rg = program("rg", lodge.folder).trial("--count", "--word-regexp", "reconcile", str(tree))
    ctags = program("ctags", lodge.folder).trial("-R", "-f", str(lodge.folder / "tags"), str(tree))

    def after_edit(run: int) -> float:
        with (tree / "src" / "error.rs").open("a") as file:
            file.write(f"fn added_{run}() {{}}\n")
        return lodge.seconds("graph", "sync", str(tree))

    for work, ours, name, peer in (
        (f"`audit`, {size}", lodge.trial("audit", str(tree)), "`rg`, one word", rg),
        ("`graph init`, the same tree", lodge.trial("graph", "init", str(tree)), "`ctags -R`", ctags),
        ("`graph sync` after one edit", after_edit, "`ctags -R`", ctags),
        ("`impact`", lodge.trial("impact", "reconcile", str(tree)), "`rg`, one word", rg),
    ):
        seconds, theirs = medians(ours, peer)
        yield beside(work, seconds, name, theirs)
