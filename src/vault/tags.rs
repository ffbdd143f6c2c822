//! Obsidian's `#tags`.

use std::ops::Range;

use crate::model::{Privacy, is_within};

/// Where the tags of a text are, each with its `#`.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    marked(text, '#', "(*_,|>~")
}

/// The names after a sign that stands at the start of a word, or after one of `openers`.
fn marked<'a>(text: &'a str, sign: char, openers: &'a str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(sign).filter_map(move |(at, _)| {
        let rest = &text[at + 1..];
        let name = &rest[..rest.find(|c: char| !c.is_alphanumeric() && !"_-/".contains(c)).unwrap_or(rest.len())];
        let before = &text[..at];
        let stands_alone = before.ends_with("==")
            || before.chars().next_back().is_none_or(|c| c.is_whitespace() || openers.contains(c));
        (stands_alone && name.contains(char::is_alphabetic)).then_some(at..at + 1 + name.len())
    })
}

/// In a note, as in a capture, "+health" asks for privacy.
pub fn names_private_domain(text: &str, privacy: &Privacy) -> bool {
    marked(text, '+', "(*_,|>~[\"“").any(|span| {
        let name = &text[span.start + 1..span.end];
        privacy.covers(name) || name.split(['-', '_']).next().is_some_and(|first| privacy.covers(first))
    })
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    spans(text).map(|span| &text[span.start + 1..span.end])
}

pub fn is_private(tag: &str) -> bool {
    is_within(tag, Privacy::TAG)
}

pub fn is_tagged_private(text: &str) -> bool {
    names(text).any(is_private)
}
