//! Fleets: asking for one, seeing it through, and reporting on it.

mod proposing;
mod report;
mod sailing;

pub use proposing::{Goal, ask, expand, load, save};
pub(super) use proposing::{drafts, preview, renewed};
pub use report::{ChildReport, Report, report};
pub(super) use sailing::{follow_closures, hold_all, launch, queue, turn_down};
pub use sailing::{stop, work};

use super::App;
use crate::error::{Error, Result};
use crate::llm::{Llm, RunBudget};
use crate::model::{FindingId, FleetId, Sensitivity};
use crate::pipeline::fleets::board::Note;
use crate::pipeline::fleets::models::Advisor;
use crate::pipeline::fleets::{self, Fleet};

/// The fleet of this number, or else the latest.
pub fn get(app: &App, id: Option<FleetId>) -> Result<Fleet> {
    let none = || Error::not_found("There has been no fleet yet.").hint("`lodge fleet expand GOAL` proposes one.");
    id.map_or_else(|| list(app, 1)?.pop().ok_or_else(none), |id| fleets::get(&app.store, id))
}

/// Newest first.
pub fn list(app: &App, limit: u32) -> Result<Vec<Fleet>> {
    fleets::latest(&app.store, limit)
}

/// The fleet that a finding stands for, once it is approved.
pub fn of_finding(app: &App, finding: FindingId) -> Result<Option<Fleet>> {
    fleets::of_finding(&app.store, finding)
}

/// A fleet's notes, of which those are private whose authors have become so since.
fn board_of(app: &App, fleet: &Fleet) -> Result<Vec<Note>> {
    let labelled = |note: &Note| -> Result<Option<Note>> {
        let author = crate::store::findings::find(&app.store, note.finding)?;
        let label = author.map(|author| app.config.privacy.sensitivity(&author).max(note.sensitivity));
        // An erased finding takes its notes along.
        Ok(label.map(|sensitivity| Note { sensitivity, ..note.clone() }))
    };
    fleet.progress.board.iter().map(labelled).filter_map(Result::transpose).collect()
}

fn advisor<'a>(app: &'a App, llm: &'a Llm, sensitivity: Sensitivity) -> Result<Advisor<'a>> {
    let model = llm.roster.require("planner", Some("strong"))?;
    Ok(Advisor { home: &app.home, llm, model, sensitivity, budget: RunBudget::fresh() })
}
