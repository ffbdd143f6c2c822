//! Bringing the labels of findings up to date with what has changed outside the store.

use super::index::{self, Look};
use super::{App, vault};
use crate::error::Result;
use crate::model::Actor;
use crate::store::{findings, marks};

/// The private domains that subtasks were last labelled by.
const DOMAINS: &str = "private-domains";

/// Before findings are shown where private ones are not: a note may have become private while no daemon ran.
pub fn catch_up(app: &App) -> Result<()> {
    follow_domains(app)?;
    index::with(app, |index| vault::catch_up(app, index, Look::Quick, &mut |_, _| {})).map(drop)
}

/// Labels the subtasks of what a change of settings has made private.
pub fn follow_domains(app: &App) -> Result<()> {
    let privacy = &app.config.privacy;
    if marks::get::<Vec<String>>(&app.store, DOMAINS)?.as_deref() == Some(privacy.domains()) {
        return Ok(());
    }
    app.change(&Actor::Job("privacy".into()), |journal| {
        let parents = "WHERE id IN (SELECT parent FROM findings WHERE parent IS NOT NULL)";
        for parent in findings::select(&journal.tx, parents, [])?.iter().filter(|parent| privacy.is_private(parent)) {
            journal.label(findings::subtasks(&journal.tx, parent.id)?)?;
        }
        marks::set(journal.tx, DOMAINS, &privacy.domains())
    })
}
