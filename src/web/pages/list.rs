//! The ranked list with its reasons, and the findings that do not rank.

use maud::{Markup, html};

use crate::error::Result;
use crate::hub::{Filter, Ranked, Scope};
use crate::model::words;
use crate::ops;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

const PAGE: usize = 30;
/// A page further down would have to rank all before it.
const MAX_PAGES: usize = 100;
const VIEWS: [(&str, &str); 6] = [
    ("Current", ""),
    ("This week", "due:week"),
    ("Waiting", "is:waiting"),
    ("Later", "is:later"),
    ("Ideas", "is:idea"),
    ("Done", "is:done"),
];

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let (app, query) = (visit.app, visit.field("q"));
    let saved = app.config.filters.keys().map(|name| (name.as_str(), name.as_str()));
    let views =
        VIEWS.into_iter().chain(saved).map(|(label, own)| (label, parts::address("list", &[("q", own)]), own == query));
    Ok(Section::List.page(html! {
        (parts::heading("Everything, in order", "Priority", html! {}))
        (parts::finder("list", query, "Filter: #tag +domain p1 due:7 word", "Filter"))
        (parts::tabs(views))
        @match ops::hub::filter(app, Filter::default(), query) {
            Ok(filter) => { (listing(visit, &filter, query)?) }
            Err(error) => { (parts::warning(&error)) }
        }
    }))
}

fn listing(visit: &Visit<'_>, filter: &Filter, query: &str) -> Result<Markup> {
    let (app, wanted) = (visit.app, visit.parsed::<usize>("page").unwrap_or(1).clamp(1, MAX_PAGES));
    let (ranking, others, total) = if filter.scope == Scope::Current {
        let (ranking, total) = ops::hub::head(app, filter, wanted * PAGE)?;
        (ranking, Vec::new(), total)
    } else {
        let (newest, total) = ops::hub::newest(app, filter, wanted * PAGE)?;
        (Vec::new(), newest, total)
    };
    let has_more = total > wanted * PAGE;
    let end = ranking.len() + others.len();
    let page = end.div_ceil(PAGE).max(1);
    let start = (page - 1) * PAGE;
    let to = |page: usize| parts::address("list", &[("q", query), ("page", &page.to_string())]);
    Ok(html! {
        @if end == 0 && query.is_empty() {
            (parts::empty("Nothing is open now", "What you capture is ranked here, each with the reasons for its place."))
        } @else if end == 0 {
            (parts::empty(
                "Nothing matches",
                "A filter takes `#tag`, `+domain`, `p1`, `due:7`, `is:waiting` and words of the title.",
            ))
        } @else {
            ol.rows data-key="ranking" {
                @for ranked in ranking.iter().skip(start) { (parts::row(visit, &ranked.finding, reasons(ranked))) }
                @for finding in others.iter().skip(start) { (parts::row(visit, finding, html! {})) }
            }
            div.pager {
                span.faint {
                    (start + 1) " to " (end) " of " (words::count(total, "finding"))
                }
                @if page > 1 { a.button href=(to(page - 1)) rel="prev" { "Back" } }
                @if has_more && page < MAX_PAGES { a.button href=(to(page + 1)) rel="next" { "Next" } }
            }
        }
    })
}

fn reasons(ranked: &Ranked) -> Markup {
    html! {
        b.score title="Its score" { (ranked.score) }
        p.more.reasons { @for reason in &ranked.reasons {
            span.telling[reason.telling] { (reason.text) " " b { (format!("{:+}", reason.points)) } } " "
        } }
    }
}
