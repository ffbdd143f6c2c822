"""Makes seeded tasks, as findings or in Taskwarrior's export format, and prints them as JSON.

Dates centre on today, because neither Taskwarrior nor a daemon can be told another time.
"""

import argparse
import json
import random
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TextIO

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)

# The things that each domain's tasks are about, and its tags.
SUBJECTS = {
    "medical": (
        "blood test|vaccination record|hearing check|allergy referral|back exercises",
        "doctor|results|pharmacy",
    ),
    "finance": ("water bill|savings plan|customs refund|loan offer|annual accounts", "bank|receipts|invoices"),
    "work": ("quarterly goals|design review|support rota|launch checklist|pricing page", "team|focus|clients"),
    "home": ("roof window|washing machine|cellar shelves|crêpe pan|door lock", "garden|chores|hardware"),
    "research": ("solar panel yield|sleep trial|sourdough method|battery ageing paper", "papers|ideas|later"),
}
VERBS = [
    "Check",
    "Sort out",
    "Write up",
    "Compare options for",
    "Call about",
    "Schedule",
    "Finish",
    "Look into",
    "Get advice on",
]
DETAILS = (
    ["for the spring", "for the summer", "for the autumn", "for the winter", "for next year"],
    ["with the office", "with the neighbours", "with the café", "with the agency", "with the family"],
    ["before the holidays", "once the letter comes", "in the morning", "if there is time"],
)
SOURCES = ["a reminder letter", "last week's call", "the shared inbox", "a note on the fridge"]
KINDS = ["action"] * 7 + ["watch", "risk", "question"]
STATUSES = ["open"] * 16 + ["done"] * 3 + ["dropped"]
LINKED_SHARE = 0.05


@dataclass(frozen=True)
class Task:
    key: uuid.UUID
    domain: str
    title: str
    kind: str
    status: str
    urgency: int
    severity: int
    tags: list[str]
    evidence: list[str]
    created: datetime
    due: datetime | None
    minutes: int | None
    repeat: str | None
    depends_on: uuid.UUID | None


def tasks(count: int, seed: int, linked: bool = False) -> Iterator[Task]:
    """Four in five are open and two in five have a deadline, from two weeks ago to four months ahead."""
    rng = random.Random(seed)
    open_keys: list[uuid.UUID] = []
    for number in range(count):
        domain = rng.choice(list(SUBJECTS))
        things, tags = (words.split("|") for words in SUBJECTS[domain])
        details = [rng.choice(detail) for detail in DETAILS if rng.random() < 0.4]
        status = STATUSES[number % len(STATUSES)]
        created = TODAY - timedelta(minutes=rng.randrange(365 * 24 * 60))
        # Only open tasks are linked, so their odds are higher than the share of all tasks.
        odds = LINKED_SHARE / 0.8 if linked and status == "open" else 0
        repeat = rng.choice(("weekly", "monthly", "quarterly")) if rng.random() < odds else None
        # A repeat that began in the past would make Taskwarrior add tasks while it is measured.
        due = TODAY + timedelta(days=rng.randint(2 if repeat else -14, 120), hours=17)
        task = Task(
            key=uuid.UUID(int=rng.getrandbits(128), version=4),
            domain=domain,
            title=" ".join([rng.choice(VERBS), "the", rng.choice(things), *details, f"(no. {number + 1})"]),
            kind=rng.choice(KINDS),
            status=status,
            urgency=round(rng.triangular(0.6, 5.4, 2.6)),
            severity=round(rng.triangular(0.6, 5.4, 1)),
            tags=rng.sample(tags, rng.randint(0, 2)),
            evidence=[f"{source}, {created:%d %B %Y}" for source in rng.sample(SOURCES, rng.randint(0, 2))],
            created=created,
            due=due if repeat or rng.random() < 0.4 else None,
            minutes=rng.choice((5, 15, 20, 30, 45, 60, 120)) if rng.random() < 0.7 else None,
            repeat=repeat,
            depends_on=rng.choice(open_keys) if open_keys and not repeat and rng.random() < odds else None,
        )
        if status == "open":
            open_keys.append(task.key)
        yield task


def present(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def finding(task: Task) -> dict[str, object]:
    stamp = "%Y-%m-%dT%H:%M:%S.000Z"
    return present(
        id=task.key.hex[-16:],
        domain=task.domain,
        title=task.title,
        kind=task.kind,
        status=task.status,
        urgency=task.urgency,
        severity=task.severity,
        tags=task.tags,
        evidence=task.evidence,
        surfacedAt=task.created.strftime(stamp),
        dueBy=task.due and task.due.strftime(stamp),
        estDurationMin=task.minutes,
    )


def taskwarrior_records(task: Task) -> Iterator[dict[str, object]]:
    """A repeating task is two records there: a template and its first instance."""
    stamp = "%Y%m%dT%H%M%SZ"
    record = present(
        uuid=str(task.key),
        description=task.title,
        project=task.domain,
        status={"open": "pending", "done": "completed", "dropped": "deleted"}[task.status],
        priority={1: "L", 2: "L", 3: "M"}.get(task.urgency, "H"),
        tags=[task.kind, *task.tags],
        entry=task.created.strftime(stamp),
        modified=task.created.strftime(stamp),
        end=None if task.status == "open" else TODAY.strftime(stamp),
        due=task.due and task.due.strftime(stamp),
        recur=task.repeat,
        depends=task.depends_on and [str(task.depends_on)],
    )
    if task.repeat:
        template = str(uuid.uuid5(task.key, "template"))
        yield record | {"uuid": template, "status": "recurring", "mask": "-"}
        record |= {"parent": template, "imask": 0}
    yield record


def write_findings(made: Iterator[Task], file: TextIO) -> None:
    file.writelines(json.dumps(finding(task)) + "\n" for task in made)


def write_taskwarrior(made: Iterator[Task], file: TextIO) -> None:
    records = (json.dumps(record) for task in made for record in taskwarrior_records(task))
    file.write("[\n" + ",\n".join(records) + "\n]\n")


WRITERS = {"findings": write_findings, "taskwarrior": write_taskwarrior}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--format", choices=WRITERS, default="findings")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--linked", action="store_true", help="about 5 %% repeat and 5 %% depend on another")
    args = parser.parse_args()
    if args.linked and args.format != "taskwarrior":
        parser.error("--linked needs --format taskwarrior; load that with `lodge import taskwarrior FILE`")
    WRITERS[args.format](tasks(args.count, args.seed, args.linked), sys.stdout)


if __name__ == "__main__":
    main()
