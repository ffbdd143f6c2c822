//! Lab results in the text of a printed report, one to a line.

use std::sync::LazyLock;

use regex::Regex;

use super::written::{COMPARATOR, flag};
use super::{Read, Written, marker};
use crate::health::has_word;
use crate::sheet::spelling::{dates_in, is_date, pattern, plain};

/// Without spaces, which in a line divide one number from the next.
const NUMBER: &str = r"(?:[0-9]+(?:[.,'][0-9]+)*|[.,][0-9]+)";
const MAX_LINE: usize = 400;

pub fn read(text: &str) -> Read<Written> {
    let text = &plain(text);
    let (mut read, mut date) = (Read::default(), date_in(text).unwrap_or_default());
    let heading = if text.lines().any(|line| labelled_date(line, TAKEN).is_some()) { TAKEN } else { RECEIVED };
    let mut panel = "";
    for (index, line) in text.lines().enumerate().filter(|(_, line)| line.len() <= MAX_LINE) {
        let line = line.replace(['−', '–', '—'], "-").replace('|', " ");
        // "01" is a footnote that names the laboratory.
        let words: Vec<&str> =
            line.split_whitespace().filter(|word| !matches!(word.as_bytes(), [b'0', b'1'..=b'9'])).collect();
        // A report may hold several days, each under its own heading.
        if let Some(own) = labelled_date(&line, heading) {
            date = own;
        } else if let Some(result) = result(&words) {
            let date = if result.date.is_empty() { date.clone() } else { result.date.clone() };
            read.results.push(Written { line: index + 1, date, panel: panel.into(), ..result });
        } else if looks_like_a_result(&words) {
            read.unread.push((index + 1, words.join(" ")));
        } else if words.len() <= 6 && marker::is_urine(&line) {
            panel = "Urine";
        } else if has_word(&line, OTHER_PANELS) {
            panel = "";
        }
    }
    read
}

/// Keeps those of a model's results whose name and value are in the text, and of each only what is printed.
pub fn verified(results: Vec<Written>, text: &str) -> Read<Written> {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (lines, whole, mut read) = (text.lines().map(squeezed).collect::<Vec<_>>(), squeezed(text), Read::default());
    for mut row in results {
        let (name, value) = (squeezed(&row.name), squeezed(&row.value));
        let is_part = |c: char| c.is_ascii_digit() || ".,<>".contains(c);
        let has_value = |line: &String| {
            let stands = |(at, _): (usize, &str)| {
                !line[..at].ends_with(is_part) && !line[at + value.len()..].starts_with(is_part)
            };
            !value.is_empty() && line.match_indices(&value).any(stands)
        };
        let Some(line) = lines.iter().position(has_value).filter(|_| whole.contains(&name)) else {
            read.unread
                .push((0, format!("{} {}, which the model gave and the report does not have", row.name, row.value)));
            continue;
        };
        for part in
            [&mut row.unit, &mut row.range, &mut row.date].into_iter().filter(|part| !whole.contains(&squeezed(part)))
        {
            part.clear();
        }
        let date = if row.date.is_empty() { date_in(text).unwrap_or_default() } else { row.date.clone() };
        read.results.push(Written { line: line + 1, date, ..row });
    }
    read
}

const TAKEN: &str = "collect|drawn|sampl|specimen|taken|entnahme|abnahme|probe";
const RECEIVED: &str = "receiv|eingang";
/// Words of the headings that end a section on urine.
const OTHER_PANELS: &str = "panel profile serum plasma chemistry chemie hematology haematology cbc count blutbild metabolic \
    lipid lipids thyroid liver kidney renal electrolytes";
/// The names in a table that explains a result, such as "Borderline high".
const LEGEND: &str = "desirable optimal near above borderline very high low normal moderate average risk deficiency \
    deficient insufficiency insufficient sufficiency sufficient prediabetes diabetes goal target reference range";

/// The day of the sample, else of the report, and never of birth.
pub fn date_in(text: &str) -> Option<String> {
    [TAKEN, RECEIVED, "report|result|date|datum"]
        .iter()
        .find_map(|labels| text.lines().find_map(|line| labelled_date(line, labels)))
}

pub fn sample_date_in(line: &str) -> Option<String> {
    labelled_date(line, TAKEN)
}

fn labelled_date(line: &str, labels: &str) -> Option<String> {
    let mut from = 0;
    dates_in(line).find_map(|date| {
        let label = line[std::mem::replace(&mut from, date.end())..date.start()].to_lowercase();
        let last = |words: &str| words.split('|').filter_map(|word| label.rfind(word)).max();
        // "Sample received" is not the day of the sample, and "previous specimen" is not this one.
        let is_other =
            last("previous|prior |vorbefund|vorwert").is_some() || labels == TAKEN && last(RECEIVED) > last(TAKEN);
        (!is_other && last(labels) > last("birth|dob|d.o.b|born|geb"))
            .then(|| date.as_str().to_owned())
            .filter(|_| !label.contains("geburts") || labels == TAKEN)
    })
}

/// Tries each word as the value, until all that follows it is a unit, a flag, a range or a date.
fn result(words: &[&str]) -> Option<Written> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let words = "(?i:negative?|positive?|non-?reactive|reactive|not detected|detected)";
        pattern(&format!(r"^((?:[<>≤≥]=? ?)?-?{NUMBER}|{words})(?:$| |([\p{{L}}%*↑↓]))"))
    });
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"(?:^|[ (\[])(-?{NUMBER} ?(?:-|to|bis) ?\+?{NUMBER}|{COMPARATOR} ?{NUMBER})[)\]]?"))
    });
    let first = words.iter().position(|word| word.chars().any(char::is_alphabetic))?;
    (first + 1..words.len().min(first + 9)).find_map(|at| {
        let (dates, name): (Vec<&str>, Vec<&str>) =
            words[..at].iter().partition(|word| word.len() > 7 && is_date(word));
        let (later, rest): (Vec<&str>, Vec<&str>) =
            words[at..].iter().partition(|word| word.len() > 7 && word.contains(['-', '.', '/']) && is_date(word));
        let (name, rest) = (name.join(" ").trim_end_matches([':', '.', ' ']).to_owned(), rest.join(" "));
        let value = VALUE.captures(&rest)?.get(1)?;
        let after = &rest[value.end()..];
        let range = RANGE.captures(after).and_then(|parts| parts.get(0).zip(parts.get(1)));
        let around = range
            .map_or(after.to_owned(), |(whole, _)| format!("{} {}", &after[..whole.start()], &after[whole.end()..]));
        let date = dates.into_iter().chain(later).next().unwrap_or_default().into();
        let mut row = Written { name, value: value.as_str().into(), date, ..Written::default() };
        row.range = range.map_or("", |(_, range)| range.as_str()).into();
        for word in around.split_whitespace().map(|word| word.trim_matches(['(', ')', '[', ']', ':', '*', '!', ','])) {
            const FILLER: [&str; 12] = [
                "",
                "ref",
                "ref.",
                "reference",
                "range",
                "interval",
                "final",
                "calc",
                "m2",
                "m²",
                "negative",
                "negativ",
            ];
            match word {
                word if flag(word).is_some() => row.flag = word.into(),
                word if is_unit(word) && (row.unit.is_empty() || row.unit == word) => row.unit = word.into(),
                word if FILLER.contains(&word.to_lowercase().as_str()) => {}
                _ => return None,
            }
        }
        // A second number before the value may be the result itself, with an earlier one after it.
        let is_known = marker::known(&marker::key_of(&row.name)).is_some();
        let ends_in_number = VALUE.captures(words[at - 1]).is_some_and(|parts| parts[1] == *words[at - 1]);
        let is_sure = is_known
            || !row.unit.is_empty()
            || !row.range.is_empty()
            || !value.as_str().contains(|c: char| c.is_ascii_digit());
        let is_legend = row.name.split(' ').all(|word| has_word(word, LEGEND));
        (is_sure
            && !is_legend
            && !ends_in_number
            && !row.name.split(' ').skip(1).any(|word| word.contains('/') && is_unit(word)))
        .then_some(row)
    })
}

fn is_unit(word: &str) -> bool {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let top =
            r"(?:[munpµμfk]|mc)?(?:g|mol|iu|u|eq|kat|l)|mm|x?10[\^*e]?[0-9³⁶⁹]+|k|m|mio|tsd|cells|thousand|million|t|";
        pattern(&format!(
            r"(?i)^(?:%|fl|pg|sec|ratio|mmhg|(?:{top})/(?:[mdunpµμ]?l|mol|mmol|g|hr?|min|mm3|24h)(?:/\S+)?)$"
        ))
    });
    UNIT.is_match(word)
}

fn looks_like_a_result(words: &[&str]) -> bool {
    let names_marker =
        (1..=words.len().min(4)).any(|length| marker::known(&marker::key_of(&words[..length].join(" "))).is_some());
    words.iter().any(|word| word.contains(|c: char| c.is_ascii_digit()))
        && (names_marker || words.iter().any(|word| is_unit(word)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_lines_of_a_report_and_lists_the_doubtful_ones() {
        let read = super::read(
            "Date of birth: 04/12/1985   Collected: 12/15/2026 08:05\nPage 1 of 2\nPhone 555-0100\n\
             LDL Cholesterol   142 H  mg/dL  0-129\nVitamin D, 25-Hydroxy 18.2 L 30.0 - 100.0 ng/mL\n\
             Vitamin B12: 410 pg/mL (200 - 900)\nhs-CRP <0,5 mg/l < 3\neGFR >90 mL/min/1.73 m2 >59\nHbA1c 5.9% 4.0-5.6\n\
             WBC 6.1 x10E3/uL 3.4-10.8\nGlucose 101 95 mg/dL 70-99\nHIV screen Negative",
        );
        let lines: Vec<String> =
            read.results.iter().map(|r| [&*r.name, &r.value, &r.unit, &r.range].join("|")).collect();
        assert_eq!(
            lines,
            [
                "LDL Cholesterol|142|mg/dL|0-129",
                "Vitamin D, 25-Hydroxy|18.2|ng/mL|30.0 - 100.0",
                "Vitamin B12|410|pg/mL|200 - 900",
                "hs-CRP|<0,5|mg/l|< 3",
                "eGFR|>90|mL/min/1.73|>59",
                "HbA1c|5.9|%|4.0-5.6",
                "WBC|6.1|x10E3/uL|3.4-10.8",
                "HIV screen|Negative||",
            ]
        );
        assert!(read.results.iter().all(|result| result.date == "12/15/2026"));
        assert_eq!(read.unread, [(11, "Glucose 101 95 mg/dL 70-99".into())]);
    }
}
