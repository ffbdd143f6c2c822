//! Obsidian's `#tags`.

use std::ops::Range;

use crate::model::{Privacy, is_within};

/// Where the tags of a text are, each with its `#`.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('#').filter_map(|(at, _)| {
        let rest = &text[at + 1..];
        let name = &rest[..rest.find(|c: char| !c.is_alphanumeric() && !"_-/".contains(c)).unwrap_or(rest.len())];
        let before = &text[..at];
        let stands_alone = before.ends_with("==")
            || before.chars().next_back().is_none_or(|c| c.is_whitespace() || "(*_,|>~".contains(c));
        (stands_alone && name.contains(char::is_alphabetic)).then_some(at..at + 1 + name.len())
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
