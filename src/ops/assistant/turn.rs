//! One turn of the assistant: its prompt, its memories and its tools.

use std::cell::RefCell;

use super::tools::{self, Ledger};
use super::warden::Warden;
use super::{Occasion, Reply, Talk, vet};
use crate::agent::{Agents, Assignment, Observer, Outcome, Performer, Permission, Risk, Role, Workspace};
use crate::error::{Error, Result};
use crate::health::advice::urgent::Care;
use crate::llm;
use crate::memory::{Memory, Scope, recall};
use crate::model::{Sensitivity, text};
use crate::ops::{App, deeds, memory, roles, skills};
use crate::pipeline::projects::Project;

/// How many memories stay in the prompt as the subject moves on.
const RECALLED: usize = 12;
/// Of this many answers, the model is told if they are undone.
const UNDOABLE: usize = 20;
/// How many skills are named, and how many of those are described.
const SKILLS: (usize, usize) = (20, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner<'a> {
    Usual,
    /// It reads and thinks, and changes nothing.
    Planning,
    /// It sums the conversation up, to make room.
    Compacting,
    /// Another role does the work in a context of its own, under the same rules.
    As(&'a str),
}

/// Takes a message. `observer` is to `permit` what `needs_owner` only if the owner agrees on the spot.
pub fn say(
    app: &App,
    talk: &mut Talk,
    said: &str,
    manner: Manner<'_>,
    occasion: Occasion,
    observer: &mut dyn Observer,
) -> Result<Reply> {
    let said = said.trim();
    if let Some(undo) = tools::earlier_try(app, occasion)? {
        let fault = Error::failed("Lodge was stopped after it had begun to change things, so it did not start again.");
        return Ok(Reply {
            undo,
            fault: Some(
                fault.hint("See what it did in /list, /pending, /memory and the daily note, then ask for the rest."),
            ),
            ..Reply::default()
        });
    }
    talk.relabel(app)?;
    if talk.state.read == Sensitivity::Private && !app.config.privacy.shows_in(occasion.surface) {
        return Err(Error::refused("That conversation holds private text, which is not shown here.")
            .hint("/ask starts a new one."));
    }
    // A message that no model may take must leave the conversation as it was.
    let mut next = talk.clone();
    if manner != Manner::Compacting {
        next.hear(app, said)?;
    }
    let reply = match manner {
        Manner::Usual if next.state.vetting.is_some() => vet::go_on(app, &mut next, said, occasion),
        _ => work(app, &mut next, said, manner, occasion, observer),
    };
    match reply {
        Ok(reply) => {
            *talk = next;
            let undoable = &mut talk.state.undoable;
            undoable.extend(reply.undo.map(|handle| (handle, text::one_line(said, 80).into_owned())));
            undoable.drain(..undoable.len().saturating_sub(UNDOABLE));
            talk.save(app).map(|()| Reply { sensitivity: talk.state.read, ..reply })
        }
        Err(fault) => {
            match (talk.id(), next.id()) {
                (None, Some(begun)) => super::erase(app, begun)?,
                (Some(_), _) => talk.save(app)?,
                (None, None) => {}
            }
            Err(fault)
        }
    }
}

/// The role that speaks in a conversation, or another role as it would work there.
pub(super) fn role(app: &App, project: Option<&Project>, manner: Manner<'_>) -> Result<Role> {
    let name = match manner {
        Manner::As(name) => name,
        _ if project.is_some() => "pair",
        _ => "assistant",
    };
    let mut role = roles::get(app, name, project.map(|project| project.name.as_str()))?;
    // The shared rules are about code.
    if project.is_none() {
        role.rules.clear();
    }
    if manner == Manner::Planning {
        role.permission = Permission::Read;
    }
    Ok(role)
}

/// The team's model for the role, else the usual one.
pub(super) fn performer(app: &App, talk: &Talk, role: &Role) -> Result<Performer> {
    let (home, config, label) = (&app.home, &*app.config, talk.labels().sensitivity);
    let team = talk.heading.team.as_ref().and_then(|name| config.teams.get(name));
    let own = team.and_then(|team| team.roles.get(&role.name).or(team.roles.get("default")));
    let performer = own.map_or_else(
        || Performer::for_role(home, config, role, label),
        |name| Performer::named(home, config, name, label),
    )?;
    if !performer.is_program() {
        return Ok(performer);
    }
    // A coding agent would bring its own tools, and ask nobody before using them in the owner's checkout.
    let model = app.llm()?.roster.for_role(&role.name, None)?.ok_or_else(|| {
        Error::not_found(format!("{} is a coding agent, which cannot hold a conversation.", performer.name))
            .hint("`lodge models setup` looks for a model to talk to.")
    })?;
    Performer::named(home, config, &model.name, label)
}

pub(super) fn workspace(project: &Project, writable: bool) -> Result<Workspace<'static>> {
    let mut workspace = Workspace::folder(&project.path, writable)?;
    workspace.readable.clone_from(&project.readable);
    Ok(workspace)
}

fn work(
    app: &App,
    talk: &mut Talk,
    said: &str,
    manner: Manner<'_>,
    occasion: Occasion,
    observer: &mut dyn Observer,
) -> Result<Reply> {
    let (project, agents) = (talk.project(app)?, app.agents()?);
    let mut role = role(app, project.as_ref(), manner)?;
    let performer = performer(app, talk, &role)?;
    let scopes = talk.scopes(app, said)?;
    let memories = recall(app, talk, &scopes, said, &agents, &performer, occasion)?;
    role.prompt.push_str(&circumstances(app, project.as_ref(), &role, &memories, said)?);
    talk.save(app)?;

    let ledger = Ledger {
        app,
        conversation: talk.heading.id,
        occasion,
        scope: scopes.first().cloned().unwrap_or(Scope::Everywhere),
        recalled: talk.state.recalled.clone(),
        basis: talk.heading.basis.clone().into(),
        reply: RefCell::default(),
        deed: RefCell::default(),
    };
    let mut tools = ledger.tools(&role, project.is_some())?;
    tools.retain(|tool| manner != Manner::Planning || tool.risk(&serde_json::Value::Null) == Risk::Read);
    let own = tools.iter().map(|tool| tool.spec().name.clone()).collect();
    tools.extend(roles::extra_tools(app, &role, project.as_ref().map(|project| project.path.as_path()))?);
    let workspace = project.as_ref().map(|it| workspace(it, role.permission == Permission::Write)).transpose()?;
    let assignment = Assignment {
        workspace: workspace.as_ref(),
        tools,
        labels: talk.labels(),
        stream: true,
        ..Assignment::new(&role, &performer, "assistant")
    };
    let careful = talk.state.careful;
    let mut warden =
        Warden { owner: observer, ledger: &ledger, own, project: project.as_ref(), careful, editing: Vec::new() };
    let labelled = talk.labels().sensitivity;
    let outcome = match manner {
        Manner::Compacting => agents.compact(&assignment, &mut talk.state.conversation, &mut warden),
        Manner::As(_) => agents.perform(&assignment, said, &mut warden),
        Manner::Usual | Manner::Planning => {
            let message = message(app, talk, said, manner, occasion)?;
            agents.converse(&assignment, &mut talk.state.conversation, &message, &mut warden)
        }
    };
    talk.heading.basis = ledger.basis.take();
    let mut reply =
        Reply { undo: ledger.deed.borrow().handle(), model: Some(performer.name.clone()), ..ledger.reply.take() };
    match outcome {
        Ok(Outcome { answer, cost, labels, .. }) => {
            talk.spend(cost);
            talk.state.conversation.labels = talk.labels().join(labels);
            match answer {
                Ok(answer) => reply.text = answer.text,
                Err(halt) => reply.fault = Some(halt.error),
            }
        }
        Err(fault) if reply.did_something() => reply.fault = Some(fault),
        Err(fault) => return Err(fault),
    }
    if app.config.privacy.shows_in(occasion.surface) {
        talk.state.read = talk.state.read.max(labelled).max(talk.labels().sensitivity);
    }
    if let Manner::As(name) = manner {
        talk.note(format!("The {name} was asked: {said}\nIt answered: {}", reply.text), talk.labels());
    }
    Ok(reply)
}

/// The memories for this turn: what bears on the message, after what was recalled before, which keeps the prompt stable.
fn recall(
    app: &App,
    talk: &mut Talk,
    scopes: &[Scope],
    said: &str,
    agents: &Agents,
    performer: &Performer,
    occasion: Occasion,
) -> Result<Vec<Memory>> {
    let mut known = memory::in_use(app, scopes, Sensitivity::Private)?;
    let mut fresh = memory::relevant(known.clone(), said);
    let is_wanted = |memory: &Memory| fresh.contains(memory) || talk.state.recalled.contains(&memory.id);
    if known.iter().any(|memory| memory.is_private() && is_wanted(memory)) {
        let model = agents.llm().roster.named(&performer.name)?;
        if !(app.config.privacy.shows_in(occasion.surface) && agents.llm().may_see_private(&model, "assistant")?) {
            known.retain(|memory| !memory.is_private());
            fresh = memory::relevant(known.clone(), said);
        }
    }
    let recalled = &mut talk.state.recalled;
    recalled.retain(|id| known.iter().any(|memory| memory.id == *id));
    recalled.extend(fresh.iter().map(|memory| memory.id).filter(|id| !recalled.contains(id)).collect::<Vec<_>>());
    let mut excess = recalled.len().saturating_sub(RECALLED);
    recalled.retain(|id| {
        let goes = excess > 0 && fresh.iter().all(|memory| memory.id != *id);
        excess -= usize::from(goes);
        !goes
    });
    known.retain(|memory| recalled.contains(&memory.id));
    talk.heading.given.extend(&*recalled);
    if known.iter().any(Memory::is_private) {
        (talk.state.read, talk.state.conversation.labels.sensitivity) = (Sensitivity::Private, Sensitivity::Private);
    }
    Ok(known)
}

/// The end of the system prompt, which differs between conversations.
fn circumstances(app: &App, project: Option<&Project>, role: &Role, memories: &[Memory], said: &str) -> Result<String> {
    let mut text = String::new();
    if let Some(Project { name, checks, .. }) = project {
        text += &format!("\n\nProject: {name}. Its checks: {}", serde_json::json!(checks));
    }
    let mut all = if role.wants("skill") { skills::list(app)? } else { Vec::new() };
    all.retain(|skill| skill.enabled);
    let about: Vec<String> = all.iter().map(|skill| format!("{} {}", skill.name, skill.description)).collect();
    let mut ranked: Vec<_> = recall::relevance(said, about.iter().map(String::as_str)).into_iter().zip(all).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    ranked.truncate(SKILLS.0);
    if !ranked.is_empty() {
        let mut names: Vec<&str> = ranked.iter().map(|(_, skill)| skill.name.as_str()).collect();
        names.sort_unstable();
        text += &format!("\n\nSkills: {}", names.join(", "));
    }
    for (_, skill) in ranked.iter().take(SKILLS.1).filter(|(score, _)| *score > 0.0) {
        text += &format!("\n{}: {}", skill.name, text::one_line(&skill.description, 240));
    }
    if !memories.is_empty() {
        text += "\n\nYou remember:";
        text.extend(memories.iter().map(|memory| format!("\n[{}] {}", memory.id, memory.text)));
    }
    Ok(text)
}

/// The time goes here and not in the system prompt, which a provider can then cache.
fn message(app: &App, talk: &mut Talk, said: &str, manner: Manner<'_>, occasion: Occasion) -> Result<String> {
    let mut parts = std::mem::take(&mut talk.state.news);
    for (handle, request) in std::mem::take(&mut talk.state.undoable) {
        if deeds::is_undone(app, handle)? {
            parts.push(format!("The owner has undone what you changed for “{request}”."));
        } else {
            talk.state.undoable.push((handle, request));
        }
    }
    parts.extend((manner == Manner::Planning).then(|| llm::prompt(&app.home, "pair-plan", &[])).transpose()?);
    let is_urgent = matches!(super::care(said), Some(Care::Urgent(_)));
    parts.extend(is_urgent.then(|| llm::prompt(&app.home, "assistant-care", &[])).transpose()?);
    parts.push(format!("[{}] {said}", occasion.at.local(app.config.zone).format("%A %F %H:%M")));
    Ok(parts.join("\n\n"))
}

/// The model that would answer, in words.
pub fn model_of(app: &App, talk: &Talk) -> Result<String> {
    Ok(performer(app, talk, &role(app, talk.project(app)?.as_ref(), Manner::Usual)?)?.describe())
}
