//! What Taskwarrior's `task export` writes.

use std::collections::{BTreeMap, HashMap};

use chrono::{TimeDelta, Timelike};
use chrono_tz::Tz;
use serde_json::Value;

use super::json::{self, Row, wrong};
use super::{Items, plain, time};
use crate::clock::{Timestamp, When};
use crate::dates::{self, Context, Repeat};
use crate::error::Result;
use crate::model::{Finding, Note, Status, text};
use crate::transfer::Item;

/// What Taskwarrior works out from the other fields, or keeps for its own bookkeeping.
const DERIVED: [&str; 6] = ["id", "urgency", "modified", "mask", "imask", "rtype"];

struct Task {
    item: Item,
    recur: Option<String>,
    until: Option<When>,
    /// The template's uuid, for an instance.
    template: Option<String>,
}

/// A recurring task: its template, unless a filter left it out, with its pending instances.
#[derive(Default)]
struct Series {
    template: Option<Task>,
    pending: Vec<Task>,
    last_finished: Option<Timestamp>,
}

/// Single tasks come as they are read, and each series at the end.
pub fn read<'a>(text: &'a str, domain: &'a str, context: Context) -> Items<'a> {
    let (mut rows, mut all_series) = (json::rows(text), BTreeMap::<String, Series>::new());
    let (mut copies, mut ready) = (HashMap::new(), Vec::new());
    Box::new(std::iter::from_fn(move || {
        for row in rows.by_ref() {
            let task = match row.and_then(|row| row.read(|row| read_task(row, domain, &context, &mut copies))) {
                Ok(task) => task,
                Err(fault) => return Some(Err(fault)),
            };
            let finding = &task.item.finding;
            let series = task.template.clone().or(finding.key.clone()).filter(|_| task.recur.is_some());
            let Some(series) = series.map(|uuid| all_series.entry(uuid).or_default()) else {
                return Some(Ok(single(task, context.moment.zone)));
            };
            if task.template.is_none() {
                series.template = Some(task);
            } else if finding.status.is_closed() {
                series.last_finished = series.last_finished.max(finding.due.map(|due| due.begins(context.moment.zone)));
                return Some(Ok(Item { finished_in: task.template, ..task.item }));
            } else {
                series.pending.push(task);
            }
        }
        while ready.is_empty() {
            let (uuid, series) = all_series.pop_first()?;
            ready = series.into_items(uuid, &context);
        }
        ready.pop().map(Ok)
    }))
}

fn single(Task { mut item, recur, until, .. }: Task, zone: Tz) -> Item {
    recur.inspect(|recur| item.keep("recur", recur));
    until.inspect(|until| item.keep("until", until.iso(zone)));
    item
}

fn read_task(row: &mut Row, domain: &str, context: &Context, copies: &mut HashMap<String, usize>) -> Result<Task> {
    let (now, zone) = (context.moment.now, context.moment.zone);
    let mut item = Item::new(row.place.clone(), Finding::task(row.need("description", Row::text)?.trim(), now));
    let started = stamp(row, "start", zone)?;
    let status = row.text("status")?.unwrap_or_default();
    item.finding.status = match plain(&status).as_str() {
        "completed" => Status::Done,
        "deleted" => Status::Dropped,
        "pending" | "waiting" | "recurring" | "" if started.is_some() => Status::InProgress,
        "pending" | "waiting" | "recurring" | "" => Status::Open,
        _ => return Err(wrong("status", "pending, waiting, recurring, completed or deleted", &status.into())),
    };
    item.finding.domain = row.text("project")?.as_deref().map_or(domain, str::trim).to_owned();
    let entry = stamp(row, "entry", zone)?;
    item.finding.surfaced_at = entry.unwrap_or(item.finding.surfaced_at);
    item.finding.closed_at = stamp(row, "end", zone)?;
    item.finding.due = date(row, "due", zone)?;
    let (wait, scheduled) = (date(row, "wait", zone)?, date(row, "scheduled", zone)?);
    item.finding.details.start = wait.or(scheduled);
    wait.and(scheduled).inspect(|scheduled| item.keep("scheduled", scheduled.iso(zone)));
    item.finding.evidence.extend(started.map(|time| format!("started: {}", time.rfc3339(Tz::UTC))));
    match row.text("priority")?.map(|priority| plain(&priority).to_uppercase()).as_deref() {
        Some("H") => item.finding.urgency = 5,
        Some("M") => item.finding.urgency = 4,
        Some("L") => item.finding.urgency = 2,
        Some(other) => item.keep_unread("priority", other, "H, M or L"),
        None => {}
    }
    list(row, "tags")?.iter().for_each(|tag| item.add_tag(tag));
    item.blocked_by = list(row, "depends")?.iter().map(|uuid| uuid.to_lowercase()).collect();
    let note = |note: &mut Row| {
        let at = stamp(note, "entry", zone)?.unwrap_or(now.whole_seconds());
        Ok(Note { at, text: note.text("description")?.unwrap_or_default() })
    };
    item.finding.details.notes = row.each("annotations", note)?.unwrap_or_default();
    item.finding.details.notes.retain(|note| !note.text.is_empty());

    let key = uuid(row, "uuid")?.unwrap_or_else(|| {
        let hash = text::short_hash(&[&item.finding.title, &entry.unwrap_or_default().0.to_string()]);
        let copy = copies.entry(hash.clone()).and_modify(|copy| *copy += 1).or_insert(1);
        format!("taskwarrior:{hash}:{copy}")
    });
    item.finding.key = Some(key);
    let (recur, until, template) = (row.text("recur")?, date(row, "until", zone)?, uuid(row, "parent")?);
    DERIVED.into_iter().for_each(|field| drop(row.take(field)));
    for (field, value) in &row.fields {
        match value {
            Value::Null => {}
            Value::String(text) => item.keep(field, text),
            other => item.keep(field, other),
        }
    }
    Ok(Task { item, recur, until, template })
}

fn uuid(row: &mut Row, field: &str) -> Result<Option<String>> {
    Ok(row.text(field)?.map(|uuid| uuid.trim().to_lowercase()))
}

/// A list, which older versions write as one text with commas.
fn list(row: &mut Row, field: &str) -> Result<Vec<String>> {
    let parts = |value: &Value| match value {
        Value::String(text) => Some(text.split(',').map(|part| part.trim().to_owned()).collect()),
        list => list.as_array()?.iter().map(|part| Some(part.as_str()?.trim().to_owned())).collect(),
    };
    let parts: Vec<String> = row.convert(field, "a list of texts", parts)?.unwrap_or_default();
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect())
}

/// A time in any form that `task import` takes. To Taskwarrior, one without a zone is local.
fn stamp(row: &mut Row, field: &str, zone: Tz) -> Result<Option<Timestamp>> {
    row.convert(field, "a time such as 20270301T090000Z", |value| match json::integer(value) {
        Some(seconds @ 100_000_000..100_000_000_000) => Some(Timestamp(seconds * 1000)),
        Some(_) => None,
        None => {
            let text = value.as_str()?;
            time::when(text)
                .map(|when| when.begins(zone))
                .or_else(|| Some(Timestamp::from_wall(time::wall(text)?, zone)))
        }
    })
}

/// Taskwarrior has no whole days: `due:friday` is its first second, and `due:eod` its last.
fn date(row: &mut Row, field: &str, zone: Tz) -> Result<Option<When>> {
    Ok(stamp(row, field, zone)?.map(|time| match time.local(zone).num_seconds_from_midnight() {
        0 => When::Day(time.day(zone)),
        86_399 if field == "due" => When::Day(time.day(zone)),
        _ => When::At(time),
    }))
}

impl Series {
    fn into_items(mut self, uuid: String, context: &Context) -> Vec<Item> {
        let (now, zone) = (context.moment.now, context.moment.zone);
        let begins = |task: &Task| task.item.finding.due.map(|due| due.begins(zone));
        self.pending.sort_by_key(begins);
        let Some(pattern) = self.template.as_ref().or(self.pending.first()) else { return Vec::new() };
        let has_ended = pattern.item.finding.status.is_closed();
        let repeat = repeat_of(pattern, context).filter(|_| !has_ended);
        let Some((repeat, first)) = repeat else {
            if let Some(task) = self.template.as_mut().or(self.pending.first_mut()).filter(|_| !has_ended) {
                let recur = task.recur.take().unwrap_or_default();
                task.item.keep_unread("recur", &recur, "a repeat that Lodge knows");
            }
            return self.template.into_iter().chain(self.pending).rev().map(|task| single(task, zone)).collect();
        };

        // The open occurrence is the last one that has come, so that those which were missed do not pile up.
        let missed = self.pending.iter().filter(|task| begins(task) <= Some(now)).count().saturating_sub(1);
        let (mut item, due) = if self.pending.is_empty() {
            let Some(Task { mut item, .. }) = self.template.take() else { return Vec::new() };
            let next = self.last_finished.map_or(Some(first), |last| repeat.next_after(last + DRIFT, zone));
            if next.is_none() {
                item.finding.status = Status::Done;
                return vec![item];
            }
            (item, next)
        } else {
            let item = self.pending.remove(missed).item;
            let due = item.finding.due.map(|due| on_schedule(due, &repeat, zone));
            (item, due)
        };
        item.names.extend(item.finding.key.replace(uuid));
        for Task { item: other, .. } in self.template.into_iter().chain(self.pending) {
            item.names.extend(other.finding.key);
            let notes = &mut item.finding.details.notes;
            for note in other.finding.details.notes {
                if notes.iter().all(|own| own.text != note.text) {
                    notes.push(note);
                }
            }
        }
        item.finding.due = due;
        item.finding.details.repeat = Some(repeat);
        item.finding.details.missed = u32::try_from(missed).unwrap_or(u32::MAX);
        vec![item]
    }
}

/// Taskwarrior counts days as 24 hours, so its instances are this far off their wall time for half the year.
pub const DRIFT: TimeDelta = TimeDelta::hours(1);

fn on_schedule(due: When, repeat: &Repeat, zone: Tz) -> When {
    let due_at = due.begins(zone);
    let next = |after: Timestamp| repeat.next_after(after - TimeDelta::seconds(1), zone);
    let near = |when: &When| (when.begins(zone) - due_at).abs() <= DRIFT;
    next(due_at).filter(near).or_else(|| next(due_at - DRIFT).filter(near)).unwrap_or(due)
}

fn repeat_of(task: &Task, context: &Context) -> Option<(Repeat, When)> {
    let until = task.until.map(|until| format!(" until {}", until.day(context.moment.zone))).unwrap_or_default();
    let words = format!("every {}{until}", period(task.recur.as_deref()?)?);
    dates::parse_repeat(&words, task.item.finding.due, context).ok()
}

/// One of Taskwarrior's durations in words, such as "2 weeks" for `biweekly`, `2wks` or `P2W`.
fn period(recur: &str) -> Option<String> {
    let recur = recur.trim().to_lowercase();
    let (amount, in_iso) = match (recur.strip_prefix("pt"), recur.strip_prefix('p')) {
        (Some(time), _) => (time, "minute"),
        (_, Some(date)) => (date, "month"),
        _ => (recur.as_str(), "month"),
    };
    let (count, unit) = amount.split_at(amount.find(|c: char| !c.is_ascii_digit())?);
    let count: u32 = if count.is_empty() { 1 } else { count.parse().ok()? };
    let (factor, unit) = match unit.trim() {
        "weekdays" => return Some("weekday".into()),
        "m" => (1, in_iso),
        "min" | "mins" | "minute" | "minutes" => (1, "minute"),
        "h" | "hr" | "hrs" | "hour" | "hours" | "hourly" => (1, "hour"),
        "d" | "day" | "days" | "daily" => (1, "day"),
        "w" | "wk" | "wks" | "week" | "weeks" | "weekly" | "sennight" => (1, "week"),
        "biweekly" | "fortnight" => (2, "week"),
        "mo" | "mos" | "mth" | "mths" | "mnths" | "month" | "months" | "monthly" => (1, "month"),
        "bimonthly" => (2, "month"),
        "q" | "qtr" | "qtrs" | "qrtrs" | "quarter" | "quarters" | "quarterly" => (3, "month"),
        "semiannual" => (6, "month"),
        "y" | "yr" | "yrs" | "year" | "years" | "yearly" | "annual" => (1, "year"),
        "biannual" | "biyearly" => (2, "year"),
        _ => return None,
    };
    Some(match count.checked_mul(factor)? {
        1 => unit.into(),
        count => format!("{count} {unit}s"),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_become_words() {
        let cases = [
            ("weekly", Some("week")),
            ("weekdays", Some("weekday")),
            ("3d", Some("3 days")),
            ("2 wks", Some("2 weeks")),
            ("P1M", Some("month")),
            ("PT30M", Some("30 minutes")),
            ("2q", Some("6 months")),
            ("biannual", Some("2 years")),
            ("P1M2D", None),
            ("3600", None),
        ];
        for (recur, words) in cases {
            assert_eq!(super::period(recur).as_deref(), words, "{recur}");
        }
    }
}
