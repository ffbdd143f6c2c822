//! What research has found.

use maud::{Markup, html};

use crate::error::Result;
use crate::model::{DigestId, ResearchTap, Tap, text, words};
use crate::ops::research::digest;
use crate::research::items::Item;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

const EARLIER: usize = 20;
/// Of each job. Its note has the rest.
const ITEMS: usize = 25;

/// Without a number, the latest digest and what has come in since.
pub fn page(visit: &Visit<'_>, wanted: Option<DigestId>) -> Result<Page> {
    let (app, moment) = (visit.app, visit.app.moment());
    let latest = digest::latest(app, EARLIER)?;
    let fresh = if wanted.is_none() { digest::unsent(app, None)?.gathered.sections } else { Vec::new() };
    let shown = wanted.or(latest.first().map(|(id, _)| *id));
    let sections = shown.map(|id| digest::read(app, id, ITEMS)).transpose()?.unwrap_or_default();
    let day = latest.iter().find(|(id, _)| Some(*id) == shown).map(|(_, at)| words::instant(*at, moment));
    Ok(Section::Digests.page(html! {
        (parts::heading("Research", "Digests", html! {}))
        (parts::composer("watch", "act", ("lead", "/watch"), "Watch a topic, or a feed's address", "Watch"))
        @if fresh.is_empty() && shown.is_none() {
            (parts::empty(
                "No digest yet",
                "Name a topic above. Lodge looks for what is new on a schedule, and gathers it here.",
            ))
        }
        div.split {
            div {
                @if !fresh.is_empty() {
                    section data-key="fresh" {
                        h2 { "For the next digest" } @for (section, items) in &fresh { (job(section, items, None)) }
                    }
                }
                @if let Some(id) = shown {
                    section data-key={ "digest-" (id) } {
                        h2 { "Digest" span { (day.unwrap_or_default()) } }
                        @for (section, items) in &sections { (job(section, items, shown)) }
                    }
                }
            }
            @if latest.len() > 1 {
                div.side { section {
                    h2 { "All digests" }
                    ul.index { @for (id, at) in &latest {
                        li {
                            a href={ "digests/" (id) } aria-current=[(Some(*id) == shown).then_some("true")] {
                                (words::instant(*at, moment))
                            }
                        }
                    } }
                } }
            }
        }
    }))
}

fn job(section: &digest::Section, items: &[Item], digest: Option<DigestId>) -> Markup {
    html! {
        article.topic data-key=(section.job) {
            h3 dir="auto" { (section.question) }
            p.facts {
                span { (section.count) " new" } " " a href=(parts::note_address(&section.note)) { "Read the note" }
                @if section.private { " " span.private { "private" } }
            }
            @if !section.news.is_empty() { ul.claims { @for claim in &section.news { li dir="auto" { (claim) } } } }
            @for failure in &section.failures { p.warning { "Could not read " (failure) } }
            @for remark in &section.remarks { p.faint { (remark) } }
            ul.rows { @for item in items.iter().take(ITEMS) {
                li.row.plain data-key=(item.id) { div.what {
                    span.title dir="auto" {
                        (parts::link(item.url.as_deref().unwrap_or_default(), &text::one_line(&item.title, 200)))
                    }
                    p.facts { (text::one_line(&item.source, 100)) }
                    @if let Some(excerpt) = item.excerpt(240) { p.snippet dir="auto" { (excerpt) } }
                    @if let Some(digest) = digest { (buttons(digest, item)) }
                } }
            } }
        }
    }
}

fn buttons(digest: DigestId, item: &Item) -> Markup {
    let taps = [
        ("Make task", item.task.is_some(), ResearchTap::MakeTask(digest, item.id)),
        ("Save", item.saved.is_some(), ResearchTap::Save(digest, item.id)),
        ("More like this", item.liked == Some(true), ResearchTap::Like(digest, item.id, true)),
        ("Less", item.liked == Some(false), ResearchTap::Like(digest, item.id, false)),
    ];
    html! { div.buttons.small { @for (label, chosen, tap) in taps {
        (parts::tap(&Tap::Research(tap), if chosen { "quiet chosen" } else { "quiet" }, label))
    } } }
}
