//! Tools: what a model can do besides answering.

mod commands;
mod files;
mod tree;

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub(super) use tree::Tree;

use super::session::PULSE;
use super::{Agents, Labels, Permission, Role, Workspace};
use crate::error::{Error, Result};
use crate::llm::{self, Shape};

/// The most that one call gives a model.
pub(super) const OUTPUT_BYTES: usize = 24 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Risk {
    Read,
    /// It runs a command in the sandbox.
    Run,
    /// It changes a file in the workspace.
    Write,
    /// Its arguments leave the machine.
    Network,
    /// It changes Lodge's data or the world outside.
    Change,
}

impl Risk {
    pub(super) fn needs(self) -> Permission {
        match self {
            Self::Read | Self::Network | Self::Change => Permission::Read,
            Self::Run => Permission::Run,
            Self::Write => Permission::Write,
        }
    }
}

pub trait Tool {
    fn spec(&self) -> &llm::Tool;
    /// Asked with null, it gives the least risk that a call can have.
    fn risk(&self, arguments: &Value) -> Risk;
    /// The arguments fit the spec. An error goes to the model, so it holds nothing private.
    fn call(&self, arguments: &Value, context: &mut Context<'_>) -> Result<ToolOutput>;
}

/// What a tool knows of the work that calls it.
pub struct Context<'a> {
    pub labels: Labels,
    pub may_see_private: bool,
    pub(super) go_on: &'a mut dyn FnMut() -> Result<()>,
}

impl Context<'_> {
    /// Does slow work on another thread, which is left behind if the role is stopped.
    pub fn unless_stopped<T: Send + 'static>(&mut self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(PULSE) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => (self.go_on)()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::failed("The tool broke off.")),
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolOutput {
    pub text: String,
    pub labels: Labels,
}

impl ToolOutput {
    pub fn untrusted(text: impl Into<String>) -> Self {
        Self { text: text.into(), labels: Labels { untrusted: true, ..Labels::default() } }
    }
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self { text, labels: Labels::default() }
    }
}

/// A tool of one risk whose arguments are an `A`. The comments on its fields reach the model.
pub fn tool<'a, A: DeserializeOwned + JsonSchema + 'a>(
    name: &str,
    description: &str,
    risk: Risk,
    call: impl Fn(A, &mut Context<'_>) -> Result<ToolOutput> + 'a,
) -> Result<Box<dyn Tool + 'a>> {
    let spec = llm::Tool { name: name.into(), description: description.into(), arguments: Shape::of::<A>()? };
    Ok(Box::new(Typed { spec, risk, call, arguments: PhantomData }))
}

struct Typed<A, F> {
    spec: llm::Tool,
    risk: Risk,
    call: F,
    arguments: PhantomData<A>,
}

impl<A: DeserializeOwned, F: Fn(A, &mut Context<'_>) -> Result<ToolOutput>> Tool for Typed<A, F> {
    fn spec(&self) -> &llm::Tool {
        &self.spec
    }

    fn risk(&self, _: &Value) -> Risk {
        self.risk
    }

    fn call(&self, arguments: &Value, context: &mut Context<'_>) -> Result<ToolOutput> {
        (self.call)(A::deserialize(arguments)?, context)
    }
}

/// The file and command tools that a role lists and its workspace allows.
pub(super) fn built_in<'a>(
    agents: &'a Agents,
    role: &Role,
    workspace: &'a Workspace<'a>,
) -> Result<Vec<Box<dyn Tool + 'a>>> {
    workspace.seal(&agents.home, &agents.config)?;
    let (tree, is_writable) = (Rc::new(Tree::open(&workspace.place)?), workspace.is_writable(role.permission));
    let mut tools = files::reading(&tree)?;
    if is_writable {
        tools.extend(files::writing(&tree)?);
    }
    tools.extend(commands::all(agents, workspace, is_writable)?);
    tools.retain(|tool| role.wants(&tool.spec().name));
    Ok(tools)
}
