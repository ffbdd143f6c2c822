//! The occurrences of the events that share a `UID`.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{NaiveDateTime, TimeDelta};

use super::Reader;
use super::outline::Component;
use super::rule::Rule;
use super::time::{self, Length, Stamp};
use super::zone::Zone;
use crate::calendar::{Event, Span, blocks};
use crate::clock::When;
use crate::error::{Error, Result};
use crate::model::text;

const MAX_TITLE: usize = 300;
/// To overlook one of these would make busy time look free.
const TIMING: [&str; 5] = ["DTSTART", "DTEND", "DURATION", "RRULE", "RDATE"];

/// One `VEVENT`: a single event, the master of a series, or a changed occurrence.
struct Entry<'a> {
    component: &'a Component<'a>,
    start: Stamp,
    length: Length,
    /// The occurrence that it stands in for, and whether it speaks for all later ones too.
    replaces: Option<(Stamp, bool)>,
}

/// The occurrences in the window, of components with one `UID`.
pub fn expand(reader: &Reader<'_>, components: &[&Component<'_>]) -> Result<Vec<Event>> {
    let (changes, masters): (Vec<_>, Vec<_>) =
        components.iter().copied().partition(|component| component.text("RECURRENCE-ID").is_some());
    // Masters of equal standing are all kept: some feeds give different events one id.
    let newest = masters.iter().map(|master| sequence(master)).max();
    let masters = masters.into_iter().filter(|master| Some(sequence(master)) == newest);
    let masters = masters.map(|master| Entry::read(reader, master, reader.own)).collect::<Result<Vec<_>>>()?;
    let master = masters.first();
    let floating = master.filter(|master| !master.start.is_date).map_or(reader.own, |master| &master.start.zone);

    let mut changes =
        changes.into_iter().map(|change| Entry::read(reader, change, floating)).collect::<Result<Vec<_>>>()?;
    changes.sort_by_cached_key(|change| (sequence(change.component), change.component.text("LAST-MODIFIED")));
    let key = |stamp: &Stamp| key(stamp, master.is_some_and(|master| master.start.is_date), reader.own);
    let changes: HashMap<When, &Entry<'_>> =
        changes.iter().filter_map(|change| Some((key(&change.replaces.as_ref()?.0), change))).collect();

    let mut excluded = HashSet::new();
    for dates in masters.iter().flat_map(|master| master.component.each("EXDATE")) {
        excluded.extend(time::values(&dates?, floating, &reader.zones)?.iter().map(|(stamp, _)| key(stamp)));
    }
    let mut events = Vec::new();
    for master in &masters {
        master.add_occurrences(reader, &changes, &excluded, &mut events)?;
    }
    for (id, change) in &changes {
        if !excluded.contains(id) && !change.is_left_over(reader, master)? {
            // A change that says nothing of times leaves them as they were.
            let is_timed = change.component.lines.iter().any(|line| TIMING.iter().any(|name| line.is(name)));
            let length = master.filter(|_| !is_timed).map_or(change.length, |master| master.length);
            events.extend(change.event(reader, length.starting(change.start.wall, &change.start.zone)));
        }
    }
    // Not every program repeats a series' class in its changed occurrences.
    if masters.iter().any(|master| is_private(master.component)) {
        events.iter_mut().for_each(|event| event.private = true);
    }
    events.sort_by(|a, b| (a.span, &a.title).cmp(&(b.span, &b.title)));
    events.dedup();
    Ok(events)
}

fn is_private(component: &Component<'_>) -> bool {
    component.says("CLASS", "PRIVATE") || component.says("CLASS", "CONFIDENTIAL")
}

fn sequence(component: &Component<'_>) -> i64 {
    component.text("SEQUENCE").and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// How an exception or a change names an occurrence. A date names whatever occurs on it.
fn key(stamp: &Stamp, whole_days: bool, own: &Zone) -> When {
    if whole_days || stamp.is_date { When::Day(stamp.day(own)) } else { When::At(stamp.instant()) }
}

impl<'a> Entry<'a> {
    fn read(reader: &Reader<'_>, component: &'a Component<'a>, floating: &Zone) -> Result<Self> {
        if let Some(name) = TIMING.iter().find(|name| component.lines.iter().any(|line| line.garbles(name))) {
            return Err(Error::invalid(format!("Its {name} cannot be read.")));
        }
        let stamp = |name: &'static str, floating: &Zone| -> Result<Option<Stamp>> {
            let Some(property) = component.first(name)? else { return Ok(None) };
            let stamp = time::values(&property, floating, &reader.zones)?.into_iter().next().map(|(stamp, _)| stamp);
            Ok(stamp.map(|stamp| if stamp.is_date { Stamp { zone: reader.own.clone(), ..stamp } } else { stamp }))
        };
        let id = stamp("RECURRENCE-ID", floating)?;
        let start = stamp("DTSTART", floating)?.or_else(|| id.clone());
        let start = start.ok_or_else(|| Error::invalid("It has no start."))?;
        let length = match (stamp("DTEND", &start.zone)?, component.first("DURATION")) {
            (Some(end), _) => start.until(&end),
            (None, duration) => duration?.map_or(Ok(Length::default()), |duration| Length::parse(&duration.value))?,
        };
        let length = if start.is_date && length.roughly().is_zero() { Length::DAY } else { length };
        let onwards = component.first("RECURRENCE-ID")?.is_some_and(|id| id.has("RANGE", "THISANDFUTURE"));
        Ok(Self { component, start, length, replaces: id.map(|id| (id, onwards)) })
    }

    fn add_occurrences(
        &self,
        reader: &Reader<'_>,
        changes: &HashMap<When, &Entry<'_>>,
        excluded: &HashSet<When>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let zone = &self.start.zone;
        // From each of these wall times on, the series follows a change that moves it by so much.
        let onwards: BTreeMap<NaiveDateTime, (&Entry<'_>, TimeDelta)> = changes
            .values()
            .filter_map(|change| {
                let from = change.replaces.as_ref().filter(|(_, onwards)| *onwards)?.0.wall_in(zone);
                Some((from, (*change, change.start.wall_in(zone) - from)))
            })
            .collect();
        let reaches = onwards.values().map(|(change, shift)| shift.abs() + change.length.roughly().abs());
        let reach = reaches.fold(self.length.roughly().abs(), TimeDelta::max) + TimeDelta::hours(3);
        let range = (zone.wall(reader.window.start) - reach, zone.wall(reader.window.end) + reach);

        for (wall, own_length) in self.starts(reader, range)? {
            let names = [When::At(zone.instant(wall)), When::Day(wall.date())];
            if names.iter().any(|name| excluded.contains(name) || changes.contains_key(name)) {
                continue;
            }
            let (entry, shift) =
                onwards.range(..wall).next_back().map_or((self, TimeDelta::zero()), |(_, change)| *change);
            events.extend(entry.event(reader, own_length.unwrap_or(entry.length).starting(wall + shift, zone)));
        }
        Ok(())
    }

    /// The wall times at which it starts, those in `range` at least, each with the length that a period gives it.
    fn starts(
        &self,
        reader: &Reader<'_>,
        range: (NaiveDateTime, NaiveDateTime),
    ) -> Result<BTreeMap<NaiveDateTime, Option<Length>>> {
        let rules = |name: &'static str| -> Result<Vec<Rule>> {
            let properties = self.component.each(name).collect::<Result<Vec<_>>>()?;
            let written = properties.iter().filter(|rule| !rule.value.is_empty());
            written.map(|rule| Rule::parse(&rule.value, &self.start)).collect()
        };
        let (mut starts, repeats) = (BTreeMap::new(), rules("RRULE")?);
        // Deleting a series from its first occurrence on leaves a rule that ends before it begins.
        if repeats.is_empty() || repeats.iter().any(|rule| rule.until.is_none_or(|until| until >= self.start.wall)) {
            starts.insert(self.start.wall, None);
        }
        for rule in repeats {
            starts.extend(rule.between(range, reader.budget)?.into_iter().map(|wall| (wall, None)));
        }
        for dates in self.component.each("RDATE") {
            for (stamp, length) in time::values(&dates?, &self.start.zone, &reader.zones)? {
                let wall = match (stamp.is_date, self.start.is_date && length.is_none()) {
                    (false, false) => stamp.wall_in(&self.start.zone),
                    _ => stamp.day(reader.own).and_time(self.start.wall.time()),
                };
                starts.insert(wall, length);
            }
        }
        for rule in rules("EXRULE")? {
            rule.between(range, reader.budget)?.iter().for_each(|wall| _ = starts.remove(wall));
        }
        Ok(starts)
    }

    /// Whether it is an older version of the series itself, which some programs leave behind as a change.
    fn is_left_over(&self, reader: &Reader<'_>, master: Option<&Entry<'_>>) -> Result<bool> {
        let (Some(master), Some((id, _))) = (master, &self.replaces) else { return Ok(false) };
        if self.component.text("RRULE").is_none() || sequence(self.component) >= sequence(master.component) {
            return Ok(false);
        }
        let wall = id.wall_in(&master.start.zone);
        Ok(!master.starts(reader, (wall, wall))?.contains_key(&wall))
    }

    fn event(&self, reader: &Reader<'_>, span: Span) -> Option<Event> {
        let component = self.component;
        if !span.falls_in(reader.window) || reader.is_off(component) {
            return None;
        }
        let title = component.text("SUMMARY").unwrap_or_else(|| "Busy".into());
        let is_single =
            self.replaces.is_none() && !component.lines.iter().any(|line| line.is("RRULE") || line.is("RDATE"));
        Some(Event {
            title: text::one_line(&title, MAX_TITLE).into_owned(),
            all_day: self.start.is_date && self.length.roughly().num_seconds() % 86_400 == 0,
            busy: !component.says("TRANSP", "TRANSPARENT"),
            private: is_private(component),
            block: component.text("UID").filter(|uid| is_single && blocks::is_uid(uid)),
            ..Event::busy(span)
        })
    }
}
