"""The row that sizes a chat turn's fixed prompt."""

import json
from collections.abc import Iterator

from bench import Bench
from model import model_for
from table import Row, verdict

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
