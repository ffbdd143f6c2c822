//! Dates in the formats of Moment.js, in which Obsidian's settings and templates give them.

use chrono::{Datelike, Days, NaiveDateTime};

const TOKENS: [(&str, &str); 31] = [
    ("YYYY", "%Y"),
    ("YY", "%y"),
    ("GGGG", "%G"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("DDDD", "%j"),
    ("DDD", "%-j"),
    ("DD", "%d"),
    ("D", "%-d"),
    ("dddd", "%A"),
    ("ddd", "%a"),
    ("d", "%w"),
    ("E", "%u"),
    ("WW", "%V"),
    ("W", "%-V"),
    ("Q", "%q"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("mm", "%M"),
    ("m", "%-M"),
    ("ss", "%S"),
    ("A", "%p"),
    ("a", "%P"),
    ("LT", "%-I:%M %p"),
    ("LL", "%B %-d, %Y"),
    ("ll", "%b %-d, %Y"),
    ("L", "%m/%d/%Y"),
];

pub fn format(time: NaiveDateTime, mut format: &str) -> String {
    let show = |pattern: &str| time.format(pattern).to_string();
    // The lower-case weeks run from Sunday, and the first is the one with 1 January.
    let saturday = time.checked_add_days(Days::new(6 - u64::from(time.weekday().num_days_from_sunday())));
    let (year, week) = saturday.map_or((0, 0), |saturday| (saturday.year(), saturday.ordinal0() / 7 + 1));
    let ending = match (time.day() / 10, time.day() % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    let worked_out = [
        ("Do", format!("{}{ending}", time.day())),
        ("gggg", year.to_string()),
        ("ww", format!("{week:02}")),
        ("w", week.to_string()),
        ("dd", show("%a")[..2].into()),
    ];
    let tokens: Vec<(&str, String)> =
        TOKENS.map(|(token, pattern)| (token, show(pattern))).into_iter().chain(worked_out).collect();
    let mut text = String::new();
    while let Some(first) = format.chars().next() {
        let literal = format.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let token = tokens.iter().filter(|(token, _)| format.starts_with(token)).max_by_key(|(token, _)| token.len());
        let token = token.map(|(token, value)| (value.as_str(), &format[token.len()..]));
        let (piece, rest) = literal.or(token).unwrap_or_else(|| format.split_at(first.len_utf8()));
        text.push_str(piece);
        format = rest;
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn formats_as_obsidian_does() {
        let time = "2027-01-02T15:04:05".parse().unwrap();
        for (format, expected) in [
            ("YYYY-MM-DD", "2027-01-02"),
            ("YYYY/MM-MMMM/YYYY-MM-DD ddd", "2027/01-January/2027-01-02 Sat"),
            ("dddd, MMMM Do YY", "Saturday, January 2nd 27"),
            ("[Day] D.M. dd [Q]Q", "Day 2.1. Sa Q1"),
            ("gggg-[W]ww GGGG-[W]WW", "2027-W01 2026-W53"),
            ("YYYY年M月D日 h:mm A [open", "2027年1月2日 3:04 PM [open"),
        ] {
            assert_eq!(super::format(time, format), expected);
        }
    }
}
