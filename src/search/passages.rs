//! Cutting a text into passages: what is embedded, and what an answer cites.

/// With a title, about as much as a small embedding model reads at once.
const LONGEST: usize = 900;

/// Passages of about equal length that end with a line or a sentence where they can. Together they hold every word.
pub fn split(text: &str) -> Vec<&str> {
    let (mut rest, mut passages) = (text.trim(), Vec::new());
    while rest.len() > LONGEST {
        let (passage, later) = rest.split_at(cut(rest));
        passages.push(passage.trim_end());
        rest = later.trim_start();
    }
    passages.push(rest);
    passages
}

fn cut(text: &str) -> usize {
    // Only near the end is the aim less, so that adding to a long note moves none of its earlier cuts.
    let aim = (text.len() / 2).min(LONGEST);
    let head = &text[..text.floor_char_boundary(LONGEST)];
    let nearest = |marks: &[&str]| {
        let ends = marks.iter().flat_map(|mark| head.match_indices(mark)).map(|(at, mark)| at + mark.len());
        ends.filter(|end| *end > aim / 2).min_by_key(|end| end.abs_diff(aim))
    };
    nearest(&["\n", ". ", "? ", "! ", "。"]).or_else(|| nearest(&[" "])).unwrap_or(head.len())
}

/// A passage as it is embedded: under its document's title, without which it often says little.
pub fn in_context(title: &str, passage: &str) -> String {
    let title = &title[..title.floor_char_boundary(LONGEST / 3)];
    let words = title.split_whitespace().chain(passage.split_whitespace());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_hold_every_character_and_end_with_sentences() {
        let prose = "The boiler was serviced in May. ".repeat(100);
        assert!(split(&prose).iter().all(|passage| passage.ends_with("May.")));
        for text in [prose, "語".repeat(1000), "word ".repeat(500), String::new()] {
            let passages = split(&text);
            assert!(passages.iter().all(|passage| passage.len() <= LONGEST));
            assert_eq!(passages.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
