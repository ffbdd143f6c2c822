//! What the tests share: the harness around the binary, and the fakes.

mod daemon;
mod fixed_site;
mod json;
mod lodge;
pub mod models;
pub mod telegram;
mod terminal;
mod wait;
pub mod web;
pub mod workshop;

use std::path::PathBuf;

pub use daemon::Daemon;
pub use fixed_site::FixedSite;
pub use json::{column, fields};
pub use lodge::{Output, TestLodge};
pub use models::{FakeModel, Llama, Script};
pub use telegram::{FakeTelegram, Fault, Message};
pub use terminal::Terminal;
pub use wait::wait_for;
pub use web::FakeWeb;

/// The folder of public data sets, for tests marked `#[ignore]`.
pub fn public_data() -> PathBuf {
    std::env::var_os("LODGE_TEST_DATA").expect("set LODGE_TEST_DATA to the public data, as .ci/ignored does").into()
}
