//! A note as HTML in which nothing runs and nothing loads.

use maud::{Markup, PreEscaped, html};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::parts;

/// `to_note` gives the address for a link that stays within the vault.
pub fn render(text: &str, to_note: impl Fn(&str) -> String) -> Markup {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_WIKILINKS;
    let opening = |kind: LinkType, address: &str| {
        let outward = if kind == LinkType::Email { Some(format!("mailto:{address}")) } else { parts::outward(address) };
        let target = address.split('#').next().unwrap_or_default();
        let inward = match kind {
            _ if target.is_empty() => None,
            LinkType::WikiLink { .. } => Some(to_note(target.trim_end_matches('\\'))),
            _ if target.contains(':') || target.starts_with("//") => None,
            _ => Some(to_note(&percent_decode_str(target).decode_utf8_lossy())),
        };
        let window = outward.is_some().then_some("_blank");
        let link = html! { a href=[outward.or(inward)] target=[window] rel="noreferrer" {} };
        Event::InlineHtml(link.0.trim_end_matches("</a>").to_owned().into())
    };
    let events = Parser::new_ext(text, options).flat_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => vec![Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))],
        Event::End(TagEnd::HtmlBlock) => vec![Event::End(TagEnd::CodeBlock)],
        Event::Start(Tag::Link { link_type, dest_url, .. }) => vec![opening(link_type, &dest_url)],
        // Loading a picture would tell its server that the note was read.
        Event::Start(Tag::Image { link_type, dest_url, .. }) => {
            vec![opening(link_type, &dest_url), Event::InlineHtml("<small class=\"embed\">embed</small> ".into())]
        }
        Event::End(TagEnd::Link | TagEnd::Image) => vec![Event::InlineHtml("</a>".into())],
        // These would become ids and styles of the note's own choosing.
        Event::FootnoteReference(name) => vec![Event::InlineHtml(html! { sup { (&*name) } }.0.into())],
        Event::Start(Tag::FootnoteDefinition(name)) => {
            vec![Event::Html(format!("<div class=\"footnote\">{}", html! { sup { (&*name) } }.0).into())]
        }
        Event::End(TagEnd::FootnoteDefinition) => vec![Event::Html("</div>".into())],
        Event::Start(Tag::Table(columns)) => vec![Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))],
        // Obsidian keeps a line break.
        Event::SoftBreak => vec![Event::HardBreak],
        event => vec![event],
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    PreEscaped(html)
}
