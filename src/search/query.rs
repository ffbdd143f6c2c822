//! Reading a query. Any text is one: what is not a filter, a phrase or a prefix is words.

use super::{Facet, Kind, words};
use crate::model::Privacy;

/// The words after these are left out, which keeps a pasted page quick.
const MOST_WORDS: usize = 200;
const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Its words as they were typed, without the filters.
    pub text: String,
    /// Its results must tell nothing of private documents.
    pub ordinary_only: bool,
    /// What has one of these is private, which is quicker to know than each document's label.
    pub(super) withheld: Vec<Facet>,
    pub(super) words: Vec<Word>,
    /// Runs of words that a document must have.
    pub(super) phrases: Vec<Vec<Word>>,
    /// Runs of words that it must not have.
    pub(super) excluded: Vec<Vec<Word>>,
    /// Filters with a minus.
    pub(super) shunned: Vec<Facet>,
    /// Any of these, or any kind if there are none.
    pub(super) kinds: Vec<Kind>,
    pub(super) facets: Vec<Facet>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    pub term: String,
    /// What a word has to start with, if it was typed with a star.
    pub prefix: Option<String>,
    pub filler: bool,
    /// It is a character of a script without spaces, right after another.
    pub joined: bool,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut query = Self::default();
        let mut is_open = false;
        let mut previous = ' ';
        let is_quote = |c: char| {
            // The sign in 27" is inches.
            let is_quote = QUOTES.contains(&c) && (is_open || !previous.is_ascii_digit());
            (is_open, previous) = (is_open != is_quote, c);
            is_quote
        };
        let parts: Vec<&str> = text.split(is_quote).collect();
        for (index, part) in parts.iter().enumerate() {
            // A quotation that is never closed is no phrase.
            if index % 2 == 0 || index + 1 == parts.len() {
                part.split_whitespace().for_each(|chunk| query.read(chunk));
                continue;
            }
            let lead = parts[index - 1].rsplit(char::is_whitespace).next().unwrap_or_default();
            let part = &format!("{part}{}", if parts[index + 1].starts_with('*') { "*" } else { "" });
            if lead == "-" {
                query.excluded.push(words_of(part));
            } else if !query.read_filter(&format!("{lead}{part}"), !lead.is_empty()) {
                query.phrases.push(words_of(part));
                query.add_words(part);
            }
        }
        for runs in [&mut query.phrases, &mut query.excluded] {
            runs.retain(|run| !run.is_empty());
            runs.truncate(MOST_WORDS);
        }
        query.facets.truncate(MOST_WORDS);
        query.shunned.truncate(MOST_WORDS);
        // With nothing to exclude it from, "-verbose" is what is looked for.
        if query.is_empty() && !query.excluded.is_empty() {
            query.excluded.clear();
            query.add_words(text);
        }
        query
    }

    pub fn withhold(&mut self, privacy: &Privacy) {
        self.ordinary_only = true;
        let domains = privacy.domains().iter().cloned().map(Facet::Domain);
        self.withheld = domains.chain([Facet::Tag(Privacy::TAG.into())]).collect();
    }

    /// Whether it has neither words nor filters.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.kinds.is_empty() && self.facets.is_empty()
    }

    /// Whether it has words, and turns away some of what has them.
    pub fn is_narrowed(&self) -> bool {
        !self.words.is_empty() && self.phrases.len() + self.excluded.len() + self.facets.len() + self.shunned.len() > 0
    }

    fn read(&mut self, chunk: &str) {
        // "-5" and "-rf" are no exclusions, and "in:" waits for its quoted folder.
        if matches!(chunk.trim_start_matches('-'), "in:" | "path:" | "tag:") || self.read_filter(chunk, true) {
            return;
        }
        match chunk.strip_prefix('-').filter(|word| is_name(word) && word.chars().count() > 2) {
            Some(word) => self.excluded.push(words_of(word)),
            None => self.add_words(chunk),
        }
    }

    /// Says whether the chunk was a filter.
    fn read_filter(&mut self, chunk: &str, may_be_one: bool) -> bool {
        let chunk = chunk.trim_end_matches([',', '.', ';', '?', '!']);
        let (is_negated, chunk) = chunk.strip_prefix('-').map_or((false, chunk), |filter| (true, filter));
        let (name, value) = match chunk.split_at_checked(1) {
            Some(("#", tag)) if is_name(tag) => ("tag", tag),
            Some(("+", domain)) if is_name(domain) => ("domain", domain),
            _ => chunk.split_once(':').unwrap_or_default(),
        };
        let facet = match (name.to_lowercase().as_str(), value.to_lowercase()) {
            _ if !may_be_one || value.is_empty() => return false,
            ("tag", tag) => Facet::Tag(tag),
            ("domain", domain) => Facet::Domain(domain),
            ("in" | "path", folder) => Facet::Folder(folder),
            ("kind" | "is", sort) => match sort.trim_end_matches('s').replace("task", "finding").parse() {
                Ok(kind) if is_negated => {
                    if self.kinds.is_empty() {
                        self.kinds.extend((0..).map_while(Kind::from_repr));
                    }
                    self.kinds.retain(|own| *own != kind);
                    return true;
                }
                Ok(kind) => {
                    self.kinds.push(kind);
                    return true;
                }
                Err(_) => Facet::Is(sort),
            },
            _ => return false,
        };
        if is_negated { &mut self.shunned } else { &mut self.facets }.push(facet);
        true
    }

    fn add_words(&mut self, text: &str) {
        self.text.extend([if self.text.is_empty() { "" } else { " " }, text]);
        let mut unspaced_until = None;
        for at in words::split(text).take(MOST_WORDS - self.words.len()) {
            let (typed, folded) = (&text[at.clone()], words::fold(&text[at.clone()]));
            let unspaced = typed.starts_with(words::is_unspaced);
            let starred = text[at.end..].starts_with('*') && !text[..at.start].ends_with('*') && !unspaced;
            // Capitals make a name of it, as in "vitamin A" or "IT budget".
            let is_name =
                !typed.contains(char::is_lowercase) && typed != "I" && !(typed == "A" && self.words.is_empty());
            self.words.push(Word {
                term: words::stem(&folded),
                filler: words::is_filler(&folded) && !starred && (!is_name || matches!(typed, "AND" | "OR" | "NOT")),
                prefix: starred.then_some(folded),
                joined: unspaced && unspaced_until == Some(at.start),
            });
            unspaced_until = unspaced.then_some(at.end);
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
}

fn words_of(text: &str) -> Vec<Word> {
    let mut alone = Query::default();
    alone.add_words(text);
    alone.words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(query: &Query) -> String {
        let word = |word: &Word| match &word.prefix {
            Some(prefix) => format!("{prefix}*"),
            None if word.filler => format!("({})", word.term),
            None => word.term.clone(),
        };
        let mut parts: Vec<String> = query.words.iter().map(word).collect();
        let run = |run: &Vec<Word>| run.iter().map(|word| word.term.as_str()).collect::<Vec<_>>().join(" ");
        parts.extend(query.phrases.iter().map(|words| format!("<{}>", run(words))));
        parts.extend(query.excluded.iter().map(|words| format!("-<{}>", run(words))));
        parts.extend(query.kinds.iter().map(|kind| format!("{kind:?}")));
        parts.extend(query.facets.iter().map(|facet| format!("{facet:?}").replace('"', "")));
        parts.join(" ")
    }

    #[test]
    fn texts_become_queries() {
        for (text, expected) in [
            ("where is the boiler?", "(where) (is) (the) boiler"),
            ("vitamin A", "vitamin a"),
            ("idea: compost at 10:30", "idea compost (at) 10 30"),
            ("\"half open", "half open"),
            ("“heat pumps” cost", "heat pump cost <heat pump>"),
            ("insuran* **bold**", "insuran* bold"),
            ("\"heat pum\"*", "heat pum* <heat pum>"),
            ("tax -draft -\"last year\" -5 -rf", "tax 5 rf -<draft> -<last year>"),
            ("-verbose", "verbos"),
            ("#home/garden +work #12 +44", "12 44 Tag(home/garden) Domain(work)"),
            ("kind:notes is:done kind:task", "Note Finding Is(done)"),
            ("in:\"My Notes\" roof", "roof Folder(my notes)"),
            ("\"\" * - ?", ""),
        ] {
            assert_eq!(outline(&Query::parse(text)), expected, "{text}");
        }
    }
}
