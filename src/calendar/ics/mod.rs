//! Reading and writing iCalendar.

mod outline;
mod rule;
mod series;
#[cfg(test)]
mod tests;
mod time;
pub mod write;
mod zone;

use std::collections::HashMap;

use chrono::TimeDelta;
use chrono_tz::Tz;

use self::outline::{Component, Outline, quoted};
use self::rule::Budget;
use self::zone::{Zone, Zones};
use super::{Event, Problem, Reading, Span};
use crate::error::{Error, Result};

/// How far any zone's clocks are from UTC.
const ANY_OFFSET: TimeDelta = TimeDelta::hours(15);

/// Whose calendar it is.
#[derive(Clone, Copy, Debug)]
pub struct Owner<'a> {
    /// For times without a zone, and whole days.
    pub zone: Tz,
    /// An invitation that one of these has declined is free.
    pub addresses: &'a [String],
}

struct Reader<'a> {
    window: Span,
    own: &'a Zone,
    addresses: Vec<String>,
    zones: Zones<'a>,
    budget: &'a Budget,
}

/// The events of a file that fall in a window, with whatever could not be read and may.
pub fn read(bytes: &[u8], window: Span, owner: Owner<'_>) -> Reading {
    let outline = Outline::of(bytes);
    if outline.calendars.is_empty() && outline.components.is_empty() && outline.faults.is_empty() {
        let error = Error::invalid("This is not a calendar: it has no BEGIN:VCALENDAR.");
        return Reading::failed(error.hint("Give an .ics file, or a free/busy list in plain JSON."));
    }
    let (own, budget) = (Zone::Named(owner.zone), Budget::default());
    // Google names a calendar after its owner.
    let names = outline.calendars.iter().filter_map(|calendar| calendar.text("X-WR-CALNAME"));
    let reader = Reader {
        window: window.widened(ANY_OFFSET),
        own: &own,
        addresses: names.filter(|name| name.contains('@')).chain(owner.addresses.iter().cloned()).collect(),
        zones: Zones::new(&outline, window, &budget),
        budget: &budget,
    };
    let mut reading = Reading::default();
    reading.problems.extend(outline.faults.iter().map(|fault| fault.clone().hint("Export the calendar again.").into()));
    for series in series_of(&outline) {
        reader.add(&mut reading, &series, series::expand(&reader, &series));
    }
    for component in outline.all("VFREEBUSY") {
        reader.add(&mut reading, &[component], reader.free_busy(component));
    }
    for component in outline.components.iter().filter(|component| may_be_event(component)) {
        let error = Error::invalid(format!(
            "It is a {}, which is no kind of entry that calendars have.",
            quoted(&component.name)
        ));
        reader.add(&mut reading, &[component], Err(error));
    }
    reading.within(window)
}

/// Whether it has a start, under a name that no standard knows.
fn may_be_event(component: &Component<'_>) -> bool {
    const KNOWN: [&str; 6] = ["VEVENT", "VFREEBUSY", "VTODO", "VJOURNAL", "VAVAILABILITY", "VPOLL"];
    !KNOWN.contains(&component.name.as_str())
        && !component.name.starts_with("X-")
        && component.text("DTSTART").is_some()
}

/// The events grouped by `UID`, in the order of the file.
fn series_of<'a>(outline: &'a Outline<'a>) -> Vec<Vec<&'a Component<'a>>> {
    let (mut series, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for event in outline.all("VEVENT") {
        let place = event.text("UID").map_or(series.len(), |uid| *places.entry(uid).or_insert(series.len()));
        match series.get_mut(place) {
            Some(known) => known.push(event),
            None => series.push(vec![event]),
        }
    }
    series
}

impl Reader<'_> {
    fn add(&self, reading: &mut Reading, series: &[&Component<'_>], expanded: Result<Vec<Event>>) {
        let problem = |error: Error, span: Option<Span>| {
            let error = error.at(format!("the event on line {}", series[0].number));
            Problem { span, ..error.hint("Correct that event in its calendar, or export the calendar again.").into() }
        };
        match (expanded, self.zones.take_unknown()) {
            (Ok(events), None) => reading.events.extend(events),
            // The times were worked out as if in UTC, which says roughly where the event is and no more.
            (Ok(events), Some(zone)) => {
                let error = Error::invalid(format!("Its time zone, {}, is neither known nor defined.", quoted(&zone)));
                let busy = events.iter().filter(|event| event.busy);
                reading.problems.extend(busy.map(|event| problem(error.clone(), Some(event.span.widened(ANY_OFFSET)))));
            }
            (Err(_), _) if series.iter().all(|part| self.is_off(part) || part.says("TRANSP", "TRANSPARENT")) => {}
            (Err(error), _) => reading.problems.push(problem(error, None)),
        }
    }

    /// Whether it is cancelled, or the owner has declined it.
    fn is_off(&self, event: &Component<'_>) -> bool {
        let is_own = |address: &str| {
            let address = address.rsplit(':').next().unwrap_or_default();
            self.addresses.iter().any(|own| own.trim().eq_ignore_ascii_case(address))
        };
        event.says("STATUS", "CANCELLED")
            || !self.addresses.is_empty()
                && event.each("ATTENDEE").flatten().any(|guest| {
                    guest.has("PARTSTAT", "DECLINED")
                        && (is_own(&guest.value) || guest.parameter("EMAIL").is_some_and(is_own))
                })
    }

    fn free_busy(&self, component: &Component<'_>) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for periods in
            component.each("FREEBUSY").filter(|periods| !periods.as_ref().is_ok_and(|p| p.has("FBTYPE", "FREE")))
        {
            for (start, length) in time::values(&periods?, self.own, &self.zones)? {
                let length = length.ok_or_else(|| Error::invalid("A period of its busy time has no end."))?;
                events.push(Event::busy(length.starting(start.wall, &start.zone)));
            }
        }
        Ok(events)
    }
}
