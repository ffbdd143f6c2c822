//! What the review sees in lab results: values out of range, markers that moved together, and tests that are overdue.

use std::collections::BTreeMap;

use chrono::{Months, NaiveDate};

use super::{Observation, Sort};
use crate::health::advice::urgent;
use crate::health::labs::{self, LabResult, Standing, describe};
use crate::health::{amount, figure, period};

/// After how many months a result out of range, and a routine one, are commonly repeated.
const REPEAT_OUT_OF_RANGE: u32 = 3;
const REPEAT_ROUTINE: u32 = 12;
/// The markers whose values can call for care at once, with their units, and for how long a result is taken to hold.
const CRITICAL: [(&str, &str); 4] = [("potassium", "mmol/L"), ("sodium", "mmol/L"), ("glucose", "mg/dL"), ("inr", "")];
const FRESH_DAYS: i64 = 14;
const ROUTINE: [&str; 12] = [
    "ldl",
    "hdl",
    "cholesterol",
    "triglycerides",
    "apob",
    "hba1c",
    "glucose",
    "creatinine",
    "egfr",
    "tsh",
    "vitamin-d",
    "ferritin",
];

/// Markers that tend to move for one reason, each with the change in percent that counts and its direction.
const RELATED: [(&str, &[(&str, f64)]); 8] = [
    ("Blood fats", &[("ldl", 12.0), ("apob", 12.0), ("triglycerides", 20.0), ("hdl", -12.0)]),
    ("Blood sugar markers", &[("hba1c", 4.0), ("glucose", 8.0), ("insulin", 30.0), ("triglycerides", 20.0)]),
    ("Liver markers", &[("alt", 30.0), ("ast", 30.0), ("ggt", 30.0), ("alp", 20.0)]),
    ("Kidney markers", &[("creatinine", 14.0), ("egfr", -14.0), ("bun", 30.0), ("urea", 30.0)]),
    ("Iron markers", &[("ferritin", -25.0), ("hemoglobin", -6.0), ("iron", -35.0), ("mcv", -4.0)]),
    ("Inflammation markers", &[("crp", 100.0), ("esr", 50.0), ("wbc", 30.0)]),
    ("Thyroid markers", &[("tsh", 45.0), ("ft4", -15.0)]),
    ("Thyroid hormones", &[("tsh", -45.0), ("ft4", 15.0), ("ft3", 15.0)]),
];

type Markers = BTreeMap<String, Vec<LabResult>>;

pub fn observe(markers: &Markers, today: NaiveDate) -> Vec<Observation> {
    let mut seen: Vec<Observation> =
        markers.values().filter_map(|results| critical(results, today).or_else(|| out_of_range(results))).collect();
    seen.extend(markers.values().filter_map(|results| shifted(results)));
    seen.extend(RELATED.iter().filter_map(|(name, members)| together(markers, name, members)));
    seen.extend(overdue(markers, today));
    seen
}

/// The subject of a marker that is out of range on one side.
pub fn range_subject(marker: &str, standing: Standing) -> String {
    format!("lab:{marker}:{standing}")
}

/// It is an episode of its own, even without a range and whatever has been closed before.
fn critical(results: &[LabResult], today: NaiveDate) -> Option<Observation> {
    let last = results.last()?;
    let ((marker, unit), value) = (CRITICAL.iter().find(|(marker, _)| *marker == last.marker)?, last.value?);
    // The check knows the usual units by the size of the number, so it takes less than 20 mg/dL for mmol/L.
    let converted = labs::marker::convert(marker, value, &last.unit, unit);
    let value = converted.map_or(value, |value| if *marker == "glucose" { value.max(20.0) } else { value });
    // Such a value is of another test, or in a unit that was left out. "<100" alone says nothing of a low one.
    let is_expected = last.standing() == Standing::Normal && (last.low.is_some() || last.comparator.is_some());
    let is_of_a_day = last.unit.contains("24") || last.unit.ends_with("/d") || last.unit.ends_with("/day");
    (urgent::is_critical(marker, value) && !is_expected && !is_of_a_day).then_some(())?;
    let (subject, since) = (format!("lab:{marker}:critical"), last.day);
    if (today - last.day).num_days() > FRESH_DAYS {
        return out_of_range(results).map(|usual| Observation { subject, since, ..usual });
    }
    let title = format!("{} is at a level that can be an emergency: call a doctor now", last.label());
    Some(Observation {
        sort: Sort::Range,
        subject,
        since,
        day: since,
        title,
        evidence: vec![describe(last)],
        weight: 5,
    })
}

fn out_of_range(results: &[LabResult]) -> Option<Observation> {
    let (last, earlier) = results.split_last().filter(|(last, _)| last.standing().is_out())?;
    let standing = last.standing();
    let (way, limit) = if standing == Standing::High { ("above", last.high) } else { ("below", last.low) };
    let excess =
        last.value.zip(limit.filter(|limit| *limit != 0.0)).map(|(value, limit)| (value / limit - 1.0).abs() * 100.0);
    let mut evidence = vec![describe(last)];
    evidence.extend(excess.map(|excess| format!("{} % {way} the limit", figure(excess))));
    evidence.extend(earlier.iter().rev().take(3).map(|result| format!("Earlier: {}", describe(result))));
    let how = if last.value.is_none() && last.is_positive() {
        "positive".into()
    } else {
        format!("{way} its reference range")
    };
    let ended_before = earlier.iter().rfind(|result| ![standing, Standing::Unknown].contains(&result.standing()));
    Some(Observation {
        sort: Sort::Range,
        subject: range_subject(&last.marker, standing),
        since: ended_before.map_or(NaiveDate::MIN, |result| result.day.succ_opt().unwrap_or(last.day).min(last.day)),
        day: last.day,
        title: format!("{} is {how}", last.label()),
        evidence,
        weight: if excess.is_some_and(|excess| excess >= 25.0) { 4 } else { 3 },
    })
}

/// The last two results lie well outside all of at least three before them, though the range may still hold them.
fn shifted(results: &[LabResult]) -> Option<Observation> {
    let (last, points) = (results.last().filter(|last| !last.standing().is_out())?, labs::comparable(results));
    let (before, after) = points.split_at(points.len().checked_sub(2).filter(|length| *length >= 3)?);
    let values: Vec<f64> = before.iter().map(|point| point.value).collect();
    let level = crate::health::mean(&values);
    let least = values.iter().map(|value| 3.0 * (value - level).abs()).fold(level.abs() * 0.2, f64::max);
    let (way, _) = [("above", 1.0), ("below", -1.0)]
        .into_iter()
        .find(|(_, sign)| after.iter().all(|point| (point.value - level) * sign > least))?;
    let mut evidence: Vec<String> = after
        .iter()
        .map(|point| format!("{} on {}", amount(point.value, &last.unit), period::day(point.day)))
        .collect();
    evidence.push(format!("{} on average in the {} results before", amount(level, &last.unit), before.len()));
    let (subject, title) =
        (format!("lab:{}:{way}", last.marker), format!("{} has stayed {way} your baseline", last.label()));
    Some(Observation { sort: Sort::Shift, subject, since: after[0].day, day: last.day, title, evidence, weight: 2 })
}

fn together(markers: &Markers, name: &str, members: &[(&str, f64)]) -> Option<Observation> {
    let change = |(key, least): &(&str, f64)| {
        let results = markers.get(*key)?;
        let (last, points) = (results.last()?, labs::comparable(results));
        let now = points.last().filter(|point| point.day == last.day)?;
        let before = points.iter().rfind(|point| point.day < now.day && point.value > 0.0)?;
        let percent = (now.value / before.value - 1.0) * 100.0;
        let [from, to] =
            [before, now].map(|point| format!("{} on {}", amount(point.value, &last.unit), period::day(point.day)));
        (percent / least >= 1.0)
            .then(|| (last, before.day, format!("{}: from {from} to {to} ({percent:+.0} %)", last.label())))
    };
    let mut moved: Vec<_> = members.iter().filter_map(change).collect();
    let day = moved.iter().map(|(last, ..)| last.day).max()?;
    moved.retain(|(last, ..)| (day - last.day).num_days() <= 45);
    // eGFR is calculated from creatinine, so the two are one witness.
    let is_one = moved.iter().all(|(last, ..)| ["creatinine", "egfr"].contains(&last.marker.as_str()));
    let labels: Vec<String> = moved.iter().map(|(last, ..)| last.label()).collect();
    (moved.len() > 1 && !is_one).then(|| Observation {
        sort: Sort::Together,
        subject: format!("lab:{name}"),
        since: moved.iter().map(|(_, before, _)| *before).min().unwrap_or(day),
        day,
        title: format!("{name} moved together: {}", labels.join(", ")),
        evidence: moved.into_iter().map(|(.., line)| line).collect(),
        weight: 3,
    })
}

/// One finding for each day of testing, however many markers it had.
fn overdue(markers: &Markers, today: NaiveDate) -> Vec<Observation> {
    let mut by_day: BTreeMap<(NaiveDate, u32), Vec<&LabResult>> = BTreeMap::new();
    for last in markers.values().filter_map(|results| results.last()) {
        let months = match last.standing().is_out() {
            true => REPEAT_OUT_OF_RANGE,
            false if ROUTINE.contains(&last.marker.as_str()) => REPEAT_ROUTINE,
            false => continue,
        };
        if last.day + Months::new(months) < today {
            by_day.entry((last.day, months)).or_default().push(last);
        }
    }
    let observation = |((day, months), results): ((NaiveDate, u32), Vec<&LabResult>)| {
        let labels: Vec<String> = results.iter().take(4).map(|result| result.label()).collect();
        let kind = if months == REPEAT_ROUTINE { "A routine test" } else { "A result out of range" };
        let mut evidence: Vec<String> =
            results.iter().take(40).map(|own| format!("{}: {}", own.label(), describe(own))).collect();
        evidence.push(format!("{kind} is commonly repeated within {months} months; ask your doctor"));
        let title = format!(
            "A repeat test is overdue: {}{}",
            labels.join(", "),
            if results.len() > 4 { " and more" } else { "" }
        );
        Observation {
            sort: Sort::Repeat,
            subject: format!("lab:{day}:{months}"),
            since: day,
            day,
            title,
            evidence,
            weight: 2,
        }
    };
    by_day.into_iter().map(observation).collect()
}
