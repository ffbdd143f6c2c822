//! The one test binary: Lodge through its real executable, with fakes for what lies outside.

// The bans keep Lodge's own code behind its gates. Tests stand outside them: they start processes and clients.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod support;

mod agent;
mod approvals;
mod architecture;
mod ask;
mod assistant;
mod backup;
mod calendar;
mod chat_approvals;
mod code;
mod delivery;
mod doctor;
mod export;
mod facts;
mod fake_telegram;
mod faults;
mod formats;
mod fuzz;
mod health;
mod hub;
mod import;
mod incidents;
mod ingest;
mod jobs;
mod judge;
mod leaks;
mod local_models;
mod mcp;
mod meaning;
mod memory;
mod merging;
mod models;
mod notes;
mod projects;
mod repeats;
mod research;
mod runs;
mod sandbox;
mod seo;
mod service;
mod start;
mod stats;
mod story;
mod tasks;
mod telegram;
mod vault;
mod web;
mod workflows;
mod year;
