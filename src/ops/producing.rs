//! Bringing the hub into line with what a producer sees in one scope.

use std::collections::HashSet;

use super::App;
use crate::error::Result;
use crate::model::{Actor, Finding, Status, words};
use crate::store::{Produced, findings};
use crate::tasks;

#[derive(Clone, Debug, Default)]
pub struct Reconciled {
    /// What was reported and the owner has not closed, in the order of the report.
    pub open: Vec<Finding>,
    /// Of those, how many are new or have come back.
    pub added: usize,
    pub updated: usize,
    /// Closed because their cause has gone.
    pub closed: usize,
}

impl Reconciled {
    /// "3 findings open: 1 new, 2 closed".
    pub fn summary(&self) -> String {
        format!("{} open: {} new, {} closed", words::count(self.open.len(), "finding"), self.added, self.closed)
    }
}

/// Stores `reported`, whose keys all begin with `scope`, and closes the scope's other findings that were `examined`.
///
/// What the owner closed or edited stays so. What was closed here opens again when its cause comes back.
pub fn reconcile(
    app: &App,
    producer: &str,
    scope: &str,
    reported: Vec<Finding>,
    examined: impl Fn(&Finding) -> bool,
) -> Result<Reconciled> {
    app.change(&Actor::Producer(producer.into()), |journal| {
        let within = "WHERE key >= ?1 AND key < ?1 || char(1114111) AND closed_at IS NULL";
        let before = findings::select(&journal.tx, within, [scope])?;
        let was_open: HashSet<_> = before.iter().map(|finding| finding.id).collect();
        let (mut reconciled, mut seen) = (Reconciled::default(), HashSet::new());
        for finding in reported.into_iter().filter(|finding| seen.insert(finding.key.clone())) {
            let (finding, produced) = journal.produce(finding)?;
            if !finding.status.is_closed() {
                let is_new = !was_open.contains(&finding.id);
                reconciled.added += usize::from(is_new);
                reconciled.updated += usize::from(!is_new && produced == Produced::Updated);
                reconciled.open.push(finding);
            }
        }
        for gone in before.iter().filter(|finding| !seen.contains(&finding.key) && examined(finding)) {
            // Closing one may have closed another, as its subtask.
            let stored = journal.get(gone.id)?;
            if stored.status.is_closed() {
                continue;
            }
            let closed = tasks::close(journal, &stored, Status::Done, Some("the cause has gone"))?.finding;
            // The owner may have started or snoozed it, but this status is the producer's to take back.
            let mut released = closed.clone();
            released.details.edited.remove("status");
            journal.save(&closed, released, "updated", None)?;
            reconciled.closed += 1;
        }
        Ok(reconciled)
    })
}
