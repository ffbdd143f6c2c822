//! Whether a text only asks about topics and gives everyday background. Whatever is not recognised as that is not.

use std::sync::LazyLock;

use regex::Regex;

use super::vocabulary::Kind::{self, *};
use super::vocabulary::{Kinds, terms};
use crate::health::has_word;

/// The words that carry a meaning of their own.
const CONTENT: &[Kind] =
    &[Plain, Background, Medical, Mild, Vague, Recurring, Ambiguous, Event, Lacking, Body, Doubtful, Unknown];
/// What makes a report background.
const FAMILIAR: &[Kind] = &[Habit, Background, Medical, Mild, Event];
const PERSON: &[Kind] = &[Speaker, Own, Other];

/// Divides words that no punctuation divides, before "and" or "since" and before a new subject.
fn clauses(words: &[Kinds]) -> impl Iterator<Item = &[Kinds]> {
    words.chunk_by(|before, word| {
        let is_new_subject =
            word.has(&[Speaker]) && !before.has(&[Link, Subordinate, Wh, Auxiliary, Worry, Unable, Recent]);
        let is_pronoun = word.has(&[Subject]) && before.has(&[Auxiliary]);
        !(word.has(&[Link, Subordinate]) && !is_pronoun || is_new_subject)
    })
}

/// After a report, "and is" goes on with it.
fn is_question(clause: &[Kinds], is_first: bool, follows_a_report: bool) -> bool {
    let mut words = clause.iter().skip_while(|word| word.has(&[Filler, Link]));
    let (first, second) = (words.next().copied().unwrap_or_default(), words.next().copied().unwrap_or_default());
    if first.has(&[Subordinate]) {
        // "when should I", but not "when I".
        first.has(&[Wh]) && !first.has(PERSON) && (second.has(&[Auxiliary]) || is_first && !second.has(PERSON))
    } else if first.has(&[Auxiliary]) {
        !second.has(&[Telling, State]) && (!follows_a_report || second.has(&[Speaker, Subject]))
    } else {
        first.has(&[Wh, Request])
    }
}

fn count(words: &[Kinds], any: &[Kind]) -> usize {
    words.iter().filter(|word| word.has(any)).count()
}

/// What a clause is read against.
#[derive(Clone, Copy, Default)]
struct Setting {
    /// Whom or what the last report was about, which a clause without a subject goes on with.
    about: Kinds,
    /// It or a neighbour says that this is usual or slight.
    is_usual: bool,
    is_past: bool,
    /// It goes on from a question, or belongs to a sentence that gives background.
    is_aside: bool,
    /// Its sentence gives background, and tells of nothing new and of nobody else.
    is_calm: bool,
}

/// A question may name any topic. From where it turns to a person or a complaint, it tells of something.
fn only_asks(clause: &[Kinds], setting: Setting) -> bool {
    let is_foreign = clause.windows(4).any(|run| run.iter().all(|word| word.has(&[Unknown])));
    // "Vision" is a topic, and "lips going numb" is none.
    let is_a_sign = Kinds::among(clause).has(&[Doubtful]) && count(clause, &[Doubtful, Organ, Other, State]) > 1;
    let mut verbs = clause.iter().enumerate().filter(|(_, word)| word.has(&[Auxiliary]));
    let second_verb = verbs.nth(1).filter(|(_, word)| word.has(&[Finite])).map(|(at, _)| at - 1);
    let turn = clause.iter().position(|word| word.has(&[Own, Unable, Complaint, Worry]));
    let told = &clause[turn.into_iter().chain(second_verb).min().unwrap_or(clause.len())..];
    let all = Kinds::among(told);
    !is_foreign && !is_a_sign && is_harmless(told, setting, all.has(&[Worry]) || all.has(&[Body]) && all.has(&[Finite]))
}

/// A report has to be harmless, and to name something that is known as background unless it says next to nothing.
fn is_background(clause: &[Kinds], setting: Setting) -> bool {
    let all = Kinds::among(clause);
    // "I am 45", but not "I have had 45".
    let is_figure = all.has(&[Number])
        && !all.has(&[Unknown])
        && (all.has(&[Be]) || !all.has(&[Auxiliary]))
        && count(clause, CONTENT) < 3;
    let names_someone = all.has(&[Own]) && clause.iter().all(|word| word.has(&[Own, Other]));
    let is_news = all.has(&[Recent, Ongoing, Happening]) || all.has(&[State]) && !setting.is_usual && !setting.is_calm;
    let says_little = match count(clause, &[Unknown]) {
        0 => !is_news && (setting.is_aside || !all.has(PERSON)),
        1 => !is_news && setting.is_aside && !all.has(&[Other, Finite]),
        _ => false,
    };
    let is_known = all.has(FAMILIAR) || all.has(&[Unable, Past]) || is_figure || names_someone || says_little;
    is_known && is_harmless(clause, setting, true)
}

/// Whether nothing in these words could be a symptom. They are a whole report, or else the end of a question.
fn is_harmless(words: &[Kinds], setting: Setting, is_report: bool) -> bool {
    let all = Kinds::among(words);
    let (about, is_usual) = (all.and(setting.about), setting.is_usual && !all.has(&[Recent]));
    let setting = Setting { about, is_usual, ..setting };
    let lacks_little = |rest: &[Kinds]| rest.iter().find(|word| word.has(CONTENT)).is_some_and(|it| it.has(&[Lacking]));
    !all.has(&[Doubtful])
        && count(words, &[Unknown]) <= may_be_unknown(all, setting, is_report)
        && words.split(|word| word.has(&[Unable])).skip(1).all(lacks_little)
        && (!tells_of_the_body(words, is_report) || is_familiar_in_a_body(all, setting))
        && (!has_to_be_usual(all, setting, is_report) || is_usual)
        && (!all.has(&[Event]) || setting.is_past)
}

/// Two words may be unknown, but none where it would likely be a symptom or a poison.
fn may_be_unknown(all: Kinds, setting: Setting, is_report: bool) -> usize {
    let is_exposed = all.has(&[Organ, Recent, Taken, Happening])
        || all.has(&[Medical]) && all.has(&[Finite]) && is_report
        || setting.about.has(&[Other]) && !all.has(&[Medical])
        || is_report && all.has(&[Vague]) && !all.has(&[Body]);
    if is_exposed && !setting.is_usual && !setting.is_past { 0 } else { 2 }
}

/// "I train my legs" and "I do calf raises" tell nothing of them.
fn tells_of_the_body(words: &[Kinds], is_report: bool) -> bool {
    let all = Kinds::among(words);
    let is_someones = words.windows(2).any(|pair| pair[0].has(&[Own, Other, Place]) && pair[1].has(&[Body]));
    let is_subject = words.iter().take(2).any(|word| word.has(&[Body]));
    let is_object = all.has(&[Speaker, Link]) && all.has(&[Background]) || !is_someones && !is_subject;
    let is_told = !is_object || all.has(&[Finite, Done, Recent, Unable, Worry]);
    all.has(&[Body]) && (is_report && is_told || all.has(&[State]))
}

fn is_familiar_in_a_body(all: Kinds, setting: Setting) -> bool {
    let is_in_passing = setting.is_aside && !all.has(&[State, Recent, Finite, Unknown]);
    all.has(&[Mild, Medical, Event])
        || setting.is_past
        || setting.is_usual && all.has(&[Recurring, Ambiguous])
        || !all.has(&[Organ]) && (setting.is_usual || is_in_passing)
}

fn has_to_be_usual(all: Kinds, Setting { about, is_calm, is_past, .. }: Setting, is_report: bool) -> bool {
    let is_a_known_change = all.has(&[Mild, Medical]) || all.has(&[Background]) && (about.has(PERSON) || !is_report);
    let is_calm = is_calm && about.has(&[Speaker]) && !about.has(&[Body]);
    all.has(&[Recurring])
        || all.has(&[Recent]) && all.has(&[Medical]) && all.has(&[Finite]) && !all.has(&[Number])
        || all.has(&[Taken]) && all.has(&[Medical]) && is_report && !is_past
        || all.has(&[Vague]) && about.has(&[Other, Organ])
        || all.has(&[State, Ongoing]) && about.has(&[Other])
        || !is_calm && (all.has(&[Ambiguous]) || all.has(&[State]) && !is_a_known_change)
}

/// Judges the clauses between two marks of punctuation.
fn is_ordinary_part(part: &[Kinds], setting: &mut Setting) -> bool {
    let clauses: Vec<&[Kinds]> = clauses(part).collect();
    let (gives_background, mut asked, mut told) = (Kinds::among(part).has(FAMILIAR), false, false);
    setting.is_calm =
        gives_background && !Kinds::among(part).has(&[Recent, Taken, Organ, Other]) && !is_question(part, true, false);
    let has_subject = |clause: &[Kinds]| {
        let all = Kinds::among(clause);
        all.has(&[Speaker, Other, Auxiliary, State, Unable]) || clause[0].has(&[Subordinate]) && all.has(&[Own])
    };
    clauses.iter().enumerate().all(|(at, clause)| {
        let all = Kinds::among(clause);
        let next = clauses.get(at + 1).filter(|next| next[0].has(&[Subordinate]) || !has_subject(next));
        let goes_on = told && (clause[0].has(&[Subordinate]) || !all.has(PERSON));
        let near = next.map_or(all, |next| all.and(Kinds::among(next)));
        setting.is_usual = near.has(&[Habit, Slight]) || goes_on && setting.is_usual;
        setting.is_past = near.has(&[Past]) || goes_on && setting.is_past;
        setting.is_aside = asked || gives_background;
        if is_question(clause, at == 0, told) {
            (asked, told, setting.about) = (true, false, Kinds::default());
            only_asks(clause, *setting)
        } else if asked && !has_subject(clause) {
            if clause[0].has(&[Link]) { only_asks(clause, *setting) } else { is_harmless(clause, *setting, false) }
        } else {
            let opens_with_its_verb = clause.iter().take(2).any(|word| word.has(&[Finite]));
            if all.has(PERSON) || all.has(&[Finite]) && !all.has(&[Subject]) && !opens_with_its_verb {
                setting.about = all.only(&[Speaker, Body, Organ, Other]);
            }
            (asked, told) = (false, true);
            is_background(clause, *setting)
        }
    })
}

pub(super) fn is_ordinary(text: &str) -> bool {
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9][,.:][0-9]").expect("the pattern is sound"));
    let is_foreign = |letter: char| letter.is_alphabetic() && letter > 'ɏ' && !"μαβγ".contains(letter);
    let text =
        FIGURE.replace_all(text, "0").replace(" - ", ",").to_lowercase().replace('’', "'").replace("i'll", "i will");
    let parts: Vec<Vec<Kinds>> = text.split(|mark| ",.:;?!()\n–—…".contains(mark)).map(terms).collect();
    let all = Kinds::among(&parts.concat());
    if all.has(&[Grave]) || text.chars().any(is_foreign) {
        return false;
    }
    // The name of any metric, as `show` takes it.
    let is_a_name =
        !text.trim().trim_start_matches("my ").contains(char::is_whitespace) && !all.has(&[Doubtful, Recurring, Event]);
    let mut setting = Setting::default();
    // "Kefir, yes or no?"
    let opens_with_a_name = parts.len() > 1 && parts[0] == [Kinds::of(&[Unknown])] && all.has(FAMILIAR);
    is_a_name || parts.iter().skip(opens_with_a_name.into()).all(|part| is_ordinary_part(part, &mut setting))
}

/// Whether a message that may be about anything is about health.
pub(super) fn is_about_health(text: &str) -> bool {
    let words = terms(text);
    let all = Kinds::among(&words);
    all.has(&[Medical])
        || all.has(&[Grave]) && all.has(&[Other, Organ])
        || words.windows(2).any(|pair| pair[0].has(&[Own, Other]) && pair[1].has(&[Body]))
        || has_word(text, "diet hurts ache aches headache headaches sick ill unwell dizzy fever symptoms vomit poo")
}

/// Whether such a message speaks of a person or a body, so that a sign in it is hardly a figure of speech.
pub(super) fn concerns_a_person(text: &str) -> bool {
    is_about_health(text) || Kinds::among(&terms(text)).has(&[Other, Organ])
}
