//! The passage of a text that best shows why it was found.

use std::collections::BTreeSet;
use std::ops::Range;

use super::query::Word;
use super::{Query, words};

const WORDS: usize = 28;
/// How many words come before the first match.
const LEAD: usize = 6;
/// The most bytes that one word, or the signs between two, may take up.
const PIECE: usize = 120;

/// One line of text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub text: String,
    /// The bytes that match the query.
    pub marks: Vec<Range<usize>>,
}

impl Snippet {
    pub fn of(text: &str, query: &Query) -> Self {
        let only_filler = query.words.iter().all(|word| word.filler);
        let sought: Vec<&Word> = query.words.iter().filter(|word| only_filler || !word.filler).collect();
        let spans: Vec<Range<usize>> = words::split(text).collect();
        let matches: Vec<(usize, usize)> = spans
            .iter()
            .enumerate()
            .filter_map(|(at, span)| Some((at, which(&sought, &text[span.clone()])?)))
            .collect();
        let variety = |from: &usize| {
            let near = matches[*from..].iter().take_while(|(at, _)| *at < matches[*from].0 + WORDS - LEAD);
            near.map(|(_, word)| word).collect::<BTreeSet<_>>().len()
        };
        let best = (0..matches.len()).rev().max_by_key(variety).map_or(0, |best| matches[best].0);
        let first = best.saturating_sub(LEAD).min(spans.len().saturating_sub(WORDS));
        let end = spans.len().min(first + WORDS);

        let mut snippet = Self { text: if first > 0 { "…" } else { "" }.into(), marks: Vec::new() };
        let mut done = if first > 0 { spans[first].start } else { 0 };
        for (at, span) in spans.iter().enumerate().take(end).skip(first) {
            snippet.push(&text[done..span.start]);
            let start = snippet.text.len();
            snippet.push(&text[span.clone()]);
            if matches.binary_search_by_key(&at, |(at, _)| *at).is_ok() {
                let start = snippet.marks.pop_if(|mark| mark.end == start).map_or(start, |mark| mark.start);
                snippet.marks.push(start..snippet.text.len());
            }
            done = span.end;
        }
        snippet.push(if end < spans.len() { "…" } else { text[done..].trim_end() });
        snippet
    }

    /// Its text in pieces, each with whether it matches.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let ends = self.marks.iter().flat_map(|mark| [(mark.start, false), (mark.end, true)]);
        ends.chain([(self.text.len(), false)])
            .scan(0, |start, (end, marked)| Some((&self.text[std::mem::replace(start, end)..end], marked)))
    }

    fn push(&mut self, piece: &str) {
        for c in piece[..piece.floor_char_boundary(PIECE)].chars() {
            if !c.is_whitespace() && !c.is_control() {
                self.text.push(c);
            } else if !self.text.is_empty() && !self.text.ends_with(' ') {
                self.text.push(' ');
            }
        }
    }
}

/// Which of the sought words a word of the text is.
fn which(sought: &[&Word], word: &str) -> Option<usize> {
    let folded = words::fold(word);
    // Stemming is slow and keeps the first letter.
    let mut term = None;
    sought.iter().position(|sought| match &sought.prefix {
        Some(prefix) => folded.starts_with(prefix),
        None => {
            folded.bytes().next() == sought.term.bytes().next()
                && *term.get_or_insert_with(|| words::stem(&folded)) == sought.term
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passage_with_most_of_the_words_is_shown() {
        let padding = "x ".repeat(40);
        let long = format!("heat {padding}the heat pumps hum {padding}");
        let middle = format!("…x x x x x the [heat] [pumps] hum{}…", " x".repeat(19));
        for (text, query, expected) in [
            ("Fix the\n\nCafés' roof.", "the cafe", "Fix the [Cafés]' roof."),
            ("明日は東京へ", "東京", "明日は[東京]へ"),
            ("Insurance (home)", "insuran*", "[Insurance] (home)"),
            (&long, "heat pump", &middle),
            ("", "roof", ""),
        ] {
            let snippet = Snippet::of(text, &Query::parse(query));
            let piece = |(text, marked): (&str, bool)| if marked { format!("[{text}]") } else { text.into() };
            assert_eq!(snippet.pieces().map(piece).collect::<String>(), expected);
        }
    }
}
