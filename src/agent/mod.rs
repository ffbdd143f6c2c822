//! Giving a role a prompt: in Lodge's own tool loop on any model, or through a coding agent.
//!
//! ```text
//! let role = Role::load(&app.home, &ProjectFiles::default(), "helper")?;
//! let performer = Performer::for_role(&app.home, &app.config, &role, sensitivity)?;
//! let assignment = Assignment { workspace: Some(&workspace), ..Assignment::new(&role, &performer, "audit") };
//! let answer = app.agents()?.perform(&assignment, prompt, &mut Unobserved)?.answer?;
//! ```

mod assignment;
mod observer;
mod outside;
mod own;
mod performer;
mod program;
mod project_files;
mod role;
mod session;
mod shelf;
mod tools;
mod words;
mod workspace;

use std::sync::Arc;

pub use assignment::{Answer, Assignment, Conversation, Halt, HaltCause, Labels, Outcome};
pub use observer::{Event, Observer, Unobserved, Use};
pub use performer::{Network, Performer};
pub use program::{Program, Ran};
pub use project_files::ProjectFiles;
pub use role::{Permission, Role};
pub use shelf::Shelf;
pub use tools::{Context, Risk, Tool, ToolOutput, tool};
pub use words::fenced;
pub use workspace::Workspace;

use self::session::Session;
use crate::clock::Clock;
use crate::config::{Config, Home};
use crate::error::Result;
use crate::llm::{Llm, Turn};
pub use crate::process::sandbox::Place;

/// For one piece of work; threads may share it. It writes to the store itself, so never use it inside a write.
pub struct Agents {
    home: Home,
    config: Arc<Config>,
    clock: Clock,
    /// A call that is given up finishes on a thread of its own.
    llm: Arc<Llm>,
}

impl Agents {
    pub fn open(home: &Home, config: Arc<Config>, clock: Clock) -> Result<Self> {
        Ok(Self { llm: Arc::new(Llm::open(home, Arc::clone(&config), clock)?), home: home.clone(), config, clock })
    }

    pub fn llm(&self) -> &Llm {
        &self.llm
    }

    /// Gives a role a prompt, in a fresh context. An error means that the gate, the sandbox or Lodge stood in the way.
    pub fn perform(&self, assignment: &Assignment<'_>, prompt: &str, observer: &mut dyn Observer) -> Result<Outcome> {
        self.converse(assignment, &mut Conversation::default(), prompt, observer)
    }

    /// Goes on with a conversation. However this ends, the conversation can be stored and taken up again.
    pub fn converse(
        &self,
        assignment: &Assignment<'_>,
        conversation: &mut Conversation,
        said: &str,
        observer: &mut dyn Observer,
    ) -> Result<Outcome> {
        Turn::push_text(&mut conversation.turns, said.into());
        let mut session = Session::new(self, assignment, conversation, observer);
        let answer = if assignment.performer.is_program() {
            outside::answer(&mut session)
        } else {
            own::answer(&mut session, said)
        };
        session.finish(answer)
    }

    /// Puts a summary, which is the answer, in the place of a conversation's turns.
    pub fn compact(
        &self,
        assignment: &Assignment<'_>,
        conversation: &mut Conversation,
        observer: &mut dyn Observer,
    ) -> Result<Outcome> {
        let mut session = Session::new(self, assignment, conversation, observer);
        let summary = own::compact(&mut session);
        session.finish(summary.map(|text| Answer { text, value: None }))
    }
}
