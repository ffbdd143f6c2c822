//! What models said about a question, after code has checked it.

use serde::{Deserialize, Serialize};

use super::terms;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// Those that answered.
    pub models: Vec<String>,
    pub claims: Vec<Claim>,
    /// None unless the answers of several models were compared.
    pub disagreements: Option<Vec<Disagreement>>,
    /// What could not be done, such as a model that gave no answer.
    pub remarks: Vec<String>,
    /// The articles that could not be fetched, with the causes.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub text: String,
    pub models: Vec<String>,
    /// None if no fetched source has the words that it quoted.
    pub support: Option<Support>,
    pub novelty: Novelty,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Support {
    pub quote: String,
    pub title: String,
    pub url: Option<String>,
}

/// How a claim stands to the last answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Novelty {
    New,
    Known,
    Replaces(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    pub about: String,
    pub sides: Vec<Claim>,
}

impl Answer {
    /// The claims that count: the supported ones, or all of them where there were no sources to quote.
    pub fn standing(&self, has_sources: bool) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.support.is_some() || !has_sources)
    }

    /// Adds a claim, or its model to the same claim of another.
    pub(super) fn add(&mut self, claim: Claim) {
        let source = |claim: &Claim| claim.support.as_ref().map(|support| support.title.clone());
        match self.claims.iter_mut().find(|own| says_the_same(&own.text, &claim.text) && source(own) == source(&claim))
        {
            Some(own) if claim.models.iter().all(|model| own.models.contains(model)) => {}
            Some(own) => own.models.extend(claim.models),
            None => self.claims.push(claim),
        }
    }
}

/// Whether a source has a quote's words, in order and whole. A word or two would be found anywhere, so they prove nothing.
pub(super) fn is_quoted(quote: &str, source: &str) -> bool {
    let quote = words(quote);
    let is_unspaced = quote.iter().any(|word| word.chars().filter(|c| terms::is_unspaced(*c)).count() >= 6);
    let edge = if is_unspaced { "" } else { " " };
    (quote.len() >= 3 || is_unspaced)
        && format!(" {} ", words(source).join(" ")).contains(&format!("{edge}{}{edge}", quote.join(" ")))
}

/// Nothing is left out here: "not" and every number matter.
pub(super) fn says_the_same(one: &str, other: &str) -> bool {
    words(one) == words(other)
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'));
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_must_be_the_sources_own_words() {
        let source = "SQLite 3.45 isn’t out yet.\nIt adds “JSONB”, which is not unsafe. 東京の天気は明日から晴れる";
        for (quote, found) in [
            ("sqlite 3.45 isn't out", true),
            ("out yet. It adds \"JSONB\"", true),
            ("天気は明日から", true),
            ("SQLite 3.46 isn't out", false),
            ("45 isn't out yet", false),
            ("which is unsafe", false),
            ("which is not un", false),
            ("It adds", false),
            ("", false),
        ] {
            assert_eq!(is_quoted(quote, source), found, "{quote}");
        }
    }
}
