//! The services that have live data, each behind its axis.

pub mod answers;
pub mod dataforseo;
pub mod search_console;
