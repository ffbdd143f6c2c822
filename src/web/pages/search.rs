//! Searching notes, findings and facts.

use std::path::Path;

use maud::{Markup, html};

use crate::error::Result;
use crate::model::{Sensitivity, text};
use crate::ops;
use crate::ops::search::{Hit, Ranking, Source};
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

const RESULTS: usize = 30;

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let query = visit.field("q");
    let search = || ops::search::search(visit.app, query, RESULTS, Ranking::Fused, &mut |_, _| {});
    let found = (!query.is_empty()).then(search).transpose()?;
    let unread = if found.is_some() { ops::reading::unread(visit.app)? } else { Vec::new() };
    Ok(Section::Search.page(html! {
        // Searching by meaning may call a model, which only asking should do.
        div data-still[found.is_some()] { (parts::heading("Notes, findings and facts", "Search", html! {})) }
        (parts::finder("search", query, "What are you looking for?", "Search"))
        @if let Some(found) = &found {
            @for warning in found.warnings.iter().chain(&unread) { (parts::warning(warning)) }
            @if found.hits.is_empty() {
                (parts::empty("Nothing was found", "Try other words, or the start of one: `insur*`."))
            }
            ol.rows { @for hit in &found.hits { (row(visit, hit)) } }
        } @else {
            (parts::empty(
                "Look for anything",
                "Besides words, it takes `\"a phrase\"`, `prefix*`, `-word`, `#tag`, `in:folder` and `kind:note`.",
            ))
        }
    }))
}

fn row(visit: &Visit<'_>, hit: &Hit) -> Markup {
    let snippet =
        html! { @for (piece, matches) in hit.snippet.pieces() { @if matches { mark { (piece) } } @else { (piece) } } };
    let only_title = hit.snippet.text == hit.title;
    let title = html! { @if only_title { (snippet) } @else { (text::one_line(&hit.title, 300)) } };
    let private = html! { @if hit.sensitivity == Sensitivity::Private { " " span.private { "private" } } };
    html! {
        li.row.plain { div.what {
            @match &hit.source {
                Source::Finding(finding) => {
                    a.title href={ "findings/" (finding.id) } dir="auto" { (title) }
                    (parts::facts(visit, finding))
                }
                Source::Note { vault, path } => {
                    a.title href=(parts::note_address(&Path::new(vault).join(path))) dir="auto" { (title) }
                    p.facts { span { (path) } (private) }
                }
                Source::Fact(fact) => {
                    span.title dir="auto" { (title) }
                    p.facts { span { "fact " (fact.id) } (private) }
                }
            }
            @if !only_title && !hit.snippet.text.is_empty() { p.snippet dir="auto" { (snippet) } }
        } }
    }
}
