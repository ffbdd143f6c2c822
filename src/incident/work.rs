//! Going through an approved operation line by line. Each change of state is saved before the next thing happens.

use serde::{Deserialize, Serialize};

use super::timeline::{self, Entry, Kind};
use super::{Change, Incident, Line, Operation, Part, Purpose, Status, inverse_text};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Actor, ApprovalId};
use crate::store::Tx;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    pub approval: ApprovalId,
    /// Its lines are those that are still to do.
    pub operation: Operation,
    /// The first line has begun. A new worker that finds this set cannot know what came of it.
    pub is_under_way: bool,
    /// No further line begins.
    pub is_stopping: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    /// The timeline's entry that tells of it.
    pub entry: usize,
    /// The work that waits until the owner says whether its first line took effect.
    pub unanswered: Option<Work>,
}

impl Setback {
    pub fn is_question(&self) -> bool {
        self.unanswered.is_some()
    }
}

/// What came of a line. The texts say how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Failed(String),
    Unknown(String),
}

impl Line {
    pub fn is_check(&self) -> bool {
        matches!(self.part, Part::Precondition | Part::Postcondition)
    }
}

impl Incident {
    pub fn take_on(&mut self, approval: ApprovalId, operation: Operation) {
        self.work = Some(Work { approval, operation, is_under_way: false, is_stopping: false });
        self.setback = None;
        self.set_status(Status::Remediating);
    }

    /// Marks the first line as begun, and records the inverse of the change that begins with it.
    pub fn begin_line(&mut self, tx: Tx<'_>, now: Timestamp) -> Result<()> {
        let Some(work) = &mut self.work else { return Ok(()) };
        work.is_under_way = true;
        let Some(line) = work.operation.lines.first_mut() else { return Ok(()) };
        let Some(inverse) = line.records.take() else { return Ok(()) };
        let text = format!("Change {} ({}): {}", self.changes.len() + 1, line.step, inverse_text(&inverse));
        let (title, variables) = (line.step.clone(), line.variables.clone());
        self.changes.push(Change { title, inverse, variables, is_complete: false, is_restored: false, undone: 0 });
        timeline::append(tx, self.id, Entry::new(Kind::Inverse, &actor(), text, now)).map(drop)
    }

    /// Records what came of the first line. Anything but success ends the work.
    pub fn end_line(&mut self, tx: Tx<'_>, outcome: Outcome, output: String, now: Timestamp) -> Result<()> {
        let Some(mut work) = self.work.take().filter(|work| !work.operation.lines.is_empty()) else { return Ok(()) };
        work.is_under_way = false;
        let line = work.operation.lines[0].clone();
        let (kind, what) = match line.part {
            Part::Precondition => (Kind::Check, "precondition "),
            Part::Postcondition => (Kind::Check, "postcondition "),
            Part::Execute => (Kind::Action, ""),
            Part::Inverse(_) => (Kind::Rollback, ""),
        };
        let record = |kind, how: &str| {
            let text = format!("{}: {what}{}{how}", line.step, line.instruction);
            timeline::append(tx, self.id, Entry { output, ..Entry::new(kind, &actor(), text, now) })
        };
        let (how, is_open_question) = match outcome {
            Outcome::Done => {
                record(kind, "")?;
                match line.part {
                    Part::Inverse(number) => self.changes[number - 1].undone += 1,
                    _ if line.completes => {
                        self.changes.last_mut().into_iter().for_each(|change| change.is_complete = true)
                    }
                    _ => {}
                }
                work.operation.lines.remove(0);
                self.work = Some(work);
                return Ok(());
            }
            Outcome::Unknown(how) if !line.is_check() => (format!(" — {how}, so its outcome is unknown"), true),
            Outcome::Unknown(how) | Outcome::Failed(how) => (format!(" — {how}"), false),
        };
        self.setback =
            Some(Setback { entry: record(Kind::Failure, &how)?, unanswered: is_open_question.then_some(work) });
        self.set_status(Status::Investigating);
        Ok(())
    }

    /// Ends work that has no line left or was stopped, and gives the operation to ask about next.
    pub fn finish_work(&mut self) -> Option<Operation> {
        let Work { operation, is_stopping, .. } = self.work.take()?;
        let goes_on = !is_stopping && !operation.later.is_empty();
        let is_changed =
            operation.purpose != Purpose::Rollback && self.changes.iter().any(|change| !change.is_undone());
        self.set_status(if is_changed { Status::Monitoring } else { Status::Investigating });
        goes_on.then(|| operation.advanced())
    }
}

fn actor() -> Actor {
    Actor::Producer("lodge".into())
}
