//! All about one finding.

use maud::html;

use super::{approval, runs};
use crate::error::Result;
use crate::model::{Card, FindingId, Tap, text, words};
use crate::ops;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

/// How many related findings, and how many entries of the history, are shown.
const SHOWN: usize = 100;

pub fn page(visit: &Visit<'_>, id: FindingId) -> Result<Page> {
    let (app, moment) = (visit.app, visit.app.moment());
    let dossier = ops::tasks::dossier(app, &id.to_string())?;
    let (finding, details) = (&dossier.finding, &dossier.finding.details);
    let (pending, own_runs) = (ops::approvals::pending_for(app, id)?, ops::runs::including(app, id)?);
    let (mut actions, mut history) = (Card::default(), Card::default());
    visit.chat.add_buttons(&mut actions, finding);
    visit.chat.add_entries(&mut history, &dossier, SHOWN);
    if pending.is_none() && !finding.status.is_closed() && own_runs.iter().all(|run| !run.status.is_under_way()) {
        let projects = ops::projects::list(app)?.into_iter();
        actions.row(projects.map(|project| (format!("Do in {}", project.name), Tap::Do(id, project.name))));
    }
    let related = [
        ("Part of", dossier.parent.as_slice()),
        ("Subtasks", &dossier.subtasks),
        ("Blocked by", &dossier.blockers),
        ("Blocks", &dossier.dependents),
    ];
    let title = text::one_line(&finding.title, 200);
    let body = html! {
        div.subject {
            (parts::heading(&format!("{} · {}", finding.kind, finding.status_at(moment)), &title, html! {}))
            (parts::facts(visit, finding))
            (parts::buttons(&actions))
        }
        (parts::composer("reply", "act", ("finding", &id.to_string()), "A note, or: due friday, p1", "Send"))
        @if let Some(pending) = &pending { (approval::render(visit, pending)?) }
        div.split {
            div {
                @if title != finding.title { section { h2 { "In full" } p.card dir="auto" { (finding.title) } } }
                @if let Some(typed) = details.original.as_ref().filter(|typed| typed.contains('\n')) {
                    section { h2 { "As typed" } p.card { (typed) } }
                }
                @if !finding.evidence.is_empty() {
                    section {
                        h2 { "Evidence" @if details.untrusted { span { "text from outside" } } }
                        ul.lines { @for line in &finding.evidence {
                            li.card dir="auto" {
                                @if ops::notes::is_address(line) { (parts::link(line, line)) } @else { (line) }
                            }
                        } }
                    }
                }
                @if !details.notes.is_empty() {
                    section {
                        h2 { "Notes" }
                        ul.lines { @for note in &details.notes {
                            li { p.facts { (words::instant(note.at, moment)) } p.card dir="auto" { (note.text) } }
                        } }
                    }
                }
                @for (title, others) in related {
                    (parts::group(visit, title, others.iter().take(SHOWN), None))
                    @if others.len() > SHOWN { p.faint { "And " (others.len() - SHOWN) " more." } }
                }
                @if !own_runs.is_empty() {
                    section { h2 { "Runs" } ul.rows { @for run in &own_runs { (runs::row(visit, run)?) } } }
                }
                section.history { h2 { "History" } (parts::card(&history)) }
            }
        }
    };
    Ok(Page { section: Section::List, title: text::one_line(&finding.title, 80).into(), body })
}
