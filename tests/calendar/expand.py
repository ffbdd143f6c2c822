"""Writes seeded calendars into the working directory and prints the busy time that recurring-ical-events finds in each."""

import json
import random
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

ZONES = ["Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata", "UTC"]
RULES = [
    "FREQ=DAILY",
    "FREQ=DAILY;INTERVAL=9",
    "FREQ=WEEKLY;BYDAY=MO,WE,SU",
    "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU",
    "FREQ=WEEKLY;INTERVAL=3;BYDAY=SA,MO",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;INTERVAL=5;BYDAY=2TH,-1FR",
    "FREQ=MONTHLY;BYMONTHDAY=-1,15",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-2",
    "FREQ=YEARLY;BYMONTH=3,4;BYDAY=1SU",
    "FREQ=YEARLY;INTERVAL=2;BYWEEKNO=10,14;BYDAY=WE",
]
FROM, TO = date(2027, 2, 20), date(2027, 4, 20)


def stamp(name: str, time: date, zone: str | None) -> str:
    """`zone` is None for a floating time."""
    if not isinstance(time, datetime):
        return f"{name};VALUE=DATE:{time:%Y%m%d}"
    if zone is None:
        return f"{name}:{time:%Y%m%dT%H%M%S}"
    local = time.astimezone(ZoneInfo(zone))
    return f"{name}:{local:%Y%m%dT%H%M%S}Z" if zone == "UTC" else f"{name};TZID={zone}:{local:%Y%m%dT%H%M%S}"


def parsed(events: list[list[str]]) -> icalendar.Calendar:
    lines = [line for event in events for line in ["BEGIN:VEVENT", *event, "END:VEVENT"]]
    return icalendar.Calendar.from_ical("\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *lines, "END:VCALENDAR", ""]))


def series(rng: random.Random, uid: str) -> list[list[str]]:
    """A master with exceptions, extra dates and changed occurrences. Times stay clear of the hours when clocks change."""
    day = FROM + timedelta(days=rng.choice([rng.randrange(30), -rng.randrange(4000)]))
    zone = rng.choice([*ZONES, None])
    start: date = datetime(day.year, day.month, day.day, rng.randrange(9, 17), rng.choice([0, 15, 40]), tzinfo=ZoneInfo(zone) if zone else None)
    length = timedelta(minutes=rng.choice([10, 45, 120]))
    if rng.random() < 0.15:
        start, length, zone = day, timedelta(days=rng.randint(1, 2)), None
    until = FROM + timedelta(days=rng.randrange(30, 60))
    clock = "" if not isinstance(start, datetime) else "T120000Z" if zone else "T120000"
    limit = rng.choice(["", "", f";COUNT={rng.randint(1, 400)}", f";UNTIL={until:%Y%m%d}{clock}"])
    master = [f"UID:{uid}", stamp("DTSTART", start, zone), stamp("DTEND", start + length, zone), f"RRULE:{rng.choice(RULES)}{limit}"]
    found = recurring_ical_events.of(parsed([master])).between(FROM - timedelta(days=9), TO + timedelta(days=9))
    starts = sorted(event["DTSTART"].dt for event in found)
    changes = []
    for time in rng.sample(starts, min(len(starts), 5)):
        written_in = zone and rng.choice([zone, "UTC"])
        moved = time + timedelta(days=rng.randint(-12, 12))
        kind = rng.choice(["EXDATE", "RDATE", "STATUS:CANCELLED", "TRANSP:TRANSPARENT", "STATUS:CONFIRMED"])
        if kind.endswith("DATE"):
            master.append(stamp(kind, time, written_in) if kind == "EXDATE" else stamp(kind, moved, zone))
        else:
            times = [stamp("DTSTART", moved, zone), stamp("DTEND", moved + 2 * length, zone)]
            changes.append([f"UID:{uid}", stamp("RECURRENCE-ID", time, written_in), *times, kind])
    return [master, *changes]


def busy(calendar: icalendar.Calendar, zone: ZoneInfo) -> list[list[str]]:
    def instant(time: date) -> datetime:
        full = time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
        return (full if full.tzinfo else full.replace(tzinfo=zone)).astimezone(UTC)

    found = recurring_ical_events.of(calendar).between(FROM - timedelta(days=3), TO + timedelta(days=3))
    taken = [event for event in found if event.get("STATUS") != "CANCELLED" and event.get("TRANSP") != "TRANSPARENT"]
    spans = sorted((max(instant(event["DTSTART"].dt), instant(FROM)), min(instant(event["DTEND"].dt), instant(TO))) for event in taken)
    merged: list[list[datetime]] = []
    for start, end in (span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return [[time.astimezone(zone).isoformat() for time in span] for span in merged]


def main() -> None:
    expected = {}
    for seed in range(int(sys.argv[1])):
        rng = random.Random(seed)
        events = [event for uid in "abc" for event in series(rng, uid)]
        rng.shuffle(events)
        calendar, zone = parsed(events), rng.choice(ZONES)
        expected[f"{seed}.ics"] = {"from": str(FROM), "to": str(TO), "zone": zone, "busy": busy(calendar, ZoneInfo(zone))}
        if seed % 2:
            # Under a name that only the file defines, the zone has to be worked out from its VTIMEZONE.
            calendar.add_missing_timezones()
        Path(f"{seed}.ics").write_bytes(calendar.to_ical().replace(b"Australia/", b"Down under " if seed % 2 else b"Australia/"))
    json.dump(expected, sys.stdout)


if __name__ == "__main__":
    main()
