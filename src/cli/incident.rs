//! `incident`, `rollback` and `postmortem`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Context, approvals, one_of, out};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::incident::timeline::Remark;
use crate::incident::{Instruction, Operation, Setback, Step, describe};
use crate::model::{Actor, Card, FindingId, Probe, Severity, text};
use crate::ops::approvals::{Action, Approval};
use crate::ops::incidents::operating::{self, Reach};
use crate::ops::incidents::{self, Draft, diagnosis, postmortems, worker};
use crate::ops::{self, App};

/// How long `approve` stays to report on the commands. They go on without it.
const PATIENCE: Duration = Duration::from_secs(3);
/// How much of the timeline is shown after a change.
const ENTRIES: usize = 12;

#[derive(Debug, Args)]
pub struct Which {
    /// The incident's number [default: the open one, or the last]
    id: Option<FindingId>,
}

#[derive(Debug, Args)]
pub struct Consent {
    /// Show what would be asked, and store nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Approve what is shown at once
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open an incident. Its commands run in this folder
    Start {
        /// What is wrong
        #[arg(required = true)]
        symptom: Vec<String>,
        /// From S1, the gravest, to S4
        #[arg(long, default_value = "S2", ignore_case = true, value_parser = one_of::<Severity>())]
        severity: Severity,
        /// A command or an address that has to pass before it ends
        #[arg(long, value_parser = probe)]
        check: Option<Probe>,
        /// The project that is affected, in whose folder the commands then run
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Show an incident's timeline and changes
    Status(Which),
    /// List the incidents, open ones first
    List,
    /// Add to the timeline
    Note {
        /// What you saw, suspect or did, after the incident's number if several are open
        #[arg(required = true)]
        text: Vec<String>,
        /// What sort of entry it is
        #[arg(long, default_value = "observation", value_parser = one_of::<Remark>())]
        kind: Remark,
    },
    /// Have a model that can only read suggest causes
    Diagnose {
        #[command(flatten)]
        which: Which,
        /// Let it read this folder, such as one with logs
        #[arg(long, value_name = "PATH")]
        folder: Option<PathBuf>,
    },
    /// Run a command once you approve, and record its inverse first
    Act {
        /// What it is for, after the incident's number if several are open
        title: Vec<String>,
        /// The command, for `sh -c`
        #[arg(long, value_name = "COMMAND", value_parser = command)]
        run: Instruction,
        /// The command that takes it back, or "none"
        #[arg(long, value_name = "COMMAND", value_parser = command, visible_alias = "inverse")]
        undo: Instruction,
        /// A command that has to pass afterwards
        #[arg(long, value_name = "COMMAND", value_parser = command)]
        check: Option<Instruction>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Wait for approved commands to finish
    Wait(Which),
    /// Say what came of a command that was cut short, and go on
    Resume {
        #[command(flatten)]
        which: Which,
        /// It took effect
        #[arg(long, required_unless_present = "retry", conflicts_with = "retry")]
        done: bool,
        /// It did not, so run it again
        #[arg(long)]
        retry: bool,
    },
    /// Resolve an incident, if its check passes
    End {
        #[command(flatten)]
        which: Which,
        /// Use this command or address as the check
        #[arg(long, value_parser = probe)]
        check: Option<Probe>,
        /// End it without a check, for this reason
        #[arg(long = "override", value_name = "REASON", conflicts_with = "check")]
        reason: Option<String>,
        /// Accepted for agent-bober's sake: the check is made all the same
        #[arg(long, hide = true)]
        verified: bool,
    },
    /// Give an incident up
    Abort {
        #[command(flatten)]
        which: Which,
        /// Why
        #[arg(long)]
        reason: String,
        /// Also roll its changes back, with your approval given here
        #[arg(long)]
        confirm_rollback: bool,
    },
    #[command(hide = true)]
    Work { id: FindingId },
}

#[derive(Debug, Args)]
pub struct Rollback {
    #[command(flatten)]
    which: Which,
    /// Only this change and those after it
    #[arg(long, value_name = "CHANGE")]
    since: Option<usize>,
    /// Leave this change as it is
    #[arg(long, value_name = "CHANGE")]
    skip: Vec<usize>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Debug, Subcommand)]
pub enum Postmortem {
    /// Write it from the timeline, and turn its follow-ups into findings
    Generate(Which),
    /// Print it
    Show(Which),
}

fn probe(text: &str) -> Result<Probe, &'static str> {
    Probe::read(text).ok_or("an empty check would pass anything")
}

fn command(text: &str) -> Result<Instruction, &'static str> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(|text| Instruction::Command(text.into()))
        .ok_or("the command is empty")
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, actor) = (&context.open()?, &Actor::Cli);
    let choose = |which: Which| incidents::choose(app, which.id);
    match command {
        Command::Work { id } => worker::work(app, id),
        Command::Start { symptom, severity, check, project } => {
            let draft =
                Draft { symptom: symptom.join(" "), severity, check, project, folder: std::env::current_dir().ok() };
            show(context, app, incidents::start(app, actor, draft)?.id, ENTRIES)
        }
        Command::Status(which) => worker::launch(app).and_then(|()| show(context, app, choose(which)?, usize::MAX)),
        Command::List => {
            let all: Vec<_> = incidents::list(app, u32::MAX)?
                .iter()
                .map(|(own, finding)| incidents::summary(app, own, finding))
                .collect();
            context.out.show(&all, || Chat::in_terminal(app).incidents_card())
        }
        Command::Note { text, kind } => {
            let (id, text) = numbered(app, &text)?;
            let number = incidents::note(app, actor, id, kind, &text)?;
            context.out.say(&json!({"id": id, "entry": number}), format!("Added T{number} to incident {id}."))
        }
        Command::Diagnose { which, folder } => {
            let (id, spinner) = (choose(which)?, out::spinner().with_message("Diagnosing"));
            let added = diagnosis::diagnose(app, id, folder, &mut crate::agent::Unobserved);
            spinner.finish_and_clear();
            show(context, app, id, added?.max(1))
        }
        Command::Act { title, run, undo, check, consent } => {
            let (id, title) = numbered(app, &title)?;
            let title = if title.is_empty() { incidents::quoted(run.command().unwrap_or_default(), 60) } else { title };
            let is_none = undo.command().is_some_and(|undo| undo.eq_ignore_ascii_case("none"));
            let inverse = Some(if is_none { Vec::new() } else { vec![undo] });
            let step = Step {
                title,
                execute: vec![run],
                postconditions: check.into_iter().collect(),
                inverse,
                ..Step::default()
            };
            propose(context, app, &consent, || operating::action(app, id, step).map(Some))
        }
        Command::Wait(which) => follow(context, app, choose(which)?),
        Command::Resume { which, done, .. } => {
            let id = choose(which)?;
            operating::resume(app, actor, id, None, done)?;
            follow(context, app, id)
        }
        Command::End { which, check, reason, .. } => {
            let id = choose(which)?;
            incidents::end(app, actor, id, check, reason.as_deref())?;
            show(context, app, id, 1)
        }
        Command::Abort { which, reason, confirm_rollback } => {
            let id = choose(which)?;
            incidents::abort(app, actor, id, &reason)?;
            if !confirm_rollback || incidents::get(app, id)?.changes.is_empty() {
                return show(context, app, id, 1);
            }
            let consent = Consent { dry_run: false, yes: true };
            rollback(context, Rollback { which: Which { id: Some(id) }, since: None, skip: Vec::new(), consent })
        }
    }
}

/// The incident that the first word names, or else the open one, and the other words.
fn numbered(app: &App, words: &[String]) -> Result<(FindingId, String)> {
    let number: Option<FindingId> = words.first().and_then(|first| first.parse().ok());
    let hint = "`lodge incident list` shows them. Put a text that begins with a number in quotes.";
    let id = incidents::choose(app, number).map_err(|error| if number.is_some() { error.hint(hint) } else { error })?;
    Ok((id, words[usize::from(number.is_some())..].join(" ")))
}

pub fn rollback(context: &Context, args: Rollback) -> Result<()> {
    let app = &context.open()?;
    let id = incidents::choose(app, args.which.id)?;
    let incident = incidents::get(app, id)?;
    let unfinished = incident.work.or(incident.setback.and_then(|setback| setback.unanswered));
    if !args.consent.dry_run {
        // One that was cut short goes on under the approval that it has.
        if unfinished.is_some_and(|work| work.operation.purpose == crate::incident::Purpose::Rollback) {
            return follow(context, app, id);
        }
        wait(app, id, None)?;
    }
    let reach = Reach { since: args.since, skip: args.skip };
    propose(context, app, &args.consent, || operating::rollback(app, id, &reach))
}

pub fn postmortem(context: &Context, command: Postmortem) -> Result<()> {
    let app = &context.open()?;
    let (written, is_new) = match command {
        Postmortem::Generate(which) => (postmortems::generate(app, incidents::choose(app, which.id)?)?, true),
        Postmortem::Show(which) => (postmortems::show(app, incidents::choose(app, which.id)?)?, false),
    };
    let mut value = json!({"path": written.path, "text": written.text});
    if !is_new {
        return context.out.say(&value, written.text.trim_end());
    }
    value["followUps"] = json!(written.follow_ups.iter().map(|finding| app.json(finding)).collect::<Vec<_>>());
    let lines: String =
        written.follow_ups.iter().map(|finding| format!("\nFollow-up #{} {}", finding.id, finding.title)).collect();
    context.out.say(&value, format!("Wrote {}.{lines}", written.path.display()))
}

fn propose(
    context: &Context,
    app: &App,
    consent: &Consent,
    make: impl FnOnce() -> Result<Option<Operation>>,
) -> Result<()> {
    match consent.dry_run {
        true => rehearse(context, make()?),
        false => decide(context, app, consent, operating::request(app, &Actor::Cli, make)?),
    }
}

pub(super) fn rehearse(context: &Context, operation: Option<Operation>) -> Result<()> {
    let Some(operation) = operation else { return nothing_to_undo(context) };
    let (lines, mut card) = ([operation.lines, operation.later].concat(), Card::default());
    operation.cautions.iter().for_each(|caution| _ = card.line().text(caution));
    describe(&lines)
        .iter()
        .for_each(|(title, lines)| _ = card.line().bold(title).text(format!("\n{lines}").replace('\n', "\n  ")));
    let commands: Vec<&str> = lines.iter().filter_map(|line| line.instruction.command()).collect();
    let value = json!({"approval": null, "commands": commands, "preview": card.plain()});
    context.out.show(&value, || Ok(card.gap().text("This was a dry run, so nothing was run or stored.").clone()))
}

fn nothing_to_undo(context: &Context) -> Result<()> {
    context.out.say(&json!({"approval": null, "commands": []}), "There is nothing that can be undone.")
}

/// Shows an approval, and grants it if the owner says so here.
pub(super) fn decide(context: &Context, app: &App, consent: &Consent, approval: Option<Approval>) -> Result<()> {
    let Some(approval @ Approval { action: Action::Operate(operation), .. }) = &approval else {
        return nothing_to_undo(context);
    };
    let (out, card) = (context.out, Chat::in_terminal(app).approval_card(approval)?);
    if !out.json {
        writeln!(std::io::stdout(), "{}\n", out.paint(&card))
            .or_else(|error| if consent.yes { Ok(()) } else { Err(error) })?;
    }
    if !(consent.yes || !out.json && approvals::confirms("Go ahead?")?) {
        ops::approvals::offer(app, approval.id)?;
        let value = json!({"approval": approval.id, "incident": operation.finding, "preview": card.plain()});
        return out.say(&value, format!("Decide with `lodge approve {0}` or `lodge reject {0}`.", approval.id));
    }
    ops::approvals::approve(app, &Actor::Cli, approval.id, None)?;
    follow(context, app, operation.finding)
}

/// What `approve` prints once it has granted an operation.
pub(super) fn approved(context: &Context, app: &App, id: FindingId, mut approval: serde_json::Value) -> Result<()> {
    wait(app, id, Some(PATIENCE))?;
    let known = incidents::dossier(app, id)?;
    approval["incident"] = known.json(app);
    context.out.show(&approval, || card(app, &known, ENTRIES))?;
    verdict(&known)
}

fn wait(app: &App, id: FindingId, patience: Option<Duration>) -> Result<()> {
    let spinner = out::spinner();
    let waited = worker::wait(app, id, patience, &|step| spinner.set_message(text::one_line(step, 70).into_owned()));
    spinner.finish_and_clear();
    waited
}

fn follow(context: &Context, app: &App, id: FindingId) -> Result<()> {
    wait(app, id, None)?;
    show(context, app, id, ENTRIES)?;
    verdict(&incidents::dossier(app, id)?)
}

/// Fails if the last work stopped short.
fn verdict(known: &incidents::Dossier) -> Result<()> {
    let id = known.incident.id;
    match (&known.incident.setback, known.setback()) {
        (Some(Setback { unanswered: Some(_), .. }), _) => Err(operating::needs_answer(id)),
        (_, Some(entry)) => Err(Error::failed(format!("It stopped at: {}", entry.text)).hint(format!(
            "Nothing after it was run. `lodge rollback {id}` undoes the changes that are still in place."
        ))),
        _ => Ok(()),
    }
}

fn show(context: &Context, app: &App, id: FindingId, entries: usize) -> Result<()> {
    let known = incidents::dossier(app, id)?;
    context.out.show(&known.json(app), || card(app, &known, entries))
}

/// With commands in the place of the buttons.
fn card(app: &App, known: &incidents::Dossier, entries: usize) -> Result<Card> {
    let (id, mut card) = (known.incident.id, Chat::in_terminal(app).incident_card(known, entries)?);
    match &known.pending {
        _ if known.incident.work.is_some() => card.text(format!(" Follow them with `lodge incident wait {id}`.")),
        _ if known.incident.setback.as_ref().is_some_and(Setback::is_question) => {
            card.line().text(format!("Answer with `lodge incident resume {id} --done` or `--retry`."))
        }
        Some(approval) => card.gap().append(Chat::in_terminal(app).approval_card(approval)?),
        None => &mut card,
    };
    Ok(card)
}
