//! The one catalogue of tools through which a model uses the hub, for the assistant and for MCP.
//!
//! A tool is a type that implements [`Call`], in a file of its feature, with a line in [`all`]. [`call`] holds every
//! tool to the same rules. Descriptions are read by a model on every turn, so each word has to earn its place.

mod approvals;
mod arguments;
mod calendar;
mod caller;
mod code;
mod hub;
mod incidents;
mod knowledge;
mod proposal;
mod research;
mod runs;
mod seo;
mod tasks;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::arguments::{fitted, read, schema_of};
pub(super) use self::caller::page;
pub use self::caller::{Caller, Labels, Outcome};
pub(super) use self::knowledge::{is_untrusted, item_of};
pub use self::proposal::Proposal;
use super::App;
use crate::error::{Error, Result};
use crate::llm;
use crate::model::{Actor, Sensitivity, text};

/// No question is longer. Each tool that stores text has a limit of its own.
const MAX_QUESTION_BYTES: usize = 8 << 10;

/// The catalogue.
pub fn all() -> Vec<Tool> {
    vec![
        Tool::of::<tasks::Add>(),
        Tool::of::<hub::Priority>(),
        Tool::of::<tasks::Update>(),
        Tool::of::<knowledge::Search>(),
        Tool::of::<knowledge::Show>(),
        Tool::of::<knowledge::AddNote>(),
        Tool::of::<knowledge::SetFact>(),
        Tool::of::<research::News>(),
        Tool::of::<research::Watch>(),
        Tool::of::<calendar::Agenda>(),
        Tool::of::<calendar::Plan>(),
        Tool::of::<runs::Look>(),
        Tool::of::<runs::Start>(),
        Tool::of::<runs::Control>(),
        Tool::of::<approvals::Pending>(),
        Tool::of::<approvals::Decide>().mcp_only(),
        Tool::of::<code::Audit>().mcp_only(),
        Tool::of::<code::Impact>().mcp_only(),
        Tool::of::<seo::Check>().mcp_only(),
        Tool::of::<incidents::Look>().mcp_only(),
        Tool::of::<incidents::Note>().mcp_only(),
    ]
}

/// The tools that an actor is offered under today's settings.
pub fn offered(app: &App, actor: &Actor) -> Vec<Tool> {
    let is_offered = |tool: &Tool| match actor {
        Actor::Mcp(_) => tool.name != approvals::Decide::NAME || app.config.mcp.approvals,
        _ => tool.everyday,
    };
    all().into_iter().filter(is_offered).collect()
}

/// Uses a tool, or asks the owner whether it may be used. Never call it inside a write.
pub fn call(app: &App, caller: &Caller, name: &str, arguments: Value) -> Result<Outcome> {
    let tool = offered(app, &caller.actor).into_iter().find(|tool| tool.name == name).ok_or_else(|| unknown(name))?;
    let arguments = fitted(arguments, &tool.schema());
    if tool.risk == Risk::Reads && arguments.to_string().len() > MAX_QUESTION_BYTES {
        return Err(Error::invalid(format!("The arguments of {name} are longer than 8 KiB.")).hint("Use a few words."));
    }
    if tool.risk == Risk::Leaves && caller.holds.sensitivity == Sensitivity::Private {
        return Err(Error::refused(format!("This conversation holds private text, so {name} cannot be used.")));
    }
    let mut outcome = match (tool.waits)(&arguments, caller)? {
        true => proposal::ask(app, caller, &tool, arguments)?,
        false => (tool.run)(&arguments, app, caller)?,
    };
    if outcome.action.is_some() {
        super::calendar::follow_up(app).unwrap_or_else(crate::log::note);
    }
    if let Some(approval) = outcome.approval {
        outcome.value["approval"] = json!(approval);
        outcome.value["status"] =
            json!(format!("Nothing is done until the owner approves, in Telegram or with `lodge approve {approval}`."));
        if matches!(caller.actor, Actor::Mcp(_)) {
            super::approvals::offer(app, approval)?;
        }
    }
    Ok(outcome)
}

/// The workflows that a run can follow, each with what it is for.
pub fn workflows(app: &App) -> Result<Vec<(String, String)>> {
    let all = super::orders::workflows(app, None)?;
    Ok(all.into_iter().filter_map(|(name, workflow)| Some((name, workflow.ok()?.about))).collect())
}

fn unknown(name: &str) -> Error {
    Error::not_found(format!("There is no tool {}.", text::one_line(name, 60)))
}

/// The worst that a tool can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Reads,
    /// It adds something, or changes it in a way that can be taken back.
    Changes,
    Destroys,
    /// Its arguments leave the machine.
    Leaves,
}

/// The arguments of one tool. Doc comments on the fields reach the model.
trait Call: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const ABOUT: &str;
    const RISK: Risk;
    const GOES_ONLINE: bool = matches!(Self::RISK, Risk::Leaves);

    /// Once approved, it runs as the owner inside the approval's write, so it must not wait for anything.
    fn run(self, app: &App, caller: &Caller) -> Result<Outcome>;

    /// Whether the owner has to approve it first. A tool that itself only asks for an approval says no.
    fn waits(&self, caller: &Caller) -> bool {
        Self::RISK > Risk::Changes || Self::RISK == Risk::Changes && caller.holds.untrusted
    }

    /// What it would change, for the approval. Without any such lines, that shows the arguments.
    fn preview(&self, _app: &App, _caller: &Caller) -> Result<Outcome> {
        Ok(Outcome::default())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub risk: Risk,
    pub goes_online: bool,
    /// The assistant has it.
    pub everyday: bool,

    schema: fn() -> Value,
    waits: fn(&Value, &Caller) -> Result<bool>,
    preview: fn(&Value, &App, &Caller) -> Result<Outcome>,
    run: fn(&Value, &App, &Caller) -> Result<Outcome>,
}

impl Tool {
    fn of<T: Call>() -> Self {
        Self {
            name: T::NAME,
            about: T::ABOUT,
            risk: T::RISK,
            goes_online: T::GOES_ONLINE,
            everyday: true,

            schema: schema_of::<T>,
            waits: |arguments, caller| Ok(read::<T>(arguments)?.waits(caller)),
            preview: |arguments, app, caller| read::<T>(arguments)?.preview(app, caller),
            run: |arguments, app, caller| read::<T>(arguments)?.run(app, caller),
        }
    }

    /// Keeps it out of the assistant's fixed prompt.
    fn mcp_only(self) -> Self {
        Self { everyday: false, ..self }
    }

    pub fn schema(&self) -> Value {
        (self.schema)()
    }

    pub fn for_model(&self) -> Result<llm::Tool> {
        let arguments = llm::Shape::new(self.schema())?;
        Ok(llm::Tool { name: self.name.into(), description: self.about.into(), arguments })
    }
}
