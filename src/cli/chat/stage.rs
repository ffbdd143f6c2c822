//! Showing the assistant's work in a terminal as it happens, and asking the owner what it may do.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::ProgressBar;
use similar::TextDiff;

use crate::agent::{Event, Observer, Risk, Use};
use crate::cli::out::{self, Out};
use crate::error::Result;
use crate::model::{Card, text};

/// How many lines of an edit are shown when nobody is asked about it.
const EDIT_LINES: usize = 40;
/// After this long, a coarser diff will do.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub struct Stage {
    pub(super) out: Out,
    interrupted: Arc<AtomicBool>,
    /// The calls that the owner has allowed from now on, each as its tool and arguments.
    allowed: BTreeSet<String>,
    /// The model's message so far, as far as it has been printed.
    streamed: String,
    is_mid_line: bool,
    spinner: Option<ProgressBar>,
}

impl Stage {
    /// From here on, Ctrl-C stops the work and not the program, unless it comes twice.
    pub fn new(out: Out) -> Result<Self> {
        let interrupted = Arc::<AtomicBool>::default();
        signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGINT, 130, Arc::clone(&interrupted))?;
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&interrupted))?;
        let (allowed, streamed) = (BTreeSet::new(), String::new());
        Ok(Self { out, interrupted, allowed, streamed, is_mid_line: false, spinner: None })
    }

    pub fn show<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.streamed.clear();
        self.interrupted.store(false, Ordering::Relaxed);
        self.wait();
        let result = work(self);
        self.end_line();
        self.interrupted.store(false, Ordering::Relaxed);
        result
    }

    /// What is left to print of an answer, which is all of it if it did not come in pieces.
    pub fn rest_of<'t>(&self, answer: &'t str) -> &'t str {
        if self.streamed.trim().ends_with(answer.trim()) { "" } else { answer.trim() }
    }

    pub fn forget_allowances(&mut self) {
        self.allowed.clear();
    }

    fn wait(&mut self) {
        if self.spinner.is_none() && !self.is_mid_line {
            self.spinner = Some(out::spinner());
        }
    }

    fn print(&mut self, text: &str) {
        self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
        if !self.out.json && !text.is_empty() {
            self.is_mid_line = !text.ends_with('\n');
            // Whoever was reading has gone, which the last write then reports.
            let _ = write!(io::stdout(), "{text}").and_then(|()| io::stdout().flush());
        }
    }

    fn end_line(&mut self) {
        self.print(if self.is_mid_line { "\n" } else { "" });
    }

    fn remark(&mut self, remark: &str) {
        // In a pipe, the answer is wanted alone.
        if io::stdout().is_terminal() {
            self.end_line();
            self.print(&format!("{}\n", self.out.paint(Card::default().faint(remark))));
        }
        self.wait();
    }
}

/// All that a call would do, so that a yes covers nothing unseen.
fn particulars(Use { risk, arguments, .. }: &Use<'_>) -> String {
    let field = |name: &str| arguments[name].as_str();
    match (risk, field("command"), field("path"), field("new")) {
        (Risk::Run, Some(command), ..) => command.into(),
        (Risk::Write, _, Some(path), Some(new)) => {
            let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(field("old").unwrap_or_default(), new);
            let mut shown = format!("{path}{}", if arguments["all"] == true { ", everywhere" } else { "" });
            for (index, hunk) in diff.grouped_ops(2).iter().enumerate() {
                shown += if index > 0 { "\n…" } else { "" };
                let changes = hunk.iter().flat_map(|op| diff.iter_changes(op));
                shown.extend(changes.map(|change| format!("\n{}{}", change.tag(), change.value().trim_end())));
            }
            shown
        }
        _ => arguments.to_string(),
    }
}

impl Observer for Stage {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Piece(piece) => {
                self.streamed.push_str(piece);
                self.print(&text::for_terminal(piece));
            }
            Event::Call { summary, .. } => {
                self.end_line();
                self.remark(&format!("· {}", text::one_line(summary, 110)));
            }
            Event::Result { failed: true, output, .. } => self.remark(&format!("  {}", text::one_line(output, 110))),
            Event::Note(note) => self.remark(&format!("· {note}")),
            _ => {}
        }
    }

    fn stopped(&mut self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn permit(&mut self, usage: &Use<'_>) -> Result<(), String> {
        let call = format!("{} {}", usage.tool, particulars(usage));
        if !usage.needs_owner {
            // An edit that goes ahead unasked is still shown.
            if usage.risk == Risk::Write {
                let mut lines = call.lines().skip(1).map(|line| format!("  {line}"));
                let mut shown: Vec<String> = lines.by_ref().take(EDIT_LINES).collect();
                shown.extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("  and {more} more")));
                self.remark(&shown.join("\n"));
            }
            return Ok(());
        }
        if self.allowed.contains(&call) {
            return Ok(());
        }
        if self.out.json || !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err("This needs the owner's consent, and there is no terminal to ask on.".into());
        }
        let mut card = Card::default();
        card.code(&call).line().bold("Allow it?").faint(" [y]es, [a]lways this one, [N]o, or say what to do instead: ");
        self.end_line();
        self.print(&self.out.paint(&card));
        let mut answer = String::new();
        self.is_mid_line = io::stdin().read_line(&mut answer).unwrap_or(0) == 0;
        self.wait();
        match answer.trim().to_lowercase().as_str() {
            _ if self.stopped() => Err("The owner stopped it.".into()),
            "y" | "yes" => Ok(()),
            "a" | "always" => {
                self.allowed.insert(call);
                Ok(())
            }
            "" | "n" | "no" => Err("The owner said no.".into()),
            _ => Err(format!("The owner said no, and: {}", answer.trim())),
        }
    }
}
