//! Turning text in any script into the terms by which it is found.

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are told apart by this many characters.
const LONGEST: usize = 80;

/// Where the words of a text are. In a script without spaces each character is a word, and so is each emoji.
pub fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|(_, c)| c.is_alphanumeric() || is_emoji(*c))?;
        let alone = is_unspaced(first) || is_emoji(first);
        let goes_on = |c: char| match c {
            '\0'..='\x7f' => !alone && c.is_ascii_alphanumeric(),
            _ => is_attached(c) || !alone && c.is_alphanumeric() && !is_unspaced(c),
        };
        while chars.next_if(|(_, c)| goes_on(*c)).is_some() {}
        Some(start..chars.peek().map_or(text.len(), |(end, _)| *end))
    })
}

/// Whether a character's script runs words together. Korean has spaces, but joins particles to its words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1100..=0x115F | 0x1780..=0x17FF | 0x3005..=0x3007 | 0x3040..=0x30FF
        | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF | 0xFF66..=0xFF9D | 0x20000..=0x323AF)
}

fn is_emoji(c: char) -> bool {
    matches!(c as u32, 0x2600..=0x27BF | 0x1F300..=0x1F3FA | 0x1F400..=0x1FAFF)
}

/// Whether a character belongs to the one before it: a mark, a soft hyphen, or the rest of a Korean syllable.
fn is_attached(c: char) -> bool {
    is_combining_mark(c) || matches!(c as u32, 0xAD | 0x1160..=0x11FF | 0xFF9E | 0xFF9F)
}

/// The marks that people leave out when they type: accents, Hebrew and Arabic vowels, and variation selectors.
fn is_optional(c: char) -> bool {
    matches!(c as u32, 0x0300..=0x036F | 0x0591..=0x05C7 | 0x0640 | 0x064B..=0x065F | 0x0670 | 0xFE00..=0xFE0F)
}

/// The word in lower case, without accents or signs. It is never empty.
pub fn fold(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    if word.is_ascii() {
        folded.extend(word.chars().filter(char::is_ascii_alphanumeric).take(LONGEST).map(|c| c.to_ascii_lowercase()));
    } else {
        for c in word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_optional(*c)).nfc().take(LONGEST) {
            match c {
                'ß' => folded.push_str("ss"),
                'æ' => folded.push_str("ae"),
                'œ' => folded.push_str("oe"),
                'þ' => folded.push_str("th"),
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' | 'ð' => folded.push('d'),
                'ı' => folded.push('i'),
                'ς' => folded.push('σ'),
                c if c.is_alphanumeric() || is_combining_mark(c) || is_emoji(c) => folded.push(c),
                _ => {}
            }
        }
    }
    if folded.is_empty() { "·".into() } else { folded }
}

/// The term of a folded word, which its other English forms share.
pub fn stem(folded: &str) -> String {
    let is_plain = folded.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_plain { Stemmer::create(Algorithm::English).stem(folded).into_owned() } else { folded.into() }
}

/// Whether a folded word says nothing about what a sentence is about.
pub fn is_filler(folded: &str) -> bool {
    const FILLER: &str = "a about an and are as at be been but by could did do does for from had has have he her his \
        how i if in into is it its me my no not of on or our s she should such t than that the their them then there \
        these they this those to was we were what when where which who whom why will with would you your";
    FILLER.split(' ').any(|filler| filler == folded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_become_terms() {
        for (text, terms) in [
            ("The boilers won't start", "the boiler won t start"),
            ("nas-02: e-mail_me", "nas 02 e mail me"),
            ("Café CAFE\u{301} l'école", "cafe cafe l ecol"),
            ("Straße Søren Łódź İzmir", "strass soren lodz izmir"),
            ("ΟΔΟΣ οδός Ёлка", "οδοσ οδοσ елка"),
            ("東京でRust勉強", "東 京 で rust 勉 強"),
            ("か\u{3099} ｶﾞ ＡＢ１", "が ガ ab1"),
            ("한\u{1100}\u{1173}\u{11af}", "한 글"),
            ("किताब مُحَمَّد", "किताब محمد"),
            ("Zu\u{ad}cker 🎉❤️", "zucker 🎉 ❤"),
            ("?! …", ""),
        ] {
            assert_eq!(split(text).map(|at| stem(&fold(&text[at]))).collect::<Vec<_>>().join(" "), terms, "{text}");
        }
    }
}
