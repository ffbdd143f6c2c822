//! What forms and buttons do. The answer is a page, which the script shows beside the one that asked.

use axum::http::StatusCode;
use maud::{Markup, html};

use super::frame::{Page, Section};
use super::routes::{no_such_page, number};
use super::{Visit, parts};
use crate::approvals::Status;
use crate::chat::{Answer, Said};
use crate::error::{Error, Result};
use crate::model::{Actor, Card, Notice, RunId, Subject, Tap};
use crate::ops;

pub fn on(visit: &Visit<'_>, path: &[&str]) -> Result<(StatusCode, Page)> {
    let mut answer = match *path {
        ["act"] => converse(visit)?,
        ["notes"] => visit.chat.note(visit.field("text"), visit.app.now())?,
        ["jobs", verb] => saying(job(visit, verb)?),
        ["runs", id] => run(visit, number(id)?)?,
        ["runs", id, "answer"] => {
            let question = Some(number(visit.field("question"))?);
            ops::steering::answer(visit.app, &Actor::Web, number(id)?, question, visit.field("text"))?;
            saying(format!("Run {id} has your answer."))
        }
        _ => return Err(no_such_page()),
    };
    while let Some(errand) = answer.errands.pop() {
        let more = visit.chat.run_errand(&errand)?;
        answer.failed |= more.failed && answer.replies.is_empty();
        answer.replies.extend(more.replies);
        answer.errands.extend(more.errands);
    }
    // What was done stands, and must not look like a failure.
    let unlaunched = ops::runs::launch(visit.app).err();
    let notices = answer.in_place.iter().chain(&answer.replies).map(|notice| shown(visit, notice));
    let notices = notices.collect::<Result<Vec<_>>>()?;
    let status = if answer.failed { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    let page = Section::Answer.page(html! {
        div #answer .failed[answer.failed] {
            @if let Some(toast) = answer.toast.filter(|_| notices.iter().all(|notice| notice.0.is_empty())) {
                div.card { (toast) }
            }
            @for notice in notices { (notice) }
            @if let Some(error) = &unlaunched { (parts::warning(error)) }
        }
    });
    Ok((status, page))
}

/// A button's tap, or text after the words that its form puts first, or in reply to a finding.
fn converse(visit: &Visit<'_>) -> Result<Answer> {
    if !visit.field("tap").is_empty() {
        let unknown = |_| Error::invalid("Lodge does not know this button.").hint("Load the page again.");
        let tap: Tap = serde_json::from_str(visit.field("tap")).map_err(unknown)?;
        let answer = visit.chat.tap(&tap)?;
        // A digest's page shows its items as they stand.
        return Ok(Answer {
            in_place: answer.in_place.filter(|notice| !matches!(notice, Notice::DigestItem(..))),
            ..answer
        });
    }
    let text = format!("{} {}", visit.field("lead"), visit.field("text"));
    let reply_to = visit.parsed("finding").map(Subject::Finding);
    visit.chat.hear(&Said { text: text.trim(), sent: visit.app.now(), forwarded_from: None, reply_to })
}

fn saying(text: String) -> Answer {
    Answer { replies: vec![Card::of(text).into()], ..Answer::default() }
}

fn job(visit: &Visit<'_>, verb: &str) -> Result<String> {
    let (app, name) = (visit.app, visit.field("job"));
    match verb {
        "pause" => ops::jobs::set_paused(app, name, true).map(|_| format!("Paused {name}.")),
        "resume" => ops::jobs::set_paused(app, name, false).map(|_| format!("Resumed {name}.")),
        "run" => {
            ops::jobs::run_by_hand(app, name).map(|ran| format!("Ran {name}: {}", ran.note.unwrap_or("done".into())))
        }
        _ => Err(no_such_page()),
    }
}

fn run(visit: &Visit<'_>, id: RunId) -> Result<Answer> {
    let (app, actor) = (visit.app, &Actor::Web);
    let run = match visit.field("verb") {
        "merge" => {
            let approval = ops::approvals::ask_to_merge(app, actor, id)?.id;
            return Ok(Answer { replies: vec![Notice::Approval(approval)], ..Answer::default() });
        }
        "tell" => {
            ops::steering::tell(app, actor, id, visit.field("text"))?;
            return Ok(saying(format!("Run {id} has your words.")));
        }
        "pause" => ops::steering::pause(app, actor, id)?,
        "resume" => ops::steering::resume(app, actor, id)?,
        "stop" => ops::runs::stop(app, actor, id)?,
        "discard" => ops::runs::discard(app, actor, id)?,
        _ => return Err(no_such_page()),
    };
    Ok(saying(format!("Run {id} is {}.", run.status)))
}

/// An approval is decided only where it is shown whole, so a pending one is a link, which the script follows.
fn shown(visit: &Visit<'_>, notice: &Notice) -> Result<Markup> {
    let mut next = None;
    if let Notice::Approval(id) = notice {
        let approval = ops::approvals::get(visit.app, *id)?;
        match approval.status_at(visit.app.now()) {
            Status::Pending => {
                return Ok(html! {
                    div.card { "Approval " (id) " waits for you." }
                    a.button data-next={ "approval-" (id) } href={ "approvals/" (id) } { "Read it" }
                });
            }
            Status::Approved => next = approval.run,
            _ => {}
        }
    }
    Ok(html! {
        @if let Some(card) = visit.chat.render(notice)? { (parts::card(&card)) }
        @if let Some(run) = next { a.button.primary href={ "runs/" (run) } { "Follow the run" } }
    })
}
