//! Telegram's HTML parse mode.

use serde_json::{Value, json};

/// Text without its markup.
#[derive(Default)]
pub(super) struct Parsed {
    pub text: String,
    spans: Vec<Span>,
    /// Whether a `&` or `>` stood unescaped. Telegram shows it as it is, but it betrays text that was never escaped.
    pub unescaped: bool,
}

/// An entity over a range of bytes of the text.
struct Span {
    entity: Value,
    start: usize,
    end: usize,
}

impl Parsed {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// The text without the white space around it, and its entities, which count UTF-16 units.
    pub fn trimmed(&self) -> (&str, Vec<Value>) {
        let text = self.text.trim();
        let lead = self.text.len() - self.text.trim_start().len();
        let units = |byte: usize| text[..byte.saturating_sub(lead).min(text.len())].encode_utf16().count();
        let shown = self.spans.iter().filter(|span| !span.entity.is_null() && units(span.start) < units(span.end));
        let entities = shown.map(|span| {
            let mut entity = span.entity.clone();
            entity["offset"] = units(span.start).into();
            entity["length"] = (units(span.end) - units(span.start)).into();
            entity
        });
        (text, entities.collect())
    }
}

/// Fails with the reason that follows "can't parse entities:".
pub(super) fn parse(html: &str) -> Result<Parsed, String> {
    let mut parsed = Parsed::default();
    let mut open: Vec<(String, usize)> = Vec::new();
    let mut rest = html;
    while let Some(next) = rest.chars().next() {
        let at = html.len() - rest.len();
        if let Some((decoded, after)) = reference(rest) {
            parsed.text.push(decoded);
            rest = after;
        } else if let Some(tag) = rest.strip_prefix("</") {
            let (name, after) = tag.split_once('>').ok_or(format!("Unclosed end tag at byte offset {at}"))?;
            let (expected, span) = open.pop().ok_or(format!("Unexpected end tag at byte offset {at}"))?;
            if !name.trim_end().eq_ignore_ascii_case(&expected) {
                return Err(format!(
                    "Unmatched end tag at byte offset {at}, expected \"</{expected}>\", found \"</{name}>\""
                ));
            }
            parsed.spans[span].end = parsed.text.len();
            rest = after;
        } else if let Some(tag) = rest.strip_prefix('<') {
            let (name, entity, after) = start_tag(tag).map_err(|why| format!("{why} at byte offset {at}"))?;
            open.push((name, parsed.spans.len()));
            parsed.spans.push(Span { entity, start: parsed.text.len(), end: 0 });
            rest = after;
        } else {
            parsed.unescaped |= matches!(next, '&' | '>');
            parsed.text.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    match open.pop() {
        Some((name, _)) => Err(format!("Can't find end tag corresponding to start tag \"{name}\"")),
        None => Ok(parsed),
    }
}

/// Decodes a character reference at the start of `text`.
fn reference(text: &str) -> Option<(char, &str)> {
    let (name, rest) = text.strip_prefix('&')?.split_once(';')?;
    let decoded = match name {
        "lt" => '<',
        "gt" => '>',
        "amp" => '&',
        "quot" => '"',
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((decoded, rest))
}

/// Reads from after a `<`. Gives the tag's name, its entity and what follows the `>`.
fn start_tag(text: &str) -> Result<(String, Value, &str), String> {
    let (name, mut rest) = text.split_at(text.find([' ', '\n', '>']).ok_or("Unclosed start tag")?);
    let name = name.to_lowercase();
    let kind = match name.as_str() {
        "b" | "strong" => "bold",
        "i" | "em" => "italic",
        "u" | "ins" => "underline",
        "s" | "strike" | "del" => "strikethrough",
        "span" | "tg-spoiler" => "spoiler",
        "a" => "text_link",
        "tg-emoji" => "custom_emoji",
        "tg-time" => "date_time",
        other @ ("code" | "pre" | "blockquote") => other,
        _ => return Err(format!("Unsupported start tag \"{name}\"")),
    };
    let mut entity = json!({"type": kind});
    let mut is_spoiler = false;
    let after = loop {
        rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix('>') {
            break after;
        }
        let (key, value, after) = attribute(rest).ok_or(format!("Malformed attribute in the tag \"{name}\""))?;
        match (name.as_str(), key) {
            ("a", "href") => entity["url"] = value.into(),
            ("tg-emoji", "emoji-id") => entity["custom_emoji_id"] = value.into(),
            ("blockquote", "expandable") => entity["type"] = "expandable_blockquote".into(),
            ("span", "class") => is_spoiler = value == "tg-spoiler",
            _ => {}
        }
        rest = after;
    };
    if name == "span" && !is_spoiler {
        return Err("Tag \"span\" must have class \"tg-spoiler\"".to_owned());
    }
    if name == "a" && url::Url::parse(entity["url"].as_str().unwrap_or("")).is_err() {
        // Telegram keeps the words of a link that leads nowhere and drops the link.
        entity = Value::Null;
    }
    Ok((name, entity, after))
}

/// Reads `key` or `key="value"`. Gives both and what follows.
fn attribute(text: &str) -> Option<(&str, String, &str)> {
    let (key, rest) = text.split_at(text.find(['=', ' ', '>']).filter(|&end| end > 0)?);
    let Some(rest) = rest.strip_prefix('=') else { return Some((key, String::new(), rest)) };
    let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let (raw, rest) = rest[1..].split_once(quote)?;
    Some((key, parse(raw).map_or_else(|_| raw.to_owned(), |parsed| parsed.text), rest))
}
