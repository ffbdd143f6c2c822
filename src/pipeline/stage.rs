//! One stage of a workflow, as its file describes it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// What the engine does with a stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Does {
    /// The role's answer is handed to later stages.
    #[default]
    Report,
    /// The role writes the sprints' contracts, or asks the owner.
    Plan,
    /// The role offers mock-ups, and the owner picks one.
    Choose,
    /// The role's findings are filed in the hub.
    File,
    /// The role's edits are kept.
    Build,
    /// The checks run on the work as it stands.
    Check,
    /// The role can send the work back.
    Judge,
    /// So can something that is built into Lodge.
    Gate,
}

/// What the checks have to say of a build stage's work. Whatever is committed has passed them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expected {
    #[default]
    Pass,
    /// As for a test that reproduces a fault.
    Fail,
    /// They run after a later stage.
    Later,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Stage {
    /// Else its role's.
    pub name: String,
    pub does: Does,
    /// A build stage without one takes the workflow's role and prompt.
    pub role: String,
    /// What the role is to do here.
    pub brief: String,
    /// The options that have to be on for the stage to take place.
    pub only_with: BTreeSet<String>,
    /// The stages whose answers it is given, if not all earlier ones.
    pub sees: Option<Vec<String>>,
    /// It is told nothing of the task.
    pub blind: bool,
    /// In place of the role's.
    pub tools: Option<Vec<String>>,
    /// In place of the role's: a file's name in the workflow's file, and that file's text once loaded.
    pub schema: Option<String>,
    /// What a build stage may edit, in place of the contract's paths.
    pub paths: Vec<String>,
    /// The run goes on without its report or its edits if it fails. As a build stage, it may change nothing.
    pub optional: bool,
    pub checks: Expected,
    /// Commands that run first, beside the app. They have to succeed, and the role is given what they print.
    pub evidence: Vec<String>,
    /// The role is offered the app to try.
    pub app: bool,
    /// Further judges by name, each with what it looks for, when the run has the option `panels`.
    pub lenses: BTreeMap<String, String>,
    pub gate: String,
    /// The name under which the owner can ask to approve its result.
    pub checkpoint: Option<String>,
    /// The stage that a rejection goes back to.
    pub back_to: Option<String>,
}

impl Stage {
    pub fn has_role(&self) -> bool {
        self.does != Does::Check && (self.does != Does::Gate || !self.role.is_empty())
    }

    /// Whether it is one that failed work can be sent back to.
    pub fn is_builder(&self) -> bool {
        self.does == Does::Build && !self.optional
    }
}
