//! How a file spells numbers and dates. The file as a whole settles what one cell leaves open.

use std::sync::LazyLock;

use chrono::{Datelike, Days, NaiveDate, NaiveTime};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::dates::DateOrder;
use crate::error::{Error, Result};

/// A number with any separators, without its sign.
pub const NUMBER: &str =
    r"(?:[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*|[.,][0-9]+)(?:[eE][+-][0-9]{1,2})?";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub decimal: Option<Decimal>,
    pub order: Option<DateOrder>,
    /// The day of results that name none.
    pub date: Option<NaiveDate>,
}

impl Spelling {
    /// Fills in what the user left open, where all numbers or all dates that show it agree.
    pub fn settled<'a>(self, numbers: impl Iterator<Item = &'a str>, dates: impl Iterator<Item = &'a str>) -> Self {
        static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(NUMBER));
        let shown = numbers.flat_map(|text| NUMBERS.find_iter(text)).filter_map(|number| decimal_of(number.as_str()));
        let orders = dates.filter_map(|text| match readings(text) {
            [Some(_), None] => Some(DateOrder::DayFirst),
            [None, Some(_)] => Some(DateOrder::MonthFirst),
            _ => None,
        });
        Self { decimal: self.decimal.or_else(|| agreed(shown)), order: self.order.or_else(|| agreed(orders)), ..self }
    }

    /// Reads a text that matches [`NUMBER`], perhaps after a sign.
    pub fn number(self, text: &str) -> Result<f64> {
        let decimal = match decimal_of(text).or(self.decimal) {
            Some(decimal) => decimal,
            None if !text.contains(['.', ',']) => Decimal::Point,
            None => {
                let [whole, part] = ["", "."].map(|mark| text.replace(['.', ','], mark));
                return Err(Error::invalid(format!("\"{text}\" could be {part} or {whole}."))
                    .hint("Say which mark the decimals follow: `--decimal point` or `--decimal comma`."));
            }
        };
        let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let is_grouped =
            text.split(mark).next().unwrap_or_default().split(grouping).skip(1).all(|group| group.len() == 3);
        let plain = text.replace([grouping, ' ', '\'', '’'], "").replace(mark, ".");
        let value = plain.parse().ok().filter(|value: &f64| is_grouped && value.abs() < 1e15);
        value.ok_or_else(|| Error::invalid(format!("\"{text}\" is not a number.")).hint("Correct it in the file."))
    }

    pub fn day(self, text: &str) -> Result<NaiveDate> {
        if text.is_empty() {
            let undated =
                || Error::invalid("The result has no date.").hint("Give the day of the test: `--date 2027-03-01`.");
            return self.date.ok_or_else(undated);
        }
        match (readings(text), self.order) {
            ([Some(a), Some(b)], None) if a != b => {
                let [a, b] = [a, b].map(|day| day.format("%-d %b %Y"));
                Err(Error::invalid(format!("\"{text}\" could be {a} or {b}."))
                    .hint("Say which comes first: `--date-order dmy` or `--date-order mdy`."))
            }
            ([Some(_), Some(day)], Some(DateOrder::MonthFirst)) | ([Some(day), _] | [_, Some(day)], _) => Ok(day),
            _ => Err(Error::invalid(format!("\"{text}\" is not a date.")).hint("Write it like 2027-03-01.")),
        }
    }
}

/// The text with accents joined to their letters, and full-width forms and "> OR =" made plain. Superscripts stay, as in 10³.
pub fn plain(text: &str) -> String {
    static OR_EQUAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"([<>]) *(?i:or) *="));
    let text = OR_EQUAL.replace_all(text, "$1=");
    let narrow = |c: char| if matches!(c, '\u{ff01}'..='\u{ff5e}') { c.nfkc().next().unwrap_or(c) } else { c };
    text.nfc().map(narrow).collect::<String>().replace("\r\n", "\n").replace('\r', "\n")
}

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is sound")
}

pub fn is_date(text: &str) -> bool {
    readings(text) != [None, None]
}

/// The dates with a year that stand in a text.
pub fn dates_in(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}|[0-9]{1,2}\.?[- ]\p{L}{3,9}\.?[- ][0-9]{2,4}|\p{L}{3,9}\.? [0-9]{1,2},? [0-9]{4}",
        )
    });
    DATE.find_iter(text).filter(|date| is_date(date.as_str()))
}

fn agreed<T: PartialEq>(mut signs: impl Iterator<Item = T>) -> Option<T> {
    signs.next().filter(|first| signs.all(|sign| sign == *first))
}

/// The decimal mark that a number shows by itself. `1.234` shows none.
fn decimal_of(number: &str) -> Option<Decimal> {
    let at = number.rfind(['.', ','])?;
    let (head, mark, tail) = (number[..at].trim_start_matches(['-', '+']), &number[at..=at], &number[at + 1..]);
    let (own, other) = if mark == "." { (Decimal::Point, Decimal::Comma) } else { (Decimal::Comma, Decimal::Point) };
    match () {
        () if head.contains(mark) => Some(other),
        () if tail.len() == 3 && (1..=3).contains(&head.len()) && !head.starts_with('0') => None,
        () => Some(own),
    }
}

/// A date read with the day first and with the month first. Both are the same where its form leaves no choice.
fn readings(text: &str) -> [Option<NaiveDate>; 2] {
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[t ,]+(at )?[0-9]{1,2}:[0-9]{2}.*$"));
    static PARTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+|\p{L}+"));
    let lower = text.trim().to_lowercase();
    let text = TIME.replace(&lower, "");
    let (mut numbers, mut named): (Vec<&str>, _) = (Vec::new(), None);
    for part in PARTS.find_iter(&text).map(|part| part.as_str()) {
        match month(part) {
            _ if part.starts_with(|c: char| c.is_ascii_digit()) => numbers.push(part),
            Some(month) => named = Some(month),
            None if ["st", "nd", "rd", "th", "of"].contains(&part) || part.parse::<chrono::Weekday>().is_ok() => {}
            None => return [None; 2],
        }
    }
    let date = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<i32>().ok()?) {
            (2, year) => year + if year < 70 { 2000 } else { 1900 },
            (_, year) => year,
        };
        NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?)
    };
    let both = match (&numbers[..], named.map(|month| month.to_string())) {
        ([year, day], Some(month)) if year.len() == 4 => [date(year, &month, day); 2],
        ([day, year], Some(month)) => [date(year, &month, day); 2],
        ([year, month, day], None) if year.len() == 4 => [date(year, month, day); 2],
        // Nobody who writes the month first writes dots.
        ([day, month, year], None) if text.contains('.') && date(year, month, day).is_some() => {
            [date(year, month, day); 2]
        }
        ([first, second, year], None) => [date(year, second, first), date(year, first, second)],
        ([all], None) if all.len() == 8 => [date(&all[..4], &all[4..6], &all[6..]); 2],
        _ => [serial(&text).map(|(day, _)| day); 2],
    };
    both.map(|day| day.filter(|day| (1900..2200).contains(&day.year())))
}

/// A spreadsheet's count of days, from 1982 to 2064, with any time as its fraction.
pub fn serial(text: &str) -> Option<(NaiveDate, Option<NaiveTime>)> {
    let number =
        text.trim().replace(',', ".").parse::<f64>().ok().filter(|days| (30_000.0..60_000.0).contains(days))?;
    let day = NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(number as u64))?;
    let minutes = (number.fract() * 1440.0).round() as u32;
    Some((day, NaiveTime::from_hms_opt(minutes / 60, minutes % 60, 0).filter(|_| minutes > 0)))
}

fn month(word: &str) -> Option<u32> {
    const GERMAN: [&str; 12] = [
        "januar",
        "februar",
        "märz",
        "april",
        "mai",
        "juni",
        "juli",
        "august",
        "september",
        "oktober",
        "november",
        "dezember",
    ];
    let german =
        || GERMAN.iter().position(|name| word.len() > 2 && name.starts_with(word)).map(|place| place as u32 + 1);
    word.parse::<chrono::Month>().ok().map(|month| month.number_from_month()).or_else(german)
}
