//! The formats that can be imported, as commands and job files name them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ImportFormat {
    /// A project folder of agent-bober's.
    Bober,
    Taskwarrior,
    Todoist,
    Todotxt,
    /// Findings as JSON: an export, a listing, or what `task ingest` takes.
    Lodge,
}
