//! Projects in the conversation.

use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Card, Notice, Subject, Surface, Tap, text, words};
use crate::ops;
use crate::ops::standing::{Next, Standing};

/// How many uncommitted files are named.
const FILES: usize = 3;

impl Chat<'_> {
    /// `/brief [PROJECT]`.
    pub(super) fn brief_command(&self, name: &str) -> Result<Card> {
        self.standings_card(&match name {
            "" => ops::standing::of_all(self.app)?,
            name => vec![ops::standing::of(self.app, ops::projects::choose_here(self.app, Some(name))?)?],
        })
    }

    /// `/ship RUN`. A reply to a run's card needs no number.
    pub(super) fn ship_command(&self, run: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let ((Ok(run), _) | (_, Some(Subject::Run(run)))) = (run.parse(), reply_to) else {
            return Err(Error::invalid("/ship needs a run's number.").hint("/runs lists them."));
        };
        Ok(Answer::reply(Notice::Approval(ops::shipping::ask(self.app, &self.actor, run)?.id)))
    }

    pub fn standings_card(&self, standings: &[Standing]) -> Result<Card> {
        let none = "No project is registered. Add one with `lodge project add PATH`, or start one with `lodge new`.";
        let mut card = Card::of(if standings.is_empty() { none } else { "" });
        for standing in standings {
            self.add_standing(card.gap(), standing)?;
        }
        Ok(card)
    }

    fn add_standing(&self, card: &mut Card, standing: &Standing) -> Result<()> {
        let project = &standing.project;
        card.bold(&project.name);
        match &standing.checkout {
            Err(fault) => _ = card.line().text(&fault.message),
            Ok(checkout) => {
                card.faint(checkout.branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default());
                if let Some(subject) = &checkout.last_commit {
                    card.line().faint(format!("Last on {}: ", project.branch)).text(text::one_line(subject, 100));
                }
                if let files @ [_, ..] = &checkout.uncommitted[..] {
                    let more =
                        if files.len() > FILES { format!(" and {} more", files.len() - FILES) } else { String::new() };
                    card.line().faint("Uncommitted: ").text(files[..files.len().min(FILES)].join(", ") + &more);
                }
            }
        }
        for run in &standing.runs {
            let when = run.activity().unwrap_or_else(|| words::instant(run.updated_at, self.app.moment()));
            self.name(card, &format!("Run {} {}: ", run.id, run.status), &self.finding(run.finding())?, &when);
        }
        for approval in &standing.approvals {
            card.line().text(format!("Approval {} waits: {}", approval.id, approval.action.headline()));
        }
        for finding in &standing.findings {
            self.name(card, "Open: ", finding, "");
        }
        let (advice, command) = standing.next.advice(project);
        card.line().bold("Next: ").text(advice);
        match standing.next {
            _ if self.surface == Surface::Terminal => card.text(", with ").code(format!("`lodge {command}`")).text("."),
            Next::Start(id) => card.row([(format!("Do #{id}"), Tap::Do(id, project.name.clone()))]),
            Next::Decide(id) => card.row([(format!("Approval {id}"), Tap::Command("/pending".into()))]),
            Next::Answer(id) | Next::Resume(id) | Next::Merge(id) | Next::Ship(id) | Next::Wait(id) => {
                card.row([(format!("Run {id}"), Tap::Command(format!("/runs {id}")))])
            }
            Next::SetUp(_) => card.text(", with ").code(format!("lodge {command}")).text(" in a terminal."),
            Next::Nothing => card,
        };
        Ok(())
    }
}
