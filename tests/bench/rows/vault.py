"""Rows for the vault and for search."""

import itertools
import random
import shutil
import sqlite3
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import inputs
from bench import Bench, program
from measure import Program, medians
from table import Row, faster, in_floors

NOTES = 10_000
FOLDERS = ["Inbox", "Journal/Last year", "Journal/This year", "Projects/Home", "Projects/Work", "Reading"]
TAGS = ["money", "work", "home", "books", "travel"]
FILLER = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "it", "with", "as", "was", "on", "be", "at", "by"]
# They follow the filler, so each is in most of the notes.
COMMON = ["week", "plan", "cost", "garden", "roof", "loan", "letter", "window", "train", "recipe"]


def write_notes(vault: Path, seed: int) -> str:
    """Writes notes of 2 KB, whose words follow Zipf's law, and gives a word that few of them have."""
    rng = random.Random(seed)
    syllables = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = FILLER + COMMON + ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(count: int) -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=count))

    names = [f"{text(3)} {number}" for number in range(NOTES)]
    for name in names:
        parts = [f"---\ntags: [{', '.join(rng.sample(TAGS, 2))}]\nstatus: draft\n---\n# {name}"]
        parts += [f"## {text(2)}\n\n{text(75)} [[{rng.choice(names)}]]." for _ in range(4)]
        for _ in range(rng.randint(0, 3)):
            due = f" 📅 {inputs.TODAY + timedelta(days=rng.randint(1, 120)):%Y-%m-%d}" if rng.random() < 0.3 else ""
            parts.append(f"- [{rng.choice('  x')}] {text(6)}{due}")
        path = vault / rng.choice(FOLDERS) / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(parts) + "\n")
    return words[3000]


def bare_load(vault: Path, database: Path) -> float:
    """Reads the files into an FTS5 table, and nothing else."""
    database.unlink(missing_ok=True)
    start = time.perf_counter()
    with sqlite3.connect(database) as db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(path, text, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO notes VALUES (?, ?)", ((str(p), p.read_text()) for p in vault.rglob("*.md")))
    db.close()
    return time.perf_counter() - start


def notes(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(0)
    vault = lodge.folder / "notes"
    rare = write_notes(vault, bench.options.seed)
    rg = program("rg", lodge.folder)

    def first_reindex(_: int) -> float:
        shutil.rmtree(lodge.folder / "lodge")
        lodge.output("config", "set", "vault", str(vault))
        return lodge.seconds("vault", "reindex")

    ours, theirs = medians(first_reindex, lambda _: bare_load(vault, lodge.folder / "bare.db"))
    yield faster(f"`vault reindex`, {NOTES:,} notes", ours, "a bare FTS5 load", theirs, 1)
    ours, theirs = medians(lodge.trial("vault", "reindex"), rg.trial(rare, str(vault)))
    yield faster("the same with nothing changed", ours, "`rg`", theirs, 0.5)
    queries = {
        "a rare word": rare,
        "a common word": "roof",
        "a sentence": "the cost of a roof",
        "four common words": "plan the week and the cost of the garden",
    }
    for name, query in queries.items():
        ours, theirs = medians(lodge.trial("search", query), rg.trial(query.split()[-1], str(vault)))
        yield faster(f"`search` for {name}, {NOTES:,} notes", ours, "`rg`", theirs, 4)
    ours, one_floor = medians(lodge.trial("vault", "broken"), bench.floor)
    yield in_floors(f"`vault broken`, {NOTES:,} notes", ours, one_floor, 25)


def findings(bench: Bench) -> Iterator[Row]:
    lodge, peer = bench.lodge(bench.largest), bench.taskwarrior(bench.largest)

    def after_capture(lodge: Program, run: int) -> float:
        lodge.seconds("task", "add", f"clear the cellar {run}")
        return lodge.seconds("search", "cellar")

    *ours, theirs = medians(
        lodge.trial("search", "cellar"), lambda run: after_capture(lodge, run), peer.trial("/cellar/", "list")
    )
    for when, seconds in zip(("", ", right after a capture"), ours):
        yield faster(f"`search`, {bench.largest:,} findings{when}", seconds, "Taskwarrior", theirs, 100)
