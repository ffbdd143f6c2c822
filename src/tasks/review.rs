//! Choosing the findings that deserve a second look.

use chrono::TimeDelta;
use rusqlite::Connection;

use crate::clock::Timestamp;
use crate::config::Review;
use crate::error::Result;
use crate::model::{Finding, FindingId};
use crate::store::{Sql, findings};

#[derive(Clone, Debug)]
pub struct Candidate {
    pub finding: Finding,
    /// Why it is offered, in words.
    pub why: String,
}

/// The first `limit` findings to review, most snoozed and then longest untouched first, and how many there are in all.
pub fn candidates(db: &Connection, settings: &Review, now: Timestamp, limit: usize) -> Result<(Vec<Candidate>, usize)> {
    let sql = "SELECT coalesce(details ->> 'snoozes', 0) AS snoozes, touched_at, id FROM findings NOT INDEXED \
        WHERE tier IS NOT NULL AND (touched_at < ?1 AND hidden_until < ?1 AND coalesce(due, 0) < ?2 \
            OR details IS NOT NULL AND snoozes >= ?3)";
    let stale_before = now - TimeDelta::days(settings.stale_days.into());
    let often = settings.snoozes.max(1);
    let mut rows: Vec<(u32, Timestamp, FindingId)> =
        db.all(sql, (stale_before, now, often), |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    rows.sort_unstable_by_key(|&(snoozes, touched, id)| {
        (std::cmp::Reverse(if snoozes >= often { snoozes } else { 0 }), touched, id)
    });
    let candidate = |&(snoozes, touched, id): &(u32, Timestamp, FindingId)| {
        let why = if snoozes >= often {
            format!("snoozed {snoozes} times")
        } else {
            format!("untouched for {} days", (now - touched).num_days())
        };
        Ok(Candidate { finding: findings::get(db, id)?, why })
    };
    Ok((rows.iter().take(limit).map(candidate).collect::<Result<_>>()?, rows.len()))
}
