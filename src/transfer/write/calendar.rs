//! Findings as iCalendar to-dos.

use std::io::Write;

use chrono::NaiveTime;
use icalendar::{CalendarDateTime, Class, Component, DatePerhapsTime, EventLike, Property, Todo, TodoStatus};

use super::Source;
use crate::clock::When;
use crate::error::Result;
use crate::model::{Finding, Status, Surface, text};
use crate::store::findings::{self, Condition};

const OPENING: &str = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Lodge//Lodge//EN\r\n";

pub fn write(source: Source<'_>, out: &mut dyn Write) -> Result<usize> {
    let Source { db, privacy, surface, .. } = source;
    out.write_all(OPENING.as_bytes())?;
    let mut count = 0;
    findings::each(db, &Condition::default(), |stored| {
        let surface = if privacy.hides(&stored, surface) { surface } else { Surface::Calendar };
        let mut todo = todo(&privacy.shown(&stored, surface), source)?;
        if privacy.is_private(&stored) {
            todo.class(Class::Private);
        }
        count += 1;
        Ok(out.write_all(Component::to_string(&todo).as_bytes())?)
    })?;
    out.write_all(b"END:VCALENDAR\r\n")?;
    Ok(count)
}

/// The same in every export, and another in every home.
fn uid(finding: &Finding) -> String {
    format!("{}-{}@lodge", finding.id, finding.surfaced_at.0)
}

fn todo(finding: &Finding, source: Source<'_>) -> Result<Todo> {
    let details = &finding.details;
    let line = |words: &str| text::one_line(words, usize::MAX).into_owned();
    let mut todo = Todo::with_uid(&uid(finding));
    todo.timestamp(source.moment.now.utc()).created(finding.surfaced_at.utc()).summary(&line(&finding.title));
    todo.priority(11 - 2 * u32::from(finding.urgency.clamp(1, 5)));
    todo.categories([&finding.domain].into_iter().chain(&finding.tags).map(|name| line(name)));
    todo.status(match finding.status {
        Status::Open | Status::Snoozed => TodoStatus::NeedsAction,
        Status::InProgress => TodoStatus::InProcess,
        Status::Done => TodoStatus::Completed,
        Status::Dropped => TodoStatus::Cancelled,
    });
    if let Some(time) = finding.closed_at.filter(|_| finding.status == Status::Done) {
        todo.completed(time.utc());
    }
    add_dates(&mut todo, finding, source);
    let repeat = details
        .repeat
        .as_ref()
        .filter(|_| todo.property_value("RRULE").is_none())
        .map(|repeat| format!("Repeats {repeat}"));
    let texts = details.notes.iter().map(|note| &note.text).chain(&finding.evidence).chain(&repeat);
    let description: Vec<String> = texts.flat_map(|text| text.lines()).map(line).collect();
    if !description.is_empty() {
        todo.description(&description.join("\n"));
    }
    let blockers = details.blocked_by.iter().map(|id| ("DEPENDS-ON", id));
    for (relation, id) in details.parent.iter().map(|id| ("PARENT", id)).chain(blockers) {
        let other = uid(&findings::get(source.db, *id)?);
        todo.append_multi_property(Property::new("RELATED-TO", other).add_parameter("RELTYPE", relation).done());
    }
    Ok(todo)
}

fn add_dates(todo: &mut Todo, finding: &Finding, source: Source<'_>) {
    let (details, zone) = (&finding.details, source.moment.zone);
    let repeat = details.repeat.as_ref().filter(|_| !finding.status.is_closed() && finding.due.is_some());
    let rule = repeat.and_then(|repeat| repeat.rrule(zone));
    let value = |when: When| -> DatePerhapsTime {
        match when {
            When::Day(day) => day.into(),
            // Only a time with its zone keeps the hour across daylight saving.
            When::At(time) if rule.is_some() && zone != chrono_tz::UTC => {
                CalendarDateTime::WithTimezone { date_time: time.local(zone).naive_local(), tzid: zone.name().into() }
                    .into()
            }
            When::At(time) => time.utc().into(),
        }
    };
    // A rule counts from the start, which must be of the same type as the due date and not after it.
    let start = match (details.start, finding.due) {
        _ if rule.is_some() => details.occurrence.or(finding.due),
        (start, _) => start,
    };
    let start = start.map(|start| match finding.due {
        Some(When::Day(_)) => When::Day(start.day(zone)),
        Some(When::At(_)) => When::At(start.or_at(NaiveTime::MIN, zone)),
        None => start,
    });
    let is_in_time = |start: &When| finding.due.is_none_or(|due| start.begins(zone) <= due.begins(zone));
    if let Some(start) = start.filter(is_in_time).or(finding.due.filter(|_| rule.is_some())) {
        todo.starts(value(start));
    }
    if let Some(due) = finding.due {
        todo.due(value(due));
    }
    if let Some(rule) = &rule {
        todo.add_property("RRULE", rule);
    }
}
