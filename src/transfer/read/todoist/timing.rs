//! The cells of a Todoist task that are about time.

use chrono::Datelike;
use chrono_tz::Tz;

use super::table::Row;
use crate::clock::{Moment, Timestamp, When};
use crate::config::parse_zone;
use crate::dates::{self, Context, DateOrder};
use crate::model::Reminder;
use crate::sheet::spelling;
use crate::transfer::Item;
use crate::transfer::read::{plain, time};

pub fn read_duration(item: &mut Item, row: &Row<'_>) {
    let Some(amount) = row.cell("DURATION") else { return };
    let unit = row.cell("DURATION_UNIT").unwrap_or("minute").to_lowercase();
    let per_unit = match unit.trim_end_matches('s') {
        "minute" | "min" | "none" => Some(1.0),
        "hour" => Some(60.0),
        "day" => Some(1440.0),
        _ => None,
    };
    let number = number(amount).filter(|number| (0.0..1e6).contains(number));
    let minutes = number.zip(per_unit).map(|(number, per_unit)| (number * per_unit).round() as i64);
    match minutes.or_else(|| dates::parse_minutes(amount).filter(|_| number.is_none()).map(i64::from)) {
        Some(minutes) => item.finding.estimate = Some(minutes).filter(|minutes| *minutes > 0),
        None => item.keep_unread("DURATION", &format!("{amount} {unit}"), "a length of time"),
    }
}

/// A number as a spreadsheet writes it in any country. Nobody gives a duration to three decimals.
fn number(cell: &str) -> Option<f64> {
    let cell = plain(cell);
    let groups: Vec<&str> = cell.split(|c: char| c.is_whitespace() || ",.'".contains(c)).collect();
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    if is_grouped { groups.concat() } else { cell.replace(',', ".") }.parse().ok()
}

/// The order of day and month, where the dates such as 15/03/2027 in a text all show the same.
pub fn order_shown_by(text: &str) -> Option<DateOrder> {
    let mut orders =
        text.split(|c: char| !c.is_ascii_digit() && !"/-".contains(c)).filter_map(|word| match day_and_month(word)? {
            (13..=31, 1..=12) => Some(DateOrder::DayFirst),
            (1..=12, 13..=31) => Some(DateOrder::MonthFirst),
            _ => None,
        });
    let first = orders.next()?;
    orders.all(|order| order == first).then_some(first)
}

/// The first two numbers of a date with slashes or dashes, whichever is which.
fn day_and_month(word: &str) -> Option<(u8, u8)> {
    let (first, rest) = word.split_once(['/', '-'])?;
    Some((first.parse().ok()?, rest.split_once(['/', '-'])?.0.parse().ok()?))
}

pub fn written_date(text: &str, zone: Tz) -> Option<When> {
    let text = &plain(text).to_uppercase();
    let local = |wall| When::At(Timestamp::from_wall(wall, zone));
    let saved = spelling::serial(text).map(|(day, time)| time.map_or(When::Day(day), |time| local(day.and_time(time))));
    saved.or_else(|| time::when(text)).or_else(|| time::wall(text).map(local))
}

/// DATE is when the task is planned and DEADLINE when it must be done, so with both the first is its start.
pub fn read_dates(item: &mut Item, row: &Row<'_>, home: Context, order: Option<DateOrder>) {
    let said: Vec<&str> = ["DATE", "DEADLINE"].into_iter().filter_map(|name| row.cell(name)).collect();
    if said.is_empty() {
        return;
    }
    let zone = row.cell("TIMEZONE").map_or(home.moment.zone, |name| {
        parse_zone(name).unwrap_or_else(|_| {
            item.keep_unread("TIMEZONE", name, "a time zone");
            home.moment.zone
        })
    });
    let there = Context { moment: Moment { zone, ..home.moment }, order: order.unwrap_or(home.order) };
    let mut read = |column: &str| {
        let words = row.cell(column)?;
        // "mar" is Tuesday in Spanish.
        let is_english =
            row.cell(&format!("{column}_LANG")).is_none_or(|language| language.to_lowercase().starts_with("en"));
        let in_words = || {
            let words = match words.to_lowercase().split_once(' ') {
                Some(("ev", rest)) => format!("every {rest}"),
                Some(("ev!" | "after", rest)) => format!("every! {rest}"),
                // A spreadsheet drops the zero of 05:30, which would make it a time in the afternoon.
                Some((day, time))
                    if day.starts_with(char::is_numeric)
                        && day.contains(['/', '.', '-'])
                        && time.find(':') == Some(1)
                        && !time.contains(char::is_alphabetic) =>
                {
                    format!("{day} 0{time}")
                }
                _ => words.to_owned(),
            };
            // `parse_repeat` would take "3 months" for a repeat too.
            let says_so = |word: &str| {
                let is_plural = word.ends_with("days") && word.starts_with(char::is_alphabetic) && word != "days"
                    || word == "weekends";
                word.starts_with("every") || word == "each" || word.ends_with("ly") && word != "july" || is_plural
            };
            let repeats = column == "DATE" && words.to_lowercase().split_whitespace().any(says_so);
            let repeat = dates::parse_repeat(&words, None, &home).ok().filter(|_| repeats);
            let once = dates::parse(&words, &there).ok().map(|when| (when, None));
            once.or(repeat.map(|(repeat, first)| (first, Some(repeat))))
        };
        let date = written_date(words, zone).map(|when| (when, None)).or_else(|| is_english.then(in_words)?);
        if date.is_none() {
            item.keep_unread(column, words, if is_english { "a date that Lodge can read" } else { "in English" });
        }
        let has_two_readings = |word| matches!(day_and_month(word), Some((a @ ..=12, b @ ..=12)) if a != b);
        if let Some((when, _)) = date.as_ref().filter(|_| order.is_none() && words.split(' ').any(has_two_readings)) {
            let day = when.day(zone);
            item.warnings.push(format!("{column} \"{words}\" was read as {day}, by the setting date_order."));
        }
        // Todoist reads it the same way, but an overdue task may have meant the year before.
        if let Some((when, None)) = date
            && !words.starts_with("in ")
            && written_date(words, zone).is_none()
            && (when.day(zone) - home.moment.today()).num_days() > 183
            && !words.contains(&when.day(zone).year().to_string())
        {
            item.warnings.push(format!("{column} \"{words}\" names no year, and was read as {}.", when.day(zone)));
        }
        date
    };
    let (date, deadline) = (read("DATE"), read("DEADLINE").map(|(when, _)| when));
    if date.is_some() || deadline.is_some() {
        item.dated_by = Some(format!("date in Todoist: {}", said.join(", deadline ")));
        item.finding.evidence.extend(item.dated_by.clone());
    }
    let finding = &mut item.finding;
    match (date, deadline) {
        (Some((planned, None)), Some(deadline)) if planned.begins(zone) < deadline.ends(zone) => {
            (finding.due, finding.details.start) = (Some(deadline), Some(When::Day(planned.day(home.moment.zone))));
            finding.details.reminders.extend(planned.instant().map(|_| Reminder::At(planned)));
        }
        (Some((planned, repeat)), deadline) if repeat.is_some() || deadline.is_none() => {
            let differs =
                |time: Timestamp| time.local(zone).naive_local() != time.local(home.moment.zone).naive_local();
            if repeat.is_some() && planned.instant().is_some_and(differs) {
                item.warnings.push(format!("It repeats at that time of day in {}, not in {zone}.", home.moment.zone));
            }
            (finding.due, finding.details.fixed, finding.details.repeat) =
                (Some(planned), planned.instant().is_some(), repeat);
        }
        (_, deadline) => finding.due = deadline,
    }
}
