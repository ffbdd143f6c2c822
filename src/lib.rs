//! Lodge, a personal knowledge hub. `docs/architecture.md` explains the layers.

pub mod clock;
pub mod config;
pub mod dates;
pub mod egress;
pub mod error;
pub mod files;
pub mod log;
pub mod model;
pub mod ops;
pub mod store;
