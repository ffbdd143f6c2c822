//! The pieces that pages are made of. maud escapes every text in them.

use std::path::Path;

use base64::Engine;
use maud::{Markup, html};

use super::Visit;
use super::frame::{Page, Section};
use crate::error::Error;
use crate::model::{Card, Finding, Style, Tap, text};

/// A path with a query.
pub fn address(path: &str, fields: &[(&str, &str)]) -> String {
    let fields = fields.iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

pub fn note_address(file: &Path) -> String {
    address("note", &[("path", &file.to_string_lossy())])
}

/// The address, if following it opens a page or a mail and runs nothing.
pub fn outward(address: &str) -> Option<String> {
    url::Url::parse(address).ok().filter(|url| ["http", "https", "mailto"].contains(&url.scheme())).map(Into::into)
}

/// A link to the outside, or its words alone if the address is not safe.
pub fn link(address: &str, words: &str) -> Markup {
    html! {
        @match outward(address) {
            Some(address) => { a href=(address) target="_blank" rel="noreferrer" { (words) } }
            None => { (words) }
        }
    }
}

pub fn heading(eyebrow: &str, title: &str, beside: Markup) -> Markup {
    html! { header.top { div { p.eyebrow { (eyebrow) } h1 dir="auto" { (title) } } (beside) } }
}

/// A sentence in which commands stand between backticks. One that has no partner is text.
pub fn sentence(text: &str) -> Markup {
    let pieces = text.splitn(text.matches('`').count() / 2 * 2 + 1, '`');
    html! { @for (place, part) in pieces.enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn empty(title: &str, advice: &str) -> Markup {
    html! {
        div.empty {
            svg viewBox="0 0 160 64" aria-hidden="true" {
                circle cx="118" cy="16" r="7" {}
                path d="M2 60l26-30 10 9L60 10l18 24M116 52l16-16 26 24M2 60h156" {}
                path d="M74 47l18-17 18 17M79 43v17M105 43v17M89 46h6v6h-6z" {}
            }
            h2 { (title) }
            p { (sentence(advice)) }
        }
    }
}

pub fn warning(error: &Error) -> Markup {
    html! { p.warning { (sentence(&error.to_string())) } }
}

pub fn failure(error: &Error) -> Page {
    let body = html! {
        div #answer .failed {
            div.card {
                strong { (sentence(&error.message)) }
                @if let Some(hint) = &error.hint { "\n" (sentence(hint)) }
            }
        }
    };
    Page { section: Section::Answer, title: text::one_line(&error.message, 80).into(), body }
}

/// A status as a coloured word.
pub fn state(word: &str) -> Markup {
    html! { span.state data-state=(word) { (word) } }
}

/// A button that posts one field.
pub fn post(action: &str, (name, value): (&str, &str), class: &str, label: &str) -> Markup {
    html! { form.tap method="post" action=(action) { button class=(class) name=(name) value=(value) { (label) } } }
}

pub fn tap(tap: &Tap, class: &str, label: &str) -> Markup {
    html! {
        @match tap {
            Tap::Show(id) => { a.button href={ "findings/" (id) } { (label) } }
            _ => { (post("act", ("tap", &serde_json::to_string(tap).unwrap_or_default()), class, label)) }
        }
    }
}

/// A box whose text goes to `action` with one more field. Enter sends it.
pub fn composer(id: &str, action: &str, (name, value): (&str, &str), prompt: &str, label: &str) -> Markup {
    html! {
        form.composer method="post" action=(action) {
            input type="hidden" name=(name) value=(value);
            textarea id=(id) name="text" rows="1" required placeholder=(prompt) aria-label=(prompt)
                enterkeyhint="send" {}
            button.primary { (label) }
        }
    }
}

/// A box that loads a page with what was typed.
pub fn finder(action: &str, query: &str, prompt: &str, label: &str) -> Markup {
    html! {
        form.composer method="get" action=(action) role="search" {
            input #query type="search" name="q" value=(query) placeholder=(prompt) aria-label=(prompt)
                autocomplete="off" autofocus[action == "search" && query.is_empty()];
            button { (label) }
        }
    }
}

pub fn card(card: &Card) -> Markup {
    html! {
        div.card {
            @for span in &card.spans {
                @match span.style {
                    Style::Plain => { (span.text) }
                    Style::Bold => { strong { (span.text) } }
                    Style::Faint => { span.faint { (span.text) } }
                    Style::Code => { code { (span.text) } }
                    Style::Block => { pre { (span.text) } }
                }
            }
        }
        @if let Some(file) = &card.attachment {
            @let data = base64::engine::general_purpose::STANDARD.encode(&file.bytes);
            @if file.is_picture() {
                img src={ "data:image/png;base64," (data) } alt=(file.name);
            } @else {
                a.button href={ "data:application/octet-stream;base64," (data) } download=(file.name) {
                    "Save " (file.name)
                }
            }
        }
        (buttons(card))
    }
}

pub fn buttons(card: &Card) -> Markup {
    html! {
        @if !card.buttons.is_empty() {
            div.buttons { @for button in card.buttons.iter().flatten() {
                (tap(&button.tap, if matches!(button.tap, Tap::Undo(_)) { "undo" } else { "" }, &button.label))
            } }
        }
    }
}

/// What there is to know about a finding besides its title. A tag or a domain leads to its list.
pub fn facts(visit: &Visit<'_>, finding: &Finding) -> Markup {
    let moment = visit.app.moment();
    let is_late = !finding.status.is_closed() && finding.due.is_some_and(|due| due.ends(moment.zone) < moment.now);
    let facts = visit.chat.facts(finding);
    html! {
        p.facts {
            span { "#" (finding.id) }
            @for fact in facts.split(" · ").filter(|fact| !fact.is_empty()).take(16) {
                " "
                @if fact.starts_with(['#', '+']) && !fact.contains(' ') {
                    a href=(address("list", &[("q", fact)])) { (fact) }
                } @else {
                    span.late[is_late && fact.starts_with("due ") || fact == "p1"] { (fact.trim_start_matches('~')) }
                }
            }
            @if visit.app.config.privacy.is_private(finding) { " " span.private { "private" } }
        }
    }
}

/// A finding in a list, with `more` under its facts.
pub fn row(visit: &Visit<'_>, finding: &Finding, more: Markup) -> Markup {
    let (id, is_closed) = (finding.id, finding.status.is_closed());
    html! {
        li.row.closed[is_closed] data-key={ "finding-" (id) } {
            @if is_closed {
                (tap(&Tap::Reopen(id), "check", &format!("Reopen #{id}")))
            } @else {
                (tap(&Tap::Done(id), "check", &format!("Finish #{id}")))
            }
            div.what {
                a.title href={ "findings/" (id) } dir="auto" { (text::one_line(&finding.title, 300)) }
                (facts(visit, finding))
            }
            @if !is_closed { (tap(&visit.chat.snooze(finding), "snooze quiet", "Snooze")) }
            (more)
        }
    }
}

/// Findings under a heading, unless there are none. `rest` has their total, and the filter for them all.
pub fn group<'a>(
    visit: &Visit<'_>,
    title: &str,
    findings: impl IntoIterator<Item = &'a Finding>,
    rest: Option<(usize, &str)>,
) -> Markup {
    let findings: Vec<&Finding> = findings.into_iter().collect();
    html! {
        @if !findings.is_empty() {
            section data-key=(title) {
                h2 {
                    (title)
                    @if let Some((total, query)) = rest.filter(|(total, _)| *total > findings.len()) {
                        a href=(address("list", &[("q", query)])) { (findings.len()) " of " (total) }
                    }
                }
                ul.rows { @for finding in findings { (row(visit, finding, html! {})) } }
            }
        }
    }
}

/// Under a list that may go on, a link to twice as much of it.
pub fn earlier(path: &str, fields: &[(&str, &str)], shown: usize, wanted: u32) -> Markup {
    let more = wanted.saturating_mul(2).to_string();
    let href = address(path, &[fields, &[("show", more.as_str())]].concat());
    html! { @if shown >= wanted as usize { div.pager { a.button href=(href) { "Show earlier ones" } } } }
}

/// Links of which one is the current page.
pub fn tabs<'a>(tabs: impl IntoIterator<Item = (&'a str, String, bool)>) -> Markup {
    html! {
        p.tabs {
            @for (label, address, current) in tabs {
                a href=(address) aria-current=[current.then_some("true")] { (label) }
            }
        }
    }
}
