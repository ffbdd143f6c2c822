"""Measures Lodge beside its peers and prints a Markdown table. Exits 1 if a row misses its target or fails.

Run `cargo build --release`, then `python3 tests/bench`. It needs Linux.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import peers
import table
from bench import Bench, Options
from measure import Failed
from rows import GROUPS

TARGET = Path(__file__).resolve().parents[2] / "target"


def sizes(text: str) -> list[int]:
    counts = sorted({int(count) for count in text.split(",")})
    if counts[0] < 100:
        raise argparse.ArgumentTypeError("the smallest size is 100")
    return counts


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 tests/bench", description=__doc__)
    add = parser.add_argument
    add("--lodge", type=Path, default=TARGET / "release/lodge", metavar="PATH", help="the binary to measure")
    add("--only", action="append", choices=GROUPS, metavar="NAME", help=f"repeatable; one of {', '.join(GROUPS)}")
    add("--sizes", type=sizes, default="100,10000,100000", help="stored findings; one-size rows use the largest")
    add("--seed", type=int, default=1)
    add("--linked", action="store_true", help="make about 5 %% of the tasks repeat and 5 %% depend on another")
    add("--idle-seconds", type=float, default=60, metavar="N")
    add("--soak-minutes", type=float, default=60, metavar="N", help="for the group soak, which runs only when named")
    args = parser.parse_args()
    if not args.lodge.is_file():
        parser.error(f"{args.lodge} does not exist; run `cargo build --release` or pass --lodge")
    return args


def main() -> int:
    args = arguments()
    options = Options(args.lodge.resolve(), args.sizes, args.seed, args.linked, args.idle_seconds, args.soak_minutes)
    peers.install_missing()
    TARGET.mkdir(exist_ok=True)
    rows: list[table.Row] = []
    # Not the system's temporary folder: that is often in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=TARGET) as scratch:
        bench = Bench(options, Path(scratch))
        for name in args.only or [name for name in GROUPS if name != "soak"]:
            print(f"Measuring {name}", file=sys.stderr)
            try:
                rows.extend(GROUPS[name](bench))
            except Failed as failure:
                print(failure, file=sys.stderr)
                rows.append(table.Row(name, result="failed"))
            bench.clean_up()
    print(table.markdown(rows))
    return int(any(row.result in ("missed", "failed") for row in rows))


sys.exit(main())
