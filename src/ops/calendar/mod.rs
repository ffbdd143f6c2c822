//! The calendar: seeing it, planning into it and writing to it.

mod candidates;
mod planning;
mod sources;
mod writing;

pub use candidates::outranked;
pub use planning::{adjusted, check_deadlines, export, keep_input, plan, propose, read_wishes, replace_adjusted};
pub(super) use sources::refresh_by_job;
pub use sources::{Addition, add, list, refresh, remove};
pub use writing::{Applied, Progress, apply, follow_up, proposal_of, unwritten};
pub(super) use writing::{abandon, queue, upkeep};

use std::path::PathBuf;

use super::App;
use crate::calendar::sources::{Calendars, Reach, Source};
use crate::calendar::{Reading, Span};
use crate::error::Result;
use crate::model::FindingId;

impl App {
    fn calendars(&self) -> Calendars<'_> {
        Calendars::new(&self.home, &self.config, self.clock)
    }
}

/// What these files hold in a window, or without any, the owner's calendars.
pub fn read(app: &App, window: Span, files: &[PathBuf]) -> Reading {
    let calendars = app.calendars();
    let sources =
        if files.is_empty() { calendars.all() } else { files.iter().map(|path| Source::given(path)).collect() };
    calendars.read(&sources, window, Reach::Network)
}

/// Today's events, without waiting for any network.
pub fn today(app: &App) -> Reading {
    glance(app, Span::of_days(app.moment().today(), 1, app.config.zone))
}

/// The events in a window, without waiting for any network.
pub fn glance(app: &App, window: Span) -> Reading {
    let calendars = app.calendars();
    calendars.read(&calendars.all(), window, Reach::Copies)
}

/// The finding that one of Lodge's blocks is for.
pub fn finding_of(app: &App, uid: &str) -> Result<Option<FindingId>> {
    let find =
        |source: &Source| crate::calendar::blocks::finding_of(&app.store, &source.id(&app.home), uid).transpose();
    app.calendars().all().iter().find_map(find).transpose()
}
