//! The settings of the tool loop.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub hooks: Vec<Hook>,
    /// How long a coding agent may report nothing.
    stall_seconds: Option<NonZeroU32>,
}

impl Agent {
    pub fn stall_seconds(&self) -> u32 {
        self.stall_seconds.map_or(900, NonZeroU32::get)
    }
}

/// A command that runs around tool calls, in the sandbox, with the call as JSON on its standard input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub when: HookTime,
    /// Names, in which `*` stands for anything. None means every tool.
    #[serde(default)]
    pub tools: Vec<String>,
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HookTime {
    /// If it fails, the call is not made.
    Before,
    /// If it fails, the model is told.
    After,
}
