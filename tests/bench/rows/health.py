"""Rows for the Apple Health import."""

import random
import shutil
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from bench import Bench, program
from measure import Program, medians
from table import Row, faster, in_floors, under

from .tasks import capture

DEVICE = "&lt;&lt;HKDevice: 0x3021c4a50&gt;, name:Apple Watch, manufacturer:Apple Inc., model:Watch, software:11.2&gt;"
# The type, its unit, the seconds between samples, and what a record holds.
SERIES = (
    ("HeartRate", "count/min", 300, '\n  <MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="0"/>\n '),
    ("StepCount", "count", 900, ""),
    ("ActiveEnergyBurned", "Cal", 450, ""),
)
BYTES_PER_DAY = 238_000


def write_export(path: Path, megabytes: int, seed: int) -> None:
    """Grouped by type and then ordered by time, as a real one is."""
    rng, span = random.Random(seed), timedelta(days=megabytes * 1_000_000 // BYTES_PER_DAY)
    first = datetime(2026, 6, 1) - span
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_US">\n')
        for kind, unit, step, inner in SERIES:
            for second in range(0, int(span.total_seconds()), step):
                at = f"{first + timedelta(seconds=second + rng.randrange(step))} -0800"
                file.write(
                    f' <Record type="HKQuantityTypeIdentifier{kind}" sourceName="Apple Watch" sourceVersion="11.2" '
                    f'device="{DEVICE}" unit="{unit}" creationDate="{at}" startDate="{at}" endDate="{at}" '
                    f'value="{rng.randint(50, 120)}"' + (f">{inner}</Record>\n" if inner else "/>\n")
                )
        file.write("</HealthData>\n")


def emptied(lodge: Program) -> Program:
    shutil.rmtree(lodge.env["LODGE_HOME"])
    lodge.output("task", "list")
    return lodge


def apple_import(bench: Bench) -> Iterator[Row]:
    lodge = bench.lodge(0)
    export, xmllint = lodge.folder / "export.xml", program("xmllint", lodge.folder)
    args = ("medical", "import", str(export))
    write_export(export, 100, bench.options.seed)
    ours, theirs = medians(lambda _: emptied(lodge).seconds(*args), xmllint.trial("--stream", "--noout", str(export)))
    yield faster("`medical import`, 100 MB", ours, "`xmllint --stream`", theirs, 1)
    yield under("`medical import`, 100 MB: peak memory", emptied(lodge).peak_mib(*args), 40, "MiB")

    write_export(export, 1000, bench.options.seed)
    yield under("`medical import`, 1 GB: peak memory", emptied(lodge).peak_mib(*args), 40, "MiB")
    one_floor = bench.median_floor()
    times: list[float] = []
    with emptied(lodge).running(*args) as running:
        while not times or running.poll() is None:
            times.append(capture(lodge)(len(times)))
            time.sleep(0.02)
    yield in_floors(f"slowest of {len(times)} captures during that import", max(times), one_floor, 50)
