//! A note that holds someone else's text, such as a page or a PDF, in a form that Markdown can only show.

use std::collections::HashSet;

use crate::model::text;

/// The index reads no larger note, even once its text is escaped.
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a> {
    pub title: &'a str,
    /// Its `type`.
    pub sort: &'a str,
    /// Where the text is from: an address, or a wikilink to a file.
    pub source: &'a str,
    pub private: bool,
    pub text: &'a str,
}

impl Quoted<'_> {
    /// `day` is the name of the daily note that mentions it.
    pub fn markdown(&self, day: &str) -> String {
        let Self { sort, private, text, .. } = *self;
        let day = serde_json::Value::from(format!("[[{day}]]"));
        let label = if private { "private: true\n" } else { "" };
        let mut note = format!("---\ntype: {sort}\n{}saved: {day}\nuntrusted: true\n{label}---\n", self.source_line());
        note += &format!("# {}\n\n", inert(&text::one_line(self.title, 300)));
        let kept = &text[..text.floor_char_boundary(MAX_BYTES)];
        let mut after_gap = true;
        for line in kept.lines().flat_map(|line| line.split(['\r', '\u{c}'])).map(inert) {
            if !(line.is_empty() && std::mem::replace(&mut after_gap, true)) {
                after_gap = line.is_empty();
                note.extend([&line, "\n"]);
            }
        }
        if kept.len() < text.len() { note + "\n(The rest is left out.)\n" } else { note }
    }

    /// Whether a note has this source and all of this text, whatever the owner has added to it.
    pub fn is_in(&self, note: &[u8]) -> bool {
        let (note, own) = (String::from_utf8_lossy(note), self.markdown(""));
        let lines: HashSet<&str> = note.lines().collect();
        own.lines().filter(|line| !line.starts_with("saved: ")).all(|line| lines.contains(line))
    }

    fn source_line(&self) -> String {
        format!("source: {}\n", serde_json::Value::from(self.source))
    }
}

/// One line that is no list, heading, rule or Dataview field, and holds no link, embed, tag or HTML.
pub fn inert(line: &str) -> String {
    let mut line = text::for_markdown(line).trim().replace("::", ":\\:");
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let is_numbered = digits > 0 && [". ", ") "].iter().any(|mark| line[digits..].starts_with(mark));
    if is_numbered || line.starts_with(['-', '+']) {
        line.insert(digits, '\\');
    }
    line
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn nothing_in_the_text_is_markup() {
        let text = "- [ ] pay 📅 2027-01-01 #task\r\n\n\n    1. [x] code\n![[secret]] ![x](http://a/b) <img src=x>\n\
            ```dataviewjs\ntitle\n---\n> [!note]\n<% evil %> `$= x` due:: 1\n+ [ ] a\r- [ ] b\n| a |\n| - |";
        let quoted = Quoted { title: "<b>\n- [ ] t", sort: "clipping", source: "x", private: false, text };
        let note = quoted.markdown("d");
        let body = note.split_once("\n---\n").unwrap().1;
        for event in Parser::new_ext(body, Options::all()) {
            let is_plain = matches!(
                event,
                Event::Start(Tag::Paragraph | Tag::Heading { .. }) | Event::End(_) | Event::Text(_) | Event::SoftBreak
            );
            assert!(is_plain, "{event:?}");
        }
        assert!(quoted.is_in(note.as_bytes()));
    }
}
