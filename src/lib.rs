//! Lodge, a personal knowledge hub. `docs/architecture.md` explains the layers.

pub mod approvals;
pub mod backup;
pub mod capture;
pub mod chart;
pub mod chat;
pub mod cli;
pub mod clock;
pub mod config;
pub mod daemon;
pub mod dates;
pub mod egress;
pub mod error;
pub mod files;
pub mod hub;
pub mod llm;
pub mod log;
pub mod model;
pub mod ops;
pub mod pipeline;
pub mod process;
pub mod schedule;
pub mod store;
pub mod tasks;
pub mod telegram;
pub mod transfer;
