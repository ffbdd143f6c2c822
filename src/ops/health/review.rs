//! Putting what the review sees into the hub.

use super::{database, writer};
use crate::error::Result;
use crate::health::review;
use crate::model::{Actor, Card, Finding, Notice, Status, words};
use crate::ops::App;
use crate::store::{self, Journal, Produced, Store, findings, history};
use crate::tasks;

#[derive(Clone, Debug, Default)]
pub struct Reviewed {
    /// What the review sees now and the owner has not closed, the weightiest first.
    pub open: Vec<Finding>,
    pub added: usize,
    pub updated: usize,
    /// Closed because a later result settled them.
    pub resolved: usize,
}

pub fn run(app: &App) -> Result<Reviewed> {
    if !store::health::exists(&app.home) {
        return Ok(Reviewed::default());
    }
    let (_writer, db) = (writer(app)?, database(app)?);
    report(app, &db, observe(app, &db)?)
}

/// What the review sees, as findings.
pub(super) fn observe(app: &App, db: &Store) -> Result<Vec<Finding>> {
    let seen = db.read(|db| review::observe(db, app.moment()))?;
    db.write(|tx| seen.iter().map(|own| own.finding(tx, app.now())).collect())
}

/// Brings the hub in line with all that the review sees.
pub(super) fn report(app: &App, db: &Store, reported: Vec<Finding>) -> Result<Reviewed> {
    let (mut reviewed, mut settled) = (Reviewed::default(), review::keys_of_lab_findings(db)?);
    settled.retain(|key| reported.iter().all(|finding| finding.key.as_ref() != Some(key)));
    app.change(&actor(), |journal| {
        for mut finding in reported {
            if let Some(stored) = findings::by_key(&journal.tx, finding.key.as_deref().unwrap_or_default())? {
                if stored.status.is_closed() {
                    if !was_settled_wrongly(journal, &stored)? {
                        continue;
                    }
                    journal.change(stored.id, "reopened", |stored| {
                        stored.set_status(Status::Open, app.now());
                        Ok(())
                    })?;
                }
                finding.tags = stored.tags;
            }
            let (finding, produced) = journal.produce(finding)?;
            reviewed.added += usize::from(produced == Produced::Added);
            reviewed.updated += usize::from(produced == Produced::Updated);
            reviewed.open.push(finding);
        }
        for key in settled {
            let is_current = |finding: &Finding| !finding.status.is_closed() && finding.surfaced_at <= app.now();
            if let Some(finding) = findings::by_key(&journal.tx, &key)?.filter(is_current) {
                tasks::close(journal, &finding, Status::Done, Some("A later result settled it."))?;
                reviewed.resolved += 1;
            }
        }
        Ok(())
    })?;
    reviewed.open.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), finding.id));
    Ok(reviewed)
}

pub(super) fn actor() -> Actor {
    Actor::Producer("health-review".into())
}

/// Whether the review itself closed a finding that it now sees again, as when the result that settled it was corrected.
/// What anyone else has closed stays so.
fn was_settled_wrongly(journal: &Journal<'_>, finding: &Finding) -> Result<bool> {
    let closing = history::last_change_of_status(&journal.tx, finding.id)?;
    Ok(closing.is_some_and(|entry| entry.actor == actor().to_string() && entry.at <= journal.moment.now))
}

/// The weekly job's note, and its message if there is news. Both hold counts alone.
pub fn job(app: &App) -> Result<(String, Option<Notice>)> {
    let added = run(app)?.added;
    let news = words::count(added, "new finding");
    let mut card = Card::of(format!("The health review has {news}. Read on your machine: "));
    card.code("lodge medical review");
    Ok((news, (added > 0).then(|| card.into())))
}
