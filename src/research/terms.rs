//! The words that say what a text is about.

use std::collections::HashSet;
use std::sync::LazyLock;

static FILLER: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after all also an and any anything are as at be been being between but by can changed changes could \
    currently did do does for from happened happening has have how i if in into is it its latest lately me more my new \
    news no not of on or our out recent recently s should so some t than that the their them there these they this to \
    up us was we were what whats when where which who why will with would you your"
        .split(' ')
        .collect()
});

/// A question's words as a search wants them, in order.
pub fn subject(question: &str) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    let words = question.split(|c: char| !c.is_alphanumeric() && !".+#-_".contains(c));
    let words = words.map(|word| word.trim_start_matches(['#', '+', '-']).trim_end_matches(['.', '-']).to_lowercase());
    words.filter(move |word| !word.is_empty() && !FILLER.contains(word.as_str()) && seen.insert(word.clone()))
}

/// Shows `visit` each word of a text that is no filler, in lower case and without its ending.
pub fn each(text: &str, mut visit: impl FnMut(&str)) {
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if word.contains(is_unspaced) {
            // Each pair of characters stands for a word.
            let edges: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
            edges.windows(edges.len().min(3)).for_each(|pair| visit(&word[pair[0]..pair[pair.len() - 1]]));
        } else if !FILLER.contains(word) {
            visit(stem(word));
        }
    }
}

pub fn set(text: &str) -> HashSet<String> {
    let mut terms = HashSet::new();
    each(text, |term| _ = terms.insert(term.to_owned()));
    terms
}

/// Chinese and Japanese put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9fff}')
}

fn stem(word: &str) -> &str {
    let endings = ["ings", "ing", "ies", "ied", "es", "ed", "s", "e", "y"];
    let stems = endings.into_iter().filter(|ending| *ending != "s" || !word.ends_with("ss"));
    stems.filter_map(|ending| word.strip_suffix(ending)).find(|stem| stem.len() >= 3).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_agree() {
        assert_eq!(set("The releases of libraries, classes"), set("released library class"));
        assert!(set("東京の天気").contains("天気"));
        let subject: Vec<String> = subject("What changed in SQLite 3.45, C++ or .NET: anything new?").collect();
        assert_eq!(subject, ["sqlite", "3.45", "c++", ".net"]);
    }
}
