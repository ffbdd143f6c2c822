//! Gives a cadence its first occurrence and its end.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::calendar::{MonthDay, add_days, month_end};
use super::day::{Day, Form};
use super::every::Cadence;
use super::length::Length;
use super::phrase::{Phrase, time_of_day};
use super::repeat::{DAY_END, Repeat, Rule, Unit};
use super::time::Part;
use crate::clock::{Moment, Timestamp, When};

const MAX_COUNT: u32 = 1000;

/// What ends a series.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Until(Phrase),
    /// Differs from `Until` for a month, which it includes.
    Through(Phrase),
    Day(NaiveDate),
    For(Length),
    Times(u32),
}

/// The series and its first occurrence, if it has any. `first` is a date or time said alongside, and `from` a due date
/// that the task already has.
pub fn anchor(
    cadence: &Cadence,
    first: Option<Phrase>,
    from: Option<When>,
    limit: Option<Limit>,
    moment: Moment,
) -> Option<(Repeat, When)> {
    let zone = moment.zone;
    let mut rule = cadence.rule.clone();
    let said = first.and_then(|first| first.day());
    let given = match said {
        Some(Day::Instant(instant)) => Some(When::At(instant)),
        // "On the 31st every month" already falls in a month that has no 31st.
        Some(Day::Coming(None, _)) if rule.unit == Unit::Month && rule.days.is_empty() && !rule.from_completion => None,
        Some(day) => Some(When::Day(day.date(moment.today())?)),
        None => from,
    };
    rule.first = given.map_or(moment.today(), |given| given.day(zone));
    rule.times = times(cadence, first, rule.first, moment)?;
    if rule.times.is_empty() {
        rule.times.extend(given.and_then(When::instant).map(|instant| instant.whole_seconds().local(zone).time()));
    }
    if rule.unit <= Unit::Hour && rule.times.is_empty() {
        start_elapsed(&mut rule, moment)?;
    }
    if !rule.from_completion {
        name_days(&mut rule, said);
    }

    // A date that was given counts even if it has passed; otherwise only today's whole day does.
    let kept = given.is_some() && (rule.first < moment.today() || said.is_none());
    let floor = if kept || rule.times.is_empty() {
        Timestamp::start_of(rule.first, zone)
    } else {
        moment.now - TimeDelta::seconds(59)
    };
    let floor = given.and_then(When::instant).filter(|_| rule.times.len() > 1).unwrap_or(floor);
    let due = first_match(Repeat::try_from(rule.clone()).ok()?.0, floor, moment)?;
    rule.first = due.day(zone);
    if rule.unit <= Unit::Hour {
        rule.times = vec![due.begins(zone).local(zone).time()];
    }
    let mut repeat = Repeat::try_from(rule).ok()?;
    if let Some(limit) = limit {
        repeat.0.until = Some(last_moment(&repeat, due, limit, moment)?);
    }
    repeat.0.end(zone).is_none_or(|end| due.begins(zone) <= end).then_some(())?;
    Some((Repeat::try_from(repeat.0).ok()?, due))
}

/// The wall times of the series; none if one of them cannot be kept.
fn times(cadence: &Cadence, first: Option<Phrase>, day: NaiveDate, moment: Moment) -> Option<Vec<NaiveTime>> {
    let mut phrases = cadence.times.clone();
    if phrases.is_empty() {
        phrases.push(first.unwrap_or_default());
    }
    let mut times = Vec::new();
    for mut phrase in phrases {
        phrase.part = phrase.part.or(cadence.part);
        let clock = phrase.clock.unwrap_or_default();
        // "Every hour from 9 to 5" is a window within each day, which a repeat cannot hold.
        if clock.impossible || (clock.ranged && cadence.rule.unit <= Unit::Hour) {
            return None;
        }
        times.extend(phrase.time().map(time_of_day).map(|time| match clock.zone {
            Some(zone) => Timestamp::from_wall(day.and_time(time), zone).local(moment.zone).time(),
            None => time,
        }));
    }
    Some(times)
}

/// "Every 4 hours" first falls 4 hours from now, or in the morning of a later day.
fn start_elapsed(rule: &mut Rule, moment: Moment) -> Option<()> {
    if rule.first == moment.today() {
        let minutes = i64::from(rule.interval) * if rule.unit == Unit::Hour { 60 } else { 1 };
        let start = (moment.now + TimeDelta::minutes(minutes)).whole_seconds().local(moment.zone).naive_local();
        (rule.first, rule.times) = (start.date(), vec![start.time().with_second(0)?]);
    } else {
        rule.times = vec![time_of_day(Part::Morning.usual()?)];
    }
    Some(())
}

/// "Every month" takes its day from the first date, so that the 31st outlives February.
fn name_days(rule: &mut Rule, said: Option<Day>) {
    if !rule.weekdays.is_empty() || !rule.days.is_empty() {
        return;
    }
    let day = match said {
        Some(Day::Coming(_, day)) => day,
        _ => MonthDay::Date(rule.first.day()),
    };
    match rule.unit {
        Unit::Week => rule.weekdays = vec![rule.first.weekday()],
        Unit::Month => rule.days = vec![day],
        Unit::Year => (rule.month, rule.days) = (Some(rule.first.month()), vec![day]),
        _ => {}
    }
}

/// The first day that fits, from `floor` on. The interval only counts from there.
fn first_match(mut rule: Rule, floor: Timestamp, moment: Moment) -> Option<When> {
    if rule.unit == Unit::Workday {
        (rule.unit, rule.weekdays) = (Unit::Week, super::words::WEEK[..5].to_vec());
    } else if rule.unit > Unit::Hour && rule.weekdays.is_empty() && rule.days.is_empty() {
        rule.unit = Unit::Day;
    }
    if rule.unit > Unit::Hour {
        rule.interval = 1;
    }
    rule.after(floor - TimeDelta::milliseconds(1), moment.zone)
}

fn last_moment(repeat: &Repeat, due: When, limit: Limit, moment: Moment) -> Option<NaiveDateTime> {
    let zone = moment.zone;
    let last = match limit {
        Limit::Until(phrase) | Limit::Through(phrase) => {
            let end = phrase.resolve(moment, due.day(zone))?;
            let day = end.day(zone);
            match limit {
                _ if phrase.form() != Some(Form::Month) => end,
                Limit::Until(_) if day.day() == 1 => When::Day(add_days(day, -1)?),
                _ => When::Day(month_end(day)?),
            }
        }
        Limit::Day(day) => When::Day(day),
        Limit::For(length) if length.seconds == 0 && repeat.0.unit > Unit::Hour => {
            When::Day(add_days(length.shift(due.day(zone), 1)?, -1)?)
        }
        Limit::For(length) => {
            When::At(length.shift_instant(Moment { now: due.begins(zone), zone }, 1)? - TimeDelta::minutes(1))
        }
        // Nothing counts completions, so a series that follows them cannot end by number.
        Limit::Times(count) if repeat.counts_from_completion() || !(1..=MAX_COUNT).contains(&count) => return None,
        Limit::Times(count) => {
            let last = (1..count).try_fold(due, |when, _| repeat.next_after(when.begins(zone), zone))?;
            if repeat.0.unit > Unit::Hour && repeat.0.times.len() < 2 { When::Day(last.day(zone)) } else { last }
        }
    };
    Some(match last {
        When::Day(day) => day.and_time(DAY_END),
        When::At(instant) => instant.local(zone).naive_local(),
    })
}
