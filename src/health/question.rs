//! Answering a question about one metric or marker by arithmetic. What is not understood is refused, never guessed.

use chrono::{Datelike, Weekday};
use rusqlite::Connection;
use serde::Serialize;

use super::daily::Point;
use super::metric::{self, Tally};
use super::period::{self, Period};
use super::trend::{self, Subject, Trend};
use super::units::Conversion;
use super::{SAFETY_NET, amount, is_in, labs, mean, median, mentions};
use crate::clock::Moment;
use crate::error::{Error, Result};
use crate::model::words::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Statistic {
    Average,
    Median,
    Total,
    Highest,
    Lowest,
    Latest,
    Change,
    /// Of days with a value.
    Count,
}

const STATISTICS: [(Statistic, &str); 8] = [
    (Statistic::Median, "median"),
    (Statistic::Average, "average avg mean typical typically usual usually"),
    (Statistic::Highest, "highest max maximum most peak longest heaviest farthest furthest"),
    (Statistic::Lowest, "lowest min minimum least fewest shortest lightest"),
    (Statistic::Change, "change changed changing trend trending lose lost gain gained improved improving"),
    (Statistic::Count, "often times days nights"),
    (Statistic::Total, "total sum altogether"),
    (Statistic::Latest, "latest last current currently now recent newest"),
];
/// The only other words that a question may have. Any further one could change the answer if it were passed over.
const FILLER: &str = "a an the my me i im ive is are was were am be been has have had do does did what whats how hows \
    when which much many long of in on at for over during across from so far it its this please show tell give get \
    got getting take took see chart graph plot history look looking like going doing daily day each every per time \
    duration amount number count level levels value values result results reading readings test blood body score \
    data recorded measured logged lately recently right spend spent go went";
/// Words that say nothing more about these metrics, though they would about others.
const IMPLIED: [(&str, &str); 6] = [
    ("steps distance", "walk walked"),
    ("flights", "climb climbed"),
    ("active-energy resting-energy total-energy", "burn burned burnt"),
    ("water food-energy", "drink drank eat ate intake"),
    ("sleep deep-sleep rem-sleep light-sleep awake in-bed", "night nightly sleep"),
    (metric::DIASTOLIC, "bp pressure"),
];
/// The units in which an answer can be asked for.
const UNITS: [(&str, &str); 12] = [
    ("kg", "kg kilos kilograms"),
    ("lb", "lb lbs pounds"),
    ("km", "km kilometres kilometers"),
    ("mi", "mi miles"),
    ("m", "metres meters"),
    ("yd", "yards"),
    ("cm", "cm"),
    ("in", "inches"),
    ("h", "hours hrs"),
    ("min", "minutes mins"),
    ("L", "litres liters"),
    ("kcal", "kcal"),
];

#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    pub statistic: Statistic,
    /// None where the period has no value.
    pub value: Option<f64>,
    pub answer: String,
    #[serde(flatten)]
    pub trend: Trend,
}

/// The answer to a question; for blood pressure, one for each of its two numbers.
pub fn answer(db: &Connection, question: &str, moment: Moment) -> Result<Vec<Answer>> {
    let mut words = super::words(question);
    let subject =
        take_distance(db, &mut words).map_or_else(|| trend::take_subject(db, &mut words), |own| Ok(Some(own)));
    let subject = subject?.ok_or_else(|| {
        Error::not_found("That names no metric or lab marker that is stored.")
            .hint(format!("`lodge medical show` lists them. Ask like this: \"average sleep last month\". {SAFETY_NET}"))
    })?;
    let period = period::take(&mut words, moment.today());
    let weekdays = take_weekdays(&mut words);
    if let Some(at) = words.windows(2).position(|pair| pair == ["most", "recent"]) {
        words.remove(at);
    }
    // "How much sleep have I slept" names one thing twice.
    let mut rest = words.clone();
    if trend::take_subject(db, &mut rest).is_ok_and(|again| again.as_ref() == Some(&subject)) {
        words = rest;
    }
    let has = |list: &str| words.iter().find(|word| is_in(list, word));
    let named: Vec<Statistic> = STATISTICS.iter().filter(|(_, names)| has(names).is_some()).map(|own| own.0).collect();
    let is_mixed =
        matches!(named[..], [Statistic::Median | Statistic::Average, Statistic::Highest | Statistic::Lowest, ..]);
    if is_mixed || !words.iter().all(|word| is_understood(word, &subject)) {
        return Err(not_understood());
    }
    let (asked, unit) = (named.first().copied(), UNITS.iter().find(|(_, names)| has(names).is_some()));
    let mut subjects = vec![subject.clone()];
    if subject == Subject::Metric(metric::SYSTOLIC.into()) && !mentions(question, metric::SYSTOLIC) {
        subjects.push(Subject::Metric(metric::DIASTOLIC.into()));
    }
    let answer_for = |subject: &Subject| {
        let mut trend = trend::of(db, subject, period, moment)?;
        trend.days.retain(|point| weekdays.is_empty() || weekdays.contains(&point.day.weekday()));
        if let Some((unit, _)) = unit {
            convert(&mut trend, unit)?;
        }
        let adds_up = matches!(trend.tally, Tally::Total | Tally::Intake);
        let statistic = match asked {
            Some(Statistic::Total) if trend.tally == Tally::Mean => Statistic::Average,
            Some(asked) => asked,
            None if matches!(subject, Subject::Marker(_)) => Statistic::Latest,
            None if trend.metric == metric::WORKOUTS && has("many number count").is_some() && unit.is_none() => {
                Statistic::Count
            }
            None if adds_up
                && (has("many much").is_some() || mentions(question, "how-far"))
                && has("day daily").is_none() =>
            {
                Statistic::Total
            }
            None => Statistic::Average,
        };
        let is_cut_short = adds_up && trend.days.len() > 1 && trend.days.iter().any(|own| own.day == moment.today());
        let mut answer = compute(statistic, trend);
        answer.answer.extend(is_cut_short.then_some(" Today counts, although it is not over."));
        Ok(answer)
    };
    subjects.iter().map(answer_for).collect()
}

/// Takes the words of "how far did I run", "running distance" or "how many miles did I cycle".
fn take_distance(db: &Connection, words: &mut Vec<String>) -> Option<Subject> {
    let is_length = |word: &String| UNITS.iter().any(|(unit, names)| is_in("km mi m yd", unit) && is_in(names, word));
    let asks_how_far = words.windows(2).any(|pair| pair == ["how", "far"])
        || words.iter().any(|word| is_in("farthest furthest", word));
    let mut rest: Vec<String> = words.iter().filter(|word| *word != "distance").cloned().collect();
    if !asks_how_far && rest.len() == words.len() && !words.iter().any(is_length) {
        return None;
    }
    let Ok(Some(Subject::Activity(name))) = trend::take_subject(db, &mut rest) else { return None };
    *words = rest;
    Some(Subject::Distance(name))
}

fn not_understood() -> Error {
    Error::invalid("Lodge gives one figure for one metric over one period, and this asks for more or has a word that it cannot read.")
        .hint(format!("Try \"average sleep last month\", \"highest weight in 2026\" or \"steps from 2026-03-01 to 2026-03-07\". {SAFETY_NET}"))
}

fn is_understood(word: &str, subject: &Subject) -> bool {
    let implied = IMPLIED.iter().filter(|(keys, _)| matches!(subject, Subject::Metric(key) if is_in(keys, key)));
    let lists = STATISTICS.iter().map(|own| own.1).chain(UNITS.iter().chain(implied).map(|own| own.1));
    lists.chain([FILLER]).any(|list| is_in(list, word))
}

fn convert(trend: &mut Trend, unit: &str) -> Result<()> {
    let conversion = Conversion::between(&trend.unit, unit).filter(|_| trend.results.is_empty());
    let conversion = conversion.ok_or_else(not_understood)?;
    let to = |value: f64| conversion.apply(value);
    for point in &mut trend.days {
        (point.value, point.spread) = (to(point.value), (to(point.spread.0), to(point.spread.1)));
    }
    (trend.range, trend.unit) = ((trend.range.0.map(to), trend.range.1.map(to)), unit.into());
    Ok(())
}

fn take_weekdays(words: &mut Vec<String>) -> Vec<Weekday> {
    use Weekday::{Fri, Mon, Sat, Sun, Thu, Tue, Wed};
    let mut days = Vec::new();
    words.retain(|word| {
        let before = days.len();
        match word.as_str() {
            "weekends" => days.extend([Sat, Sun]),
            "weekdays" | "workdays" => days.extend([Mon, Tue, Wed, Thu, Fri]),
            word => days
                .extend(word.strip_suffix('s').filter(|day| day.len() > 5).and_then(|day| day.parse::<Weekday>().ok())),
        }
        days.len() == before
    });
    days
}

fn compute(statistic: Statistic, trend: Trend) -> Answer {
    let (label, period) = (&trend.label, trend.period);
    let say = |value: f64| amount(value, &trend.unit);
    let (value, answer) = match (statistic, trend.results.last(), &trend.days[..]) {
        (Statistic::Latest, Some(result), _) => (result.value, format!("{label}: {}.", labs::describe(result))),
        (.., []) => (None, format!("{label}: nothing is stored for {period}.")),
        (statistic, _, days) => {
            let (value, day) = measure(statistic, days);
            let basis = match (day, trend.results.is_empty()) {
                _ if period.days() == 1 => String::new(),
                (Some(day), _) => format!(", on {day}"),
                (_, true) => format!(", from {} with data", count(days.len(), "day")),
                (_, false) => format!(", from {}", count(days.len(), "result")),
            };
            let what = match statistic {
                Statistic::Count => format!("on {}", count(days.len(), "day")),
                _ if period.days() == 1 && day.is_none() => say(value),
                Statistic::Change => format!(
                    "change {}{} between the first and the last third{basis}",
                    if value > 0.0 { "+" } else { "" },
                    say(value)
                ),
                Statistic::Average | Statistic::Median if trend.tally != Tally::Mean => {
                    format!("{statistic} {} a day{basis}", say(value))
                }
                _ => format!("{statistic} {}{basis}", say(value)),
            };
            (Some(value), format!("{label}, {period}: {what}."))
        }
    };
    Answer { statistic, value, answer, trend }
}

/// The statistic of at least one day, with the day that it comes from if there is one.
fn measure(statistic: Statistic, days: &[Point]) -> (f64, Option<Period>) {
    let values: Vec<f64> = days.iter().map(|point| point.value).collect();
    let on = |point: Option<&Point>, value: fn(&Point) -> f64| {
        point.map_or((0.0, None), |point| (value(point), Some(Period::ending(point.day, 1))))
    };
    let third = values.len().div_ceil(3);
    match statistic {
        Statistic::Average => (mean(&values), None),
        Statistic::Median => (median(values), None),
        Statistic::Total => (values.iter().sum(), None),
        Statistic::Count => (values.len() as f64, None),
        Statistic::Change => (mean(&values[values.len() - third..]) - mean(&values[..third]), None),
        Statistic::Highest => on(days.iter().max_by(|a, b| a.spread.1.total_cmp(&b.spread.1)), |point| point.spread.1),
        Statistic::Lowest => on(days.iter().min_by(|a, b| a.spread.0.total_cmp(&b.spread.0)), |point| point.spread.0),
        Statistic::Latest => on(days.last(), |point| point.value),
    }
}
