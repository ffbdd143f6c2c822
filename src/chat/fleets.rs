//! Fleets in the conversation.

use super::errands::Finish;
use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, FleetId, Notice, Tap, text, words};
use crate::ops;
use crate::ops::fleets::{Goal, Report};

const USAGE: &str = "/fleet shows the latest fleet, /fleet N another, and /fleet stop N stops one. \
    /fleet expand GOAL or /fleet expand-deep GOAL proposes one; with several projects, begin the goal with PROJECT:";
/// How many of the children's own notes a card shows.
const NOTES: usize = 10;

impl Chat<'_> {
    pub(super) fn fleet_command(&self, rest: &str) -> Result<Answer> {
        let (word, more) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let fleet = match (word.to_lowercase().as_str(), word.parse(), more.trim()) {
            ("", ..) => match ops::fleets::list(self.app, 1)?.pop() {
                Some(latest) => latest,
                None => return Ok(Answer::reply(Card::of(format!("There has been no fleet yet.\n{USAGE}")))),
            },
            (_, Ok(id), "") => ops::fleets::get(self.app, Some(id))?,
            ("stop", _, number) if number.parse::<FleetId>().is_ok() => {
                ops::fleets::stop(self.app, &self.actor, number.parse().unwrap_or_default())?
            }
            (verb @ ("expand" | "expand-deep"), _, goal) if !goal.is_empty() => {
                return Ok(Answer::errand(Errand::ExpandFleet { goal: goal.into(), deep: verb != "expand" }));
            }
            _ => return Err(Error::invalid("That is not something that /fleet does.").hint(USAGE)),
        };
        Ok(Answer::reply(Notice::Fleet(fleet.id)))
    }

    pub(super) fn expand_fleet(&self, goal: &str, deep: bool) -> Result<Finish<'_>> {
        let projects = ops::projects::list(self.app)?;
        let named = goal.split_once(':').and_then(|(name, text)| {
            Some((projects.iter().find(|project| project.name.eq_ignore_ascii_case(name.trim()))?, text))
        });
        let (project, text) = match (named, &projects[..]) {
            (Some(named), _) => named,
            (None, [only]) => (only, goal),
            (None, []) => {
                return Err(
                    Error::not_found("No project is registered.").hint("Add one with `lodge project add PATH`.")
                );
            }
            (None, [first, ..]) => {
                return Err(Error::invalid("In which project?")
                    .hint(format!("For example: /fleet expand {}: GOAL", first.name)));
            }
        };
        let goal = Goal { text: text.into(), root: project.path.clone(), count: None, deep };
        let manifest = ops::fleets::expand(self.app, &goal, &|_| {})?;
        Ok(Box::new(|| Ok(Answer::reply(Notice::Approval(ops::fleets::ask(self.app, &self.actor, manifest)?.id)))))
    }

    pub fn fleet_card(&self, report: &Report) -> Result<Card> {
        let reveals = self.reveals(&self.finding(report.finding)?, report.sensitivity);
        let succeeded =
            report.children.iter().filter(|child| ["passed", "merged"].contains(&child.status.as_str())).count();
        let mut card = Card::default();
        card.bold(format!("Fleet {}: {}", report.id, report.status));
        card.text(format!(", {succeeded} of {} passed", report.children.len()));
        card.text(if report.round > 1 {
            format!(", {}", words::count(report.round as usize, "round"))
        } else {
            String::new()
        });
        report.goal.iter().filter(|_| reveals).for_each(|goal| _ = card.line().text(text::one_line(goal, 300)));
        for (number, child) in (1..).zip(&report.children) {
            let name = if reveals { child.name.clone() } else { format!("Child {number}") };
            let run = child.run.map(|run| format!("run {run}"));
            let approval = child.approval.map(|approval| format!("approval {approval}"));
            let facts: Vec<String> =
                [Some(child.status.clone()), run, child.change.clone(), approval].into_iter().flatten().collect();
            card.line().bold(name).text(format!(": {}", facts.join("; ")));
            if reveals {
                card.line().faint(format!("  {}", text::one_line(child.task.lines().next().unwrap_or_default(), 100)));
                child.reason.iter().for_each(|reason| _ = card.line().text(format!("  {reason}")));
            }
        }
        if reveals {
            add_findings(&mut card, report);
        } else {
            card.gap().text("The rest is private: ").code(format!("lodge fleet show {}", report.id)).text(" shows it.");
        }
        let refresh = (report.status == "running").then(|| ("Refresh", Tap::Command(format!("/fleet {}", report.id))));
        let pending = report.children.iter().any(|child| child.approval.is_some());
        card.row(refresh.into_iter().chain(pending.then(|| ("Pending", Tap::Command("/pending".into())))));
        Ok(card)
    }
}

fn add_findings(card: &mut Card, report: &Report) {
    let posted: Vec<_> = report.blackboard.iter().filter(|note| note.posted).collect();
    if !posted.is_empty() {
        card.gap().bold("Blackboard");
    }
    for note in &posted[posted.len().saturating_sub(NOTES)..] {
        card.line().faint(format!("{}: ", note.author)).text(&note.text);
    }
    if !report.overlaps.is_empty() {
        card.gap().bold("Changed by several: ").text(text::one_line(&report.overlaps.join(", "), 600));
    }
    if !report.synthesis.is_empty() {
        card.gap().bold("Synthesis").line().text(&report.synthesis);
    }
    if !report.remark.is_empty() {
        card.gap().faint(&report.remark);
    }
}
