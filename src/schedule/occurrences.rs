//! Claiming each occurrence of a job exactly once. Whoever claims one must hold the job's lock until it is finished.

use std::collections::VecDeque;

use chrono::TimeDelta;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use strum::{Display, EnumString};

use super::Job;
use crate::clock::{Moment, Timestamp};
use crate::error::Result;
use crate::model::sql_as_text;
use crate::store::{Sql, Tx};

/// The wait before each retry, in minutes. After the last, the occurrence has failed.
const BACK_OFF: [i64; 3] = [1, 5, 30];
/// How many occurrences of one job are remembered.
const REMEMBERED: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Running,
    Done,
    /// It failed and will be tried again.
    Retrying,
    Failed,
    /// Lodge was off, and a later occurrence stood for it.
    Missed,
}

sql_as_text!(Status);

#[derive(Clone, Debug)]
pub struct Occurrence {
    id: i64,
    pub job: String,
    /// When it was due; none if it was run by hand.
    pub slot: Option<Timestamp>,
    pub status: Status,
    pub attempts: usize,
    /// When its status was last set.
    pub at: Timestamp,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub paused: bool,
    /// In the past if it is due; none while it is paused.
    pub next_at: Option<Timestamp>,
    through: Timestamp,
    /// Whether the table already says so.
    pub is_stored: bool,
}

/// Where a job's schedule stands. Reading it moves nothing.
pub fn standing(db: &Connection, job: &Job, moment: Moment) -> Result<Standing> {
    let sql = "SELECT timetable, through, paused FROM jobs WHERE name = ?";
    let stored: Option<(String, Timestamp, Option<bool>)> = db.first(sql, [&job.name], |row| row.try_into())?;
    let paused = stored.as_ref().and_then(|(_, _, paused)| *paused).unwrap_or(job.paused);
    // A new or changed schedule begins with this minute. So does one that a clock running ahead has left in the future.
    let kept =
        stored.filter(|(stored, through, _)| *stored == timetable(job, paused, moment) && *through <= moment.now);
    let this_minute = Timestamp(moment.now.0 - moment.now.0.rem_euclid(60_000)) - TimeDelta::seconds(1);
    let through = kept.as_ref().map_or(this_minute, |(_, through, _)| *through);
    let next_at = job.timetable.after(through, moment.zone).next().filter(|_| !paused);
    Ok(Standing { paused, next_at, through, is_stored: kept.is_some() })
}

fn timetable(job: &Job, paused: bool, moment: Moment) -> String {
    if paused { "paused".into() } else { format!("{} {}", job.timetable, moment.zone) }
}

/// Whether [`claim`] has anything to do. This only reads, so an idle scheduler never writes.
pub fn needs_claim(db: &Connection, job: &Job, moment: Moment) -> Result<bool> {
    let standing = standing(db, job, moment)?;
    let is_due = standing.next_at.is_some_and(|next| next <= moment.now);
    Ok(!standing.is_stored
        || is_due
        || !standing.paused && unfinished(db, job)?.is_some_and(|own| own.may_retry(moment.now)))
}

/// Claims what is due: the latest occurrence, or else one to try again. Earlier ones are recorded as missed.
pub fn claim(tx: Tx<'_>, job: &Job, moment: Moment) -> Result<Option<Occurrence>> {
    let standing = standing(&tx, job, moment)?;
    let mut slots = VecDeque::new();
    let since = standing.through.max(moment.now - TimeDelta::days(400));
    for slot in job.timetable.after(since, moment.zone).take_while(|slot| *slot <= moment.now && !standing.paused) {
        slots.push_back(slot);
        slots.drain(..slots.len().saturating_sub(REMEMBERED / 2));
    }
    let latest = slots.pop_back();
    store_standing(tx, job, standing.paused, latest.unwrap_or(since), moment)?;
    for slot in slots {
        insert(tx, job, Some(slot), Status::Missed, moment.now)?;
    }
    // The lock is ours, so an occurrence that says it is running was cut short.
    let earlier = unfinished(&tx, job)?.filter(|_| !standing.paused);
    match (latest.map(|slot| insert(tx, job, Some(slot), Status::Running, moment.now)).transpose()?.flatten(), earlier)
    {
        (Some(new), Some(earlier)) => {
            // A job that comes round faster than it retries must still reach its last attempt.
            let attempts = if earlier.status == Status::Retrying { earlier.attempts + 1 } else { 1 };
            update(tx, &Occurrence { status: Status::Failed, ..earlier })?;
            update(tx, &Occurrence { attempts, ..new }).map(Some)
        }
        (Some(new), None) => Ok(Some(new)),
        (None, Some(earlier)) if earlier.may_retry(moment.now) => update(
            tx,
            &Occurrence { status: Status::Running, attempts: earlier.attempts + 1, at: moment.now, ..earlier },
        )
        .map(Some),
        (None, _) => Ok(None),
    }
}

/// Records a run by hand, which moves no schedule and is not retried.
pub fn claim_by_hand(tx: Tx<'_>, job: &Job, now: Timestamp) -> Result<Occurrence> {
    Ok(insert(tx, job, None, Status::Running, now)?.expect("an occurrence without a slot has no twin"))
}

/// Records how an attempt ended.
pub fn finish(tx: Tx<'_>, claimed: Occurrence, outcome: &Result<String>, now: Timestamp) -> Result<Occurrence> {
    let (status, note) = match outcome {
        Ok(note) => (Status::Done, note.clone()),
        Err(error) if claimed.slot.is_some() && claimed.attempts <= BACK_OFF.len() => {
            (Status::Retrying, error.to_string())
        }
        Err(error) => (Status::Failed, error.to_string()),
    };
    let forget = "DELETE FROM occurrences WHERE job = ?1 AND id <= \
        (SELECT id FROM occurrences WHERE job = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    tx.run(forget, (&claimed.job, REMEMBERED))?;
    update(tx, &Occurrence { status, note: Some(note), at: now, ..claimed })
}

/// Starts a new or changed schedule with this minute, or with the one in which it fell `due`, without waiting for a tick.
pub fn begin(tx: Tx<'_>, job: &Job, due: Option<Timestamp>, moment: Moment) -> Result<()> {
    let standing = standing(&tx, job, moment)?;
    if standing.is_stored {
        return Ok(());
    }
    let through = due.map_or(standing.through, |due| standing.through.min(due - TimeDelta::minutes(1)));
    store_standing(tx, job, standing.paused, through, moment)
}

/// Erases the schedule and the history of a job that is no more.
pub fn forget(tx: Tx<'_>, job: &str) -> Result<()> {
    tx.run("DELETE FROM occurrences WHERE job = ?", [job])?;
    tx.run("DELETE FROM jobs WHERE name = ?", [job]).map(drop)
}

/// Pauses or resumes a job. What fell due during a pause is not made up for.
pub fn set_paused(tx: Tx<'_>, job: &Job, paused: bool, moment: Moment) -> Result<()> {
    if standing(&tx, job, moment)?.paused != paused {
        store_standing(tx, job, paused, moment.now, moment)?;
        tx.run("UPDATE jobs SET paused = ? WHERE name = ?", (paused, &job.name))?;
    }
    Ok(())
}

/// Moves every schedule on to now without running anything, for a store that has come back from the past.
pub fn pass_over(tx: Tx<'_>, now: Timestamp) -> Result<()> {
    tx.run("UPDATE jobs SET through = ?", [now])?;
    let sql =
        "UPDATE occurrences SET status = 'missed', note = 'held by a restore' WHERE status IN ('running', 'retrying')";
    tx.run(sql, []).map(drop)
}

/// The latest occurrences, of one job or of all, newest first.
pub fn history(db: &Connection, job: Option<&str>, limit: usize) -> Result<Vec<Occurrence>> {
    db.all(
        &format!("SELECT {COLUMNS} FROM occurrences WHERE job = coalesce(?, job) ORDER BY id DESC LIMIT ?"),
        (job, limit),
        read,
    )
}

impl Occurrence {
    fn may_retry(&self, now: Timestamp) -> bool {
        // One that was cut short goes again at once, but not for ever.
        let wait = if self.status == Status::Running && self.attempts == 1 {
            0
        } else {
            BACK_OFF[self.attempts.clamp(1, BACK_OFF.len()) - 1]
        };
        self.at + TimeDelta::minutes(wait) <= now
    }
}

const COLUMNS: &str = "id, job, slot, status, attempts, at, note";

fn read(row: &Row) -> rusqlite::Result<Occurrence> {
    let (id, job, slot, status, attempts, at, note) = row.try_into()?;
    Ok(Occurrence { id, job, slot, status, attempts, at, note })
}

fn unfinished(db: &Connection, job: &Job) -> Result<Option<Occurrence>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM occurrences WHERE job = ? AND slot NOT NULL AND status IN ('running', 'retrying')"
    );
    db.first(&sql, [&job.name], read)
}

/// Gives none if this slot has been claimed before.
fn insert(
    tx: Tx<'_>,
    job: &Job,
    slot: Option<Timestamp>,
    status: Status,
    now: Timestamp,
) -> Result<Option<Occurrence>> {
    let sql = format!("INSERT OR IGNORE INTO occurrences VALUES (NULL, ?, ?, ?, ?, ?, NULL) RETURNING {COLUMNS}");
    tx.first(&sql, params![job.name, slot, status, status == Status::Running, now], read)
}

fn update(tx: Tx<'_>, occurrence: &Occurrence) -> Result<Occurrence> {
    let Occurrence { id, status, attempts, at, note, .. } = occurrence;
    tx.run(
        "UPDATE occurrences SET status = ?, attempts = ?, at = ?, note = ? WHERE id = ?",
        params![status, attempts, at, note, id],
    )?;
    Ok(occurrence.clone())
}

fn store_standing(tx: Tx<'_>, job: &Job, paused: bool, through: Timestamp, moment: Moment) -> Result<()> {
    let sql = "INSERT INTO jobs VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET timetable = ?2, through = ?3";
    tx.run(sql, (&job.name, timetable(job, paused, moment), through)).map(drop)
}
