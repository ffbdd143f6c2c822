//! Telling what a `TZID` means.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use chrono::{DateTime, NaiveDateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::outline::{Component, Outline};
use super::rule::{Budget, Rule};
use super::time::{self, Form, Written};
use crate::calendar::Span;
use crate::clock::Timestamp;
use crate::config;

#[derive(Clone, Debug, PartialEq)]
pub enum Zone {
    Named(Tz),
    /// Seconds east of UTC.
    Fixed(i32),
    /// As the file defines it: its changes in order, of which there is at least one.
    Defined(Rc<[Change]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// In seconds since 1970.
    at: i64,
    before: i32,
    after: i32,
}

impl Zone {
    /// As RFC 5545 has it: a time that is skipped takes the offset before the gap, and a repeated one is the first.
    pub fn instant(&self, wall: NaiveDateTime) -> Timestamp {
        let seconds = wall.and_utc().timestamp();
        let offset = match self {
            Self::Fixed(offset) => *offset,
            Self::Named(zone) => {
                let before = || zone.offset_from_utc_datetime(&(wall - TimeDelta::days(1)));
                zone.offset_from_local_datetime(&wall).earliest().unwrap_or_else(before).fix().local_minus_utc()
            }
            Self::Defined(changes) => {
                offset_after(changes, |change| change.at + i64::from(change.before.max(change.after)) <= seconds)
            }
        };
        Timestamp((seconds - i64::from(offset)) * 1000)
    }

    pub fn wall(&self, instant: Timestamp) -> NaiveDateTime {
        let utc = instant.utc();
        let offset = match self {
            Self::Fixed(offset) => *offset,
            Self::Named(zone) => return instant.local(*zone).naive_local(),
            Self::Defined(changes) => offset_after(changes, |change| change.at <= utc.timestamp()),
        };
        utc.naive_utc() + TimeDelta::seconds(offset.into())
    }
}

fn offset_after(changes: &[Change], has_passed: impl Fn(&Change) -> bool) -> i32 {
    changes.partition_point(has_passed).checked_sub(1).map_or(changes[0].before, |last| changes[last].after)
}

/// The zones of one file.
pub struct Zones<'a> {
    definitions: HashMap<String, &'a Component<'a>>,
    /// The years in which defined zones are worked out.
    years: (NaiveDateTime, NaiveDateTime),
    budget: &'a Budget,
    known: RefCell<HashMap<String, Option<Zone>>>,
    unknown: RefCell<Option<String>>,
}

impl<'a> Zones<'a> {
    pub fn new(outline: &'a Outline<'a>, window: Span, budget: &'a Budget) -> Self {
        let named = |definition: &'a Component<'a>| Some((plain(&definition.text("TZID")?).to_lowercase(), definition));
        let definitions = outline.all("VTIMEZONE").filter_map(named).collect();
        let around = window.widened(TimeDelta::days(800));
        let years = (around.start.utc().min(DateTime::UNIX_EPOCH).naive_utc(), around.end.utc().naive_utc());
        Self { definitions, years, budget, known: RefCell::default(), unknown: RefCell::default() }
    }

    /// The zone of this name. For one that cannot be told it gives UTC, and [`Zones::take_unknown`] then says so.
    pub fn named(&self, name: &str) -> Zone {
        let mut known = self.known.borrow_mut();
        let zone = known.entry(name.into()).or_insert_with(|| self.resolve(&plain(name)));
        zone.clone().unwrap_or_else(|| {
            self.unknown.replace(Some(name.into()));
            Zone::Fixed(0)
        })
    }

    /// A zone that was asked for in vain since the last call.
    pub fn take_unknown(&self) -> Option<String> {
        self.unknown.take()
    }

    /// The database knows a place's whole history, and a file often only the present rules. Other names, such as "EST",
    /// mean what the file says.
    fn resolve(&self, name: &str) -> Option<Zone> {
        let defined = || self.define(self.definitions.get(&name.to_lowercase())?);
        let place = || name.parse().ok().filter(|_| name.contains('/')).map(Zone::Named);
        place().or_else(defined).or_else(|| by_name(name))
    }

    fn define(&self, definition: &Component<'_>) -> Option<Zone> {
        let mut changes = Vec::new();
        for part in definition.children.iter().filter(|part| matches!(part.name.as_str(), "STANDARD" | "DAYLIGHT")) {
            let after = time::offset(&part.text("TZOFFSETTO")?)?;
            let before = part.text("TZOFFSETFROM").map_or(Some(after), |text| time::offset(&text))?;
            let zone = Zone::Fixed(before);
            let start = Written { form: Form::Local, ..Written::parse(&part.text("DTSTART")?).ok()? }.or_in(&zone);
            let mut onsets = vec![start.wall];
            for rule in part.each("RRULE") {
                onsets.extend(Rule::parse(&rule.ok()?.value, &start).ok()?.between(self.years, self.budget).ok()?);
            }
            for dates in part.each("RDATE") {
                for date in dates.ok()?.value.split(',') {
                    onsets.push(Written::parse(date).ok()?.or_in(&zone).wall_in(&zone));
                }
            }
            changes.extend(onsets.into_iter().map(|wall| Change { at: zone.instant(wall).0 / 1000, before, after }));
        }
        changes.sort_unstable();
        (!changes.is_empty()).then(|| Zone::Defined(changes.into()))
    }
}

/// A name without the quotes and escapes that programs put in one place and not in the other.
fn plain(name: &str) -> String {
    name.replace(['"', '\\'], "").trim().into()
}

/// A zone that a file names without defining it.
fn by_name(name: &str) -> Option<Zone> {
    // "/mozilla.org/20050126_1/Europe/Berlin", "tzone://Microsoft/Utc".
    let mut tails = std::iter::once(name).chain(name.match_indices('/').take(8).map(|(at, _)| &name[at + 1..]));
    if let Some(zone) = tails.find_map(|tail| config::parse_zone(tail).ok()) {
        return Some(Zone::Named(zone));
    }
    let upper = name.to_ascii_uppercase();
    if let Some(offset) = upper.strip_prefix("UTC").or(upper.strip_prefix("GMT")).and_then(time::offset) {
        return Some(Zone::Fixed(offset));
    }
    // From "(UTC+01:00) Somewhere" calcard would take the offset alone, which is an hour out all summer.
    let label = name.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(name, |(_, label)| label.trim());
    match label.parse() {
        Ok(calcard::common::timezone::Tz::Tz(zone)) => Some(Zone::Named(zone)),
        _ if name.starts_with("(UTC)") && label.starts_with("Coordinated Universal Time") => Some(Zone::Fixed(0)),
        _ => label.split(',').find_map(zone_of_city).filter(|_| label != name).map(Zone::Named),
    }
}

/// Outlook's labels list cities, as in "(UTC+00:00) Dublin, Edinburgh, Lisbon, London".
fn zone_of_city(city: &str) -> Option<chrono_tz::Tz> {
    let ending = format!("/{}", city.trim().replace(' ', "_"));
    chrono_tz::TZ_VARIANTS.into_iter().find(|zone| zone.name().ends_with(&ending))
}
