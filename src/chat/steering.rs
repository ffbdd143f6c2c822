//! Starting and steering runs from the conversation.

use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Attachment, Card, Notice, RunId, Subject, Surface, text, words};
use crate::ops::orders::{Order, Work};
use crate::ops::tasks::Request;
use crate::ops::{self, steering};
use crate::pipeline::events::Kind;
use crate::pipeline::{Options, Run, Status};
use crate::process::Transcript;

/// A longer diff is sent as a file.
const DIFF_BYTES: usize = 3000;
const LOG_LINES: usize = 25;

impl Chat<'_> {
    /// `/run [OPTIONS] REQUEST`, with options such as `project:calc`, `workflow:debug`, `team:lean` and `mode:careful`.
    pub(super) fn run_command(&self, mut rest: &str) -> Result<Answer> {
        let mut order = Order::of(Work::Findings(Vec::new()));
        while let Some((word, more)) = rest.split_once(char::is_whitespace) {
            match word.split_once(':').filter(|(_, value)| !value.is_empty()) {
                Some(("project", name)) => order.project = Some(name.into()),
                Some(("workflow", name)) => order.workflow = Some(name.into()),
                Some(("team", name)) => order.options.team = Some(name.into()),
                Some(("with", names)) => order.options.with.extend(names.split(',').map(Into::into)),
                Some(("mode", "careful")) => order.options.gates = [Options::ALL.into()].into(),
                _ => break,
            }
            rest = more.trim_start();
        }
        if rest.is_empty() {
            return Err(
                Error::invalid("/run needs to be told what to do.").hint("For example: /run add a --quiet flag")
            );
        }
        if order.project.is_none() && ops::projects::list(self.app)?.len() > 1 {
            return Err(Error::invalid("There are several projects.").hint("Name one: /run project:NAME what to do"));
        }
        order.work = Work::Request(rest.into());
        Ok(Answer::reply(Notice::Approval(ops::orders::place(self.app, &self.actor, &order)?.id)))
    }

    /// A command that takes a run. A reply to a run's card needs no number.
    pub(super) fn steering_command(&self, verb: &str, rest: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let (number, words) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let has_words = matches!(verb, "tell" | "answer");
        match (number.parse(), reply_to) {
            (Ok(id), _) if !has_words => self.steer(verb, id, ""),
            (_, Some(Subject::Run(id))) => self.steer(verb, id, rest),
            (Ok(id), _) => self.steer(verb, id, words),
            _ => Err(Error::invalid(format!("/{verb} needs a run's number.")).hint("/runs lists them.")),
        }
    }

    /// A reply to a run's card steers it, answers it, or else is about its finding.
    pub(super) fn hear_about_run(&self, request: &Request, id: RunId, text: &str) -> Result<Answer> {
        let (run, word) = (ops::runs::get(self.app, id)?, text.trim_end_matches(['.', '!']).to_lowercase());
        let finding = [run.finding().to_string()];
        match word.as_str() {
            "stop" | "pause" | "resume" => self.steer(&word, id, ""),
            _ if run.status == Status::Waiting && run.state.open_questions().next().is_some() => {
                self.steer("answer", id, text)
            }
            _ if !run.status.is_under_way() => self.instruct(request, &finding, text),
            _ => self.obey(request, &finding, &word, "", false)?.map_or_else(|| self.steer("tell", id, text), Ok),
        }
    }

    /// A button of a run's card, which then changes by itself.
    pub(super) fn tap_run(&self, verb: &str, id: RunId) -> Result<Answer> {
        Ok(Answer::default().toast(self.act_on_run(verb, id, "")?))
    }

    pub(super) fn tap_answer(&self, id: RunId, question: usize, option: usize) -> Result<Answer> {
        let run = ops::runs::get(self.app, id)?;
        let asked = run.state.questions.get(question.wrapping_sub(1));
        let words = asked.and_then(|asked| asked.options.get(option.wrapping_sub(1))).map_or("", String::as_str);
        steering::answer(self.app, &self.actor, id, Some(question), words)?;
        Ok(Answer::in_place(Notice::Asked(id)).toast("Answered."))
    }

    fn steer(&self, verb: &str, id: RunId, words: &str) -> Result<Answer> {
        let (app, actor) = (self.app, &self.actor);
        Ok(match verb {
            "answer" => steering::answer(app, actor, id, None, words).map(|_| Answer::reply(Notice::Asked(id)))?,
            "merge" => Answer::reply(Notice::Approval(ops::approvals::ask_to_merge(app, actor, id)?.id)),
            "log" | "diff" => Answer::reply(self.work_card(&ops::runs::get(app, id)?, verb == "diff")?),
            _ => Answer::reply(Card::of(self.act_on_run(verb, id, words)?)),
        })
    }

    fn act_on_run(&self, verb: &str, id: RunId, words: &str) -> Result<String> {
        let (app, actor) = (self.app, &self.actor);
        let now = match verb {
            "tell" => steering::tell(app, actor, id, words).map(|_| "has been told"),
            "pause" => steering::pause(app, actor, id).map(|_| "is paused"),
            "resume" => steering::resume(app, actor, id).map(|_| "goes on"),
            "discard" => ops::runs::discard(app, actor, id).map(|_| "is discarded"),
            _ => ops::runs::stop(app, actor, id).map(|_| "is stopped"),
        };
        Ok(format!("Run {id} {}.", now?))
    }

    /// A run's diff, or the end of its log.
    fn work_card(&self, run: &Run, diff: bool) -> Result<Card> {
        let (id, mut card) = (run.id, Card::about(Subject::Run(run.id)));
        if !self.reveals_run(run)? {
            let command = format!("lodge runs {} {id}", if diff { "diff" } else { "log" });
            card.text(format!("Run {id} is private: ")).code(command).text(" shows it.");
        } else if diff {
            let patch = ops::runs::diff(self.app, id)?;
            card.bold(format!("Run {id}: {}", if patch.is_empty() { "no change so far" } else { "its change" }));
            if patch.len() > DIFF_BYTES && self.surface != Surface::Terminal {
                card.attachment = Some(Attachment { name: format!("run-{id}.diff"), bytes: patch });
            } else {
                card.block(String::from_utf8_lossy(&patch).trim_end());
            }
        } else {
            let log = ops::runs::log(self.app, id)?;
            card.bold(format!("Run {id}: {}", run.status));
            for event in &log[log.len().saturating_sub(LOG_LINES)..] {
                card.line()
                    .faint(words::clock(event.at, self.app.moment()))
                    .text(format!(" {}", text::one_line(&event.text, 120)));
                if !matches!(event.kind, Kind::Note | Kind::Agent | Kind::Result) && !event.output.is_empty() {
                    card.block(Transcript::clip(&event.output, 300));
                }
            }
        }
        Ok(card)
    }
}
