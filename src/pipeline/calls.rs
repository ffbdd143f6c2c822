//! Calling on a stage's role, with what it does going into the run's log.

use serde_json::Value;

use super::events::{self, EventId, Kind};
use super::{Does, Part, Reason, Run, Stage, Steps, evidence, guidance, outline, prompt};
use crate::agent::{self, Agents, Assignment, Event, HaltCause, Labels, Observer, Tool, Workspace};
use crate::config::Provider;
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::model::{Usd, words};
use crate::process::Transcript;
use crate::process::git::Worktree;
use crate::process::sandbox::Place;
use crate::store::Store;

/// How much of a tool's result the log keeps.
const TOOL_BYTES: usize = 4 << 10;

/// A role's answer, which is its text if it has no schema, or why it gave none.
pub(super) type Said = Result<Value, Reason>;
/// Says what is wrong with an answer that fits its schema.
pub(super) type Check<'a> = &'a (dyn Fn(&Value) -> Result<(), String> + Sync);

/// One part of a run's log, under its heading.
pub(super) struct Log<'a> {
    store: &'a Store,
    run: &'a Run,
    heading: EventId,
    /// The latest message, which is the answer unless a call follows it.
    aside: Option<String>,
    /// The call whose result is still to come.
    call: Option<EventId>,
    /// The last of the owner's words that the role has. None if it is to hear none.
    heard: Option<EventId>,
}

impl<'a> Log<'a> {
    pub fn open(store: &'a Store, run: &'a Run, heading: &str) -> Result<Self> {
        let heading = store.write(|tx| events::record(tx, run.id, heading, run.now()))?;
        Ok(Self { store, run, heading, aside: None, call: None, heard: None })
    }

    fn add(&self, kind: Kind, text: &str, output: &str) -> Result<EventId> {
        self.store.write(|tx| events::add(tx, self.run.id, kind, text, output, self.run.now()))
    }

    fn keep(&mut self, event: &Event) -> Result<()> {
        let line = || event.line().unwrap_or_default();
        match event {
            Event::Output(output) => self.store.write(|tx| events::set_output(tx, self.heading, output)),
            Event::Text(text) => {
                self.aside = Some(Transcript::clip(text.trim(), TOOL_BYTES)).filter(|text| !text.is_empty());
                Ok(())
            }
            Event::Call { .. } => {
                if let Some(aside) = self.aside.take() {
                    self.add(Kind::Agent, "It says:", &aside)?;
                }
                self.add(Kind::Agent, &line(), "").map(|call| self.call = Some(call))
            }
            Event::Result { output, .. } => {
                let output = Transcript::clip(output, TOOL_BYTES);
                match self.call.take() {
                    Some(call) => self.store.write(|tx| events::set_output(tx, call, &output)),
                    None => self.add(Kind::Agent, &line(), &output).map(drop),
                }
            }
            Event::Note(note) => self.add(Kind::Agent, note, "").map(drop),
            // The cost is summed up with the answer.
            Event::Piece(_) | Event::Cost { .. } => Ok(()),
        }
    }
}

/// Ends a program with its run, and logs nothing.
pub(super) struct Leash<'a>(pub &'a Store, pub &'a Run);

impl Observer for Leash<'_> {
    fn stopped(&mut self) -> bool {
        !self.1.is_current(self.0).unwrap_or(true)
    }
}

impl Observer for Log<'_> {
    fn event(&mut self, event: &Event) {
        // If the store has failed, saving the step says so.
        let _ = self.keep(event);
    }

    fn stopped(&mut self) -> bool {
        Leash(self.store, self.run).stopped()
    }

    fn told(&mut self) -> Vec<String> {
        let Some(heard) = &mut self.heard else { return Vec::new() };
        let words = events::owners_words(self.store, self.run.id, *heard).unwrap_or_default();
        *heard = words.last().map_or(*heard, |last| last.id);
        words.into_iter().map(|event| event.output).collect()
    }
}

/// All that calling on a stage's role takes. Threads may share it.
pub(super) struct Call<'a> {
    agents: &'a Agents,
    run: &'a Run,
    stage: &'a Stage,
    part: Part,
    pub workspace: Workspace<'a>,
    prompt: String,
    heard: EventId,
}

/// What came of a call.
pub(super) struct Reply {
    pub said: Said,
    /// It was cut short by something that another attempt would meet too.
    halt: Option<Error>,
    labels: Labels,
    pub heard: EventId,
}

impl Reply {
    /// Passes the labels of what the role has read on to the run, and then fails if the run cannot go on.
    pub fn take_in(&self, run: &mut Run) -> Result<()> {
        run.state.untrusted |= self.labels.untrusted;
        run.raise_sensitivity(self.labels.sensitivity);
        self.halt.clone().map_or(Ok(()), Err)
    }
}

impl Call<'_> {
    pub fn schema(&self) -> Option<&Value> {
        self.part.role.schema.as_ref()
    }

    /// With a lens, the role looks only for what that names.
    pub fn make<'t>(
        &'t self,
        store: &Store,
        lens: Option<(&str, &str)>,
        tools: Vec<Box<dyn Tool + 't>>,
        check: Check<'t>,
    ) -> Result<Reply> {
        let Self { run, stage, part, .. } = self;
        let name = lens.map_or(stage.name.clone(), |(lens, _)| format!("{}, {lens}", stage.name));
        let mut log = Log::open(store, run, &heading(run, &name, &part.performer.name))?;
        log.heard = (!stage.blind).then_some(self.heard);
        let assignment = Assignment {
            workspace: Some(&self.workspace),
            tools,
            labels: Labels {
                sensitivity: run.plan.task.sensitivity,
                untrusted: run.plan.task.untrusted || run.state.untrusted,
            },
            budget: run.budget(),
            seconds: run.plan.agent_seconds,
            ledger: format!("run {}", run.id),
            check: Some(check),
            ..Assignment::new(&part.role, &part.performer, "run")
        };
        let prompt = lens.map_or(self.prompt.clone(), |(_, focus)| prompt::through_lens(&self.prompt, focus));
        let outcome = self.agents.perform(&assignment, &prompt, &mut log)?;
        let mut spent = Vec::from_iter((outcome.turns > 1).then(|| words::count(outcome.turns as usize, "turn")));
        spent.extend((outcome.cost > Usd(0)).then(|| outcome.cost.to_string()));
        let spent = if spent.is_empty() { String::new() } else { format!(" ({})", spent.join(", ")) };
        if outcome.answer.is_err() && !spent.is_empty() {
            log.add(Kind::Agent, &format!("No answer from {name}{spent}"), "")?;
        }
        let mut ending = None;
        let said = match outcome.answer {
            Ok(answer) => {
                let shown = answer.value.as_ref().map_or_else(|| answer.text.clone(), outline);
                // What a plain program printed is in the log already.
                if part.performer.provider != Provider::Command || answer.value.is_some() {
                    log.add(Kind::Result, &format!("The answer of {name}{spent}"), &shown)?;
                }
                Ok(answer.value.unwrap_or_else(|| Transcript::clip(&answer.text, super::checks::FEEDBACK_BYTES).into()))
            }
            Err(halt) if halt.cause == HaltCause::Stopped => return Err(halt.error),
            Err(halt) if matches!(halt.cause, HaltCause::Budget | HaltCause::Unavailable) => {
                ending = Some(Error { hint: halt.error.hint, ..Error::refused(&halt.error.message) });
                Err(Reason::new(halt.error.message))
            }
            Err(halt) if halt.cause == HaltCause::Misshapen => {
                Err(Reason::new(format!("The answer of {name} was not usable.")).with(halt.error.message))
            }
            Err(halt) => Err(Reason::new(one_line(&halt.error.message, 400)).with(halt.output)),
        };
        Ok(Reply { said, halt: ending, labels: outcome.labels, heard: log.heard.unwrap_or(self.heard) })
    }
}

fn heading(run: &Run, name: &str, performer: &str) -> String {
    let attempt = format!("{} of {}", run.attempt(), run.plan.workflow.attempts);
    let sprint = run.contract().map(|_| format!("Sprint {}, ", run.state.sprint + 1)).unwrap_or_default();
    match run.plan.workflow.stages.len() {
        1 if sprint.is_empty() => format!("Attempt {attempt}: {performer}"),
        _ if run.attempt() > 1 => format!("{sprint}{name}, attempt {attempt}: {performer}"),
        _ => format!("{sprint}{name}: {performer}"),
    }
}

impl<'s> Steps<'s> {
    pub(super) fn workspace<'w>(&self, run: &Run, worktree: &'w Worktree<'w>) -> Workspace<'w> {
        run.plan.project.workspace(worktree)
    }

    /// A stage's role, with the rules and the project's decisions.
    pub(super) fn part(&self, run: &Run, stage: &Stage) -> Result<Option<Part>> {
        let Some(mut part) = run.plan.cast.get(&stage.role).cloned() else { return Ok(None) };
        let rules = [run.plan.rules.clone(), run.plan.project.guidance(), guidance::of(self.repository, run)?];
        part.role.rules = rules.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
        Ok(Some(part))
    }

    /// Gets a stage's role ready. `material` is what this kind of stage adds to its prompt.
    pub(super) fn call<'w>(
        &self,
        run: &'w Run,
        stage: &'w Stage,
        worktree: &'w Worktree<'w>,
        material: &str,
    ) -> Result<Call<'w>>
    where
        's: 'w,
    {
        let missing = || Error::failed(format!("The run's plan has no role {}.", stage.role));
        let mut part = self.part(run, stage)?.ok_or_else(missing)?;
        if let Some(tools) = &stage.tools {
            part.role.tools.clone_from(tools);
        }
        if let Some(schema) = &stage.schema {
            let invalid =
                |error| Error::refused(format!("The schema of the stage {} is not JSON: {error}.", stage.name));
            part.role.schema = Some(serde_json::from_str(schema).map_err(invalid)?);
        }
        if stage.does == Does::Build && part.performer.provider == Provider::Command {
            // Its edits are its answer.
            part.role.schema = None;
        }
        if stage.app {
            part.role.tools.push(evidence::PROBE.into());
        }
        let words = events::owners_words(self.store, run.id, EventId::default())?;
        Ok(Call {
            agents: self.agents,
            prompt: prompt::for_stage(run, stage, &words, &(self.supplies.lessons)(run)?, material),
            heard: words.last().map(|last| last.id).unwrap_or_default(),
            workspace: self.workspace(run, worktree),
            run,
            stage,
            part,
        })
    }

    /// Has the role do its work, with the tools of other features and the app at hand.
    pub(super) fn consult(&self, call: &Call<'_>, worktree: &Worktree<'_>, check: Check<'_>) -> Result<Reply> {
        let place = Place::from(worktree);
        let mut tools: Vec<Box<dyn Tool + '_>> = Vec::new();
        if !call.part.performer.is_program() {
            for tool in (self.supplies.tools)(&call.part.role, &place.root().join(place.subfolder()))? {
                tools.push(tool);
            }
        }
        if call.stage.app && call.run.plan.app().is_some() {
            let probe = |probe: evidence::Probe, _: &mut agent::Context<'_>| {
                self.probe(call.run, &call.workspace, &probe).map(agent::ToolOutput::from)
            };
            tools.push(agent::tool(evidence::PROBE, evidence::PROBE_DOES, agent::Risk::Run, probe)?);
        }
        call.make(self.store, None, tools, check)
    }
}
