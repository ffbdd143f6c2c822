//! What the day holds, cut to one screen.

use chrono::TimeDelta;
use rusqlite::Connection;

use super::{Filter, Ranked, count, rank};
use crate::clock::{Moment, When};
use crate::config::Hub;
use crate::error::Result;
use crate::model::{Finding, FindingId};
use crate::store::{Sql, findings};

/// How many findings fit a screen, beside the headings.
const SCREEN: usize = 14;
const DUE: usize = 8;
const OVERDUE: usize = 3;
const NEXT: usize = 5;
const MOST_ALARMS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub shown: Vec<Ranked>,
    pub total: usize,
}

#[derive(Clone, Debug)]
pub struct Today {
    /// Those with a time come first, by the clock.
    pub due: Section,
    pub overdue: Section,
    /// The best of the rest.
    pub next: Vec<Ranked>,
    /// What is due today and does not rank as that yet: it is snoozed, or a repeat whose last occurrence is still open.
    pub later: Vec<(When, Finding)>,
}

impl Today {
    pub fn is_empty(&self) -> bool {
        self.due.total + self.overdue.total + self.next.len() == 0
    }

    /// Leaves out those that are shown elsewhere.
    pub fn without(&self, ids: &[FindingId]) -> Self {
        let rest = |all: &[Ranked]| -> Vec<Ranked> {
            all.iter().filter(|own| !ids.contains(&own.finding.id)).cloned().collect()
        };
        let section = |all: &Section| {
            let shown = rest(&all.shown);
            Section { total: all.total + shown.len() - all.shown.len(), shown }
        };
        Self {
            due: section(&self.due),
            overdue: section(&self.overdue),
            next: rest(&self.next),
            later: self.later.clone(),
        }
    }
}

pub fn today(db: &Connection, settings: &Hub, moment: Moment) -> Result<Today> {
    let mut due = section(db, settings, (Some(0), 0), DUE, moment)?;
    due.shown.sort_by_key(|ranked| ranked.finding.due.map(|due| due.ends(moment.zone)));
    let overdue = section(db, settings, (None, -1), OVERDUE, moment)?;
    let rest = Filter { except: vec![Filter { due_within: Some(0), ..Filter::default() }], ..Filter::default() };
    let next = rank(db, settings, &rest, NEXT.min(SCREEN - due.shown.len() - overdue.shown.len()), moment)?;
    Ok(Today { due, overdue, next, later: later(db, moment)? })
}

/// Both kinds have an alarm today, at which they come back or move on. Without a daemon, last week's may be pending.
fn later(db: &Connection, moment: Moment) -> Result<Vec<(When, Finding)>> {
    let (today, zone) = (moment.today(), moment.zone);
    let sql = format!(
        "INDEXED BY findings_by_alarm WHERE alarm_at > ?3 AND alarm_at < ?2 AND due IS NOT NULL \
        AND (hidden_until > ?1 OR flags & {}) ORDER BY alarm_at DESC LIMIT {MOST_ALARMS}",
        findings::flag::REPEATS
    );
    let due_today = |finding: Finding| {
        let is_hidden = finding.hidden_until(zone) > Some(moment.now);
        let due = match finding.due? {
            due if due.day(zone) < today => finding.following_occurrence(zone),
            due => is_hidden.then_some(due),
        };
        Some((due.filter(|due| due.day(zone) == today)?, finding))
    };
    let alarmed =
        findings::select(db, &sql, [moment.now, When::Day(today).ends(zone), moment.now - TimeDelta::days(8)])?;
    let mut later: Vec<_> = alarmed.into_iter().filter_map(due_today).collect();
    later.sort_by_key(|(due, _)| due.ends(zone));
    Ok(later)
}

#[derive(Clone, Debug)]
pub struct WrapUp {
    /// The first few, and how many in all.
    pub done: (Vec<Finding>, usize),
    /// Due today and still open.
    pub left: Section,
    pub tomorrow: Section,
}

pub fn wrap_up(db: &Connection, settings: &Hub, moment: Moment) -> Result<WrapUp> {
    Ok(WrapUp {
        done: done_today(db, moment)?,
        left: section(db, settings, (Some(0), 0), NEXT, moment)?,
        tomorrow: section(db, settings, (Some(1), 1), NEXT, moment)?,
    })
}

/// The first few that were done today, and how many in all.
pub fn done_today(db: &Connection, moment: Moment) -> Result<(Vec<Finding>, usize)> {
    const DONE_TODAY: &str = "WHERE closed_at >= ? AND closed_at < ? AND status = 'done'";
    let today = When::Day(moment.today());
    let day = [today.begins(moment.zone), today.ends(moment.zone)];
    let done = findings::select(db, &format!("{DONE_TODAY} ORDER BY closed_at LIMIT {DUE}"), day)?;
    Ok((done, db.value(&format!("SELECT count(*) FROM findings {DONE_TODAY}"), day)?))
}

/// The findings due from one day to another, both counted from today.
fn section(
    db: &Connection,
    settings: &Hub,
    (from, to): (Option<i32>, i32),
    limit: usize,
    moment: Moment,
) -> Result<Section> {
    let filter = Filter { due_from: from, due_within: Some(to), ..Filter::default() };
    Ok(Section { shown: rank(db, settings, &filter, limit, moment)?, total: count(db, &filter, moment)? })
}
