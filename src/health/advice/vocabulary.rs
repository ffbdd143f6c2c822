//! The kinds of words in a health question, by the list of ordinary words.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use self::Kind::*;
use crate::health::words;

const ORDINARY: &str = include_str!("../../../config/health/ordinary.txt");
/// The most words that a phrase of that list has.
const LONGEST: usize = 4;

/// What a word does in a clause. Up to `Grave`, these are the headings of the list.
#[derive(Clone, Copy, PartialEq, PartialOrd, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    /// Says nothing by itself: "the".
    Glue,
    /// Shows that an auxiliary before it asks nothing: "is not", "has been".
    Telling,
    /// Begins a clause that goes on from the last: "and".
    Link,
    /// Begins a clause that gives a circumstance: "since".
    Subordinate,
    Wh,
    Auxiliary,
    /// An auxiliary that cannot be the second verb of one question, as "do" and "have" can.
    Finite,
    /// May stand before the word that opens a question: "so", "please".
    Filler,
    /// Opens a request: "suggest".
    Request,
    /// "I", "we".
    Speaker,
    /// Another subject that makes a sentence: "it".
    Subject,
    /// "my", "me".
    Own,
    /// Another person.
    Other,
    /// A verb that reports an impression or a change: "feels", "went".
    State,
    /// Something went into a mouth: "ate", "gave".
    Taken,
    /// "just", "tonight".
    Recent,
    /// "can't", "stopped".
    Unable,
    /// In a question, a complaint follows it: "what helps".
    Complaint,
    /// Opens a report that is put as a question: "why is my".
    Worry,
    /// The name of a food, a medicine, a job or a place follows it, and need not be known.
    Naming,
    /// A place follows it, which makes nothing background: "at the" gym.
    Place,
    /// With a verb in -ing it tells of what is going on.
    Be,
    /// Is harmless when it describes a food or a habit: "black" coffee.
    Trait,
    /// Says that something is usual.
    Habit,
    /// Says that something is a slight ache, or has a known occasion.
    Slight,
    /// Says that something is long over.
    Past,
    /// Is harmless, and makes nothing background.
    Plain,
    /// Age, work, diet, training, sleep, goals and measuring.
    Background,
    /// Standing conditions, medicines and markers.
    Medical,
    /// A familiar complaint.
    Mild,
    /// Mild only when said of oneself, or as a habit.
    Vague,
    /// Mild only as a habit.
    Recurring,
    /// Is harmless only as a habit, or in a calm sentence that is not about a body.
    Ambiguous,
    /// Background only when it is long over.
    Event,
    /// What one may be unable to do without being ill.
    Lacking,
    Body,
    /// A part of the body in which an ache may be more than that.
    Organ,
    /// Is never background, nor taken for a name.
    Doubtful,
    /// Is not even a topic.
    Grave,
    Number,
    /// A listed verb in its past tense.
    Done,
    /// A background verb that is said to be going on: "is sleeping".
    Ongoing,
    Unknown,
    /// An unknown word that ends like a verb.
    Happening,
}

/// The kinds of a word, or of all the words of a clause.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Kinds(u64);

impl Kinds {
    pub(super) fn of(kinds: &[Kind]) -> Self {
        Self(kinds.iter().fold(0, |bits, kind| bits | 1 << *kind as u32))
    }

    pub(super) fn among(words: &[Self]) -> Self {
        words.iter().fold(Self::default(), |all, word| all.and(*word))
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn only(self, these: &[Kind]) -> Self {
        Self(self.0 & Self::of(these).0)
    }

    pub(super) fn has(self, any: &[Kind]) -> bool {
        self.only(any).0 != 0
    }
}

#[derive(Default)]
struct Vocabulary {
    exact: HashMap<&'static str, Kinds>,
    stems: HashMap<String, Kinds>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let (mut all, mut kind) = (Vocabulary::default(), Glue);
    for entry in ORDINARY.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        if let Some(heading) = entry.strip_prefix('[') {
            kind = heading.trim_end_matches(']').parse().expect("the headings are kinds");
            continue;
        }
        let add = |kinds: &mut Kinds| *kinds = kinds.and(Kinds::of(&[kind]));
        add(all.exact.entry(entry).or_default());
        // "pounding" says nothing against "pounds".
        if kind >= Plain && !(kind >= Doubtful && (is_participle(entry) || entry.contains('-'))) {
            add(all.stems.entry(stem(entry)).or_default());
        }
    }
    all
});

fn stem(phrase: &str) -> String {
    let stemmer = Stemmer::create(Algorithm::English);
    phrase.split('-').map(|word| stemmer.stem(word)).collect::<Vec<_>>().join("-")
}

fn is_participle(word: &str) -> bool {
    word.ends_with("ing") || word.ends_with("ed")
}

fn listed(phrase: &str) -> Option<Kinds> {
    let tense = Kinds::of(if phrase.ends_with("ed") { &[Done] } else { &[] });
    let compared = || ["er", "est"].iter().find_map(|ending| VOCABULARY.stems.get(phrase.strip_suffix(ending)?));
    let inflected = || VOCABULARY.stems.get(&stem(phrase)).or_else(|| compared().filter(|_| phrase.len() > 5));
    // Stemming takes more than linear time.
    VOCABULARY.exact.get(phrase).copied().or_else(|| Some((phrase.len() < 60).then(inflected)??.and(tense)))
}

/// Whether a word is spelt as one of the list, and so is no slip for another.
pub(super) fn is_listed(word: &str) -> bool {
    listed(word).is_some()
}

fn unlisted(word: &str) -> Kinds {
    const MEDICAL_ENDINGS: &str = "statin pril sartan olol dipine azole oxetine aline mycin cillin glutide formin";
    let is_slip_for = |own: &str| {
        own.len().abs_diff(word.len()) < 2 && own.get(..1) == word.get(..1) && strsim::osa_distance(own, word) == 1
    };
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let is_year = matches!(word.parse(), Ok(1950..2100));
        return Kinds::of(if is_year { &[Number, Past] } else { &[Number] });
    }
    if MEDICAL_ENDINGS.split(' ').any(|ending| word.ends_with(ending)) {
        return Kinds::of(&[Medical]);
    }
    if is_participle(word) {
        return Kinds::of(&[Unknown, Happening]);
    }
    // A slip in a short word too often makes another word.
    let meant =
        || VOCABULARY.exact.iter().filter(|(own, _)| is_slip_for(own)).map(|(_, kinds)| *kinds).reduce(Kinds::and);
    (word.len() > 7).then(meant).flatten().unwrap_or(Kinds::of(&[Unknown]))
}

/// The kinds of each word of a text. A phrase of the list counts as one word.
pub(super) fn terms(text: &str) -> Vec<Kinds> {
    let (said, mut terms) = (words(text), Vec::<Kinds>::new());
    let mut rest = said.as_slice();
    while let Some(first) = rest.first() {
        let phrase = |length: usize| listed(&rest.get(..length)?.join("-")).map(|kinds| (length, kinds));
        let (length, mut kinds) = (1..=LONGEST).rev().find_map(phrase).unwrap_or_else(|| (1, unlisted(first)));
        if !kinds.has(&[Glue]) {
            // "when I" still begins a clause, and names a person.
            let alone = |word: &String| VOCABULARY.exact.get(word.as_str()).copied().unwrap_or_default();
            kinds = kinds.and(alone(first).only(&[Subordinate, Wh, Auxiliary, Lacking]));
            kinds =
                rest[..length].iter().fold(kinds, |all, word| all.and(alone(word).only(&[Speaker, Own, Background])));
        }
        if let Some(last) = terms.last_mut().filter(|last| last.has(&[Trait]) && kinds.has(&[Background])) {
            *last = Kinds::of(&[Plain]);
        }
        terms.push(in_its_place(first, kinds, terms.last().copied().unwrap_or_default()));
        rest = &rest[length..];
    }
    terms
}

/// What the word before it makes of a word.
fn in_its_place(word: &str, kinds: Kinds, before: Kinds) -> Kinds {
    let with = |kind: Kind| kinds.and(Kinds::of(&[kind]));
    let (is_new, follows_my) = (kinds == Kinds::of(&[Unknown]), before == Kinds::of(&[Own]));
    match () {
        () if is_new && before.has(&[Naming]) => Kinds::of(&[Background]),
        // "at the gym", "5 foot"
        () if before.has(&[Place]) && kinds.has(&[Background]) && !kinds.has(&[Body, Doubtful]) => Kinds::of(&[Plain]),
        () if before.has(&[Number]) && kinds.has(&[Plain]) && kinds.has(&[Body]) => Kinds::of(&[Plain]),
        // "my 2 year old", "my godson"
        () if follows_my && (is_new || kinds.has(&[Number])) => with(Other),
        () if before.has(&[Be]) && word.ends_with("ing") && !kinds.has(&[Naming, Medical]) => {
            if kinds.has(&[Background]) { with(Ongoing) } else { with(State) }
        }
        // "she has finished"
        () if before.has(&[Finite]) && !before.has(&[Be]) && word.ends_with("ed") && !kinds.has(&[Medical]) => {
            with(State)
        }
        // "I touched", "she inhaled"
        () if before.has(&[Speaker, Other, Recent]) && !before.has(&[Be]) && word.ends_with("ed") => {
            if kinds.has(&[Done, Happening]) && !kinds.has(&[Background, Medical]) { with(Doubtful) } else { kinds }
        }
        () => kinds,
    }
}
