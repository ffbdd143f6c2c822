"""The rows of a chat turn: the size of its fixed prompt, and its time."""

import json
from collections.abc import Iterator

from bench import Bench
from measure import medians
from model import model_for
from table import Row, in_floors, verdict

# Fewer than the tokenizers that were tried give for this JSON, so the count errs high.
BYTES_PER_TOKEN = 3.4


def prompt(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(bench.largest)
    with model_for(lodge, lambda _: "Hello.") as requests:
        lodge.output("ask", "hello")
    size = len(json.dumps([requests[-1]["messages"], requests[-1]["tools"]], separators=(",", ":")))
    tokens = round(size / BYTES_PER_TOKEN)
    work = f"a chat turn's fixed prompt, {bench.largest:,} stored"
    yield Row(work, f"at most {tokens:,} tokens", target="under 2,000", result=verdict(tokens < 2000))


def turn(bench: Bench) -> Iterator[Row]:
    lodge, memories = bench.lodge(bench.largest), bench.largest // 100
    for task in bench.tasks(memories):
        lodge.output("learn", task.title)
    with model_for(lodge, lambda _: "Hello."):
        own, floor = medians(lodge.trial("ask", "when should I finish the report for the office?"), bench.floor)
    work = f"a chat turn without its model, {bench.largest:,} stored, {memories:,} memories"
    yield in_floors(work, own, floor, 25 * bench.growth_allowed(bench.largest))
