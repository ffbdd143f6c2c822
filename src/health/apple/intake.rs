//! Turning Apple's records into samples, and counting what became of them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, NaiveDate};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::health::metric::{self, SLEEP, Tally};
use crate::health::samples::{self, DAY, Sample, Writer};
use crate::health::units::{self, Conversion};
use crate::health::workouts::{self, Workout};
use crate::model::text;
use crate::store::{Store, marks};

const MAX_KINDS: usize = 20_000;
const MAX_NAME: usize = 200;

/// A record's attributes as the XML spells them.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub kind: &'a str,
    pub source: &'a str,
    pub unit: &'a str,
    pub start: &'a str,
    pub end: &'a str,
    pub value: &'a str,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    /// How many of each type the file has.
    pub records: BTreeMap<String, usize>,
    /// Records and workouts that were not stored before.
    pub added: usize,
    /// How many the file has.
    pub workouts: usize,
    /// By type: what Lodge has no use for, or could not read.
    pub skipped: BTreeMap<String, usize>,
    /// The import before this one had stopped early.
    pub resumed: bool,
}

/// The records that share a type, a source and a unit, and for sleep a stage.
struct Kind {
    names: [String; 4],
    /// None for what is skipped.
    target: Option<Target>,
    seen: usize,
    skipped: usize,
}

#[derive(Clone, Copy)]
enum Target {
    Quantity(i64, Conversion),
    /// The series of a stage of sleep, and that of all sleep if it counts there too.
    Hours(i64, Option<i64>),
}

pub struct Intake<'a> {
    store: &'a Store,
    writer: Writer<'a>,
    workouts: Vec<Workout>,
    kinds: Vec<Kind>,
    places: HashMap<String, usize>,
    /// Neighbours in an export are nearly always of one kind.
    last: usize,
    key: String,
    /// The series whose samples are second copies of a record.
    stages: HashSet<i64>,
    counts: Counts,
}

impl<'a> Intake<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (workouts, kinds, places, last, key, stages, counts) = Default::default();
        Self { store, writer: Writer::new(store), workouts, kinds, places, last, key, stages, counts }
    }

    pub fn record(&mut self, record: &Record<'_>) -> Result<()> {
        let stage = if record.kind == "HKCategoryTypeIdentifierSleepAnalysis" { record.value } else { "" };
        self.last = self.place([record.kind, record.source, record.unit, stage])?;
        let kind = &mut self.kinds[self.last];
        kind.seen += 1;
        match (kind.target, interval(record.start, record.end), number(record.value)) {
            (Some(Target::Quantity(series, conversion)), Some((start, end)), Some(value)) => {
                self.writer.push(series, Sample { start, end, value: conversion.apply(value) });
            }
            (Some(Target::Hours(own, all)), Some((start, end)), _) => {
                let sample = Sample { start, end, value: (end - start) as f64 / 3600.0 };
                [own].into_iter().chain(all).for_each(|series| self.writer.push(series, sample));
            }
            _ => kind.skipped += 1,
        }
        if self.writer.is_full() { self.flush() } else { Ok(()) }
    }

    pub(super) fn workout(&mut self, workout: Workout) -> Result<()> {
        self.counts.workouts += 1;
        self.workouts.push(workout);
        if self.workouts.len() >= 10_000 { self.flush() } else { Ok(()) }
    }

    /// Counts an element that is not taken.
    pub(super) fn skip(&mut self, name: &str) -> Result<()> {
        *self.counts.skipped.entry(text::one_line(name, MAX_NAME).into()).or_default() += 1;
        if self.counts.skipped.len() > MAX_KINDS { Err(too_varied()) } else { Ok(()) }
    }

    /// Takes the time at which the export was made.
    pub(super) fn date(&mut self, made: &str) -> Result<()> {
        const LATEST: &str = "latest-export";
        let Some(made) = instant(made) else { return Ok(()) };
        self.writer.is_outdated = marks::get(self.store, LATEST)? > Some(made);
        if self.writer.is_outdated { Ok(()) } else { self.store.write(|tx| marks::set(tx, LATEST, &made)) }
    }

    /// Only an export that was read whole shows which samples it has revised.
    pub fn finish(mut self, is_whole: bool) -> Result<Counts> {
        self.flush()?;
        if is_whole {
            self.writer.settle()?;
        }
        for Kind { names: [name, ..], seen, skipped, .. } in self.kinds {
            if skipped > 0 {
                *self.counts.skipped.entry(name.clone()).or_default() += skipped;
            }
            *self.counts.records.entry(name).or_default() += seen;
        }
        Ok(self.counts)
    }

    fn flush(&mut self) -> Result<()> {
        self.writer.flush(|series, new| self.counts.added += if self.stages.contains(&series) { 0 } else { new })?;
        self.store.write(|tx| {
            for workout in self.workouts.drain(..) {
                self.counts.added += usize::from(workouts::add(tx, &workout, None)?);
            }
            Ok(())
        })
    }

    fn place(&mut self, names: [&str; 4]) -> Result<usize> {
        let names = names.map(|name| &name[..name.floor_char_boundary(MAX_NAME)]);
        if self.kinds.get(self.last).is_some_and(|kind| kind.names == names) {
            return Ok(self.last);
        }
        self.key.clear();
        self.key.extend(names.iter().flat_map(|name| [name, "\""]));
        if let Some(place) = self.places.get(&self.key) {
            return Ok(*place);
        }
        if self.kinds.len() >= MAX_KINDS {
            return Err(too_varied());
        }
        let target = self.target(names)?;
        self.kinds.push(Kind { names: names.map(Into::into), target, seen: 0, skipped: 0 });
        self.places.insert(self.key.clone(), self.kinds.len() - 1);
        Ok(self.kinds.len() - 1)
    }

    fn target(&mut self, [kind, source, unit, stage]: [&str; 4]) -> Result<Option<Target>> {
        let (source, unit) = (source_name(source), unescaped(unit));
        if let Some(name) = kind.strip_prefix("HKQuantityTypeIdentifier") {
            let key = metric::key_of_apple(name);
            let kept_in = samples::unit_of(self.store, &key)?.unwrap_or_else(|| units::usual(&unit).into());
            let Some(conversion) = Conversion::between(&unit, &kept_in) else { return Ok(None) };
            let series = samples::series(self.store, &key, &source, &kept_in)?;
            self.writer.intakes.extend((metric::tally(&key) == Tally::Intake).then_some(series));
            return Ok(Some(Target::Quantity(series, conversion)));
        }
        let (key, is_stage) = match stage.strip_prefix("HKCategoryValueSleepAnalysis") {
            Some("InBed") => ("in-bed", false),
            Some("Awake") => ("awake", false),
            Some("Asleep" | "AsleepUnspecified") => (SLEEP, false),
            Some("AsleepCore") => ("light-sleep", true),
            Some("AsleepDeep") => ("deep-sleep", true),
            Some("AsleepREM") => ("rem-sleep", true),
            _ => return Ok(None),
        };
        let series = |key| samples::series(self.store, key, &source, "h");
        let (own, all) = (series(key)?, is_stage.then(|| series(SLEEP)).transpose()?);
        self.stages.extend(is_stage.then_some(own));
        Ok(Some(Target::Hours(own, all)))
    }
}

fn too_varied() -> Error {
    Error::invalid(format!("The export has more than {MAX_KINDS} kinds of record, which no real one does."))
}

fn unescaped(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(text.into())
}

/// Non-breaking spaces and control characters come and go between exports.
pub(super) fn source_name(escaped: &str) -> String {
    text::one_line(&unescaped(escaped), MAX_NAME).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.trim_matches(|c: char| c.is_control() || c == ' ').parse().ok().filter(|value: &f64| value.abs() < 1e15)
}

pub(super) fn interval(start: &str, end: &str) -> Option<(i64, i64)> {
    let start = instant(start)?;
    let end = if end.is_empty() { start } else { instant(end)? };
    (0..=400 * DAY).contains(&(end - start)).then_some((start, end))
}

/// Reads `2026-01-10 11:12:26 -0500`, or RFC 3339, as seconds since 1970.
pub fn instant(text: &str) -> Option<i64> {
    // chrono's format strings would take a third of the import's time.
    let bytes = text.as_bytes();
    let Some(sign @ (b'+' | b'-')) = bytes.get(20).filter(|_| bytes.len() == 25) else {
        return DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp());
    };
    let digits = |at: usize, length: usize| {
        bytes[at..at + length].iter().try_fold(0, |sum, byte| Some(sum * 10 + char::from(*byte).to_digit(10)?))
    };
    let day = NaiveDate::from_ymd_opt(digits(0, 4)? as i32, digits(5, 2)?, digits(8, 2)?)?;
    let wall = day.and_hms_opt(digits(11, 2)?, digits(14, 2)?, digits(17, 2)?)?.and_utc().timestamp();
    let offset = i64::from(digits(21, 2)? * 3600 + digits(23, 2)? * 60);
    Some(if *sign == b'+' { wall - offset } else { wall + offset })
}
