//! The one test binary: Lodge through its real executable, with fakes for what lies outside.

// The bans keep Lodge's own code behind its gates. Tests stand outside them: they start processes and clients.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

#[allow(dead_code, unused_imports)]
mod support;

mod approvals;
mod chat_approvals;
mod export;
mod fake_telegram;
mod import;
mod ingest;
mod merging;
mod runs;
mod sandbox;
