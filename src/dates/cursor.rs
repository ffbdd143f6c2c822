//! A place among the tokens, with the small steps that every rule is made of.

use std::ops::RangeInclusive;

use chrono::NaiveDate;

use super::token::{Kind, Token};
use super::{Context, words};

/// A rule that fails may leave the cursor anywhere; [`Cursor::attempt`] puts it back.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    pub context: &'a Context,
    pub today: NaiveDate,
    /// The whole text is known to be a date, so nothing in it is a lookalike.
    pub lenient: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], context: &'a Context, lenient: bool) -> Self {
        Self { tokens, at: 0, context, today: context.moment.today(), lenient }
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.at)
    }

    /// The token `steps` before the next one.
    pub fn back(&self, steps: usize) -> Option<&'a Token> {
        self.tokens.get(self.at.checked_sub(steps)?)
    }

    pub fn next_is(&self, list: &str) -> bool {
        self.peek().is_some_and(|token| token.is(list))
    }

    pub fn last_was(&self, list: &str) -> bool {
        self.back(1).is_some_and(|token| token.is(list))
    }

    pub fn glued(&self) -> bool {
        self.peek().is_some_and(|token| token.glued)
    }

    /// Takes the next token if `meaning` knows it.
    pub fn read<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = meaning(&self.peek()?.text)?;
        self.at += 1;
        Some(value)
    }

    /// Takes the next token if it is in the list.
    pub fn take(&mut self, list: &str) -> Option<&'a str> {
        let listed = self.next_is(list);
        self.read(|text| listed.then_some(text))
    }

    pub fn take_glued(&mut self, list: &str) -> Option<&'a str> {
        if self.glued() { self.take(list) } else { None }
    }

    pub fn eat(&mut self, list: &str) -> bool {
        self.take(list).is_some()
    }

    /// Takes one token from each list in turn, or nothing.
    pub fn eat_all(&mut self, lists: &[&str]) -> bool {
        self.attempt(|c| lists.iter().try_for_each(|list| c.take(list).map(drop))).is_some()
    }

    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = rule(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// Like [`Cursor::attempt`], for a rule that must not stop inside a word, a number or a file name.
    pub fn whole<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempt(|c| rule(c).filter(|_| c.at_word_end()))
    }

    pub fn sees<T>(&self, rule: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        rule(&mut { *self }).is_some()
    }

    pub fn at_word_end(&self) -> bool {
        let Some(next) = self.peek().filter(|next| next.glued) else { return true };
        let beyond = self.tokens.get(self.at + 1).filter(|token| token.glued).map(|token| token.kind);
        match next.text.as_str() {
            "," => beyond != Some(Kind::Digits) || self.back(1).is_some_and(|last| last.kind == Kind::Word),
            "." | ":" => matches!(beyond, None | Some(Kind::Sign)),
            "@" => beyond == Some(Kind::Digits),
            "-" => beyond.is_none(),
            _ => next.kind == Kind::Sign && !next.is("/ \\ _ % + = * ^ ' \" $ € £ ° # & ~ < >"),
        }
    }

    pub fn at_word_start(&self) -> bool {
        let after_words = self.back(2).is_none_or(|token| token.kind != Kind::Digits);
        !self.glued() || self.last_was("( [ | ; — … ! ?") || (self.last_was(",") && after_words)
    }

    /// A number written with so many digits.
    pub fn digits(&mut self, length: RangeInclusive<usize>) -> Option<u32> {
        self.read(|text| text.parse().ok().filter(|_| length.contains(&text.len())))
    }

    pub fn glued_digits(&mut self, length: RangeInclusive<usize>) -> Option<u32> {
        if self.glued() { self.digits(length) } else { None }
    }

    /// "seven", "twenty-one".
    pub fn spelled(&mut self) -> Option<u32> {
        let number = self.read(words::cardinal)?;
        let units = self.attempt(|c| {
            c.take_glued("-");
            c.read(words::cardinal).filter(|units| number >= 20 && (1..10).contains(units))
        });
        Some(number + units.unwrap_or(0))
    }

    pub fn number(&mut self) -> Option<u32> {
        self.digits(1..=5).or_else(|| self.spelled())
    }

    /// "3rd", "third", "twenty-first".
    pub fn ordinal(&mut self) -> Option<u32> {
        self.attempt(|c| c.digits(1..=2).filter(|_| c.take_glued("st nd rd th").is_some()))
            .or_else(|| self.read(words::ordinal))
            .or_else(|| {
                self.attempt(|c| {
                    let tens = c.read(words::cardinal).filter(|tens| *tens >= 20)?;
                    c.take_glued("-");
                    Some(tens + c.read(words::ordinal).filter(|units| *units < 10)?)
                })
            })
    }

    /// A word that may be cut short with a full stop, as in "Nov. 16".
    pub fn abbreviated<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let short = self.peek()?.text.len() <= "thurs".len();
        let value = self.read(meaning)?;
        self.attempt(|c| {
            c.take_glued(".").filter(|_| short)?;
            c.peek().filter(|next| next.kind == Kind::Digits || next.is(", at") || words::month(&next.text).is_some())
        });
        Some(value)
    }
}
