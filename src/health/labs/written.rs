//! From the words of a lab's file to a result. Every reader hands its cells to this one place.

use std::sync::LazyLock;

use chrono::NaiveTime;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::by_sex::{BySex, Reference};
use super::{Comparator, LabResult, Standing, marker, range_text};
use crate::error::{Error, Result};
use crate::model::text;
use crate::sheet::spelling::{NUMBER, Spelling, pattern, plain};

const MAX_RESULTS: usize = 50_000;
const MAX_CELL: usize = 200;
pub const COMPARATOR: &str = r"(?:<=|>=|=<|=>|[<>≤≥]|(?i:less than|greater than|up to|bis|under|over|below|above|ab))";

/// One result, with every part copied exactly as it is printed, or empty.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Written {
    #[serde(skip)]
    pub line: usize,
    /// The name of the test.
    pub name: String,
    /// The result, with any < or > before it.
    pub value: String,
    pub unit: String,
    /// The reference range.
    pub range: String,
    /// The day on which the sample was taken.
    pub date: String,
    #[serde(skip)]
    pub flag: String,
    #[serde(skip)]
    pub panel: String,
}

/// What a file gave.
#[derive(Clone, Debug, Default)]
pub struct Read<T> {
    pub results: Vec<T>,
    /// The lines that look like results and were not taken, with their numbers.
    pub unread: Vec<(usize, String)>,
}

/// The results, or the first fault. Its message quotes the cell, so it is for the owner's terminal alone.
/// `sex` is the profile's, and chooses among ranges that are given for each.
pub fn interpret(read: Read<Written>, spelling: Spelling, sex: Option<&str>) -> Result<Read<LabResult>> {
    if read.results.len() > MAX_RESULTS {
        return Err(Error::invalid(format!("The file has more than {MAX_RESULTS} results.")).hint("Split it."));
    }
    let rows: Vec<Written> = read.results.into_iter().map(tidied).collect();
    let numbers = rows.iter().flat_map(|row| [row.value.as_str(), row.range.as_str()]);
    let spelling = spelling.settled(numbers, rows.iter().map(|row| row.date.as_str()));
    let one = |row: &Written| result(row, spelling, sex).map_err(|fault| fault.at(format!("line {}", row.line)));
    Ok(Read { results: rows.iter().map(one).collect::<Result<_>>()?, unread: read.unread })
}

fn tidied(mut row: Written) -> Written {
    let Written { name, value, unit, range, date, flag, panel, .. } = &mut row;
    for cell in [name, value, unit, range, date, flag, panel] {
        let spaced = plain(cell).replace(['−', '–', '—'], "-").split_whitespace().collect::<Vec<_>>().join(" ");
        // A spreadsheet marks text with an apostrophe.
        *cell = text::one_line(spaced.trim_start_matches('\''), MAX_CELL).into();
    }
    row.name = marker::name_under(&row.name, &row.panel);
    // A flag may stand before the number, or be a sign after it. Without a range in numbers, "2 +" is a grade.
    static FLAGGED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:((?:HH?|LL?)\b|[↑↓*]) ?(.*[0-9].*)|(.*[0-9]) (\+\+?|--?))$"));
    if let Some(parts) =
        FLAGGED.captures(&row.value.clone()).filter(|_| row.range.contains(|c: char| c.is_ascii_digit()))
    {
        let either = |a, b| parts.get(a).or(parts.get(b)).map_or("", |part| part.as_str()).to_owned();
        (row.flag, row.value) = (either(1, 4), either(2, 3));
    }
    row
}

fn result(row: &Written, spelling: Spelling, sex: Option<&str>) -> Result<LabResult> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"^({COMPARATOR})? ?([+-]?{NUMBER}) ?((?:[\p{{L}}%/*↑↓(!×].*|10[\^*eE].*)?)$"))
    });
    let mut result = LabResult {
        marker: marker::key_of(&row.name),
        name: row.name.clone(),
        day: spelling.day(&row.date)?,
        time: time_in(&row.date),
        unit: row.unit.clone(),
        flag: flag(&row.flag),
        panel: row.panel.clone(),
        ..LabResult::default()
    };
    if result.marker.is_empty() {
        return Err(Error::invalid("The result has no name.").hint("Name the test in the file."));
    }
    // "120/80" and "2/hpf" are not one number with a unit and one without.
    let is_pair =
        |rest: &str| rest.strip_prefix('/').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    match VALUE.captures(&row.value).filter(|parts| !is_pair(&parts[3])) {
        Some(parts) => {
            result.comparator = parts.get(1).map(|sign| comparator(sign.as_str()));
            result.value = Some(spelling.number(&parts[2])?);
            let (flags, unit): (Vec<&str>, Vec<&str>) =
                parts[3].split(' ').partition(|word| flag(word).is_some() || word.chars().all(|c| "*!".contains(c)));
            result.flag = result.flag.or(flags.into_iter().find_map(flag));
            if result.unit.is_empty() {
                result.unit = unit.join(" ");
            }
        }
        None => result.text = Some(row.value.clone()),
    }
    let with_range = |range: &str| {
        let mut result = result.clone();
        add_range(&mut result, range, spelling).map(|()| result)
    };
    let Some([male, female]) = ranges_by_sex(&row.range) else { return with_range(&row.range) };
    let reference =
        |text: &str| with_range(text).map(|own| Reference { low: own.low, high: own.high, text: own.range });
    let by_sex =
        BySex { printed: row.range.clone(), flag: result.flag, male: reference(&male)?, female: reference(&female)? };
    Ok(LabResult { by_sex: Some(by_sex), ..with_range(&male)? }.for_sex(sex))
}

fn time_in(date: &str) -> Option<NaiveTime> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ T]([0-9]{1,2}):([0-9]{2})(?::[0-9.]+)? ?([AaPp])?"));
    let Some(parts) = TIME.captures(date) else { return crate::sheet::spelling::serial(date)?.1 };
    let hour: u32 = parts[1].parse().ok()?;
    let hour =
        parts.get(3).map_or(hour, |half| hour % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 });
    NaiveTime::from_hms_opt(hour, parts[2].parse().ok()?, 0)
}

/// The ranges for men and for women, from "M: 13.5-17.5, F: 12-15.5" or "12-16 (w) / 14-18 (m)".
fn ranges_by_sex(text: &str) -> Option<[String; 2]> {
    // A whole word, so not the "m" of "mg/dL" or "m2".
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[♂♀]|/[mM]2\b|\p{L}+"));
    let sexes = WORD.find_iter(text).filter_map(|word| {
        let is = |names: &str| crate::health::is_in(names, &word.as_str().to_lowercase());
        let is_male = is("m male males man men mann männer manner maenner männlich homme hommes hombres ♂");
        (is_male || is("f w female females woman women frau frauen weiblich femme femmes mujeres ♀"))
            .then_some((word, is_male))
    });
    let [(one, first_is_male), (other, second_is_male)] = <[_; 2]>::try_from(sexes.collect::<Vec<_>>()).ok()?;
    let (before, between, after) = (&text[..one.start()], &text[one.end()..other.start()], &text[other.end()..]);
    let has_number = |part: &str| part.contains(|c: char| c.is_ascii_digit());
    let ranges = match [before, between, after].map(has_number) {
        [false, true, true] => [between, after],
        [true, true, false] => [before, between],
        _ => return None,
    };
    static EDGES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ ,;|/:=.()]+|(?:[ ,;|/:=()]|\b(?i:adults?|for)\b)+$"));
    let [one, other] = ranges.map(|range| EDGES.replace_all(range, "").into_owned());
    (first_is_male != second_is_male).then_some(if first_is_male { [one, other] } else { [other, one] })
}

fn comparator(sign: &str) -> Comparator {
    match sign.to_lowercase().as_str() {
        "<" | "less than" | "under" | "below" => Comparator::Below,
        ">" | "greater than" | "over" | "above" => Comparator::Above,
        ">=" | "=>" | "≥" | "ab" => Comparator::AtLeast,
        _ => Comparator::AtMost,
    }
}

pub fn flag(word: &str) -> Option<Standing> {
    match word.trim_matches(['(', ')', '[', ']', '*', '!']).to_lowercase().as_str() {
        "h" | "hh" | "hi" | "high" | "hoch" | "↑" | "+" | "++" => Some(Standing::High),
        "l" | "ll" | "lo" | "low" | "niedrig" | "↓" => Some(Standing::Low),
        "n" | "normal" => Some(Standing::Normal),
        _ => None,
    }
}

fn add_range(result: &mut LabResult, text: &str, spelling: Spelling) -> Result<()> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        let ends = format!(r"([+-]?{NUMBER}) ?%? ?(?:-|(?i:to|bis)|\.\.+|…) ?([+-]?{NUMBER})");
        pattern(&format!(
            r"^(?:{ends}|({COMPARATOR}) ?([+-]?{NUMBER})) ?((?:[\p{{L}}%/×]|10[\^*eE])\S*(?: ?m2| ?m²)?)?$"
        ))
    });
    // A label before the one range, and a remark after it, change nothing.
    static ASIDES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?i:(?:normal|norm|ref|reference|adults?|range|interval|desirable|optimal)\b[.: ]*)+| \([\p{L} .]+\)$",
        )
    });
    let bare = ASIDES.replace_all(text, "");
    let bare = bare.trim_matches(['(', ')', '[', ']', ' ']);
    // "- 35" is a range with its start left out.
    let bare =
        bare.strip_prefix("- ").filter(|end| !end.contains('-')).map_or(bare.to_owned(), |end| format!("≤{end}"));
    let Some(parts) = RANGE.captures(&bare) else {
        result.range = if text == "-" { String::new() } else { text.into() };
        return Ok(());
    };
    let unit = parts.get(5).map_or("", |unit| unit.as_str());
    if result.unit.is_empty() {
        result.unit = unit.into();
    }
    // A range in another unit than its value is converted, or else kept as words.
    let bound = |group: usize| -> Result<Option<f64>> {
        let Some(number) = parts.get(group) else { return Ok(None) };
        let value = spelling.number(number.as_str())?;
        Ok(if unit.is_empty() { Some(value) } else { marker::convert(&result.marker, value, unit, &result.unit) })
    };
    let (low, high, range) = match (parts.get(3).map(|sign| comparator(sign.as_str())), bound(4)?) {
        (Some(sign @ (Comparator::Below | Comparator::AtMost)), Some(high)) => {
            (None, Some(high), format!("{sign}{high}"))
        }
        (Some(sign), Some(low)) => (Some(low), None, format!("{sign}{low}")),
        _ => match (bound(1)?, bound(2)?) {
            (Some(low), Some(high)) if low <= high => (Some(low), Some(high), range_text(Some(low), Some(high))),
            _ => (None, None, text.into()),
        },
    };
    (result.low, result.high, result.range) = (low, high, range);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(value: &str, range: &str, date: &str) -> String {
        let row = Written {
            line: 2,
            name: "CRP".into(),
            value: value.into(),
            range: range.into(),
            date: date.into(),
            ..Written::default()
        };
        match interpret(Read { results: vec![row], unread: Vec::new() }, Spelling::default(), None) {
            Ok(read) => format!("{}: {}", super::super::describe(&read.results[0]), read.results[0].standing()),
            Err(fault) => fault.message,
        }
    }

    #[test]
    fn reads_values_ranges_and_dates_as_labs_print_them() {
        for (value, range, date, expected) in [
            ("5,4", "3,9 - 5,5 mg/l", "10.12.2026", "5.4 mg/l on 10 Dec 2026 (reference 3.9–5.5): normal"),
            ("<5", "< 5", "2026-12-10T08:00:00Z", "<5 on 10 Dec 2026 (reference <5): normal"),
            ("5", "<5", "13/12/26", "5 on 13 Dec 2026 (reference <5): high"),
            ("<5", "0-3", "Dec 10, 2026", "<5 on 10 Dec 2026 (reference 0–3): unknown"),
            ("< 5", "30 to 100", "10-Dec-26", "<5 on 10 Dec 2026 (reference 30–100): low"),
            (">90", "≥60", "20261210", ">90 on 10 Dec 2026 (reference ≥60): normal"),
            ("1.234", "0.4–4.0", "46366", "1.234 on 10 Dec 2026 (reference 0.4–4): normal"),
            ("1.234,5", "", "12/13/2026 8:05 AM", "1234.5 on 13 Dec 2026: unknown"),
            ("−2.5", "-2 - +2", "2026/12/10", "-2.5 on 10 Dec 2026 (reference -2–2): low"),
            ("12 mg/L H", "", "10 März 2026", "12 mg/L on 10 Mar 2026: high"),
            ("12 mg/L", "<0.5 mg/dL", "2026-12-10", "12 mg/L on 10 Dec 2026 (reference <5): high"),
            ("negative", "negative", "2026-12-10", "negative on 10 Dec 2026 (reference negative): unknown"),
            ("35", "> OR = 40 mg/L", "2026-12-10", "35 mg/L on 10 Dec 2026 (reference ≥40): low"),
            ("H 12", "Normal: 0-5", "2026-12-10", "12 on 10 Dec 2026 (reference 0–5): high"),
            ("11,2 -", "12 - 16 (female)", "2026-12-10", "11.2 on 10 Dec 2026 (reference 12–16): low"),
            ("80 +", "- 35", "2026-12-10", "80 on 10 Dec 2026 (reference ≤35): high"),
            ("30", "ab 40", "2026-12-10", "30 on 10 Dec 2026 (reference ≥40): low"),
            ("2 +", "negative", "2026-12-10", "2 + on 10 Dec 2026 (reference negative): unknown"),
            ("11", "M: 13-17, F: 12-15", "2026-12-10", "11 on 10 Dec 2026 (reference M: 13-17, F: 12-15): low"),
            ("12.5", "M: 13-17, F: 12-15", "2026-12-10", "12.5 on 10 Dec 2026 (reference M: 13-17, F: 12-15): unknown"),
            ("60", "<35 (w) / <50 (m)", "2026-12-10", "60 on 10 Dec 2026 (reference <35 (w) / <50 (m)): high"),
            ("1.234", "", "2026-12-10", "line 2: \"1.234\" could be 1.234 or 1234."),
            ("1.2.3", "", "2026-12-10", "line 2: \"1.2.3\" is not a number."),
            ("1", "", "01/02/2026", "line 2: \"01/02/2026\" could be 1 Feb 2026 or 2 Jan 2026."),
            ("1", "", "2026-02-30", "line 2: \"2026-02-30\" is not a date."),
        ] {
            assert_eq!(read(value, range, date), expected);
        }
    }
}
