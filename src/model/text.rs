//! Keeping people's text harmless and comparable.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// The text on one line, cut to `limit` characters.
pub fn one_line(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit && !may_steer(text) {
        return Cow::Borrowed(text);
    }
    let mut line: String = text.chars().take(limit).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(limit).is_some() {
        line.pop();
        line.push('…');
    }
    Cow::Owned(line)
}

/// The text without the characters by which it could steer a terminal.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202a}'..='\u{202e}');
    if may_steer(text) && text.contains(steers) {
        Cow::Owned(text.replace("\r\n", "\n").replace(steers, "\u{fffd}"))
    } else {
        text.into()
    }
}

/// A quick look for control and direction characters, by their bytes. Long lists spend their time here.
fn may_steer(text: &str) -> bool {
    let bytes = text.as_bytes();
    let suspect = |(first, second): (&u8, &u8)| {
        (*first == 0xc2) & (*second < 0xa0) | (*first == 0x80) & (0xaa..=0xae).contains(second)
    };
    bytes.iter().fold(false, |found, byte| found | byte.is_ascii_control())
        || !text.is_ascii() && bytes.iter().zip(&bytes[1..]).fold(false, |found, pair| found | suspect(pair))
}

/// The text on one line that Markdown, Obsidian's included, shows as typed.
pub fn for_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in one_line(text, usize::MAX).chars() {
        if "\\`*_[]<>|#~$&%=".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The first 16 hex digits of the SHA-256 of the parts joined by `|`, as agent-bober makes its ids.
pub fn short_hash(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("|"))[..8])
}

/// The words that tell one title from another: lower case, singular, sorted, without filler.
pub fn keywords(title: &str) -> Vec<String> {
    const FILLER: [&str; 12] = ["a", "an", "the", "to", "my", "our", "some", "for", "of", "and", "please", "s"];
    let singular = |word: &str| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned();
    let lower = title.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !FILLER.contains(word));
    let mut words: Vec<String> = words.map(singular).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// The text with a line feed at the end of each line, whatever it had there.
pub fn line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A secret that nobody can guess, in `bytes` × 2 hex digits.
pub fn random_token(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system gives random numbers");
    hex::encode(random)
}

/// Whether a property that guards something is set. In doubt it is, so "ja" and "✓" count.
pub fn is_on(value: &str) -> bool {
    let word = value.split(|c: char| c.is_whitespace() || "[]\"',;".contains(c)).find(|word| !word.is_empty());
    let is_off =
        |word: &str| "false no n off 0 null none nein non ~ - #".split(' ').any(|own| own.eq_ignore_ascii_case(word));
    word.is_some_and(|word| !is_off(word))
}

/// A folder's or a list's name without what sorts or adorns it, as in "90 Templates".
pub fn bare_name(name: &str) -> &str {
    name.trim_matches(|c: char| !c.is_alphabetic())
}
