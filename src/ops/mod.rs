//! What a user can do, written once for all surfaces. This is the only place where features meet.

mod app;
mod desk;
pub mod egress;
pub mod export;
pub mod hub;
pub mod import;
pub mod import_job;
pub mod jobs;
pub mod presence;
pub mod settings;
pub mod tasks;
pub mod tick;
pub mod trouble;

pub use app::App;
pub use desk::Desk;
