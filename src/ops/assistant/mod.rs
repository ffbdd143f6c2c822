//! The assistant: a saved conversation with a model that uses the hub, and inside a project its files.

pub mod pair;
mod tools;
mod turn;
pub mod vet;
mod warden;

use serde::{Deserialize, Serialize};

pub use self::turn::{Manner, model_of, say};
use super::ask::{self, Answered};
use super::{App, memory};
use crate::agent::{self, Labels, Observer};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::health::advice::urgent::{self, Care};
pub use crate::memory::conversations::Heading;
use crate::memory::{Kind, Memory, Scope, conversations};
use crate::model::{ActionId, ApprovalId, ConversationId, MemoryId, Sensitivity, Surface, Usd, text};
use crate::pipeline::projects::{self, Project};
use crate::store::purge;

/// The longest message that the assistant takes.
const MAX_BYTES: usize = 100_000;

/// A conversation. It is saved, and gets its number, once something is said in it.
#[derive(Clone, Debug, Default)]
pub struct Talk {
    pub heading: Heading,
    state: State,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    conversation: agent::Conversation,
    /// What the owner has said, for the line editor.
    said: Vec<String>,
    /// What has happened outside the model's turns. It is told with the next message.
    news: Vec<String>,
    /// By number, so that an erased memory leaves nothing here.
    recalled: Vec<MemoryId>,
    /// The label of what it has read. What the owner typed does not count, as that surface has seen it.
    read: Sensitivity,
    /// Its latest answers that can be undone, each with the request.
    undoable: Vec<(ActionId, String)>,
    careful: bool,
    cost: Usd,
    vetting: Option<vet::Vetting>,
}

/// Where and when the owner speaks.
#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    pub surface: Surface,
    pub at: Timestamp,
    /// Work that may be started again after a crash names itself, so that no change is made twice.
    pub key: Option<i64>,
}

/// What one message has led to.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    /// What it changed, by Lodge's own account.
    pub changed: Vec<String>,
    pub remembered: Vec<Memory>,
    /// Takes all of that back.
    pub undo: Option<ActionId>,
    /// What waits for the owner.
    pub approvals: Vec<ApprovalId>,
    /// Why it did not get to the end.
    pub fault: Option<Error>,
    pub sensitivity: Sensitivity,
    pub model: Option<String>,
    /// The end of a vetting, and the finding that keeps it.
    pub ruling: Option<(vet::Ruling, crate::model::FindingId)>,
}

#[derive(Clone, Debug)]
pub enum Response {
    /// From the owner's own material, with checked quotes.
    Cited(Answered),
    Replied(Reply),
}

impl Talk {
    /// A new conversation, as a pair programmer if it is in a project.
    pub fn new(app: &App, project: Option<&Project>, team: Option<&str>) -> Result<Self> {
        team.map(|team| super::lessons::namespace(app, team)).transpose()?;
        let (project, team) = (project.map(|project| project.name.clone()), team.map(Into::into));
        Ok(Self { heading: Heading { project, team, ..Heading::default() }, state: State::default() })
    }

    pub fn open(app: &App, id: ConversationId) -> Result<Self> {
        let found = memory::read(app, |db| conversations::get(db, id).map(Some))?;
        let (heading, state) = found.ok_or_else(|| conversations::missing(id))?;
        Ok(Self { heading, state })
    }

    /// The conversation that an answer was part of, if it is still there.
    pub fn behind(app: &App, answer: i64) -> Result<Option<Self>> {
        memory::read(app, |db| conversations::behind(db, answer))?.map(|id| Self::open(app, id)).transpose()
    }

    /// Lets a reply to the answer with this key continue the conversation.
    pub fn answered_under(&self, app: &App, key: i64) -> Result<()> {
        self.id().map_or(Ok(()), |id| memory::database(app)?.write(|tx| conversations::link(tx, key, id)))
    }

    /// An empty conversation in the same place, with the same care.
    pub fn afresh(&self) -> Self {
        let Heading { project, team, .. } = self.heading.clone();
        let state = State { careful: self.state.careful, ..State::default() };
        Self { heading: Heading { project, team, ..Heading::default() }, state }
    }

    pub fn id(&self) -> Option<ConversationId> {
        Some(self.heading.id).filter(|id| *id != ConversationId::default())
    }

    pub fn said(&self) -> &[String] {
        &self.state.said
    }

    pub fn labels(&self) -> Labels {
        self.state.conversation.labels
    }

    pub fn cost(&self) -> Usd {
        self.state.cost
    }

    /// About how many tokens the conversation takes.
    pub fn tokens(&self) -> usize {
        serde_json::to_string(&self.state.conversation.turns).map_or(0, |json| json.len() / 4)
    }

    pub fn is_careful(&self) -> bool {
        self.state.careful
    }

    /// A careful assistant asks before every change.
    pub fn set_careful(&mut self, app: &App, careful: bool) -> Result<()> {
        self.state.careful = careful;
        self.save_if_begun(app)
    }

    pub fn save_if_begun(&mut self, app: &App) -> Result<()> {
        if self.id().is_some() { self.save(app) } else { Ok(()) }
    }

    /// Whether it has been erased while it was open, as forgetting a memory from it does.
    pub fn is_erased(&self, app: &App) -> Result<bool> {
        self.id().map_or(Ok(false), |id| Ok(!memory::read(app, |db| conversations::exists(db, id))?))
    }

    /// Counts what was done on its behalf.
    pub fn spend(&mut self, cost: Usd) {
        self.state.cost = self.state.cost + cost;
    }

    /// What the owner wants remembered, for the project or the team if the conversation has one.
    pub fn remember(&self, app: &App, text: &str) -> Result<Memory> {
        let scope = self.own_scopes(app)?.remove(0);
        let kind = if scope == Scope::Everywhere { Kind::Preference } else { Kind::Fact };
        memory::learn(app, kind, scope, text, false, false).map(|(memory, _)| memory)
    }

    /// Has the model told of something with the next message.
    pub fn note(&mut self, news: String, labels: Labels) {
        self.state.news.push(if labels.untrusted { agent::fenced(&news) } else { news });
        self.state.read = self.state.read.max(labels.sensitivity);
        self.state.conversation.labels = self.labels().join(labels);
    }

    /// Takes on the label of whatever it holds that has been made private since. Call it before any model reads it.
    fn relabel(&mut self, app: &App) -> Result<()> {
        if self.id().is_none() || self.state.read == Sensitivity::Private {
            return Ok(());
        }
        let (Heading { basis, begun, .. }, text) = (&self.heading, serde_json::to_string(&self.state)?);
        if memory::Hindsight::new(app, &memory::database(app)?)?.finds_private(basis, &text, *begun)?
            || memory::any_is_private(app, &self.heading.given)?
        {
            (self.state.read, self.state.conversation.labels.sensitivity) =
                (Sensitivity::Private, Sensitivity::Private);
            self.save(app)?;
        }
        Ok(())
    }

    /// Records what the owner says, with its label.
    fn hear(&mut self, app: &App, said: &str) -> Result<()> {
        if said.is_empty() || said.len() > MAX_BYTES {
            return Err(Error::invalid("The message is empty, or longer than 100,000 bytes.")
                .hint("Ask something like: when was the boiler last serviced?"));
        }
        if super::notes::is_private(app, said) || self.own_scopes(app)?.iter().any(|it| memory::is_private(app, it)) {
            self.state.conversation.labels.sensitivity = Sensitivity::Private;
        }
        if self.heading.title.is_empty() {
            (self.heading.title, self.heading.begun) = (text::one_line(said, 80).into_owned(), app.now());
        }
        self.state.said.push(said.into());
        Ok(())
    }

    pub fn save(&mut self, app: &App) -> Result<()> {
        (self.heading.updated, self.heading.sensitivity) = (app.now(), self.labels().sensitivity);
        memory::database(app)?.write(|tx| conversations::save(tx, &mut self.heading, &self.state))
    }

    /// The narrowest first, and never none.
    fn own_scopes(&self, app: &App) -> Result<Vec<Scope>> {
        let namespace = self.heading.team.as_deref().map(|team| super::lessons::namespace(app, team)).transpose()?;
        Ok(Scope::within(self.heading.project.as_deref(), namespace.as_deref()))
    }

    /// The scopes whose memories apply, its own first. Outside a project, naming one brings that in.
    fn scopes(&self, app: &App, said: &str) -> Result<Vec<Scope>> {
        let mut scopes = self.own_scopes(app)?;
        if self.heading.project.is_none() {
            let words = text::keywords(said);
            let is_named = |project: &Project| text::keywords(&project.name).iter().all(|word| words.contains(word));
            scopes.extend(projects::all(&app.store)?.into_iter().filter(is_named).map(|it| Scope::Project(it.name)));
        }
        Ok(scopes)
    }

    pub fn project(&self, app: &App) -> Result<Option<Project>> {
        self.heading.project.as_deref().map(|name| projects::choose(&app.store, Some(name))).transpose()
    }
}

/// The saved conversations, the latest first.
pub fn list(app: &App) -> Result<Vec<Heading>> {
    memory::read(app, |db| conversations::list(db))
}

pub fn erase(app: &App, id: ConversationId) -> Result<()> {
    let db = memory::database(app)?;
    if !db.write(|tx| conversations::delete(tx, id))? {
        return Err(conversations::missing(id));
    }
    purge::scrub(&db)
}

/// The advice to seek care, if the words may tell of an emergency or ask about health. A surface shows it first, and
/// then carries on, since they may as well be about a collapsed menu.
pub fn care(said: &str) -> Option<Care> {
    let said = &said[..said.floor_char_boundary(MAX_BYTES)];
    urgent::check_anywhere(said, is_question(said))
}

/// Takes the first message of a conversation. A question that the owner's material answers gets checked quotes, as
/// does anything when no model can be had. All else goes to the assistant.
pub fn ask(
    app: &App,
    talk: &mut Talk,
    said: &str,
    occasion: Occasion,
    observer: &mut dyn Observer,
) -> Result<Response> {
    let said = said.trim();
    let has_model = app.llm().is_ok_and(|llm| llm.roster.for_role("assistant", None).is_ok_and(|it| it.is_some()));
    let looks_up = !has_model || is_question(said) && said.len() <= ask::MAX_BYTES;
    let mut answered = match looks_up.then(|| ask::ask(app, said, occasion.surface, &mut |_, _| {})).transpose()? {
        Some(answered) if !has_model || settles(app, talk, said, &answered)? => answered,
        None => return say(app, talk, said, Manner::Usual, occasion, observer).map(Response::Replied),
        Some(mut answered) => match say(app, talk, said, Manner::Usual, occasion, observer) {
            Ok(reply) if reply.fault.is_none() || reply.did_something() => return Ok(Response::Replied(reply)),
            // Not every model can use tools.
            failed => {
                answered.notes.extend(failed.map_or_else(Some, |reply| reply.fault));
                answered
            }
        },
    };
    if !has_model && answered.passages.is_empty() {
        answered.notes.push(crate::llm::no_model());
    }
    if has_model {
        keep_for_replies(app, talk, said, &answered)?;
    }
    Ok(Response::Cited(answered))
}

/// Whether the assistant, with its tools and its memory, would have nothing to add.
fn settles(app: &App, talk: &Talk, said: &str, answered: &Answered) -> Result<bool> {
    if answered.wants_tools || answered.passages.is_empty() {
        return Ok(false);
    }
    let known = memory::in_use(app, &talk.scopes(app, said)?, Sensitivity::Private)?;
    Ok(!answered.claims.is_empty() || memory::relevant(known, said).iter().all(|memory| memory.always))
}

/// Makes an answer from notes the start of a conversation, so that what follows is about it.
fn keep_for_replies(app: &App, talk: &mut Talk, said: &str, answered: &Answered) -> Result<()> {
    if talk.said().is_empty() {
        talk.hear(app, said)?;
    }
    let untrusted = answered.passages.iter().any(|passage| super::tools::is_untrusted(&passage.source));
    let quotes = answered.claims.iter().map(|claim| format!("{} (“{}”)", claim.text, claim.quote));
    let answer = Some(quotes.collect::<Vec<_>>().join(" ")).filter(|answer| !answer.is_empty());
    let news = format!("The owner asked: {said}\nTheir notes gave: {}", answer.as_deref().unwrap_or("no answer"));
    talk.heading.basis.extend(answered.passages.iter().filter_map(|passage| super::tools::item_of(&passage.source)));
    talk.note(news, Labels { sensitivity: answered.sensitivity, untrusted });
    talk.save(app)
}

impl Reply {
    fn did_something(&self) -> bool {
        self.undo.is_some() || !(self.changed.is_empty() && self.approvals.is_empty() && self.remembered.is_empty())
    }
}

/// Whether a message asks about something, rather than for something.
fn is_question(said: &str) -> bool {
    const OPENERS: &str = "what when where who whom whose which why how is are was were did does has";
    let lower = said.to_lowercase();
    // A filter of `search` may come first.
    let mut words = lower.split_whitespace().filter(|word| !word.contains(':') && !word.starts_with(['#', '+']));
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let first = first.split(['\'', '’']).next().unwrap_or_default();
    let is_request = first == "please" || ["can", "could", "would", "will"].contains(&first) && second == "you";
    !is_request && (lower.contains(['?', '？', '؟']) || OPENERS.split(' ').any(|opener| opener == first))
}

#[cfg(test)]
mod tests {
    #[test]
    fn questions_are_told_from_requests() {
        for question in
            ["when's the MOT", "kind:note what colour is the shed", "Wann war die Wartung?", "boiler service?"]
        {
            assert!(super::is_question(question), "{question}");
        }
        for request in ["move the house things to saturday", "Could you drop 4?", "do 12", "please add milk, ok?", ""] {
            assert!(!super::is_question(request), "{request}");
        }
    }
}
