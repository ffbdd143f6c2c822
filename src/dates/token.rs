//! Splits a text into words, numbers and signs.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Digits,
    Sign,
}

#[derive(Debug)]
pub struct Token {
    pub kind: Kind,
    /// In lower case, with typographic apostrophes and dashes made plain.
    pub text: String,
    pub span: Range<usize>,
    /// No space comes before it.
    pub glued: bool,
    pub capital: bool,
    pub all_capitals: bool,
}

impl Token {
    /// Whether it is in a list of words separated by spaces.
    pub fn is(&self, list: &str) -> bool {
        among(&self.text, list)
    }
}

/// Whether `word` is in a list of words separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| entry == word.as_bytes())
}

pub fn tokenize(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            '0'..='9' => (Kind::Digits, rest.bytes().take_while(u8::is_ascii_digit).count()),
            _ if first.is_alphabetic() => (Kind::Word, word_length(rest)),
            _ => (Kind::Sign, first.len_utf8()),
        };
        if !first.is_whitespace() {
            let written = &rest[..length];
            tokens.push(Token {
                kind,
                text: written.chars().map(plain).collect(),
                span: start..start + length,
                glued: tokens.last().is_some_and(|last| last.span.end == start),
                capital: first.is_uppercase(),
                all_capitals: written.chars().all(char::is_uppercase),
            });
        }
        start += length;
    }
    tokens
}

/// An apostrophe between letters stays in the word, so "Monday's" is never "Monday".
fn word_length(text: &str) -> usize {
    let mut chars = text.char_indices().peekable();
    while let Some((at, letter)) = chars.next() {
        let joins = plain(letter) == '\'' && chars.peek().is_some_and(|(_, next)| next.is_alphabetic());
        if !letter.is_alphabetic() && !joins {
            return at;
        }
    }
    text.len()
}

fn plain(letter: char) -> char {
    match letter {
        '’' | '‘' => '\'',
        '–' | '‑' | '‐' => '-',
        _ => letter.to_ascii_lowercase(),
    }
}
