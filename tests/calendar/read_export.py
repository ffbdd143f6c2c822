"""Prints the events of a calendar as Python's icalendar reads them."""

import json
import sys
from pathlib import Path

import icalendar

events = icalendar.Calendar.from_ical(Path(sys.argv[1]).read_bytes()).walk("VEVENT")
assert all(not event.errors and event["DTSTAMP"] for event in events)
json.dump([[event["UID"], event["SUMMARY"], event.start.timestamp(), event.end.timestamp()] for event in events], sys.stdout)
