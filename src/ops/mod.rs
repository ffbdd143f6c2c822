//! What a user can do, written once for all surfaces. This is the only place where features meet.

mod actions;
pub mod adjusting;
mod app;
pub mod approvals;
pub mod backup;
mod books;
pub mod checkboxes;
pub mod closing;
mod desk;
pub mod doctor;
pub mod egress;
pub mod export;
pub mod hub;
pub mod import;
pub mod import_job;
pub mod index;
pub mod jobs;
pub mod outbox;
pub mod presence;
mod previews;
pub mod projects;
mod reindex;
pub mod restore;
pub mod runs;
pub mod search;
pub mod service;
pub mod settings;
pub mod stats;
pub mod status;
pub mod tasks;
pub mod tick;
pub mod trouble;
pub mod vault;
pub mod worker;

pub use app::App;
pub use desk::Desk;
