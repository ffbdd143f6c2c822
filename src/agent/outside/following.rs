//! Following one start of a program: its events, its spending and how it ended.

use std::time::{Duration, Instant};

use super::streams::{self, Reader, Report};
use crate::agent::program::Pace;
use crate::agent::session::{Break, Session};
use crate::agent::tools::OUTPUT_BYTES;
use crate::agent::{Event, Halt, HaltCause, Program, Ran};
use crate::error::{Error, Result};
use crate::llm::{Cause, Price, Tab, Tokens};
use crate::model::{Usd, text::one_line};
use crate::process::{Seen, Transcript};

/// Of a command's answer, or of one line of an agent's events. Past it, the older half goes.
const LONGEST: usize = 64 << 20;

pub struct Following<'s> {
    /// What the agent may spend, unless it costs nothing.
    pub allowance: Option<Usd>,
    /// None for a plain command.
    reader: Option<Reader>,
    report: Report,
    /// A command's standard output, or the line of an agent's that has not ended yet.
    stdout: Vec<u8>,
    pace: Pace,
    heard: Instant,
    /// The owner's own price, which goes before what the agent reports.
    price: Option<Price>,
    is_local: bool,
    tab: Option<Tab<'s>>,
    booked: (Tokens, Usd),
    broken: Option<Break>,
}

impl<'s> Following<'s> {
    pub fn new(session: &Session<'s, '_>) -> Result<Self, Break> {
        let (llm, performer) = (&session.agents.llm, session.assignment.performer);
        let reader = streams::reader(performer.provider);
        let settings = llm.roster.entry(&performer.name).map(|(_, settings)| settings).unwrap_or_default();
        let price = settings.input_price.and(settings.output_price).map(|_| llm.roster.price("", &settings));
        let is_local = settings.local == Some(true);
        let is_free = reader.is_none() || price.is_some_and(|price| price.input + price.output == Usd(0));
        let allowance = (!is_free).then(|| llm.allowance(&session.assignment.budget)).transpose()?;
        let (report, stdout, tab, booked, broken) = Default::default();
        let (pace, heard) = (Pace::new(), Instant::now());
        Ok(Self { allowance, reader, report, stdout, pace, heard, price, is_local, tab, booked, broken })
    }

    /// Says whether the program may go on.
    pub fn see(&mut self, session: &mut Session<'s, '_>, program: &Program<'_>, seen: Seen<'_>) -> bool {
        let verdict = match seen {
            Seen::Stdout(bytes) => self.read(session, program, bytes),
            Seen::Pulse(output) => self.pulse(session, program, output),
        };
        self.broken = self.broken.take().or(verdict.err());
        self.broken.is_none()
    }

    fn pulse(
        &mut self,
        session: &mut Session<'s, '_>,
        program: &Program<'_>,
        output: &Transcript,
    ) -> Result<(), Break> {
        let patience = session.agents.config.agent.stall_seconds();
        if self.reader.is_none() {
            self.pace.show(program, output, session.observer);
        } else if self.heard.elapsed() > Duration::from_secs(patience.into()) {
            let error = Error::failed(format!("The agent reported nothing for {patience} s, so it was ended."));
            return Err(HaltCause::Stalled.of(error.hint("agent.stall_seconds sets how long it may.")).into());
        }
        Ok(session.go_on()?)
    }

    fn read(&mut self, session: &mut Session<'s, '_>, program: &Program<'_>, bytes: &[u8]) -> Result<(), Break> {
        self.heard = Instant::now();
        if self.stdout.len() > LONGEST {
            self.stdout.drain(..LONGEST / 2);
        }
        let Some(reader) = self.reader else {
            self.stdout.extend(bytes);
            return Ok(());
        };
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.stdout.extend(piece);
            if piece.ends_with(b"\n") {
                let line = program.blot(String::from_utf8_lossy(&std::mem::take(&mut self.stdout)).into_owned());
                match serde_json::from_str::<serde_json::Value>(&line) {
                    Ok(event) if event.is_object() => reader(&mut self.report, &event),
                    _ => {}
                }
            }
        }
        for mut event in self.report.events.drain(..) {
            match &mut event {
                Event::Result { output, .. } => *output = Transcript::clip(output, OUTPUT_BYTES),
                Event::Call { tool, .. } => {
                    session.conversation.labels.untrusted |= tool.to_lowercase().contains("web")
                }
                _ => {}
            }
            session.observer.event(&event);
        }
        self.book(session)
    }

    /// Books the totals so far, so that an agent that is stopped has still been paid for.
    fn book(&mut self, session: &Session<'s, '_>) -> Result<(), Break> {
        let (agents, assignment) = (session.agents, session.assignment);
        let (llm, performer, tokens) = (&agents.llm, assignment.performer, self.report.tokens);
        let estimate = || {
            let stand_in = performer.flags.as_ref().map(|flags| &flags.priced_as);
            let names = self.report.model.iter().chain(&performer.model).chain(stand_in);
            let mut prices = names.map(|name| llm.roster.price(name, &Default::default()));
            prices.find(|price| !price.assumed).filter(|_| !self.is_local).unwrap_or_default().of(tokens)
        };
        let known = self.price.map(|price| price.of(tokens)).or(self.report.cost);
        let cost = known.unwrap_or_else(estimate);
        if (tokens, cost) == self.booked {
            return Ok(());
        }
        let tab = match &mut self.tab {
            Some(tab) => tab,
            none => none.insert(llm.open_tab(&performer.name, assignment.purpose, &assignment.budget)?),
        };
        tab.set(tokens, cost, known.is_none())?;
        self.booked = (tokens, cost);
        match self.allowance.map(|_| llm.allowance(&assignment.budget)) {
            // Work that is finished and paid for is kept.
            Some(Err(failure)) if failure.cause != Cause::Budget || !self.report.is_closed => Err(failure.into()),
            _ => Ok(()),
        }
    }

    /// The program's last word, or why there is none.
    pub fn finish(
        mut self,
        session: &mut Session<'s, '_>,
        program: &Program<'_>,
        ran: Ran,
    ) -> Result<Result<String, Halt>> {
        if self.reader.is_some() {
            self.see(session, program, Seen::Stdout(b"\n"));
            session.spent(&session.assignment.performer.name, self.booked.1, self.booked.0);
        } else {
            session.observer.event(&Event::Output(ran.output.clone()));
        }
        let failed = |how: String| HaltCause::Failed.of(Error::failed(format!("The agent {how}.")));
        let mut halt = match (self.broken, self.report.failure, ran.how(program.seconds)) {
            (Some(Break::Error(error)), ..) => return Err(error),
            (Some(Break::Halt(halt)), ..) => halt,
            (None, Some((cause, words)), _) => {
                Halt { cause, ..failed(format!("failed: {}", one_line(words.trim().trim_end_matches('.'), 400))) }
            }
            (None, None, Some(how)) => session.go_on().err().unwrap_or_else(|| failed(how)),
            (None, None, None) if self.reader.is_none() => {
                return Ok(Ok(program.blot(String::from_utf8_lossy(&self.stdout).trim().to_owned())));
            }
            (None, None, None) if self.report.is_closed => return Ok(Ok(self.report.text.trim().to_owned())),
            (None, None, None) => failed("ended without saying that it had finished".into()),
        };
        let performer = session.assignment.performer;
        let has_no_login = self.reader.is_some() && performer.login.is_empty() && performer.pass_env.is_empty();
        if has_no_login && self.report.tokens.input == 0 && halt.cause != HaltCause::Stopped {
            let folder = format!("~/.lodge-agents/{}", performer.provider);
            halt.error.hint =
                Some(format!("It does not see your own login. Give it one in {folder}, as docs/agents.md shows."));
        }
        // An agent's events are in the log already. What else it printed may say what went wrong.
        let lines = ran.output.lines().filter(|line| self.reader.is_none() || !line.starts_with("{\""));
        Ok(Err(Halt { output: lines.collect::<Vec<_>>().join("\n"), ..halt }))
    }
}
