//! Lodge, a personal knowledge hub. `docs/architecture.md` explains the layers.

pub mod clock;
pub mod dates;
pub mod error;
