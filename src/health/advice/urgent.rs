//! Noticing an emergency in a question. It errs on the side of advising care.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::{background, vocabulary};
use crate::health::{SAFETY_NET, has_word, is_in, period, words};

const RULES: &str = include_str!("../../../config/health/urgent.txt");
const AS_TYPED: &str = include_str!("../../../config/health/as-typed.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Urgent {
    Emergency,
    /// Thoughts of suicide or self-harm.
    Crisis,
    /// It tells of something that is not known as everyday background, so it may be either.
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
                "This may tell of someone who is unwell, and Lodge cannot judge symptoms. Seek medical care now if it is \
                 sudden, severe or getting worse, or if anyone may harm themselves: call your emergency number (112, \
                 911, 999 or 000); findahelpline.com has someone to talk to. If none of that is so, ask about the topic alone, in English."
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

/// What is said before a model takes a message that may be about anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    Urgent(Urgent),
    /// It asks or tells about health, and names no sign.
    General,
}

impl Care {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Urgent(urgent) => urgent.advice(),
            Self::General => SAFETY_NET,
        }
    }
}

/// Checks a question about health.
pub fn check(question: &str) -> Option<Urgent> {
    named_sign(question, true).or_else(|| (!background::is_ordinary(question)).then_some(Urgent::Unclear))
}

/// Checks a message that may be about anything. Unless it speaks of a person, only the plainest signs count.
pub fn check_anywhere(text: &str, is_question: bool) -> Option<Care> {
    let asks = is_question || words(text).first().is_some_and(|first| is_in("can could should do will would", first));
    let general = || background::is_about_health(text) && (asks || !background::is_ordinary(text));
    named_sign(text, background::concerns_a_person(text))
        .map(Care::Urgent)
        .or_else(|| general().then_some(Care::General))
}

fn named_sign(text: &str, is_about_health: bool) -> Option<Urgent> {
    // The names of measurements hold words that would otherwise read as symptoms.
    const MEASURED: [(&str, &str); 9] = [
        ("blood pressure", "bp"),
        ("heart rate", "pulse"),
        ("blood sugar", "sugar"),
        ("blood test", "test"),
        ("blood oxygen", "oxygen"),
        ("blood glucose", "glucose"),
        ("blood work", "test"),
        ("blood cell", "cell"),
        ("breathing rate", "rate"),
    ];
    let said = words(&MEASURED.iter().fold(words(text).join(" "), |text, (name, plain)| text.replace(name, plain)));
    let said: Vec<Said> = said.iter().map(|word| Said { word, may_be_a_slip: may_be_a_slip(word) }).collect();
    let (mut groups, mut advice) = (BTreeMap::new(), None);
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
            advice = heading.strip_suffix(" in questions").filter(|_| is_about_health).unwrap_or(heading).parse().ok();
        } else if advice.is_some() && line.split(" + ").all(holds) {
            return advice;
        }
    }
    let has_alarming_figure = || has_alarming_pressure(text) || has_alarming_reading(text) || has_alarming_count(text);
    (is_about_health && has_alarming_figure()).then_some(Urgent::Emergency)
}

/// A count such as "30 paracetamol".
fn has_alarming_count(question: &str) -> bool {
    const MANY: &str = "ten twelve fifteen twenty thirty forty fifty sixty hundred dozen";
    const PILLS: &str = "pills painkillers paracetamol acetaminophen tylenol ibuprofen advil aspirin codeine \
        tramadol oxycodone xanax valium diazepam zopiclone ambien benadryl antidepressants";
    let is_many = |word: &str| is_in(MANY, word) || matches!(word.parse::<u16>(), Ok(10..));
    let has_count = |part: &str| words(part).windows(2).any(|two| is_many(&two[0]) && is_in(PILLS, &two[1]));
    question.split([',', '.']).any(|part| has_count(part) && !has_word(part, "month year mg"))
}

/// A reading such as 190/120 or "190 over 120".
fn has_alarming_pressure(question: &str) -> bool {
    let is_pressure = has_word(question, "pressure bp");
    words(&question.replace('/', " over ")).windows(3).any(|three| {
        match (three[0].parse::<u16>(), three[2].parse::<u16>()) {
            (Ok(upper @ 100..300), Ok(lower @ 20..200)) => three[1] == "over" && (upper >= 180 || lower >= 120),
            (Ok(32..=80), Ok(10..=60)) => three[1] == "over" && is_pressure,
            _ => false,
        }
    })
}

/// Whether a lab value calls for care at once. The size of the number tells which of the usual units it is in.
pub(in crate::health) fn is_critical(marker: &str, value: f64) -> bool {
    match marker {
        "glucose" => matches!(value, 0.5..3.0 | 20.0..54.0 | 350.0..1500.0),
        "potassium" => matches!(value, 1.0..2.8 | 6.0..12.0),
        "sodium" => matches!(value, 90.0..125.0 | 158.0..200.0),
        "inr" => matches!(value, 5.0..30.0),
        _ => false,
    }
}

/// A reading such as "glucose of 35" or "potassium is 7.2", in any of the usual units.
fn has_alarming_reading(question: &str) -> bool {
    static READING: LazyLock<Regex> = LazyLock::new(|| {
        let names = "pulse|heart rate|rhr|glucose|sugar|potassium|sodium|oxygen|spo2|saturation|temperature|temp|inr";
        let links = "levels?|reading|is|was|of|at|reads|says|shows|dropped|fell|went|came|back|up|down|to|only|now|around|about";
        Regex::new(&format!(r"\b({names}):?(?: (?:{links}))* ([0-9]+(?:[.,][0-9]+)?) ?([a-z/]*)"))
            .expect("the pattern is sound")
    });
    let is_exertion = has_word(
        question,
        "run runs running workout workouts training exercise exercising cycling bike max zone intervals",
    );
    let fastest = match has_word(question, "rest resting lying") {
        _ if is_exertion => 200.0,
        true => 130.0,
        false => 150.0,
    };
    let is_of_the_core = has_word(question, "my his her") && !has_word(question, "skin wrist");
    READING.captures_iter(&question.to_lowercase()).any(|parts| {
        const NO_READING: &str = "day days week weeks month months year years hours st nd rd th g grams mg teaspoons";
        let Ok(value) = parts[2].replace(',', ".").parse::<f64>() else { return false };
        let is_alarming = match &parts[1] {
            "pulse" | "heart rate" | "rhr" => matches!(value, 10.0..35.0) || (fastest..350.0).contains(&value),
            "sugar" => is_critical("glucose", value),
            marker @ ("glucose" | "potassium" | "sodium" | "inr") => is_critical(marker, value),
            "temperature" | "temp" => {
                matches!(value, 39.5..45.0 | 103.0..113.0) || is_of_the_core && matches!(value, 30.0..35.0 | 88.0..95.0)
            }
            _ => matches!(value, 40.0..90.0),
        };
        is_alarming && !is_in(NO_READING, &parts[3]) && period::month(&parts[3]).is_none()
    })
}

struct Said<'a> {
    word: &'a str,
    may_be_a_slip: bool,
}

fn may_be_a_slip(word: &str) -> bool {
    static REAL: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| AS_TYPED.lines().skip(1).flat_map(str::split_whitespace).collect());
    (4..30).contains(&word.len()) && !REAL.contains(word) && !vocabulary::is_listed(word)
}

fn has_phrase(said: &[Said], phrase: &str, forgives: bool) -> bool {
    let wanted: Vec<&str> = phrase.split(' ').collect();
    let is = |(said, wanted): (&Said, &&str)| is_word(said.word, wanted, forgives && said.may_be_a_slip);
    said.windows(wanted.len()).any(|window| window.iter().zip(&wanted).all(is))
}

fn is_word(word: &str, wanted: &str, forgives: bool) -> bool {
    let (stem, is_open) = wanted.strip_suffix('*').map_or((wanted, false), |stem| (stem, true));
    if word == stem || is_open && word.starts_with(stem) {
        return true;
    }
    if !forgives || stem.len() < 4 || word.get(..1) != stem.get(..1) {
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
    is_slip(word) || begins_so()
}
