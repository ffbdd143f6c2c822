//! Runs as rows.

use rusqlite::{Connection, Row, params};
use serde::Serialize;
use strum::{Display, EnumString};

use super::{Change, Contract, Phase, Plan, Stage, State, Step};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::llm::RunBudget;
use crate::model::{Finding, FindingId, Privacy, RunId, Sensitivity, sql_as_text};
use crate::store::{Sql, Tx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Queued,
    Running,
    /// For the owner's answer, or for an approval at a checkpoint.
    Waiting,
    Paused,
    /// Its change is checked and on its branch, or it has done work that changes nothing.
    Passed,
    Merged,
    Failed,
    Stopped,
    Discarded,
}

sql_as_text!(Status);

impl Status {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    /// It is at work, or will go on when the owner lets it.
    pub fn is_under_way(self) -> bool {
        self.is_active() || matches!(self, Self::Waiting | Self::Paused)
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub status: Status,
    pub plan: Plan,
    pub state: State,
    pub created_at: Timestamp,
    /// Never goes back, although `--now` may have put it ahead of the clock.
    pub updated_at: Timestamp,
    revision: i64,
}

impl Run {
    pub fn finding(&self) -> FindingId {
        self.plan.task.finding
    }

    pub fn findings(&self) -> Vec<FindingId> {
        self.plan.tasks().map(|task| task.finding).collect()
    }

    pub fn next_step(&self) -> Option<Step> {
        super::next(self.status, &self.state, self.attempt() <= self.plan.workflow.attempts)
    }

    /// It is under way, or its change waits to be merged.
    pub fn is_unfinished(&self) -> bool {
        self.status.is_under_way() || self.status == Status::Passed && self.state.change.is_some()
    }

    /// None once the sprint's stages are done.
    pub fn stage(&self) -> Option<&Stage> {
        self.plan.workflow.stages.get(self.state.stage)
    }

    /// Which attempt the stage is on.
    pub fn attempt(&self) -> u32 {
        self.stage().and_then(|stage| self.state.setbacks.get(&stage.name)).map_or(1, |setbacks| setbacks + 1)
    }

    pub fn sprints(&self) -> usize {
        self.state.spec.as_ref().filter(|_| self.plan.workflow.has_sprints()).map_or(1, |spec| spec.sprints.len())
    }

    /// The contract that binds the current stage.
    pub fn contract(&self) -> Option<&Contract> {
        let is_bound = self.state.stage >= self.plan.workflow.first_of_sprint && self.state.follow_up.is_none();
        self.state.spec.as_ref().filter(|_| is_bound)?.sprints.get(self.state.sprint)
    }

    /// All its model calls and agents share one cap.
    pub fn budget(&self) -> RunBudget {
        RunBudget { key: format!("run-{}", self.id), cap: None }
    }

    /// What its roles last said of their work. It is as private as its finding.
    pub fn summary(&self) -> String {
        let (stages, first) = (&self.plan.workflow.stages, self.plan.workflow.first_of_sprint);
        let seen = |from: usize, count: usize| stages.iter().skip(from).take(count).filter(|stage| !stage.blind);
        let mut names: Vec<String> = seen(0, first).map(|stage| stage.name.clone()).collect();
        for sprint in 1..=self.state.sprint {
            names.extend(seen(first, stages.len()).map(|stage| super::flow::name_in_sprint(sprint, &stage.name)));
        }
        names.extend(seen(first, stages.len()).map(|stage| stage.name.clone()));
        let said = names.iter().filter_map(|name| {
            let result = self.state.results.get(name)?;
            let text = result.as_str().or(result["summary"].as_str())?.trim();
            (!text.is_empty()).then(|| format!("{name}: {text}"))
        });
        said.collect::<Vec<_>>().join("\n")
    }

    pub fn change(&self) -> Result<&Change> {
        self.state.change.as_ref().ok_or_else(|| {
            Error::refused(format!("Run {} has no change that passed the checks.", self.id))
                .hint(format!("`lodge runs show {}` says how far it came.", self.id))
        })
    }

    /// The time for its worker: the real one, but never one before the run's last change.
    pub fn now(&self) -> Timestamp {
        Timestamp::now().max(self.updated_at)
    }

    /// What it is doing, in words that any surface may show.
    pub fn activity(&self) -> Option<String> {
        let attempt = |number: u32| format!("attempt {number} of {}", self.plan.workflow.attempts);
        let sprint = match self.sprints() {
            sprints @ 2.. if self.contract().is_some() => format!("sprint {} of {sprints}, ", self.state.sprint + 1),
            _ => String::new(),
        };
        Some(match (self.next_step().filter(|_| self.status.is_active())?, self.stage()) {
            (Step::Prepare | Step::Stage | Step::Advance, _) if self.status == Status::Queued => {
                "waiting for its turn".into()
            }
            (Step::Prepare | Step::Advance | Step::Ask, _) => "starting".into(),
            (Step::Stage, Some(stage)) => {
                let is_main = self.plan.workflow.builder() == Some(self.state.stage);
                let what = if is_main { attempt(self.attempt()) } else { stage.name.clone() };
                match self.plan.cast.get(&stage.role) {
                    Some(part) => format!("{sprint}{what}: {} is working", part.performer.name),
                    None => format!("{sprint}{what}: checking"),
                }
            }
            (Step::Check, _) if self.state.phase == Phase::Combined => "checking again before the merge".into(),
            (Step::Check, _) => format!("{sprint}{}: checking", attempt(self.state.attempts)),
            (Step::Stage | Step::GiveUp(_) | Step::Publish(_) | Step::Tidy, _) => "finishing".into(),
            (Step::Combine | Step::Land, _) => format!("merging into {}", self.plan.project.branch),
        })
    }

    /// Gives it more to do.
    pub fn queue(&mut self, phase: Phase) {
        self.status = Status::Queued;
        self.state = State { phase, reason: None, starts: 0, tidy: false, ..std::mem::take(&mut self.state) };
    }

    /// Takes on the label of a finding that has become private. A label is never taken off.
    pub fn raise_sensitivity(&mut self, sensitivity: Sensitivity) {
        if sensitivity > self.plan.task.sensitivity {
            self.plan.task.sensitivity = sensitivity;
            if self.state.change.is_none() {
                self.state.branch = self.branch_name();
            }
        }
    }

    /// Passes its label on to a finding that was derived from its work.
    pub fn label(&self, finding: &mut Finding) {
        if self.plan.task.sensitivity == Sensitivity::Private {
            finding.add_tag(Privacy::TAG);
        }
    }

    /// Branches get pushed, so a private task's words stay out of the name.
    fn branch_name(&self) -> String {
        let task = &self.plan.task;
        let title = if task.sensitivity == Sensitivity::Private { "" } else { &task.title };
        let words = title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| (1..=20).contains(&word.len()) && word.is_ascii());
        let slug: String = words.take(5).map(|word| format!("-{}", word.to_ascii_lowercase())).collect();
        format!("lodge/run-{}{slug}", self.id)
    }

    /// Whether the stored run is still the one that was read.
    pub fn is_current(&self, db: &Connection) -> Result<bool> {
        db.value("SELECT EXISTS (SELECT 1 FROM runs WHERE id = ? AND revision = ?)", (self.id, self.revision))
    }

    /// Takes up a pause or a resumption that came during a step.
    pub fn refresh_status(&mut self, db: &Connection) -> Result<()> {
        self.status = db.value("SELECT status FROM runs WHERE id = ?", [self.id])?;
        Ok(())
    }

    /// Changes the status alone, so that a step that is under way still counts when it ends.
    pub fn set_status(&mut self, tx: Tx<'_>, status: Status) -> Result<()> {
        self.status = status;
        let sql = "UPDATE runs SET status = ?, has_work = ? WHERE id = ?";
        tx.run(sql, params![status, self.next_step().is_some(), self.id]).map(drop)
    }

    pub fn save(&mut self, tx: Tx<'_>, now: Timestamp) -> Result<()> {
        self.updated_at = self.updated_at.max(now.whole_seconds());
        self.revision += 1;
        let Self { id, status, plan, state, updated_at, revision, .. } = &*self;
        let sql = "UPDATE runs SET status = ?, plan = ?, state = ?, updated_at = ?, revision = ?, has_work = ?, \
            unfinished = ? WHERE id = ?";
        let (has_work, unfinished) = (self.next_step().is_some(), self.is_unfinished());
        tx.run(sql, params![status, plan, state, updated_at, revision, has_work, unfinished, id]).map(drop)
    }
}

/// Stores a queued run.
pub fn create(tx: Tx<'_>, plan: &Plan, now: Timestamp) -> Result<Run> {
    let sql = "INSERT INTO runs VALUES (NULL, ?1, 'queued', ?2, '{}', ?3, ?3, 0, 1, 1)";
    tx.run(sql, params![plan.task.finding, plan, now.whole_seconds()])?;
    let mut run = get(&tx, RunId(tx.last_insert_rowid()))?;
    (run.state.branch, run.state.hold) = (run.branch_name(), plan.options.hold.clone());
    run.save(tx, now)?;
    Ok(run)
}

const SELECT: &str = "SELECT id, status, plan, state, created_at, updated_at, revision FROM runs";

fn read(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get(0)?,
        status: row.get(1)?,
        plan: row.get(2)?,
        state: row.get(3)?,
        created_at: row.get(4)?,
        updated_at: row.get(5)?,
        revision: row.get(6)?,
    })
}

/// None too if its finding has been erased.
pub fn find(db: &Connection, id: RunId) -> Result<Option<Run>> {
    db.first(&format!("{SELECT} WHERE id = ?"), [id], read)
}

pub fn get(db: &Connection, id: RunId) -> Result<Run> {
    find(db, id)?
        .ok_or_else(|| Error::not_found(format!("There is no run {id}.")).hint("`lodge runs list` shows them all."))
}

/// Newest first.
pub fn latest(db: &Connection, limit: Option<u32>) -> Result<Vec<Run>> {
    db.all(&format!("{SELECT} ORDER BY id DESC LIMIT coalesce(?, -1)"), [limit], read)
}

/// Those that worked on a finding, alone or among others. Newest first.
pub fn including(db: &Connection, finding: FindingId) -> Result<Vec<Run>> {
    let shared = "SELECT r.id FROM runs r INDEXED BY runs_shared, json_each(r.plan, '$.others') other \
        WHERE json_array_length(r.plan, '$.others') > 0 AND other.value ->> 'finding' = ?1";
    db.all(&format!("{SELECT} WHERE finding = ?1 OR id IN ({shared}) ORDER BY id DESC"), [finding], read)
}

/// Those whose first finding it is. Newest first.
pub fn of_finding(db: &Connection, finding: FindingId) -> Result<Vec<Run>> {
    db.all(&format!("{SELECT} WHERE finding = ? ORDER BY id DESC"), [finding], read)
}

/// Those that are under way or waiting to be merged.
pub fn unfinished(db: &Connection) -> Result<Vec<Run>> {
    db.all(&format!("{SELECT} WHERE unfinished ORDER BY id"), [], read)
}

/// The findings of the unfinished ones.
pub fn findings(db: &Connection) -> Result<Vec<FindingId>> {
    db.all("SELECT finding FROM runs WHERE unfinished", [], |row| row.get(0))
}

/// Those that may have a worker now, when `at_once` runs can be under way. A merge never waits for a place.
pub fn in_turn(db: &Connection, at_once: usize) -> Result<Vec<RunId>> {
    let sql = "SELECT id, status, state ->> 'phase' IS 'approved' FROM runs INDEXED BY runs_with_work WHERE has_work \
        ORDER BY updated_at, id";
    let runs: Vec<(RunId, Status, bool)> = db.all(sql, [], |row| row.try_into())?;
    let free = at_once.saturating_sub(runs.iter().filter(|(_, status, _)| *status == Status::Running).count());
    let (waiting, going): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|(_, status, is_merge)| *status == Status::Queued && !is_merge);
    Ok(going.into_iter().chain(waiting.into_iter().take(free)).map(|(id, ..)| id).collect())
}

/// Those that need a worker.
pub fn with_work(db: &Connection) -> Result<Vec<RunId>> {
    db.all("SELECT id FROM runs WHERE has_work", [], |row| row.get(0))
}
