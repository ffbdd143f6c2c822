//! A note as HTML in which nothing runs and nothing loads.

use maud::{Markup, PreEscaped, html};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::parts;

const EMBED: &str = "<small class=\"embed\">embed</small> ";

/// `to_note` gives the address for a link that stays within the vault. An empty target is the note itself.
pub fn render(text: &str, to_note: impl Fn(&str) -> String) -> Markup {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_WIKILINKS;
    let opening = |kind: LinkType, address: &str| {
        let outward = if kind == LinkType::Email { Some(format!("mailto:{address}")) } else { parts::outward(address) };
        let (target, heading) = address.split_once('#').unwrap_or((address, ""));
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let inward = match kind {
            _ if address.is_empty() => None,
            LinkType::WikiLink { .. } => Some(to_note(target.trim_end_matches('\\'))),
            _ if target.contains(':') || target.starts_with("//") => None,
            _ => Some(to_note(&decode(target))),
        };
        let inward =
            inward.map(|note| if heading.is_empty() { note } else { format!("{note}#{}", anchor(&decode(heading))) });
        let window = outward.is_some().then_some("_blank");
        let link = html! { a href=[outward.or(inward)] target=[window] rel="noreferrer" {} };
        Event::InlineHtml(link.0.trim_end_matches("</a>").to_owned().into())
    };
    let (parsed, mut open_links) = (Parser::new_ext(text, options).collect::<Vec<_>>(), 0);
    let events = parsed.iter().cloned().enumerate().flat_map(|(place, event)| match event {
        Event::Start(Tag::Heading { level, classes, attrs, .. }) => {
            let id = Some(anchor(&heading_words(&parsed[place..])).into());
            vec![Event::Start(Tag::Heading { level, id, classes, attrs })]
        }
        Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => vec![Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))],
        Event::End(TagEnd::HtmlBlock) => vec![Event::End(TagEnd::CodeBlock)],
        // A picture within a link leads where the link does.
        Event::Start(Tag::Link { .. } | Tag::Image { .. }) if open_links > 0 => {
            open_links += 1;
            vec![Event::InlineHtml(EMBED.into())]
        }
        Event::Start(Tag::Link { link_type, dest_url, .. }) => {
            open_links = 1;
            vec![opening(link_type, &dest_url)]
        }
        // Loading a picture would tell its server that the note was read.
        Event::Start(Tag::Image { link_type, dest_url, .. }) => {
            open_links = 1;
            vec![opening(link_type, &dest_url), Event::InlineHtml(EMBED.into())]
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            open_links -= 1;
            if open_links == 0 { vec![Event::InlineHtml("</a>".into())] } else { Vec::new() }
        }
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

/// The same for "Raised beds" and "raised-beds", and never one of the page's own ids.
fn anchor(heading: &str) -> String {
    format!("heading-{}", heading.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
}

fn heading_words(events: &[Event<'_>]) -> String {
    let within = events.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let words = within.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(&**text),
        _ => None,
    });
    words.collect()
}
