//! What waits for the owner.

use maud::html;

use super::{approval, runs};
use crate::error::Result;
use crate::model::{ApprovalId, Notice, words};
use crate::ops;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

/// How many approvals one page shows.
const SHOWN: usize = 30;

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let attention = ops::attention::get(visit.app)?;
    let (approvals, failed) = (&attention.approvals, &attention.failed_runs);
    Ok(Section::Needs.page(html! {
        (parts::heading("Approvals, questions and failures", "Needs you", html! {}))
        @if attention.count() == 0 {
            (parts::empty("Nothing waits for you", "Whatever Lodge cannot do without your word will be here."))
        }
        @for id in &attention.stalled {
            @if let Some(card) = visit.chat.render(&Notice::Incident(*id))? {
                article.panel.item id={ "incident-" (id) } tabindex="-1" { (parts::card(&card)) }
            }
        }
        @if !attention.asking.is_empty() {
            section data-key="questions" { h2 { "Questions" } @for run in &attention.asking { (runs::questions(run)) } }
        }
        @if !approvals.is_empty() {
            section data-key="approvals" {
                h2 { "Approvals" }
                @for approval in approvals.iter().take(SHOWN) { (approval::render(visit, approval)?) }
                @if approvals.len() > SHOWN {
                    p.faint { "And " (approvals.len() - SHOWN) " more, once these are decided." }
                }
            }
        }
        @if !failed.is_empty() {
            section data-key="runs" { h2 { "Failed runs" } ul.rows { @for run in failed { (runs::row(visit, run)?) } } }
        }
        @if !attention.troubles.is_empty() || attention.set_aside > 0 {
            section data-key="troubles" {
                h2 { "Trouble" }
                ul.rows { @for finding in &attention.troubles {
                    (parts::row(visit, finding, html! {
                        @for line in &finding.evidence { p.more { (parts::sentence(line)) } }
                    }))
                } }
                @if attention.set_aside > 0 {
                    p.warning {
                        "Telegram would not take " (words::count(attention.set_aside, "message")) ". "
                        code { "lodge outbox list" } " says why."
                    }
                }
            }
        }
    }))
}

pub fn one(visit: &Visit<'_>, id: ApprovalId) -> Result<Page> {
    let (approval, title) = (ops::approvals::get(visit.app, id)?, format!("Approval {id}"));
    let body = html! { (parts::heading("Needs you", &title, html! {})) (approval::render(visit, &approval)?) };
    Ok(Page { section: Section::Needs, title, body })
}
