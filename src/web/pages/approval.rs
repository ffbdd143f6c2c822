//! An approval, whole. Its buttons name its number, which stands for one preview for good.

use maud::{Markup, html};

use super::week;
use crate::approvals::{Status, visible};
use crate::error::Result;
use crate::model::{Tap, words};
use crate::ops;
use crate::ops::approvals::{Action, Approval};
use crate::web::{Visit, parts};

pub fn render(visit: &Visit<'_>, approval: &Approval) -> Result<Markup> {
    let (app, id) = (visit.app, approval.id);
    if approval.status_at(app.now()) != Status::Pending {
        return Ok(html! {
            article.panel {
                (parts::card(&visit.chat.approval_card(approval)?))
                div.buttons {
                    @if let Some(next) = approval.successor {
                        a.button href={ "approvals/" (next) } { "Approval " (next) }
                    }
                    @if let Some(run) = approval.run { a.button href={ "runs/" (run) } { "Run " (run) } }
                }
            }
        });
    }
    let finding = approval.finding.map(|finding| ops::tasks::get(app, &finding.to_string())).transpose()?;
    let is_merge = matches!(approval.action, Action::Merge { .. });
    Ok(html! {
        article.panel.approval.item id={ "approval-" (id) } tabindex="-1" {
            p.eyebrow { "Approval " (id) span { "expires " (words::instant(approval.expires_at, app.moment())) } }
            h3 { (approval.action.headline()) }
            @if let Some(finding) = &finding {
                p.about {
                    a href={ "findings/" (finding.id) } {
                        span.faint { "#" (finding.id) } " " bdi { (visible(&finding.title)) }
                    }
                }
            }
            @if let Action::Plan(proposal) = &approval.action { (week::proposal(proposal, app.moment())) }
            dl.preview { @for line in &approval.preview.lines {
                dt.late[line.label == "Warning"] { (line.label) }
                dd { (line.text) }
            } }
            div.buttons.decision {
                (parts::tap(&Tap::Approve(id), "primary", if is_merge { "Approve and merge" } else { "Approve" }))
                details {
                    summary.button { "Adjust" }
                    (parts::composer(
                        &format!("adjust-{id}"),
                        "act",
                        ("lead", &format!("/adjust {id}")),
                        "What should be different?",
                        "Adjust",
                    ))
                }
                details {
                    summary.button { "Reject" }
                    form.composer method="post" action="act" {
                        input type="hidden" name="lead" value={ "/reject " (id) };
                        textarea name="text" rows="1" placeholder="Why? (optional)" aria-label="Why? (optional)" {}
                        button.danger { (if is_merge { "Reject and discard" } else { "Reject" }) }
                    }
                }
                @if let Some(run) = approval.run {
                    a.button.quiet.to-run href={ "runs/" (run) } { "Read the log and the diff" }
                }
            }
        }
    })
}
