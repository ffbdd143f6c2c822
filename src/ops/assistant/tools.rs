//! The assistant's tools: the hub's catalogue, its memory and its skills. They keep account of what they change.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Occasion, Reply};
use crate::agent::{self, Context, Risk, Role, Tool, ToolOutput};
use crate::error::{Error, Result};
use crate::llm;
use crate::memory::{Basis, Kind, Memory, Origin, Scope, Source, Status, shelf};
use crate::model::{ActionId, Actor, ConversationId, MemoryId, Sensitivity};
use crate::ops::deeds::{Deed, Reversal};
use crate::ops::tools::{self, Caller};
use crate::ops::{App, memory, notes, skills};
use crate::store::marks;

/// Names the turn that has begun to change things, with what undoes it so far.
const UNDER_WAY: &str = "assistant-under-way";

/// What the tools of one turn share.
pub(super) struct Ledger<'a> {
    pub app: &'a App,
    pub conversation: ConversationId,
    pub occasion: Occasion,
    /// Where a memory about the work at hand belongs.
    pub scope: Scope,
    /// The memories that the model has been shown.
    pub recalled: Vec<MemoryId>,
    /// Of the whole conversation.
    pub basis: RefCell<Basis>,
    pub reply: RefCell<Reply>,
    pub deed: RefCell<Deed>,
}

/// What undoes the changes of an earlier try at the same turn, if that had begun to make any.
pub(super) fn earlier_try(app: &App, occasion: Occasion) -> Result<Option<Option<ActionId>>> {
    let under_way: Option<(i64, Option<ActionId>)> = marks::get(&app.store, UNDER_WAY)?;
    Ok(under_way.filter(|(key, _)| Some(*key) == occasion.key).map(|(_, undo)| undo))
}

impl Ledger<'_> {
    fn mark(&self) -> Result<()> {
        let Some(key) = self.occasion.key else { return Ok(()) };
        self.app.store.write(|tx| marks::set(tx, UNDER_WAY, &(key, self.deed.borrow().handle())))
    }

    pub fn record(&self, lines: Vec<String>, action: Option<ActionId>, reversal: Option<Reversal>) -> Result<()> {
        let changed = &mut self.reply.borrow_mut().changed;
        let fresh: Vec<String> = lines.into_iter().filter(|line| !changed.contains(line)).collect();
        changed.extend(fresh);
        self.deed.borrow_mut().add(self.app, self.conversation, action, reversal)?;
        self.mark()
    }

    fn sees_private(&self, context: &Context<'_>) -> bool {
        context.may_see_private && self.app.config.privacy.shows_in(self.occasion.surface)
    }

    /// Those that the role lists. In a project, `search` is the one for its files.
    pub fn tools(&self, role: &Role, in_project: bool) -> Result<Vec<Box<dyn Tool + '_>>> {
        let mut all: Vec<Box<dyn Tool + '_>> = Vec::new();
        for tool in tools::offered(self.app, &Actor::Assistant) {
            all.push(Box::new(Hub { spec: tool.for_model()?, reads: tool.risk == tools::Risk::Reads, ledger: self }));
        }
        let about = "Keep a lasting preference, correction or project fact.";
        all.push(agent::tool("remember", about, Risk::Change, |args, context| self.remember(args, context))?);
        all.push(agent::tool("skill", "Load a skill, or a file of it.", Risk::Read, |args, _| self.skill(args))?);
        all.retain(|tool| role.wants(&tool.spec().name) && !(in_project && tool.spec().name == "search"));
        Ok(all)
    }

    fn remember(&self, args: Remember, context: &Context<'_>) -> Result<ToolOutput> {
        let (kind, scope) = match args.kind {
            Sort::Preference => (Kind::Preference, Scope::Everywhere),
            Sort::Correction => (Kind::Correction, self.scope.clone()),
            Sort::Fact => (Kind::Fact, self.scope.clone()),
        };
        let origin = Origin { source: Source::Conversation(self.conversation), at: self.app.now() };
        let typed = if notes::is_private(self.app, &args.text) { Sensitivity::Private } else { Sensitivity::Ordinary };
        let memory = Memory { basis: self.basis.borrow().clone(), ..Memory::new(kind, scope, &args.text, origin)? };
        let memory = memory.labelled(context.labels.sensitivity.max(typed), context.labels.untrusted);
        let replaces = args.replaces.map(MemoryId).filter(|id| !context.labels.untrusted && self.recalled.contains(id));
        self.mark()?;
        let (memory, is_new, replaced) = memory::database(self.app)?.write(|tx| {
            let former = replaces.map(|id| shelf::find(&tx, id)).transpose()?.flatten();
            let always = args.always.unwrap_or(former.is_some_and(|former| former.always));
            let (memory, is_new) = shelf::add(tx, Memory { always, ..memory })?;
            let reason = format!("Memory {} took its place.", memory.id);
            let replaced = replaces.filter(|id| *id != memory.id).map(|id| shelf::retire(tx, id, &reason));
            Ok((memory, is_new, replaced.transpose()?.map(|former| former.id)))
        })?;
        let reversal = Reversal::Memory { added: is_new.then_some(memory.id), replaced };
        let lines = replaced.map(|id| format!("Retired memory {id}")).into_iter().collect();
        self.record(lines, None, (is_new || replaced.is_some()).then_some(reversal))?;
        let outcome = if memory.status == Status::Active { "Remembered." } else { "Proposed. The owner decides." };
        self.reply.borrow_mut().remembered.push(memory);
        Ok(outcome.to_owned().into())
    }

    fn skill(&self, Skill { name, file, offset }: Skill) -> Result<ToolOutput> {
        let skill = skills::get(self.app, &name)?;
        if !skill.enabled {
            return Err(Error::refused(format!("The skill {} is disabled.", skill.name)));
        }
        let whole = skills::load(self.app, &skill, file.as_deref().filter(|file| !file.is_empty()))?;
        let (text, next) = tools::page(&whole, offset.unwrap_or_default().min(whole.len()));
        Ok(format!("{text}{}", next.map(|next| format!("\n[It goes on at offset {next}.]")).unwrap_or_default()).into())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Remember {
    text: String,
    kind: Sort,
    /// Whatever the subject
    always: Option<bool>,
    /// A memory's id
    replaces: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Preference,
    Correction,
    Fact,
}

#[derive(Deserialize, JsonSchema)]
struct Skill {
    name: String,
    file: Option<String>,
    offset: Option<usize>,
}

/// A tool of the catalogue, which itself decides what has to wait for an approval.
struct Hub<'a> {
    spec: llm::Tool,
    reads: bool,
    ledger: &'a Ledger<'a>,
}

impl Tool for Hub<'_> {
    fn spec(&self) -> &llm::Tool {
        &self.spec
    }

    fn risk(&self, _: &Value) -> Risk {
        if self.reads { Risk::Read } else { Risk::Change }
    }

    fn call(&self, arguments: &Value, context: &mut Context<'_>) -> Result<ToolOutput> {
        let ledger = self.ledger;
        let sees_private = ledger.sees_private(context);
        let caller = Caller::new(Actor::Assistant, ledger.occasion.at, sees_private, context.labels);
        if !self.reads {
            ledger.mark()?;
        }
        let outcome = tools::call(ledger.app, &caller, &self.spec.name, arguments.clone())?;
        ledger.basis.borrow_mut().extend(caller.given());
        if outcome.approval.is_none() && !self.reads {
            ledger.record(outcome.changed, outcome.action, outcome.reversal)?;
        }
        let reply = &mut *ledger.reply.borrow_mut();
        reply.approvals.extend(outcome.approval.filter(|id| !reply.approvals.contains(id)));
        Ok(ToolOutput { text: outcome.value.to_string(), labels: outcome.labels })
    }
}
