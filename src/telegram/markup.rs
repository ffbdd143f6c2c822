//! Cutting a card into messages that Telegram takes, and writing them as HTML.

use teloxide::utils::html;

use crate::model::{Card, Span, Style};

/// In UTF-16 units after markup is parsed, less room for the label on a possible repeat.
const TEXT: usize = 4096 - 64;
const CAPTION: usize = 1024 - 64;

/// The card's text in parts, in order. It is cut before markup is added, so each part's markup is balanced.
pub fn parts(card: &Card) -> Vec<Vec<Span>> {
    let text = card.plain();
    let mut parts = Vec::new();
    let mut from = 0;
    loop {
        let limit = if parts.is_empty() && card.attachment.is_some() { CAPTION } else { TEXT };
        let to = from + cut(&text[from..], limit);
        // Telegram refuses a message of nothing but white space.
        if !text[from..to].trim().is_empty() || to == text.len() && parts.is_empty() {
            parts.push(between(&card.spans, from, to));
        }
        if to == text.len() {
            return parts;
        }
        from = to;
    }
}

/// Where to end a part: at the last line break that fits, else the last space, if either comes late enough.
fn cut(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let past_limit = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > limit
    });
    let Some((end, _)) = past_limit else { return text.len() };
    ['\n', ' '].into_iter().find_map(|gap| text[..end].rfind(gap).filter(|at| *at > end / 2)).map_or(end, |at| at + 1)
}

fn between(spans: &[Span], from: usize, to: usize) -> Vec<Span> {
    let mut start = 0;
    let pieces = spans.iter().filter_map(|span| {
        let own = start..start + span.text.len();
        start = own.end;
        let text = span.text.get(from.max(own.start) - own.start..to.clamp(own.start, own.end) - own.start)?;
        (!text.is_empty()).then(|| Span { style: span.style, text: text.into() })
    });
    pieces.collect()
}

pub fn as_html(spans: &[Span]) -> String {
    let tagged = spans.iter().map(|span| {
        let text = html::escape(&span.text);
        match span.style {
            Style::Plain => text,
            Style::Bold => format!("<b>{text}</b>"),
            Style::Faint => format!("<i>{text}</i>"),
            Style::Code => format!("<code>{text}</code>"),
            Style::Block => format!("<pre>{text}</pre>"),
        }
    });
    tagged.collect()
}

pub fn as_plain(spans: &[Span]) -> String {
    spans.iter().map(|span| span.text.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn parts_fit_and_lose_no_text(pieces in prop::collection::vec(("[a<&😀é \n]{1,6}", 1..2000_usize, any::<bool>()), 1..8)) {
            let mut card = Card::of("x");
            for (text, times, bold) in &pieces {
                card.styled(if *bold { Style::Bold } else { Style::Plain }, text.repeat(*times));
            }
            let parts: Vec<String> = parts(&card).iter().map(|part| as_plain(part)).collect();
            prop_assert!(parts.iter().all(|part| part.encode_utf16().count() <= TEXT && !part.trim().is_empty()));
            prop_assert_eq!(parts.concat().replace([' ', '\n'], ""), card.plain().replace([' ', '\n'], ""));
        }
    }

    #[test]
    fn a_bold_span_across_the_cut_is_bold_on_both_sides() {
        let mut card = Card::of("a".repeat(TEXT - 2));
        card.bold("b<cd").text("e");
        let html: Vec<String> = parts(&card).iter().map(|part| as_html(part)).collect();
        assert_eq!(html, [format!("{}<b>b&lt;</b>", "a".repeat(TEXT - 2)), "<b>cd</b>e".into()]);
    }
}
