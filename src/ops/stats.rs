//! Counting what got done against what was added.

use super::App;
use crate::error::Result;
pub use crate::hub::stats::{Period, Stats};

pub fn get(app: &App, period: Period) -> Result<Stats> {
    app.store.read(|db| Stats::of(db, period, app.moment()))
}
