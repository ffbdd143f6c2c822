//! The one catalogue of tools through which a model uses the hub, for the assistant and for MCP.
//!
//! A tool is a type that implements [`Call`], in a file of its feature, with a line in [`all`]. [`call`] holds every
//! tool to the same rules. Descriptions are read by a model on every turn, so each word has to earn its place.

mod approvals;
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
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::caller::{Caller, Labels, Outcome};
pub(super) use self::knowledge::is_untrusted;
pub use self::proposal::Proposal;
use super::App;
use crate::error::{Error, Result};
use crate::llm;
use crate::model::{Actor, Sensitivity, text};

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
        Actor::Mcp(_) => tool.over_mcp && (tool.name != approvals::Decide::NAME || app.config.mcp.approvals),
        _ => tool.everyday,
    };
    all().into_iter().filter(is_offered).collect()
}

/// Uses a tool, or asks the owner whether it may be used. Never call it inside a write.
pub fn call(app: &App, caller: &Caller, name: &str, mut arguments: Value) -> Result<Outcome> {
    let tool = offered(app, &caller.actor).into_iter().find(|tool| tool.name == name).ok_or_else(|| unknown(name))?;
    if arguments.is_null() {
        arguments = json!({});
    }
    // Some models fill in every field that they have no use for.
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != "");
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
    /// The assistant has it.
    pub everyday: bool,
    over_mcp: bool,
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
            everyday: true,
            over_mcp: true,
            schema: schema_of::<T>,
            waits: |arguments, caller| Ok(read::<T>(arguments)?.waits(caller)),
            preview: |arguments, app, caller| read::<T>(arguments)?.preview(app, caller),
            run: |arguments, app, caller| read::<T>(arguments)?.run(app, caller),
        }
    }

    /// Keeps it out of the assistant's fixed prompt.
    pub fn mcp_only(self) -> Self {
        Self { everyday: false, ..self }
    }

    pub fn assistant_only(self) -> Self {
        Self { over_mcp: false, ..self }
    }

    pub fn schema(&self) -> Value {
        (self.schema)()
    }

    pub fn for_model(&self) -> Result<llm::Tool> {
        let arguments = llm::Shape::new(self.schema())?;
        Ok(llm::Tool { name: self.name.into(), description: self.about.into(), arguments })
    }
}

fn read<T: Call>(arguments: &Value) -> Result<T> {
    T::deserialize(arguments).map_err(|error| {
        Error::invalid(format!("The arguments do not fit {}: {}.", T::NAME, text::one_line(&error.to_string(), 300)))
    })
}

/// The schema without what costs tokens and tells a model nothing. Some clients also refuse a list of types.
fn schema_of<T: JsonSchema>() -> Value {
    let trim = |schema: &mut schemars::Schema| {
        for key in ["title", "format", "default", "minimum", "maximum", "additionalProperties"] {
            schema.remove(key);
        }
        if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
            schema.insert("type".into(), first);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    };
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(trim)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    schema
}
