//! Doing the stages in which a role reports, plans or builds.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::calls::Said;
use super::contract::Paths;
use super::stage::Expected;
use super::{Does, Outcome, Phase, Question, Reason, Run, Spec, Stage, Steps};
use crate::error::{Error, Result};
use crate::model::{Finding, Kind, text, words};
use crate::process::sandbox::Place;

/// The most findings that one stage files.
const MAX_FINDINGS: usize = 30;
/// Merely running the tests makes these in a project that has none yet.
const LOCK_FILES: [&str; 4] = ["Cargo.lock", "uv.lock", "Gemfile.lock", "package-lock.json"];

#[derive(Deserialize)]
struct Choice {
    options: Vec<MockUp>,
}

#[derive(Deserialize)]
pub(super) struct MockUp {
    name: String,
    #[serde(default)]
    rationale: String,
    pub html: String,
}

#[derive(Deserialize)]
struct Observations {
    findings: Vec<Observation>,
}

#[derive(Deserialize)]
struct Observation {
    title: String,
    #[serde(default)]
    evidence: Vec<String>,
    #[serde(default)]
    severity: u8,
}

/// Reads an answer whose schema may be the user's own.
pub(super) fn read<T: DeserializeOwned>(answer: &Value) -> Result<T, String> {
    T::deserialize(answer).map_err(|error| error.to_string())
}

/// What is wrong with an answer, beyond its schema. `done` counts the sprints that are committed.
fn vet(does: Does, done: usize, answer: &Value) -> Result<(), String> {
    match does {
        Does::Plan => read::<Spec>(answer)?.fault(done).map_or(Ok(()), Err),
        Does::Choose if read::<Choice>(answer)?.options.is_empty() => Err("it offers no option".into()),
        Does::File => read::<Observations>(answer).map(drop),
        _ => Ok(()),
    }
}

impl Steps<'_> {
    pub(super) fn do_stage(&self, run: &mut Run) -> Result<Outcome> {
        let Some(stage) = run.stage().cloned() else { return Ok(Outcome::Reached(Phase::Generated)) };
        match stage.does {
            Does::Build => self.build(run, &stage),
            Does::Check => self.check(run),
            Does::Judge => self.judge(run, &stage),
            Does::Gate => self.gate(run, &stage),
            // The planner comes in only when it is sent back to, which finds this answer there.
            Does::Plan if run.plan.is_contracted() && !run.state.results.contains_key(&stage.name) => {
                self.log(run, "The contract was filed with the subtask, so no plan is made.")?;
                run.state.results.insert(stage.name, serde_json::to_value(&run.state.spec)?);
                self.finish_stage(run)
            }
            Does::Report | Does::Plan | Does::Choose | Does::File => self.report(run, &stage),
        }
    }

    /// Whatever the role does to the worktree is thrown away.
    fn report(&self, run: &mut Run, stage: &Stage) -> Result<Outcome> {
        let worktree = self.worktree(run)?;
        // The evidence of a choice is about its mock-ups, so that comes afterwards.
        let material = match stage.does {
            Does::Choose => String::new(),
            _ => match self.gather(run, stage, &worktree)? {
                Ok(material) => material,
                Err(reason) => return self.send_back(run, reason),
            },
        };
        let done = run.state.sprint;
        let check = |answer: &Value| vet(stage.does, done, answer);
        let reply = self.consult(&self.call(run, stage, &worktree, &material)?, &worktree, &check)?;
        reply.take_in(run)?;
        let answer = match reply.said {
            Ok(answer) => answer,
            Err(reason) => return self.fail_attempt(run, reason),
        };
        run.state.results.insert(stage.name.clone(), answer.clone());
        match stage.does {
            Does::Plan => {
                let mut spec: Spec = read(&answer).map_err(Error::failed)?;
                if !spec.questions.is_empty() {
                    let unanswered = spec.questions.drain(..).map(|question| Question { answer: None, ..question });
                    run.state.questions.extend(unanswered);
                    return Ok(Outcome::Waits(Phase::Ready));
                }
                let committed = run.state.spec.iter().flat_map(|old| &old.sprints).take(done);
                spec.sprints.iter_mut().zip(committed).for_each(|(new, old)| new.clone_from(old));
                run.state.spec = Some(spec);
            }
            Does::Choose => {
                let Choice { options } = read(&answer).map_err(Error::failed)?;
                self.show_mock_ups(run, stage, &options)?;
                let describe = |option: &MockUp| format!("{}: {}", option.name, option.rationale);
                let (question, options) =
                    ("Which mock-up should be built?".into(), options.iter().map(describe).collect());
                run.state.questions.push(Question { question, options, answer: None });
                return Ok(Outcome::Waits(Phase::Finished));
            }
            Does::File => {
                let Observations { findings } = read(&answer).map_err(Error::failed)?;
                let findings = findings.into_iter().filter(|seen| !seen.title.trim().is_empty()).take(MAX_FINDINGS);
                self.noticed.borrow_mut().extend(findings.map(|seen| as_finding(run, seen)));
            }
            _ => {}
        }
        if stage.does != Does::Plan {
            self.keep_evidence(run, stage, &worktree)?;
        }
        self.finish_stage(run)
    }

    fn build(&self, run: &mut Run, stage: &Stage) -> Result<Outcome> {
        let worktree = self.worktree(run)?;
        let reply = self.consult(&self.call(run, stage, &worktree, "")?, &worktree, &|_| Ok(()))?;
        let going_on = reply.take_in(run);
        if stage.app {
            self.take_evidence(run, stage, &worktree)?;
        }
        if run.plan.workflow.builder() == Some(run.state.stage) {
            (run.state.attempts, run.state.heard) = (run.attempt(), reply.heard);
        }
        let tree = match worktree.snapshot() {
            Ok(tree) => tree,
            Err(error) => {
                return self
                    .fail_attempt(run, Reason::new("Git could not store the agent's files.").with(error.message));
            }
        };
        let before = std::mem::replace(&mut run.state.tree, tree.clone());
        let edits = run.state.edits.entry(stage.name.clone()).or_insert((before, String::new()));
        edits.1 = tree;
        let (began, is_unchanged) = (edits.0.clone(), edits.0 == edits.1);
        // The edits have been paid for, so a spent budget or a model that is down must not lose them.
        going_on?;
        run.state.remarks.remove(&stage.name);
        let dropped = Some(worktree.filled_submodules()?).filter(|folders| !folders.is_empty()).map(|folders| {
            Reason::new("It wrote into a submodule, which a run cannot change.").with(folders.join("\n"))
        });
        let fault = dropped.or(if stage.is_builder() { self.unresolved(run)? } else { None });
        let said: Said = match reply.said.and_then(|answer| fault.map_or(Ok(answer), Err)) {
            Ok(_) if run.state.is_afterthought && run.state.tree == super::steps::head_tree(run) => {
                run.state.stage = run.plan.workflow.stages.len();
                return Ok(Outcome::Passed(None));
            }
            // Git may have left the files of a conflict as the owner wants them.
            Ok(answer) if is_unchanged && run.has_taken_in_base() => Ok(answer),
            Ok(answer) if is_unchanged && !stage.optional && run.may_be_done_already() => {
                run.state.remarks.insert(stage.name.clone(), vec!["It found nothing left to change.".into()]);
                Ok(answer)
            }
            Ok(answer) if is_unchanged && !stage.optional && stage.checks != Expected::Fail => {
                Err(Reason::new("The agent made no change.")
                    .with(answer.as_str().map_or(answer.to_string(), Into::into)))
            }
            Ok(answer) => self.strays(run, stage, &Place::from(&worktree).subfolder(), &began)?.map_or(Ok(answer), Err),
            failed => failed,
        };
        match said {
            Err(reason) => return self.fail_attempt(run, reason),
            Ok(answer) => run.state.results.insert(stage.name.clone(), answer),
        };
        match stage.checks {
            Expected::Later => self.finish_stage(run),
            Expected::Pass if is_unchanged && stage.optional => self.finish_stage(run),
            Expected::Pass | Expected::Fail => Ok(Outcome::Reached(Phase::Generated)),
        }
    }

    /// Turns down edits outside the paths that a stage has been given.
    fn strays(&self, run: &Run, stage: &Stage, subfolder: &Path, began: &str) -> Result<Option<Reason>> {
        let allowed = run.paths(stage);
        if allowed.is_empty() {
            return Ok(None);
        }
        let paths = Paths::new(allowed).map_err(Error::invalid)?;
        let changed = self.repository.changes(began, &run.state.tree)?.into_iter().map(|change| change.path);
        let is_allowed = |path: &String| Path::new(path).strip_prefix(subfolder).is_ok_and(|path| paths.allow(path));
        let mut strays = Vec::new();
        for path in changed.filter(|path| !is_allowed(path)) {
            let inside = Path::new(&path).strip_prefix(subfolder).ok().and_then(Path::to_str);
            let lock = inside.filter(|inside| LOCK_FILES.contains(&inside.rsplit('/').next().unwrap_or_default()));
            let is_new = |lock| self.repository.files_at(began, &[lock], usize::MAX).map(|found| found.is_empty());
            if !lock.map_or(Ok(false), is_new)? {
                strays.push(path);
            }
        }
        let summary = format!("It edited {} outside its paths.", words::count(strays.len(), "file"));
        Ok((!strays.is_empty()).then(|| Reason::new(summary).with(strays.join("\n"))))
    }
}

impl Run {
    fn has_taken_in_base(&self) -> bool {
        let state = &self.state;
        state.follow_up.is_some() && state.change.is_none() && state.tree != state.base_tree
    }

    /// An earlier sprint may have done this one's work too, and a judge is to come who can tell.
    fn may_be_done_already(&self) -> bool {
        let is_judged = self.plan.workflow.stages.iter().skip(self.state.stage).any(|stage| stage.does == Does::Judge);
        self.state.sprint > 0 && is_judged && self.contract().is_some_and(|contract| !contract.criteria.is_empty())
    }

    /// What a build stage may edit. None means anything.
    pub(super) fn paths<'a>(&'a self, stage: &'a Stage) -> &'a [String] {
        self.contract().filter(|_| stage.paths.is_empty()).map_or(&stage.paths, |contract| &contract.paths)
    }
}

/// The same observation in a later run has the same key, so what the owner dropped stays dropped.
fn as_finding(run: &Run, seen: Observation) -> Finding {
    let plan = &run.plan;
    let key = text::short_hash(&[&text::keywords(&seen.title).join(" ")]);
    let mut finding = Finding {
        key: Some(format!("{}:{}:{key}", plan.workflow.name, plan.project.name)),
        domain: "code".into(),
        kind: Kind::Action,
        severity: seen.severity.clamp(1, 5),
        evidence: seen.evidence,
        ..Finding::task(text::one_line(seen.title.trim(), 200), run.now())
    };
    finding.evidence.push(format!("Seen by run {} in {}.", run.id, plan.project.name));
    // A model wrote it after reading what the app served.
    finding.details.untrusted = true;
    finding
}
