//! Answering a question about one metric or marker by arithmetic. What is not understood is refused, never guessed.

use chrono::{Datelike, Weekday};
use rusqlite::Connection;
use serde::Serialize;

use super::daily::Point;
use super::metric::{self, Tally};
use super::period::{self, Period};
use super::trend::{self, Subject, Trend};
use super::{amount, labs, mean, median};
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
    (Statistic::Average, "average avg mean typical typically usual usually per"),
    (Statistic::Highest, "highest max maximum most peak longest heaviest"),
    (Statistic::Lowest, "lowest min minimum least fewest shortest lightest"),
    (Statistic::Change, "change changed changing trend trending lose lost gain gained improved improving"),
    (Statistic::Count, "often times days nights"),
    (Statistic::Total, "total sum altogether"),
    (Statistic::Latest, "latest last current currently now recent newest"),
];
/// Words that would change the answer if they were passed over.
const UNREAD: &str = "vs versus compare compared than before after until since ago between except without not above below \
    correlate correlation affect affects why should week weeks month months year years quarter summer winter spring \
    autumn fall morning mornings evening evenings weekend weekly monthly yearly next tomorrow best worst christmas \
    monday tuesday wednesday thursday friday saturday sunday";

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
    let subject = trend::take_subject(db, &mut words)?.ok_or_else(|| {
        Error::not_found("That names no metric or lab marker that is stored.")
            .hint("`lodge medical show` lists them. Ask like this: \"average sleep last month\".")
    })?;
    let period = period::take(&mut words, moment.today());
    let weekdays = take_weekdays(&mut words);
    let has = |list: &str| words.iter().find(|word| list.split(' ').any(|own| own == *word));
    let is_left =
        |word: &&String| word.contains(|c: char| c.is_ascii_digit()) || word.len() > 3 && period::month(word).is_some();
    let second = trend::take_subject(db, &mut words.clone()).ok().flatten();
    if has(UNREAD).or(words.iter().find(is_left)).is_some() || has("and").is_some() && second.is_some() {
        return Err(Error::invalid("Lodge answers about one metric over one period, and this asks for more or names a period that it cannot read.")
            .hint("Try \"average sleep last month\", \"highest weight in 2026\" or \"steps from 2026-03-01 to 2026-03-07\"."));
    }
    let asked = STATISTICS.iter().find(|(_, names)| has(names).is_some()).map(|(statistic, _)| *statistic);
    let mut subjects = vec![subject.clone()];
    if subject == Subject::Metric(metric::SYSTOLIC.into()) && !super::mentions(question, metric::SYSTOLIC) {
        subjects.push(Subject::Metric(metric::DIASTOLIC.into()));
    }
    let answer_for = |subject: &Subject| {
        let mut trend = trend::of(db, subject, period, moment)?;
        trend.days.retain(|point| weekdays.is_empty() || weekdays.contains(&point.day.weekday()));
        let adds_up = matches!(trend.tally, Tally::Total | Tally::Intake);
        let statistic = match asked {
            Some(Statistic::Total) if trend.tally == Tally::Mean => Statistic::Average,
            Some(asked) => asked,
            None if matches!(subject, Subject::Marker(_)) => Statistic::Latest,
            None if trend.metric == metric::WORKOUTS && has("many").is_some() && has("minutes hours").is_none() => {
                Statistic::Count
            }
            None if adds_up && has("many much").is_some() && has("day daily").is_none() => Statistic::Total,
            None => Statistic::Average,
        };
        Ok(compute(statistic, trend))
    };
    subjects.iter().map(answer_for).collect()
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
