//! Capturing notes, links, documents and speech.

mod daily;
mod documents;
mod voice;

use crate::support::{FakeTelegram, TestLodge};

const DAILY: &str = "lodge/vault/Daily/2027-03-01.md";
const NOW: &str = "2027-03-01T09:30:00+01:00";

fn with_bot() -> (TestLodge, FakeTelegram) {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(telegram.at(NOW));
    (lodge, telegram)
}
