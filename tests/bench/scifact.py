"""nDCG@10 of `lodge search` on SciFact, by keywords alone and fused with the local embedding model.

usage: scifact.py LODGE DATA HOME

LODGE is a build with the local-models feature, and DATA holds SciFact in BEIR's layout. HOME is a Lodge home for this
alone; a second run finds the vectors there. The first takes a quarter of an hour of one core.
"""

import gzip
import json
import math
import os
import subprocess
import sys
from pathlib import Path


def main(binary: str, data: Path, home: Path) -> None:
    def lodge(*args: str) -> str:
        environment = os.environ | {"LODGE_HOME": str(home)}
        return subprocess.run([binary, *args], env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    (home / "vault").mkdir(parents=True, exist_ok=True)
    with gzip.open(data / "corpus.jsonl.gz") as corpus:
        for paper in map(json.loads, corpus):
            (home / "vault" / f"{paper['_id']}.md").write_text(f"# {paper['title']}\n\n{paper['text']}\n", "utf-8")
    lodge("egress", "allow", "model-download")
    print(lodge("vault", "embed"), end="", flush=True)

    relevant: dict[str, set[str]] = {}
    for line in (data / "qrels-test.tsv").read_text("utf-8").splitlines()[1:]:
        query, paper, _ = line.split("\t")
        relevant.setdefault(query, set()).add(f"{paper}.md")

    def ndcg(query: dict[str, str], flags: list[str]) -> float:
        hits, wanted = json.loads(lodge("search", "--json", *flags, "--", query["text"])), relevant[query["_id"]]
        gain = sum(1 / math.log2(rank + 2) for rank, hit in enumerate(hits) if hit["path"] in wanted)
        return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(wanted), 10)))

    queries = [json.loads(line) for line in (data / "queries.jsonl").read_text("utf-8").splitlines()]
    for name, flags in [("keywords", ["--keywords"]), ("fused", [])]:
        print(f"{name}: {sum(ndcg(query, flags) for query in queries) / len(queries):.4f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]).absolute())
