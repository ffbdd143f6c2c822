"""Rows that count the calls of a judgement."""

import json
from collections.abc import Iterator

from bench import Bench
from model import Request, model_for
from table import Row, verdict


def neutral(request: Request) -> str:
    findings = request["response_format"]["json_schema"]["schema"]["properties"]
    return json.dumps({finding: {"reason": "Ordinary.", "score": 5} for finding in findings})


def calls(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(bench.largest)
    with model_for(lodge, neutral) as requests:
        for when, wanted, target in (("at first", range(1, 5), "at most 4"), ("again", range(1), "none")):
            requests.clear()
            lodge.output("hub", "priority", "--judge")
            work, made = f"`hub priority --judge`, {bench.largest:,} stored, {when}", len(requests)
            yield Row(work, f"{made} model calls", target=target, result=verdict(made in wanted))
