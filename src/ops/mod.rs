//! What a user can do, written once for all surfaces. This is the only place where features meet.

mod app;

pub use app::App;
