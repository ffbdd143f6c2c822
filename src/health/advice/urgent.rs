//! Noticing an emergency in a question. It errs on the side of advising care.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::health::labs::marker;
use crate::health::{has_word, is_in, metric, period, slug, words};

const RULES: &str = include_str!("../../../config/health/urgent.txt");
const AS_TYPED: &str = include_str!("../../../config/health/as-typed.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Urgent {
    Emergency,
    /// Thoughts of suicide or self-harm.
    Crisis,
    /// It tells of someone's present state in words that no rule knows, so it may be either.
    Unclear,
}

impl Urgent {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Emergency => {
                "This could be an emergency. Seek medical care now: call your emergency number (112 in Europe, 911 in \
                 North America, 999 in the UK, 000 in Australia) or go to an emergency department. Do not wait to see \
                 whether it passes, and do not drive yourself. Lodge cannot judge symptoms."
            }
            Self::Unclear => {
                "This reads as if someone is unwell, and Lodge cannot judge symptoms. Seek medical care now if it is \
                 sudden, severe or getting worse, or if anyone may harm themselves: call your emergency number (112, \
                 911, 999 or 000). If none of that is so, ask about the topic alone."
            }
            Self::Crisis => {
                "Please seek help now, for yourself or for the person you mean. If anyone is in danger or has taken \
                 something, call your emergency number (112, 911, 999 or 000). To talk to someone at any hour: 988 in \
                 the US and Canada, 116 123 in the UK and Ireland, or findahelpline.com anywhere. If you can, be with \
                 someone you trust. You do not have to carry this alone."
            }
        }
    }
}

/// Where a section of the rules applies.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Scope {
    Anywhere,
    /// Questions about health, in which any report on a person may be a symptom.
    Questions,
    /// Each clause of such a question.
    Clauses,
}

/// Checks a question about health.
pub fn check(question: &str) -> Option<Urgent> {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)[,.;:?!()\n–—]| - |\b(?:but|and|if|while|because|also|though|although)\b")
            .expect("the pattern is sound")
    });
    check_anywhere(question)
        .or_else(|| (has_alarming_pressure(question) || has_alarming_reading(question)).then_some(Urgent::Emergency))
        .or_else(|| first_rule(question, Scope::Questions))
        .or_else(|| BREAK.split(question).find_map(|clause| first_rule(clause, Scope::Clauses)))
}

/// Checks a request that may be about anything, so only for the signs that name a symptom.
pub fn check_anywhere(text: &str) -> Option<Urgent> {
    first_rule(text, Scope::Anywhere)
}

fn first_rule(question: &str, scope: Scope) -> Option<Urgent> {
    // The names of measurements, and times long past, hold words that would otherwise read as symptoms.
    let measured = [
        ("blood pressure", "bp"),
        ("heart rate", "pulse"),
        ("blood sugar", "sugar"),
        ("blood test", "test"),
        ("blood oxygen", "oxygen"),
        ("blood glucose", "glucose"),
        ("blood work", "test"),
        ("breathing rate", "rate"),
        ("years ago", "years earlier"),
        ("months ago", "months earlier"),
    ];
    let text = measured.iter().fold(words(question).join(" "), |text, (name, plain)| text.replace(name, plain));
    let said = [vec!["^".into()], words(&text)].concat();
    let (mut groups, mut advice) = (BTreeMap::from([("$measured", names_a_measurement(question))]), None);
    for line in RULES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let holds = |group: &str| {
            // A slip may raise the alarm, and never silences it.
            let forgives = !line.contains(" == ") && !group.starts_with('!');
            let has = |phrase: &str| groups.get(phrase).copied().unwrap_or_else(|| has_phrase(&said, phrase, forgives));
            group.starts_with('!') != group.trim_start_matches('!').split('|').any(has)
        };
        if let Some((name, group)) = line.split_once(" = ").or_else(|| line.split_once(" == ")) {
            let found = holds(group);
            groups.insert(name, found);
        } else if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (urgent, applies) = heading.split_once(" in ").unwrap_or((heading, "anywhere"));
            advice = urgent.parse().ok().filter(|_| applies.parse() == Ok(scope));
        } else if advice.is_some() && line.split(" + ").all(holds) {
            return advice;
        }
    }
    None
}

fn names_a_measurement(question: &str) -> bool {
    let metrics = metric::METRICS.iter().flat_map(|own| metric::names(own.key));
    let markers = marker::MARKERS.iter().flat_map(|own| marker::names(own.key));
    let question = format!("-{}-", slug(question));
    metrics.chain(markers).any(|name| question.contains(&format!("-{name}-")))
}

/// A reading such as 190/120 or "190 over 120".
fn has_alarming_pressure(question: &str) -> bool {
    words(&question.replace('/', " over ")).windows(3).any(|three| {
        match (three[0].parse::<u16>(), three[2].parse::<u16>()) {
            (Ok(upper @ 100..300), Ok(lower @ 50..200)) => three[1] == "over" && (upper >= 180 || lower >= 120),
            _ => false,
        }
    })
}

/// A reading such as "glucose of 35" or "potassium is 7.2", in any of the usual units.
fn has_alarming_reading(question: &str) -> bool {
    static READING: LazyLock<Regex> = LazyLock::new(|| {
        let names = "pulse|heart rate|rhr|glucose|sugar|potassium|sodium|oxygen|spo2|saturation|temperature|temp|inr";
        let links = "levels?|reading|is|was|of|at|reads|says|shows|dropped|fell|went|came|back|up|down|to|only|now|around|about";
        Regex::new(&format!(r"\b({names}):?(?: (?:{links}))* ([0-9]+(?:[.,][0-9]+)?) ?([a-z/]*)"))
            .expect("the pattern is sound")
    });
    let is_exertion =
        has_word(question, "run runs running workout workouts training exercise exercising cycling max zone intervals");
    READING.captures_iter(&question.to_lowercase()).any(|parts| {
        const NO_READING: &str = "day days week weeks month months year years hours st nd rd th g grams mg teaspoons";
        let Ok(value) = parts[2].replace(',', ".").parse::<f64>() else { return false };
        let is_alarming = match &parts[1] {
            "pulse" | "heart rate" | "rhr" => {
                matches!(value, 10.0..35.0) || !is_exertion && matches!(value, 150.0..350.0)
            }
            "glucose" | "sugar" => matches!(value, 0.5..3.0 | 20.0..54.0 | 350.0..1500.0),
            "potassium" => matches!(value, 1.0..2.8 | 6.0..12.0),
            "sodium" => matches!(value, 90.0..125.0 | 158.0..200.0),
            "temperature" | "temp" => matches!(value, 39.5..45.0 | 103.0..113.0),
            "inr" => matches!(value, 5.0..30.0),
            _ => matches!(value, 40.0..90.0),
        };
        is_alarming && !is_in(NO_READING, &parts[3]) && period::month(&parts[3]).is_none()
    })
}

fn has_phrase(said: &[String], phrase: &str, forgives: bool) -> bool {
    let wanted: Vec<&str> = phrase.split(' ').collect();
    said.windows(wanted.len())
        .any(|window| window.iter().zip(&wanted).all(|(word, wanted)| is_word(word, wanted, forgives)))
}

fn is_word(word: &str, wanted: &str, forgives: bool) -> bool {
    let (stem, is_open) = wanted.strip_suffix('*').map_or((wanted, false), |stem| (stem, true));
    if word == stem || is_open && word.starts_with(stem) || stem == "NN" && matches!(word.parse::<u8>(), Ok(25..100)) {
        return true;
    }
    if !forgives || word.len() < 4 || stem.len() < 4 || word.get(..1) != stem.get(..1) || word.len() > 30 {
        return false;
    }
    let has_its_letters = |word: &str| word.chars().all(|c| stem.contains(c)) && stem.chars().all(|c| word.contains(c));
    // The shorter the word, the sooner a change makes it another word.
    let is_slip = |word: &str| match (stem.len(), strsim::damerau_levenshtein(word, stem)) {
        (4, 1) | (6.., 2) if has_its_letters(word) => true,
        (5.., 0 | 1) | (9.., 2) => true,
        _ => false,
    };
    let begins_so = || is_open && stem.len() > 5 && word.get(..stem.len()).is_some_and(is_slip);
    (is_slip(word) || begins_so()) && !AS_TYPED.lines().skip(1).flat_map(str::split_whitespace).any(|own| own == word)
}
