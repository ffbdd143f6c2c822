//! One finding in JSON: agent-bober's form, Lodge's `--json` form, or that of an export, which adds to the latter.

use chrono_tz::Tz;
use serde_json::Value;

use super::json::{Row, integer, wrong};
use super::time;
use crate::clock::{Timestamp, When};
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Details, Finding, FindingId, Note, Reminder, Status, text};
use crate::store::history::Entry;
use crate::transfer::Item;

const SNOOZE_TAG: &str = "snooze-until:";
/// A higher number in a file would use up those that are left.
const MAX_NUMBER: i64 = 1 << 40;

pub fn read(row: &mut Row, context: &Context) -> Result<Item> {
    if row.fields.get("findings").is_some_and(Value::is_array) && !row.fields.contains_key("title") {
        return Err(Error::invalid("The findings are inside another object.")
            .hint("Give the list alone, as `jq .findings` does."));
    }
    let zone = context.moment.zone;
    let level = |row: &mut Row, field: &str| {
        let level = |value: &Value| u8::try_from(integer(value)?).ok().filter(|level| (1..=5).contains(level));
        row.convert(field, "a whole number from 1 to 5", level)
    };
    let surfaced_at = row.when("surfacedAt")?.map(|when| when.begins(zone));
    let finding = Finding {
        id: FindingId::default(),
        key: row.text("key")?,
        title: row.need("title", Row::text)?,
        domain: row.need("domain", Row::text)?,
        kind: row.need("kind", Row::choice)?,
        status: row.need("status", Row::choice)?,
        urgency: row.need("urgency", level)?,
        severity: row.need("severity", level)?,
        tags: row.need("tags", Row::texts)?,
        evidence: row.need("evidence", Row::texts)?,
        surfaced_at: surfaced_at.unwrap_or(context.moment.now.whole_seconds()),
        due: row.when("dueBy")?,
        estimate: row.integer("estDurationMin")?,
        closed_at: row.when("closedAt")?.map(|when| when.begins(zone)),
        ..Finding::default()
    };
    let mut item = Item { private: row.flag("private")?, ..Item::new(row.place.clone(), finding) };
    identify(&mut item, row.take("id"), surfaced_at.is_some())?;
    match row.each("history", |entry| read_entry(entry, zone))? {
        Some(history) => restore(&mut item, row, history)?,
        None => {
            read_details(&mut item, row, context)?;
            tidy(&mut item);
        }
    }
    let details = &mut item.finding.details;
    item.parent = details.parent.take().map(Item::name_of);
    item.blocked_by = std::mem::take(&mut details.blocked_by).into_iter().map(Item::name_of).collect();
    Ok(item)
}

/// Gives it the key or the number by which it will be known again.
fn identify(item: &mut Item, id: Option<Value>, is_dated: bool) -> Result<()> {
    let finding = &mut item.finding;
    let kind = finding.kind.to_string();
    let hash = |more: &[&str]| text::short_hash(&[&[&*finding.domain, &finding.title, &kind], more].concat());
    match id {
        None => finding.key = finding.key.take().or_else(|| Some(hash(&[]))),
        Some(Value::String(key)) if !key.trim().is_empty() => finding.key = finding.key.take().or(Some(key)),
        Some(id) => {
            let number = integer(&id).filter(|number| (0..=MAX_NUMBER).contains(number));
            finding.id = FindingId(number.ok_or_else(|| wrong("id", "text or a finding's number", &id))?);
            item.names.push(Item::name_of(finding.id));
            // Without its time, a number could be anybody's.
            finding.key = finding.key.take().or_else(|| (!is_dated).then(|| hash(&[&finding.id.to_string()])));
        }
    }
    Ok(())
}

fn read_details(item: &mut Item, row: &mut Row, context: &Context) -> Result<()> {
    let (now, zone) = (context.moment.now.whole_seconds(), context.moment.zone);
    let note = |note: &mut Row| {
        Ok(Note { at: note.when("at")?.map_or(now, |at| at.begins(zone)), text: note.need("text", Row::text)? })
    };
    let reminders = |list: &Value| list.as_array()?.iter().map(|text| reminder(text.as_str()?)).collect();
    let repeat = row.text("repeat")?.map(|words| dates::parse_repeat(&words, item.finding.due, context));
    let repeat = repeat.transpose().map_err(|fault| fault.at("repeat"))?;
    item.finding.due = item.finding.due.or(repeat.as_ref().map(|(_, first)| *first));
    item.finding.details = Details {
        fixed: row.flag("fixed")?,
        start: row.when("startAt")?,
        snoozed_until: row.when("snoozedUntil")?,
        pinned: row.flag("pinned")?,
        idea: row.flag("idea")?,
        untrusted: row.flag("untrusted")?,
        waiting_on: row.text("waitingOn")?,
        parent: row.parse("parent")?,
        blocked_by: row.parse("blockedBy")?.unwrap_or_default(),
        notes: row.each("notes", note)?.unwrap_or_default(),
        reminders: row.convert("reminders", "a list of times or of \"30m before\"", reminders)?.unwrap_or_default(),
        nag: row.parse("nagEveryMin")?,
        repeat: repeat.map(|(repeat, _)| repeat),
        safe_title: row.text("calendarSafeTitle")?,
        original: row.text("original")?,
        promotes_to: row.text("promotesTo")?,
        ..Details::default()
    };
    // A ranking's output is a listing too.
    item.ignored = row.fields.keys().filter(|field| !["score", "reasons"].contains(&field.as_str())).cloned().collect();
    Ok(())
}

fn reminder(text: &str) -> Option<Reminder> {
    match text.strip_suffix("m before") {
        Some(minutes) => minutes.parse().ok().map(Reminder::Before),
        None => time::when(text).map(Reminder::At),
    }
}

/// Trims its names, and turns agent-bober's snooze tag, which outlives the snooze, into what it stands for.
fn tidy(item: &mut Item) {
    let finding = &mut item.finding;
    finding.title = finding.title.trim().to_owned();
    finding.domain = finding.domain.trim().to_owned();
    let mut until = None;
    for tag in std::mem::take(&mut finding.tags) {
        match tag.trim().strip_prefix(SNOOZE_TAG).map(time::when) {
            Some(Some(when)) => until = Some(When::At(when.begins(Tz::UTC))),
            Some(None) => item.keep_unread("tag", &tag, "a snooze with a time"),
            None => item.add_tag(tag.trim()),
        }
    }
    let (status, details) = (item.finding.status, &mut item.finding.details);
    details.snoozed_until = details.snoozed_until.or(until).filter(|_| status == Status::Snoozed);
}

fn read_entry(row: &mut Row, zone: Tz) -> Result<Entry> {
    Ok(Entry {
        finding: FindingId::default(),
        at: row.need("at", Row::when)?.begins(zone),
        actor: row.need("actor", Row::text)?,
        verb: row.need("verb", Row::text)?,
        note: row.parse("note")?,
        changes: row.parse("changes")?,
    })
}

/// Takes an export's `details`, which are exact, in place of the fields that show them.
fn restore(item: &mut Item, row: &mut Row, history: Vec<Entry>) -> Result<()> {
    let details: Details = row.parse("details")?.unwrap_or_default();
    let reminders = details.reminders.iter().map(|reminder| match reminder {
        Reminder::At(when) => Some(*when),
        Reminder::Before(_) => None,
    });
    let dates = reminders.chain([details.start, details.snoozed_until, details.occurrence]).flatten();
    let mut times = dates.map(|when| when.begins(Tz::UTC)).chain(details.notes.iter().map(|note| note.at));
    if let Some(Timestamp(time)) = times.find(|time| !time::is_writable(*time)) {
        return Err(Error::invalid(format!("details has a time, {time}, outside the years 0 to 9999.")));
    }
    if details.snoozed_until.is_some() && item.finding.status == Status::Open {
        item.finding.status = Status::Snoozed;
    }
    (item.finding.details, item.history, item.exported) = (details, history, true);
    Ok(())
}
