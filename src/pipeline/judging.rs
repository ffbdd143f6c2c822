//! The stages that can veto work: judges, their panels, and gates. None of them can pass what a check has failed.

use serde::Deserialize;
use serde_json::Value;

use super::calls::Reply;
use super::stages::read;
use super::steps::head_tree;
use super::{Outcome, Part, Reason, Run, Stage, Steps, prompt};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Finding, words};
use crate::process::git::{FileChange, Repository, Worktree};
use crate::store::Store;

/// What a gate is shown.
pub struct Inspection<'a> {
    pub run: &'a Run,
    /// The role that its stage names, if any.
    pub part: Option<&'a Part>,
    pub repository: &'a Repository,
    /// It holds `tree`.
    pub worktree: &'a Worktree<'a>,
    /// The commit that the work builds on.
    pub base: &'a str,
    pub tree: &'a str,
    pub files: &'a [FileChange],
}

#[derive(Debug, Default)]
pub struct Ruling {
    /// Any one sends the work back.
    pub objections: Vec<String>,
    /// Keyed findings to file, whatever becomes of the work.
    pub noticed: Vec<Finding>,
}

#[derive(Deserialize)]
struct Verdict {
    #[serde(default)]
    criteria: Vec<Assessment>,
    #[serde(default)]
    problems: Vec<Problem>,
    #[serde(default)]
    summary: String,
    verdict: String,
}

#[derive(Deserialize)]
struct Assessment {
    criterion: usize,
    evidence: String,
    met: bool,
}

#[derive(Deserialize)]
struct Problem {
    detail: String,
    #[serde(default)]
    location: String,
    /// Anything but `minor` blocks.
    severity: String,
}

impl Verdict {
    /// Why the work cannot pass. A pass that names an unmet criterion or a blocking problem is none.
    fn objections(&self) -> Vec<String> {
        let unmet = self.criteria.iter().filter(|assessment| !assessment.met);
        let unmet =
            unmet.map(|assessment| format!("Criterion {} is not met: {}", assessment.criterion, assessment.evidence));
        let mut objections: Vec<String> = unmet.chain(self.problems(false)).collect();
        if objections.is_empty() && self.verdict != "pass" {
            objections.push(self.summary.clone());
        }
        objections
    }

    fn problems(&self, minor: bool) -> impl Iterator<Item = String> {
        self.problems.iter().filter(move |problem| (problem.severity == "minor") == minor).map(|problem| {
            if problem.location.is_empty() {
                problem.detail.clone()
            } else {
                format!("{}: {}", problem.location, problem.detail)
            }
        })
    }
}

/// A verdict has to give evidence for each of this many criteria.
fn vet(answer: &Value, criteria: usize) -> Result<(), String> {
    let verdict: Verdict = read(answer)?;
    let has_evidence = |number: &usize| {
        verdict
            .criteria
            .iter()
            .any(|assessment| assessment.criterion == *number && !assessment.evidence.trim().is_empty())
    };
    (1..=criteria)
        .find(|number| !has_evidence(number))
        .map_or(Ok(()), |number| Err(format!("criterion {number} has no evidence")))
}

impl Steps<'_> {
    pub(super) fn judge(&self, run: &mut Run, stage: &Stage) -> Result<Outcome> {
        let worktree = self.worktree(run)?;
        let evidence = match self.gather(run, stage, &worktree)? {
            Ok(evidence) => evidence,
            Err(reason) => return self.send_back(run, reason),
        };
        let from = if run.plan.options.start.is_some() { &run.state.base } else { head_tree(run) };
        let patch = self.repository.patch(from, &run.state.tree)?;
        let material =
            prompt::for_judging(run, &String::from_utf8_lossy(&patch), &self.weakened_tests(run)?) + &evidence;
        let replies = self.hear_panel(run, stage, &worktree, &material)?;
        replies.iter().try_for_each(|(_, reply)| reply.take_in(run))?;
        self.keep_evidence(run, stage, &worktree)?;

        let (mut objections, mut remarks, mut silence) = (Vec::new(), Vec::new(), None);
        for (lens, reply) in replies {
            let answer = match reply.said {
                Ok(answer) => answer,
                Err(reason) => {
                    silence = Some(reason);
                    continue;
                }
            };
            let verdict: Verdict = read(&answer).map_err(Error::failed)?;
            let by = lens.map(|lens| format!("({lens}) ")).unwrap_or_default();
            objections.extend(verdict.objections().into_iter().map(|objection| format!("{by}{objection}")));
            remarks.extend(verdict.problems(true).map(|remark| format!("{by}{remark}")));
            if lens.is_none() {
                run.state.results.insert(stage.name.clone(), answer);
            }
        }
        match silence {
            // A judge that gives no verdict has not passed the work, but the builder is not at fault.
            Some(reason) if objections.is_empty() => self.fail_attempt(run, reason),
            _ => {
                run.state.remarks.insert(stage.name.clone(), remarks);
                self.rule(run, stage, &objections)
            }
        }
    }

    /// The replies of the judge and of its lenses, which all work at once and see nothing of each other.
    fn hear_panel<'s>(
        &self,
        run: &Run,
        stage: &'s Stage,
        worktree: &Worktree<'_>,
        material: &str,
    ) -> Result<Vec<(Option<&'s str>, Reply)>> {
        let (call, home) = (&self.call(run, stage, worktree, material)?, self.home);
        let weighs_criteria = call.schema().is_some_and(|schema| !schema["properties"]["criteria"].is_null());
        let criteria = run.contract().filter(|_| weighs_criteria).map_or(0, |contract| contract.criteria.len());
        std::thread::scope(|scope| {
            let look = |(lens, focus): (&'s String, &'s String)| {
                let work =
                    move || call.make(&Store::open(home)?, Some((lens, focus)), Vec::new(), &|answer| vet(answer, 0));
                (lens.as_str(), scope.spawn(work))
            };
            let lenses: Vec<_> = stage.lenses.iter().map(look).collect();
            let mut replies = vec![(None, self.consult(call, worktree, &|answer| vet(answer, criteria))?)];
            for (lens, thread) in lenses {
                replies.push((
                    Some(lens),
                    thread.join().map_err(|_| Error::failed(format!("The lens {lens} broke off.")))??,
                ));
            }
            Ok(replies)
        })
    }

    pub(super) fn gate(&self, run: &mut Run, stage: &Stage) -> Result<Outcome> {
        self.log(run, &format!("Gate: {}", stage.gate))?;
        let (worktree, state) = (&self.worktree(run)?, &run.state);
        let files = &self.repository.changes(&state.base, &state.tree)?;
        let part = self.part(run, stage)?;
        let inspection = Inspection {
            run,
            part: part.as_ref(),
            repository: self.repository,
            worktree,
            base: &state.base,
            tree: &state.tree,
            files,
        };
        match (self.supplies.gate)(&stage.gate, &inspection) {
            Ok(ruling) => {
                self.noticed.borrow_mut().extend(ruling.noticed);
                self.rule(run, stage, &ruling.objections)
            }
            Err(error) if error.kind == ErrorKind::Store => Err(error),
            Err(error) => {
                let summary = format!("The {} gate could not finish, so the work has not passed.", stage.gate);
                Ok(Outcome::Failed(Reason::new(summary).with(error.to_string())))
            }
        }
    }

    fn rule(&self, run: &mut Run, stage: &Stage, objections: &[String]) -> Result<Outcome> {
        if objections.is_empty() {
            return self.finish_stage(run);
        }
        let summary = format!(
            "The stage {} turned the work down, with {}.",
            stage.name,
            words::count(objections.len(), "objection")
        );
        self.send_back(run, Reason::new(summary).with(objections.join("\n")))
    }
}
