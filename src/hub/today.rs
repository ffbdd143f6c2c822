//! What the day holds, cut to one screen.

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
        Self { due: section(&self.due), overdue: section(&self.overdue), next: rest(&self.next) }
    }
}

pub fn today(db: &Connection, settings: &Hub, moment: Moment) -> Result<Today> {
    let mut due = section(db, settings, (Some(0), 0), DUE, moment)?;
    due.shown.sort_by_key(|ranked| ranked.finding.due.map(|due| due.ends(moment.zone)));
    let overdue = section(db, settings, (None, -1), OVERDUE, moment)?;
    let rest = Filter { except: vec![Filter { due_within: Some(0), ..Filter::default() }], ..Filter::default() };
    let next = rank(db, settings, &rest, NEXT.min(SCREEN - due.shown.len() - overdue.shown.len()), moment)?;
    Ok(Today { due, overdue, next })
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
