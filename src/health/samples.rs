//! Storing samples. A day of one series is one packed row, so millions of samples are a few thousand rows.

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;
use serde::Serialize;

use super::metric;
use crate::error::{Error, Result};
use crate::store::{Sql, Store, Tx};

pub const DAY: i64 = 86_400;
const PACKED: usize = 16;
/// How many samples a writer holds before it commits them.
const BATCH: usize = 100_000;
const MAX_SERIES: i64 = 20_000;

/// A series and a UTC day.
type Block = (i64, i64);

/// Times are seconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub start: i64,
    pub end: i64,
    pub value: f64,
}

impl Sample {
    /// Values count as equal within the rounding of an export that was made in another unit.
    fn repeats(&self, other: &Self) -> bool {
        (self.start, self.end) == (other.start, other.end)
            && (self.value - other.value).abs() <= self.value.abs() * 2e-5
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        (self.start, self.end).cmp(&(other.start, other.end)).then(self.value.total_cmp(&other.value))
    }
}

/// One metric from one source.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    #[serde(skip)]
    pub id: i64,
    pub metric: String,
    pub source: String,
    pub unit: String,
}

pub fn all_series(db: &Connection) -> Result<Vec<Series>> {
    let sql = "SELECT id, metric, source, unit FROM series \
        WHERE EXISTS (SELECT 1 FROM blocks WHERE series = id) ORDER BY metric, source";
    db.all(sql, [], |row| Ok(Series { id: row.get(0)?, metric: row.get(1)?, source: row.get(2)?, unit: row.get(3)? }))
}

/// The unit that a metric is kept in: its own, else the one that it was first stored in.
pub fn unit_of(db: &Connection, key: &str) -> Result<Option<String>> {
    match metric::known(key) {
        Some(metric) => Ok(Some(metric.unit.into())),
        None => db.first("SELECT unit FROM series WHERE metric = ?", [key], |row| row.get(0)),
    }
}

/// The number of a series, which is made if it is new.
pub fn series(db: &Connection, metric: &str, source: &str, unit: &str) -> Result<i64> {
    db.run("INSERT OR IGNORE INTO series (metric, source, unit) VALUES (?, ?, ?)", (metric, source, unit))?;
    match db.value("SELECT id FROM series WHERE metric = ? AND source = ?", (metric, source))? {
        MAX_SERIES.. => Err(Error::invalid(format!("There are more than {MAX_SERIES} kinds of sample and source."))),
        id => Ok(id),
    }
}

/// The first and the last UTC day of a series, counted from 1970.
pub fn extent(db: &Connection, series: i64) -> Result<(i64, i64)> {
    let end =
        |which: &str| db.value(&format!("SELECT coalesce({which}(day), 0) FROM blocks WHERE series = ?"), [series]);
    Ok((end("min")?, end("max")?))
}

/// The samples that begin on these UTC days, in order.
pub fn read(db: &Connection, series: i64, (first, last): (i64, i64)) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let sql = "SELECT day, samples FROM blocks WHERE series = ? AND day BETWEEN ? AND ? ORDER BY day";
    db.all(sql, (series, first, last), |row| {
        let midnight = row.get::<_, i64>(0)? * DAY;
        samples.extend(row.get_ref(1)?.as_blob()?.as_chunks::<PACKED>().0.iter().map(|bytes| {
            let bits = u128::from_le_bytes(*bytes);
            let start = midnight + i64::from(bits as u32);
            Sample { start, end: start + i64::from((bits >> 32) as u32), value: f64::from_bits((bits >> 64) as u64) }
        }));
        Ok(())
    })?;
    Ok(samples)
}

fn put(tx: Tx<'_>, series: i64, day: i64, samples: &[Sample]) -> Result<()> {
    if samples.is_empty() {
        return tx.run("DELETE FROM blocks WHERE series = ? AND day = ?", (series, day)).map(drop);
    }
    let pack = |sample: &Sample| {
        let (offset, length) = ((sample.start - day * DAY) as u32, (sample.end - sample.start) as u32);
        (u128::from(offset) | u128::from(length) << 32 | u128::from(sample.value.to_bits()) << 64).to_le_bytes()
    };
    let packed: Vec<[u8; PACKED]> = samples.iter().map(pack).collect();
    tx.run("REPLACE INTO blocks VALUES (?, ?, ?)", (series, day, packed.as_flattened())).map(drop)
}

/// Of two lists in order: the samples that only the first has, and those that only the second has.
fn differences(stored: &[Sample], new: &[Sample]) -> (Vec<Sample>, Vec<Sample>) {
    let (mut lacking, mut fresh, mut new) = (Vec::new(), Vec::new(), new.iter().copied().peekable());
    for own in stored {
        fresh.extend(std::iter::from_fn(|| new.next_if(|other| !other.repeats(own) && other.order(own).is_lt())));
        lacking.extend(new.next_if(|other| other.repeats(own)).is_none().then_some(*own));
    }
    fresh.extend(new);
    (lacking, fresh)
}

fn any_begins_with(samples: &[Sample], other: &Sample) -> bool {
    samples.binary_search_by_key(&other.start, |own| own.start).is_ok()
}

fn add(tx: Tx<'_>, (series, day): Block, mut stored: Vec<Sample>, fresh: &[Sample]) -> Result<()> {
    if fresh.is_empty() {
        return Ok(());
    }
    stored.extend(fresh);
    stored.sort_by(Sample::order);
    put(tx, series, day, &stored)
}

fn remove(tx: Tx<'_>, (series, day): Block, gone: &[Sample]) -> Result<()> {
    put(tx, series, day, &differences(&read(&tx, series, (day, day))?, gone).0)
}

pub fn remove_one(tx: Tx<'_>, series: i64, sample: Sample) -> Result<()> {
    remove(tx, (series, sample.start.div_euclid(DAY)), &[sample])
}

/// Puts what a record of a service says now in the place of what it said before, and says whether that differs.
pub fn revise(tx: Tx<'_>, origin: &str, now: &[(i64, Sample)]) -> Result<bool> {
    let listed: Vec<_> = now.iter().map(|(series, own)| (*series, own.start, own.end, own.value.to_bits())).collect();
    let stored: Option<String> =
        tx.first("SELECT samples FROM origins WHERE origin = ?", [origin], |row| row.get(0))?;
    let before: Vec<(i64, i64, i64, u64)> = serde_json::from_str(stored.as_deref().unwrap_or("[]"))?;
    if before == listed {
        return Ok(false);
    }
    for (series, start, end, bits) in before {
        remove_one(tx, series, Sample { start, end, value: f64::from_bits(bits) })?;
    }
    for (series, sample) in now {
        let day = sample.start.div_euclid(DAY);
        let stored = read(&tx, *series, (day, day))?;
        let fresh = differences(&stored, &[*sample]).1;
        add(tx, (*series, day), stored, &fresh)?;
    }
    tx.run("REPLACE INTO origins VALUES (?, ?)", (origin, serde_json::to_string(&listed)?))?;
    Ok(true)
}

/// Takes the samples of one export in any order, and stores the new ones in batches.
pub struct Writer<'a> {
    store: &'a Store,
    held: Vec<(i64, Sample)>,
    /// The series in which two equal samples are two helpings, and no copy.
    pub intakes: HashSet<i64>,
    /// A later export has been stored, so this one revises nothing.
    pub is_outdated: bool,
    visited: HashSet<Block>,
    /// Stored samples in whose place the export has others. It may still come to have them too.
    revised: HashMap<Block, Vec<Sample>>,
}

impl<'a> Writer<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (held, intakes, is_outdated, visited, revised) = Default::default();
        Self { store, held, intakes, is_outdated, visited, revised }
    }

    pub fn push(&mut self, series: i64, sample: Sample) {
        self.held.push((series, sample));
    }

    pub fn is_full(&self) -> bool {
        self.held.len() >= BATCH
    }

    /// Commits what it holds, and hands over how many samples of each series were new.
    pub fn flush(&mut self, mut count: impl FnMut(i64, usize)) -> Result<()> {
        let block = |(series, sample): &(i64, Sample)| (*series, sample.start.div_euclid(DAY));
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(block);
        self.store.write(|tx| {
            held.chunk_by(|a, b| block(a) == block(b)).try_for_each(|samples| {
                let block = block(&samples[0]);
                self.merge(tx, block, samples.iter().map(|(_, sample)| *sample).collect())
                    .map(|new| count(block.0, new))
            })
        })?;
        held.clear();
        self.held = held;
        Ok(())
    }

    fn merge(&mut self, tx: Tx<'_>, block @ (series, day): Block, mut new: Vec<Sample>) -> Result<usize> {
        new.sort_by(Sample::order);
        if !self.intakes.contains(&series) {
            new.dedup_by(|later, earlier| later.repeats(earlier));
        }
        let stored = read(&tx, series, (day, day))?;
        let (mut lacking, mut fresh) = differences(&stored, &new);
        lacking.retain(|own| any_begins_with(&new, own));
        if self.is_outdated {
            fresh.retain(|own| !any_begins_with(&stored, own));
        } else if self.visited.insert(block) {
            self.revised.extend((!lacking.is_empty()).then_some((block, lacking)));
        } else if let Some(revised) = self.revised.get_mut(&block) {
            *revised = differences(revised, &new).0;
        }
        add(tx, block, stored, &fresh).map(|()| fresh.len())
    }

    /// Takes out what the export has revised, once all of it is flushed.
    pub fn settle(&self) -> Result<()> {
        self.store.write(|tx| self.revised.iter().try_for_each(|(block, gone)| remove(tx, *block, gone)))
    }
}
