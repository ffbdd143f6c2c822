//! The slash commands of `chat`. Any other is the everyday conversation's, which has the run controls.

use super::{Session, resumed, saved_card};
use crate::agent::Permission;
use crate::chat::{Answer, Chat, command_names};
use crate::cli::terminal::Bell;
use crate::error::{Error, Result};
use crate::model::{Card, Sensitivity, text, words};
use crate::ops::assistant::pair::{self, Verified};
use crate::ops::assistant::{self, Manner, vet};
use crate::ops::{self, App};

pub const OWN: [(&str, &str, &str); 16] = [
    ("spawn", "ROLE TASK", "Hand a task to a role with a fresh context"),
    ("agents", "[stop N]", "Spawned agents, runs under way, and the roles"),
    ("plan", "TASK", "In a project: think a change through without making it"),
    ("verify", "[WHAT]", "Run the checks and probe the edges: PASS, FAIL or PARTIAL"),
    ("careful", "[on|off]", "Ask before every change"),
    ("compact", "", "Replace the conversation with a summary"),
    ("status", "", "The model, context, cost and labels of this conversation"),
    ("clear", "", "Start a new conversation; this one stays saved"),
    ("conversations", "", "The saved ones"),
    ("open", "N", "Go on with one of them"),
    ("vet", "IDEA", "Be asked about an idea, until it is pursue, refine or park"),
    ("remember", "TEXT", "Keep it in mind, for this project or team if there is one"),
    ("forget", "N", "Erase a memory; /memory lists them"),
    ("dream", "[undo]", "Merge and retire memories"),
    ("skills", "", "What the assistant can load"),
    ("quit", "", "Leave"),
];
/// How much of a failed check's output is shown.
const OUTPUT_LINES: usize = 15;

impl Session {
    pub(super) fn command(&mut self, app: &App, name: &str, rest: &str, bell: &Bell) -> Result<Option<Answer>> {
        let is_pairing = self.talk.heading.project.is_some();
        let last = ops::tasks::last_action(app)?;
        self.before_commands = self.before_commands.or(crate::chat::changes_tasks(name).then_some(last));
        let has_commanded = self.before_commands.is_some_and(|before| last > before);
        let card = match (name, rest) {
            ("help", _) => help_card(),
            ("ask", said) => return self.say(app, said, Manner::Usual).map(Some),
            ("plan", "") if is_pairing => return self.say(app, "what we have discussed", Manner::Planning).map(Some),
            ("plan", task) if is_pairing => return self.say(app, task, Manner::Planning).map(Some),
            ("undo", _) if is_pairing && !has_commanded => {
                Chat::in_terminal(app).undone_card(&pair::undo(app, &self.talk)?)
            }
            ("compact", _) if self.talk.id().is_none() => Card::of("There is nothing to sum up yet."),
            ("compact", _) => return self.say(app, "", Manner::Compacting).map(Some),
            ("spawn", rest) => return self.spawn(app, rest, bell).map(Some),
            ("agents", rest) => self.agents_card(app, rest)?,
            ("verify", focus) => {
                verified_card(&self.stage.show(|stage| pair::verify(app, &mut self.talk, focus, stage))?)
            }
            ("careful", "" | "on" | "off") => {
                let careful = rest == "on" || rest.is_empty() && !self.talk.is_careful();
                self.talk.set_careful(app, careful)?;
                self.stage.forget_allowances();
                Card::of(if careful { "Careful: you are asked before every change." } else { "No longer careful." })
            }
            ("careful", _) => return Err(Error::invalid("/careful takes on or off.")),
            ("status", _) => self.status_card(app)?,
            ("clear", _) => {
                let saved = self.talk.id().map(|id| format!(" /open {id} goes back to the last one."));
                self.talk = self.talk.afresh();
                Card::of(format!("This is a new conversation.{}", saved.unwrap_or_default()))
            }
            ("conversations", _) => saved_card(app, &assistant::list(app)?.into_iter().take(20).collect::<Vec<_>>()),
            ("open", number) => {
                let usage =
                    |_| Error::invalid("/open needs a conversation's number.").hint("/conversations lists them.");
                self.talk = resumed(app, Some(number.parse().map_err(usage)?), &self.talk)?;
                self.stage.forget_allowances();
                self.place_card(app)?
            }
            ("vet", idea) if !idea.is_empty() => {
                let before = self.talk.clone();
                vet::begin(&mut self.talk);
                return self.say(app, idea, Manner::Usual).inspect_err(|_| self.talk = before).map(Some);
            }
            ("remember", text) => {
                Chat::in_terminal(app).memories_card("Remembered:", &[self.talk.remember(app, text)?], "")
            }
            ("skills", _) => {
                let mut card = Card::default();
                for skill in ops::skills::list(app)?.into_iter().filter(|skill| skill.enabled) {
                    card.line().text(skill.name).faint(format!(" — {}", text::one_line(&skill.description, 90)));
                }
                card.line().faint("`lodge skill` adds and disables them.");
                card
            }
            _ => return Ok(None),
        };
        Ok(Some(Answer::reply(card)))
    }

    fn spawn(&mut self, app: &App, rest: &str, bell: &Bell) -> Result<Answer> {
        let usage = || Error::invalid("/spawn needs a role and a task.").hint("/agents lists the roles.");
        let (role, task) =
            rest.split_once(char::is_whitespace).map(|(role, task)| (role, task.trim())).ok_or_else(usage)?;
        // Only one at a time may write to the checkout, and only one in the foreground can ask.
        if pair::needs_owner(app, &self.talk, role)? {
            return self.say(app, task, Manner::As(role));
        }
        let number = self.spawned.start(app, &self.talk, role, task, bell.clone())?;
        Ok(Answer::reply(Card::of(format!("Agent {number} ({role}) is at work. Its report will appear here."))))
    }

    fn agents_card(&self, app: &App, rest: &str) -> Result<Card> {
        if let Some(number) = rest.strip_prefix("stop") {
            return self.spawned.stop(number.trim()).map(|()| Card::of("It is told to stop."));
        }
        let mut card = self.spawned.card();
        for run in ops::runs::list(app, Some(50))?.into_iter().filter(|run| run.status.is_under_way()) {
            card.line().text(format!("Run {}: {}", run.id, text::one_line(&run.plan.task.title, 70)));
            card.faint(format!(" — {}", run.activity().unwrap_or_else(|| run.status.to_string())));
        }
        if card.spans.is_empty() {
            card.text("No agent is at work.");
        }
        card.gap().bold("Roles");
        for role in pair::roles(app, &self.talk)? {
            let edits = if role.permission == Permission::Write { " (edits)" } else { "" };
            card.line().text(role.name).faint(format!(" — {}{edits}", role.description));
        }
        Ok(card)
    }

    fn status_card(&self, app: &App) -> Result<Card> {
        let (talk, mut card) = (&self.talk, Card::default());
        let labels = talk.labels();
        let messages = words::count(talk.said().len(), "message");
        let lines = [
            (
                "Conversation",
                Some(talk.id().map_or("new".into(), |id| format!("{id}, {messages}, about {} tokens", talk.tokens()))),
            ),
            ("Project", talk.heading.project.clone()),
            ("Team", talk.heading.team.clone()),
            ("Model", Some(assistant::model_of(app, talk).unwrap_or_else(|fault| fault.to_string()))),
            ("Cost", Some(talk.cost().to_string())),
            ("Careful", Some(if talk.is_careful() { "on" } else { "off" }.into())),
            (
                "Private",
                (labels.sensitivity == Sensitivity::Private).then(|| "yes, so what it writes is private too".into()),
            ),
            ("Outside text", labels.untrusted.then(|| "read, so it can only propose until /clear".into())),
        ];
        for (label, text) in lines {
            text.into_iter().for_each(|text| _ = card.line().faint(format!("{label}: ")).text(text));
        }
        card.gap().append(crate::chat::upkeep::status_card(&ops::status::get(app)?, app.moment()));
        Ok(card)
    }
}

fn verified_card(Verified { verdict, checks, probes, summary }: &Verified) -> Card {
    let mut card = Card::default();
    for probe in checks.iter().chain(probes) {
        card.line().text(if probe.passed { "ok      " } else { "failed  " }).code(text::one_line(&probe.command, 110));
        let lines: Vec<&str> = probe.observed.lines().collect();
        let shown = &lines[lines.len().saturating_sub(if probe.passed { 1 } else { OUTPUT_LINES })..];
        shown.iter().for_each(|line| _ = card.line().faint(format!("        {line}")));
    }
    card.gap().bold(verdict.to_string()).text(format!(" {summary}"));
    card
}

fn help_card() -> Card {
    let mut card = Card::default();
    card.bold("What you write goes to the assistant.").text(" /add TEXT captures a task without it.").line();
    for (name, arguments, does) in OWN {
        card.line().text(format!("/{name} {arguments}").trim_end()).faint(format!(" — {does}"));
    }
    let others = command_names().filter(|name| OWN.iter().all(|(own, ..)| own != name));
    card.gap()
        .faint("For runs:")
        .line()
        .text("/run /runs /tell /answer /pause /resume /stop /log /diff /merge /discard");
    card.gap().faint("As in Telegram:").line();
    card.text(others.map(|name| format!("/{name}")).collect::<Vec<_>>().join(" "));
    card
}
