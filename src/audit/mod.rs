//! Auditing a repository: its readiness by declared checks, and its security by a model whose citations are checked.

pub mod claims;
mod code;
pub mod leads;
pub mod pack;
mod probe;
pub mod readiness;
pub mod secrets;
pub mod security;

const MAX_FILE_BYTES: u64 = 32_000_000;
