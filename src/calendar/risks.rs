//! The findings that warn of a deadline that cannot be met.

use rusqlite::Connection;

use super::{Candidate, Reason};
use crate::clock::{Moment, Timestamp, When};
use crate::error::Result;
use crate::model::{Finding, FindingId, Kind, Privacy, text, words};
use crate::store::{Journal, findings};

const KEY: &str = "deadline-risk:";
/// Beyond so many at once, more warnings would bury the tasks that they are about.
pub const MAX_RAISED: usize = 50;

/// An open warning, with what its key says.
pub struct Risk {
    pub finding: Finding,
    /// See [`Candidate::identity`].
    pub task: String,
    /// The task's number, if the hub has it.
    pub about: Option<FindingId>,
    pub deadline: Timestamp,
}

pub fn is_risk(finding: &Finding) -> bool {
    finding.key.as_deref().is_some_and(|key| key.starts_with(KEY))
}

pub fn open(db: &Connection) -> Result<Vec<Risk>> {
    let keyed = "INDEXED BY findings_by_key WHERE key > ?1 AND key < ?1 || '~' AND closed_at IS NULL";
    let risk = |finding: Finding| {
        let [task, about, deadline] =
            finding.key.as_deref()?[KEY.len()..].split(':').collect::<Vec<_>>().try_into().ok()?;
        let (task, about, deadline) = (task.into(), about.parse().ok(), Timestamp(deadline.parse().ok()?));
        Some(Risk { finding, task, about, deadline })
    };
    Ok(findings::select(db, keyed, [KEY])?.into_iter().filter_map(risk).collect())
}

/// The warning for a task. Its key holds the deadline, so closing it silences this deadline and no later one.
pub fn warning(journal: &Journal<'_>, candidate: &Candidate, due: When, reason: Reason) -> Finding {
    let (task, moment) = (&candidate.finding, journal.moment);
    let number = candidate.number().map(|number| number.to_string()).unwrap_or_default();
    let minutes = super::plan::estimate_of(task, journal.config).into();
    let day = words::date(due.day(moment.zone), moment.today());
    let by = due.instant().map_or(day.clone(), |time| format!("{day} {}", words::clock(time, moment)));
    let name = if number.is_empty() { "It".into() } else { format!("#{number}") };
    let (cause, remedy) = match reason {
        Reason::BlockAfterDeadline => {
            ("its block in your calendar ends after that".into(), "Move the block or the deadline.")
        }
        Reason::BlockDeleted => (
            "you deleted its block, after which there is no room for it".into(),
            "Move the deadline, or plan again and adjust the plan to put the task back.",
        ),
        _ => (
            format!("your working hours have no room for it (~{}) by then", words::minutes(minutes)),
            "Move the deadline, shorten the task, or make room in the calendar.",
        ),
    };
    let mut risk = Finding {
        key: Some(format!("{KEY}{}:{number}:{}", candidate.identity(), due.ends(moment.zone).0)),
        domain: task.domain.clone(),
        kind: Kind::Risk,
        urgency: 5,
        severity: task.severity.max(3),
        evidence: vec![format!("{name} is due {by}, and {cause}."), remedy.into()],
        ..Finding::task(format!("Deadline at risk: {}", text::one_line(&task.title, 200)), moment.now)
    };
    journal.config.privacy.inherit(task, &mut risk);
    risk.details.untrusted = task.details.untrusted;
    let shown = journal.config.privacy.is_private(task).then(|| task.details.safe_title.clone().unwrap_or(name));
    risk.details.safe_title = shown.filter(|shown| shown != "It").map(|shown| format!("Deadline at risk: {shown}"));
    risk
}

impl Risk {
    /// Why it no longer stands, as far as can be told without planning.
    pub fn is_over(&self, task: Option<&Finding>, moment: Moment) -> Option<&'static str> {
        match task {
            _ if self.deadline <= moment.now => Some("the deadline has passed"),
            _ if self.about.is_none() => None,
            Some(task) if !task.status.is_closed() => {
                (task.due.map(|due| due.ends(moment.zone)) != Some(self.deadline)).then_some("the deadline has moved")
            }
            _ => Some("the task is closed"),
        }
    }

    /// Whether its task has become private since, which it has to follow.
    pub fn is_exposed(&self, task: &Finding, privacy: &Privacy) -> bool {
        privacy.is_private(task) && !privacy.is_private(&self.finding)
    }
}
