//! `chat`: the conversation with the assistant.

mod commands;
mod spawned;
pub(super) mod stage;

use std::io::{self, IsTerminal, Write};

use clap::Args;
use serde_json::json;

use self::spawned::Spawned;
use self::stage::Stage;
use super::Context;
use super::out::{self, Out};
use super::terminal::{self, Bell, Partner};
use crate::chat::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{ActionId, Card, ConversationId, Surface, words};
use crate::ops::App;
use crate::ops::assistant::{self, Heading, Manner, Occasion, Talk};

#[derive(Debug, Args)]
pub struct Options {
    /// The team whose models and memory to use
    team: Option<String>,
    /// Work in this project [default: the one that you are in]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only the hub, even inside a project
    #[arg(long, conflicts_with = "project")]
    hub: bool,
    /// Go on with a saved conversation [default: the last one here]
    #[arg(long, short, visible_alias = "continue", value_name = "N", conflicts_with = "team")]
    resume: Option<Option<ConversationId>>,
    /// Ask before every change
    #[arg(long)]
    careful: bool,
    /// List the saved conversations
    #[arg(long)]
    list: bool,
    /// Erase a saved conversation
    #[arg(long, value_name = "N", conflicts_with = "list")]
    erase: Option<ConversationId>,
}

struct Session {
    talk: Talk,
    stage: Stage,
    spawned: Spawned,
    /// The last action before the commands on tasks that have followed the model's last turn, if any have.
    before_commands: Option<Option<ActionId>>,
}

pub fn run(context: &Context, options: &Options) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    if options.list {
        let all = assistant::list(app)?;
        let row = |it: &Heading| {
            let updated = it.updated.rfc3339(app.config.zone);
            json!({"id": it.id, "title": it.title, "project": it.project, "team": it.team, "updatedAt": updated})
        };
        return out.show(&all.iter().map(row).collect::<Vec<_>>(), || Ok(saved_card(app, &all)));
    }
    if let Some(id) = options.erase {
        return assistant::erase(app, id)
            .and_then(|()| out.say(&json!({"erased": id}), format!("Erased conversation {id}.")));
    }
    if out.json {
        return Err(Error::usage("The conversation has no JSON form.").hint("`lodge ask --json TEXT` has one."));
    }
    let name = options.project.clone().or(crate::ops::projects::here(app)?).filter(|_| !options.hub);
    let project = name.map(|name| crate::pipeline::projects::choose(&app.store, Some(&name))).transpose()?;
    let mut talk = Talk::new(app, project.as_ref(), options.team.as_deref())?;
    if let Some(id) = options.resume {
        talk = resumed(app, id, &talk)?;
    }
    if options.careful {
        talk.set_careful(app, true)?;
    }
    let mut session = Session { talk, stage: Stage::new(out)?, spawned: Spawned::default(), before_commands: None };
    let ended = terminal::attend(context, &mut session);
    session.spawned.finish(ended.is_err() || io::stdin().is_terminal());
    ended
}

/// The conversation of this number, or else the last one in the same place as `like`.
pub(super) fn resumed(app: &App, id: Option<ConversationId>, like: &Talk) -> Result<Talk> {
    let last = || Ok::<_, Error>(assistant::list(app)?.into_iter().find(|it| it.project == like.heading.project));
    let id = id.map_or_else(|| last().map(|heading| heading.map(|it| it.id)), |id| Ok(Some(id)))?;
    let none = || Error::not_found("No conversation is saved here.").hint("`lodge chat --list` shows all.");
    Talk::open(app, id.ok_or_else(none)?)
}

/// Gives the advice to seek care at once, if the words call for it. JSON has to wait for the answer, so it cannot.
pub(super) fn advise(out: Out, said: &str) -> Result<()> {
    let Some(care) = assistant::care(said) else { return Ok(()) };
    let advice = out.paint(&crate::chat::care_card(care));
    Ok(if out.json { writeln!(io::stderr(), "{advice}") } else { writeln!(io::stdout(), "{advice}\n") }?)
}

pub(super) fn occasion(app: &App) -> Occasion {
    Occasion { surface: Surface::Terminal, at: app.now(), key: None }
}

fn saved_card(app: &App, all: &[Heading]) -> Card {
    let row = |it: &Heading| {
        let when = words::instant(it.updated, app.moment());
        [it.id.to_string(), when, it.project.clone().unwrap_or_default(), it.title.clone()]
    };
    out::table(["N", "Last used", "Project", "Began with"], all.iter().map(row), "No conversation is saved.")
}

impl Session {
    fn say(&mut self, app: &App, said: &str, manner: Manner<'_>) -> Result<Answer> {
        advise(self.stage.out, said)?;
        self.before_commands = None;
        let reply = self.stage.show(|stage| assistant::say(app, &mut self.talk, said, manner, occasion(app), stage))?;
        let chat = Chat::in_terminal(app);
        let text = match manner {
            Manner::Compacting if reply.fault.is_none() => "The conversation so far is now a summary.",
            _ => self.stage.rest_of(&reply.text),
        };
        let cards = [Card::of(text), chat.account_card(&reply)].into_iter().filter(|card| !card.spans.is_empty());
        let approvals = reply.approvals.iter().flat_map(|id| chat.approval_notices(*id));
        Ok(Answer { replies: cards.map(Into::into).chain(approvals).collect(), ..Answer::default() })
    }

    fn place_card(&self, app: &App) -> Result<Card> {
        let mut card = Card::default();
        match self.talk.project(app)? {
            Some(project) => {
                card.bold(format!("Pairing on {}", project.name)).text(format!(" in {}.", project.path.display()))
            }
            None => {
                card.bold("Assistant").text(". Say what you want, such as: ").code("move the house tasks to saturday")
            }
        };
        if let (Some(id), Some(last)) = (self.talk.id(), self.talk.said().last()) {
            card.line()
                .text(format!("Conversation {id} goes on. You last said: {}", crate::model::text::one_line(last, 200)));
        }
        Ok(card)
    }
}

impl Partner for Session {
    fn greeting(&self, app: &App) -> Result<Card> {
        let mut card = self.place_card(app)?;
        card.line()
            .faint("/help lists the commands, Ctrl-C stops an answer, and /quit leaves. A number picks a choice.");
        if app.llm()?.roster.for_role("assistant", None)?.is_none() {
            card.line().text(crate::llm::no_model().to_string());
        }
        Ok(card)
    }

    fn history(&self) -> &[String] {
        self.talk.said()
    }

    fn commands(&self) -> Vec<&'static str> {
        commands::OWN.iter().map(|(name, ..)| *name).collect()
    }

    fn hear(&mut self, app: &App, line: &str, bell: &Bell) -> Result<Option<Answer>> {
        if self.talk.is_erased(app)? {
            self.talk = self.talk.afresh();
            writeln!(io::stdout(), "The last conversation has been erased, so this is a new one.")?;
        }
        if self.spawned.pass_on(&mut self.talk) {
            self.talk.save_if_begun(app)?;
        }
        match crate::chat::split_command(line).filter(|_| line.starts_with('/')) {
            Some((name, rest)) => self.command(app, &name, rest, bell),
            None if crate::ops::adjusting::is_open(app, &crate::model::Actor::Cli)? => Ok(None),
            None => self.say(app, line, Manner::Usual).map(Some),
        }
    }
}
