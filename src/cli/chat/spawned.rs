//! Roles that work on the side of a conversation, each on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use serde_json::Value;

use crate::agent::{Answer, Labels, Observer};
use crate::cli::terminal::Bell;
use crate::error::{Error, Result};
use crate::model::{Card, Usd, text};
use crate::ops::App;
use crate::ops::assistant::{Talk, pair};

const AT_ONCE: usize = 4;

struct Agent {
    role: String,
    task: String,
    stop: Arc<AtomicBool>,
    /// Until its report has been passed on.
    thread: Option<JoinHandle<()>>,
    report: Arc<std::sync::OnceLock<Result<(String, Labels, Usd)>>>,
}

#[derive(Default)]
pub struct Spawned(Vec<Agent>);

struct Switch(Arc<AtomicBool>);

impl Observer for Switch {
    fn stopped(&mut self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Spawned {
    /// Gives the agent's number.
    pub fn start(&mut self, app: &App, talk: &Talk, role: &str, task: &str, bell: Bell) -> Result<usize> {
        if self.0.iter().filter(|agent| agent.report.get().is_none()).count() >= AT_ONCE {
            return Err(Error::refused(format!("{AT_ONCE} agents are at work already."))
                .hint("Wait for one, or end it with /agents stop N."));
        }
        let mut agent =
            Agent { role: role.into(), task: task.into(), stop: Arc::default(), thread: None, report: Arc::default() };
        let (app, talk, role, task) = (app.another()?, talk.clone(), role.to_owned(), task.to_owned());
        let (mut switch, report, number) =
            (Switch(Arc::clone(&agent.stop)), Arc::clone(&agent.report), self.0.len() + 1);
        agent.thread = Some(std::thread::spawn(move || {
            let outcome = pair::consult(&app, &talk, &role, &task, &mut switch);
            let outcome = report.get_or_init(|| outcome.and_then(|it| Ok((in_words(it.answer?), it.labels, it.cost))));
            let mut card = Card::default();
            card.bold(format!("Agent {number} ({role})")).line();
            card.text(outcome.as_ref().map_or_else(Error::to_string, |(words, ..)| words.clone()));
            bell.ring(&card);
        }));
        self.0.push(agent);
        Ok(number)
    }

    /// Tells the conversation what has been reported since the last time, and says whether there was anything.
    pub fn pass_on(&mut self, talk: &mut Talk) -> bool {
        let mut any = false;
        for agent in &mut self.0 {
            if let Some(Ok((words, labels, cost))) = agent.report.get()
                && agent.thread.take().is_some()
            {
                talk.note(format!("The {} was asked: {}\nIt reports: {words}", agent.role, agent.task), *labels);
                talk.spend(*cost);
                any = true;
            }
        }
        any
    }

    pub fn stop(&self, number: &str) -> Result<()> {
        let agent = number.parse::<usize>().ok().and_then(|number| self.0.get(number.checked_sub(1)?));
        let agent = agent.ok_or_else(|| Error::not_found("There is no such agent.").hint("/agents lists them."))?;
        agent.stop.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Waits for them all, after telling them to stop if nobody is left to read their reports.
    pub fn finish(&mut self, stop: bool) {
        self.0.iter().for_each(|agent| _ = agent.stop.fetch_or(stop, Ordering::Relaxed));
        self.0.iter_mut().filter_map(|agent| agent.thread.take()).for_each(|thread| drop(thread.join()));
    }

    pub fn card(&self) -> Card {
        let mut card = Card::default();
        for (index, agent) in self.0.iter().enumerate() {
            let state =
                agent.report.get().map_or("working", |report| if report.is_ok() { "done" } else { "ended early" });
            card.line().text(format!("Agent {} ({}): {}", index + 1, agent.role, text::one_line(&agent.task, 70)));
            card.faint(format!(" — {state}"));
        }
        card
    }
}

/// A role with a schema answers in JSON, which reads better as YAML.
fn in_words(answer: Answer) -> String {
    answer
        .value
        .as_ref()
        .and_then(|value: &Value| yaml_serde::to_string(value).ok())
        .unwrap_or(answer.text)
        .trim()
        .into()
}
