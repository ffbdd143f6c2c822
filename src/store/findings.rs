//! Findings as rows. Changes go through [`super::Journal`], so that each has its history.

use std::collections::HashMap;

use chrono::{NaiveTime, TimeDelta};
use chrono_tz::Tz;
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{Connection, OptionalExtension, Row, params, params_from_iter};
use sha2::{Digest, Sha256};

use super::{Sql, Tx};
use crate::clock::{Timestamp, When};
use crate::error::{Error, Result};
use crate::model::{Details, Finding, FindingId, Status, text};

/// Bits of the `flags` column.
pub mod flag {
    pub const WHOLE_DAY: u8 = 1;
    pub const IN_PROGRESS: u8 = 2;
    pub const PINNED: u8 = 4;
    pub const WAITING: u8 = 8;
    pub const IDEA: u8 = 16;
    pub const REPEATS: u8 = 32;
}

const SELECT: &str = "SELECT id, key, domain, title, kind, status, urgency, severity, tags, evidence, surfaced_at, due, \
    flags, estimate, closed_at, reminded_through, details FROM findings";

/// Findings that rank are indexed in tiers, so that ranking can pass over those that cannot reach the top.
#[derive(Clone, Copy, Debug)]
pub struct Tier {
    pub urgency: u8,
    pub severity: u8,
    /// In progress, pinned or blocking others.
    pub boosted: bool,
}

impl Tier {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..50).map(|number| Self { urgency: number / 5 % 5 + 1, severity: number % 5 + 1, boosted: number >= 25 })
    }

    pub fn number(self) -> u8 {
        u8::from(self.boosted) * 25 + (self.urgency.clamp(1, 5) - 1) * 5 + self.severity.clamp(1, 5) - 1
    }
}

/// A condition on the columns of `findings`, with its parameters.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    clauses: Vec<String>,
    pub params: Vec<Value>,
}

impl Condition {
    pub fn and(&mut self, clause: impl Into<String>, params: impl IntoIterator<Item = Value>) -> &mut Self {
        self.clauses.push(clause.into());
        self.params.extend(params);
        self
    }

    pub fn sql(&self) -> String {
        if self.clauses.is_empty() { "1".into() } else { format!("({})", self.clauses.join(") AND (")) }
    }
}

pub fn get(db: &Connection, id: FindingId) -> Result<Finding> {
    find(db, id)?.ok_or_else(|| missing(&id.to_string()))
}

pub fn find(db: &Connection, id: FindingId) -> Result<Option<Finding>> {
    db.first(&format!("{SELECT} WHERE id = ?"), [id], read)
}

/// Those of these numbers that exist, in the same order.
pub fn these(db: &Connection, ids: &[FindingId]) -> Result<Vec<Finding>> {
    let mut statement = db.prepare_cached(&format!("{SELECT} WHERE id = ?"))?;
    // By number, so that each page is read once.
    let mut places: Vec<usize> = (0..ids.len()).collect();
    places.sort_unstable_by_key(|place| ids[*place]);
    let mut found = vec![None; ids.len()];
    for place in places {
        found[place] = statement.query_row([ids[place]], read).optional()?;
    }
    found.retain(Option::is_some);
    // Unlike `flatten`, this reuses the memory.
    Ok(found.into_iter().map(Option::unwrap_or_default).collect())
}

pub fn by_key(db: &Connection, key: &str) -> Result<Option<Finding>> {
    db.first(&format!("{SELECT} WHERE key = ?"), [key], read)
}

/// The finding that a user names by its number or its key.
pub fn resolve(db: &Connection, name: &str) -> Result<Finding> {
    // "007" and "+7" are keys, or typing errors; they are not how Lodge prints 7.
    let number = name.parse().ok().filter(|id: &FindingId| id.to_string() == name.trim_start_matches('#'));
    match number.map(|id| find(db, id)).transpose()?.flatten() {
        Some(finding) => Ok(finding),
        None => match (by_key(db, name)?, name.strip_prefix("key:")) {
            // The way to name a key that a number hides.
            (None, Some(key)) => by_key(db, key)?,
            (found, _) => found,
        }
        .ok_or_else(|| missing(name)),
    }
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("There is no finding {name}.")).hint("`lodge task list --all` shows them all.")
}

/// Visits the findings that meet a condition, in the order of their numbers, without holding them all.
pub fn each(db: &Connection, condition: &Condition, mut visit: impl FnMut(Finding) -> Result<()>) -> Result<()> {
    let mut statement = db.prepare(&format!("{SELECT} NOT INDEXED WHERE {} ORDER BY id", condition.sql()))?;
    let mut rows = statement.query(params_from_iter(&condition.params))?;
    while let Some(row) = rows.next()? {
        visit(read(row)?)?;
    }
    Ok(())
}

/// The newest `limit` findings that meet a condition, newest first, and how many do in all.
pub fn newest(db: &Connection, condition: &Condition, limit: usize) -> Result<(Vec<Finding>, usize)> {
    let (sql, params) = (condition.sql(), || params_from_iter(&condition.params));
    let newest = select(db, &format!("NOT INDEXED WHERE {sql} ORDER BY id DESC LIMIT {limit}"), params())?;
    let total = match newest.len() {
        all if all < limit => all,
        _ => db.value(&format!("SELECT count(*) FROM findings WHERE {sql}"), params())?,
    };
    Ok((newest, total))
}

/// The findings that the rest of a query, from `WHERE` on, selects.
pub fn select(db: &Connection, rest: &str, params: impl rusqlite::Params) -> Result<Vec<Finding>> {
    db.all(&format!("{SELECT} {rest}"), params, read)
}

/// The open occurrence of the series with this name, unless that is its first.
pub fn open_occurrence(db: &Connection, key: &str) -> Result<Option<Finding>> {
    let open = format!("WHERE details ->> 'series' = ? AND +tier IS NOT NULL AND flags & {}", flag::REPEATS);
    Ok(select(db, &open, [key])?.pop())
}

/// By its key, the last that Lodge has made of each series that began with a key between these.
pub fn latest_occurrences(db: &Connection, [after, before]: &[String; 2]) -> Result<HashMap<String, Finding>> {
    let later = "WHERE details ->> 'series' > ? AND details ->> 'series' < ? ORDER BY +id";
    let later = select(db, later, [after, before])?.into_iter();
    Ok(later.filter_map(|finding| Some((finding.details.series.clone()?, finding))).collect())
}

/// Every finding with this [`Finding::series`].
pub fn occurrences(db: &Connection, series: &str) -> Result<Vec<Finding>> {
    let number = series.split_once('@').and_then(|(number, _)| number.parse::<i64>().ok());
    let mut found = select(db, "WHERE details ->> 'series' = ?1 OR key = ?1 OR id = ?2", (series, number))?;
    found.retain(|finding| finding.series() == series);
    Ok(found)
}

pub fn subtasks(db: &Connection, parent: FindingId) -> Result<Vec<Finding>> {
    select(db, "WHERE parent = ? ORDER BY id", [parent])
}

/// How the keys of an incident's follow-ups begin.
pub fn follow_up_prefix(incident: FindingId) -> String {
    format!("incident:{incident}:")
}

pub fn follow_ups(db: &Connection, incident: FindingId) -> Result<Vec<Finding>> {
    select(db, "WHERE key > ?1 AND key < ?1 || '~'", [follow_up_prefix(incident)])
}

/// The findings that name this one among their blockers.
pub fn dependents(db: &Connection, blocker: FindingId) -> Result<Vec<Finding>> {
    select(db, "WHERE id IN (SELECT blocked FROM blocks WHERE blocker = ?) ORDER BY id", [blocker])
}

/// Equal for titles that have the same keywords.
pub fn likeness(title: &str) -> i64 {
    let keywords = text::keywords(title).join(" ");
    let digest = Sha256::digest(if keywords.is_empty() { title } else { &keywords });
    digest[..6].iter().fold(0, |number, byte| number << 8 | i64::from(*byte))
}

/// The `due` column for a date.
pub fn due_column(due: When) -> Timestamp {
    due.begins(Tz::UTC)
}

pub fn due_from_columns(due: Option<Timestamp>, flags: u8) -> Option<When> {
    due.map(|due| if flags & flag::WHOLE_DAY == 0 { When::At(due) } else { When::Day(due.utc().date_naive()) })
}

fn read(row: &Row) -> rusqlite::Result<Finding> {
    let list = |column| -> rusqlite::Result<Vec<String>> {
        Ok(serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(FromSqlError::other)?)
    };
    Ok(Finding {
        id: row.get(0)?,
        key: row.get(1)?,
        domain: row.get(2)?,
        title: row.get(3)?,
        kind: row.get(4)?,
        status: row.get(5)?,
        urgency: row.get(6)?,
        severity: row.get(7)?,
        tags: list(8)?,
        evidence: list(9)?,
        surfaced_at: row.get(10)?,
        due: due_from_columns(row.get(11)?, row.get(12)?),
        estimate: row.get(13)?,
        closed_at: row.get(14)?,
        reminded_through: row.get(15)?,
        details: row.get::<_, Option<Details>>(16)?.unwrap_or_default(),
    })
}

/// What the derived columns depend on besides the finding.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub zone: Tz,
    pub day_start: NaiveTime,
}

/// Writes a finding's row, giving it a number if it has none. `touched` says when someone last dealt with it.
pub(super) fn put(tx: Tx<'_>, finding: &mut Finding, setting: Setting, touched: Option<Timestamp>) -> Result<()> {
    let (details, is_new) = (&finding.details, finding.id == FindingId::default());
    let flags = [
        (flag::WHOLE_DAY, matches!(finding.due, Some(When::Day(_)))),
        (flag::IN_PROGRESS, finding.status == Status::InProgress),
        (flag::PINNED, details.pinned),
        (flag::WAITING, details.waiting_on.is_some()),
        (flag::IDEA, details.idea),
        (flag::REPEATS, details.repeat.is_some()),
    ];
    let flags: u8 = flags.into_iter().filter(|(_, set)| *set).map(|(bit, _)| bit).sum();
    let open = !finding.status.is_closed();
    let mut blockers = 0;
    for blocker in &details.blocked_by {
        blockers += tx.value::<u32>("SELECT count(*) FROM findings WHERE id = ? AND closed_at IS NULL", [blocker])?;
    }
    let count_dependents =
        "SELECT count(*) FROM blocks JOIN findings ON id = blocked WHERE blocker = ? AND closed_at IS NULL";
    let dependents: u32 = if is_new || !open { 0 } else { tx.value(count_dependents, [finding.id])? };
    let boosted = flags & (flag::IN_PROGRESS | flag::PINNED) != 0 || dependents > 0;
    let tier = Tier { urgency: finding.urgency, severity: finding.severity, boosted };
    let touched = match touched {
        Some(time) => time,
        None => tx.value("SELECT touched_at FROM findings WHERE id = ?", [finding.id])?,
    };
    // Not REPLACE, which would also remove another finding that has the same key.
    if !is_new {
        tx.run("DELETE FROM findings WHERE id = ?", [finding.id])?;
    }
    tx.run(
        "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            (!is_new).then_some(finding.id),
            finding.key,
            finding.domain,
            finding.title,
            finding.kind,
            finding.status,
            finding.urgency,
            finding.severity,
            serde_json::to_string(&finding.tags)?,
            serde_json::to_string(&finding.evidence)?,
            finding.surfaced_at,
            finding.due.map(due_column),
            flags,
            finding.estimate,
            finding.closed_at,
            finding.reminded_through,
            (*details != Details::default()).then_some(details),
            touched,
            finding.hidden_until(setting.zone).unwrap_or_default(),
            finding.next_alarm(setting.zone, setting.day_start).map(|alarm| alarm.at),
            details.parent,
            open.then(|| likeness(&finding.title)),
            (open && !details.idea).then_some(tier.number()),
            blockers,
            dependents,
        ],
    )?;
    finding.id = FindingId(tx.last_insert_rowid());
    Ok(())
}

/// The widest gap between a whole day's `due` column and any instant of that day, in any zone.
pub const ZONE_SLACK: TimeDelta = TimeDelta::hours(38);
