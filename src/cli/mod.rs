//! The command line: parse, call an operation, print.

mod approvals;
mod ask;
mod audit;
mod backup;
mod calendar;
mod chat;
mod child;
mod config;
mod edit_flags;
mod editor;
mod egress;
mod embed;
mod eval;
mod export;
mod facts;
mod fleet;
mod google;
mod graph;
mod help;
mod hub;
mod import;
mod incident;
mod ingest;
mod init;
mod jobs;
mod judge;
mod manual;
mod mcp;
mod medical;
mod memory;
mod model_setup;
mod models;
mod note;
mod ordering;
mod out;
mod outbox;
mod plan;
mod playbook;
mod project;
mod project_work;
mod research;
mod research_jobs;
mod role;
mod run;
mod run_chain;
mod run_list;
mod run_log;
mod run_plan;
mod runs;
mod search;
mod security;
mod seo;
mod serve;
mod service;
mod ship;
mod skill;
mod sprint;
mod stats;
mod status;
mod task;
mod telemetry;
mod terminal;
mod vault;
mod web;
mod workflows;
mod worktree;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, FromArgMatches, Parser, Subcommand};

use self::out::Out;
use crate::clock::{Clock, Timestamp};
use crate::config::Home;
use crate::error::{ErrorKind, Result};
use crate::ops::App;

/// A personal knowledge hub: capture, rank, remind, approve, run.
///
/// Without a command, it opens the conversation in this terminal.
#[derive(Debug, Parser)]
#[command(name = "lodge", version, max_term_width = 110)]
pub struct Cli {
    /// Print one JSON value and nothing else
    #[arg(long, global = true, help_heading = "Everywhere")]
    json: bool,
    /// Act as if it were this RFC 3339 instant
    #[arg(long, global = true, value_name = "TIME", value_parser = instant, help_heading = "Everywhere")]
    now: Option<Timestamp>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Capture, list and change findings
    Task(Group<task::Command>),
    /// Answer "what now?" on one screen
    Today,
    /// List and rank all findings
    Hub(Group<hub::Command>),
    /// See your calendars, and plan your findings into them
    Calendar(Group<calendar::Command>),
    /// Sign in to Google, for calendar and mail
    Google(Group<google::Command>),
    /// Park a thought outside the ranking, or list the parked ones
    Idea(task::Idea),
    #[command(hide = true)]
    Child(Group<child::Command>),
    /// Add to today's daily note, clip a link, or save a file in the vault
    Note(note::Note),
    /// Transcribe a recording and capture what it says
    Voice(note::Voice),
    /// Ask a question about your own material, or have the assistant do something
    Ask(ask::Ask),
    /// Talk with the assistant; inside a project, pair with it
    Chat(chat::Options),
    /// Be asked about an idea, until it is pursue, refine or park
    Vet(ask::Vet),
    /// See, erase and consolidate lessons and memories
    Memory(Group<memory::Command>),
    /// Teach a lesson to later runs, or a preference to the assistant
    Learn(memory::Learn),
    /// Look back on runs, and draw lessons from them
    Retro(memory::Retro),
    /// Look after the assistant's skills
    Skill(Group<skill::Command>),
    /// Record what is true, and look up what was
    Facts(Group<facts::Command>),
    /// Take back your last change
    Undo,
    /// List what is stale or often snoozed
    Review(hub::Review),
    /// Draw what got done against what was added
    Stats(stats::Stats),
    /// Keep queries under a name
    Filter(Group<hub::FilterCommand>),
    /// Search notes and findings
    Search(search::Search),
    /// Index your notes, and see their checkboxes and links
    Vault(Group<vault::Command>),
    /// Bring tasks over from another program or another Lodge
    Import(import::Import),
    /// Write all findings as JSON, CSV, Markdown or iCalendar
    Export(export::Export),
    /// Connect a Telegram bot and pair it with you
    Init(init::Init),
    /// Run the scheduler, the workers and, given a token, the bot
    Serve,
    /// Like serve, but only with a bot
    Telegram,
    /// Serve the web page on this machine, and print its address
    Web(web::Web),
    /// Do what is due once, send what is waiting, and exit
    Tick,
    /// Register the repositories that runs work on
    Project(Group<project::Command>),
    /// Start a project from an idea and a preset
    New(project_work::New),
    /// Take the most useful next step in a project
    Go(project_work::Go),
    /// Say where you left off in a project
    Brief(project_work::Brief),
    /// Push a run's change, open a pull request, wait for its CI and merge it
    Ship(ship::Ship),
    /// Have several runs work side by side, under one approval
    Fleet(fleet::Fleet),
    /// Have a coding agent work on a finding, once you approve
    Do(approvals::Do),
    /// Have coding agents work on a request, once you approve
    Run(run::Run),
    /// Research and plan a request, and build nothing yet
    Plan(run_plan::Plan),
    /// Build the next sprint of a plan
    Sprint(sprint::Sprint),
    /// Have the checks and the evaluator judge a run's work, or a project
    Eval(eval::Eval),
    /// List the workflows and teams
    Workflows(workflows::Workflows),
    /// Look after the worktrees of runs
    Worktree(Group<worktree::Command>),
    /// Show the approvals that wait for you
    ListApprovals,
    /// Grant an approval
    Approve(approvals::Approve),
    /// Ask for something different, under a new approval
    Adjust(approvals::Adjust),
    /// Turn an approval down
    Reject(approvals::Reject),
    /// Follow, steer and merge runs
    Runs(Group<runs::Command>),
    /// See the roles that models can take, and give one a prompt
    Role(Group<role::Command>),
    /// Score how ready a repository is for production, offline
    Audit(audit::Audit),
    /// Have a model look for vulnerabilities, with scanners' output as leads
    SecurityAudit(security::SecurityAudit),
    /// Choose the checks of an audit
    Pack(Group<audit::PackCommand>),
    /// Keep the graph of what uses what in a repository
    Graph(Group<graph::Command>),
    /// List what depends on a symbol or a file, and which tests cover it
    Impact(graph::Impact),
    /// Write a tour of a repository
    Onboard(graph::Onboard),
    /// Ask questions on a schedule, and read what is new
    Research(Group<research::Command>),
    /// Check a site's pages and search data, and get findings from them
    Seo(seo::Seo),
    /// Open, follow and end incidents
    Incident(Group<incident::Command>),
    /// Find and follow the playbooks in your vault
    Playbook(Group<playbook::Command>),
    /// Undo an incident's changes, newest first
    Rollback(incident::Rollback),
    /// Write and read an incident's postmortem
    Postmortem(Group<incident::Postmortem>),
    /// Keep your own health data, privately, and get findings from it
    #[command(visible_alias = "health")]
    Medical(Group<medical::Command>),
    /// Serve the hub to an editor or agent over MCP
    Mcp(mcp::Mcp),
    /// Look after scheduled jobs
    Jobs(Group<jobs::Command>),
    /// See and decide what may leave this machine
    Egress(Group<egress::Command>),
    /// See, test and choose language models
    Models(Group<models::Command>),
    /// Show what models have cost, against the budget
    Usage(models::Usage),
    /// Read and change settings
    Config(Group<config::Command>),
    /// Show what is running, waiting and next
    Status,
    /// Check that all is well, and say how to fix what is not
    Doctor {
        /// Compare each index with its table, even in a large database
        #[arg(long)]
        thorough: bool,
    },
    /// Keep, read or erase a log of events that stays on this machine
    Telemetry(Group<telemetry::Command>),
    /// Look after messages that have not been delivered
    Outbox(Group<outbox::Command>),
    /// Write everything that Lodge owns to one encrypted file
    Backup(backup::Backup),
    /// Go back to a backup or a snapshot, keeping what it replaces
    Restore(backup::Restore),
    /// Keep Lodge running under systemd or launchd
    Service(Group<service::Command>),
    /// Print the completion script for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

// clap builds a `subcommand` variant at every start, and this only when it is named. A doc comment would become its help.
#[derive(Debug, Args)]
#[group(skip)]
struct Group<T: Subcommand> {
    #[command(subcommand)]
    command: T,
}

/// What every command is given.
struct Context {
    home: Home,
    clock: Clock,
    out: Out,
}

impl Context {
    fn open(&self) -> Result<App> {
        App::open(self.home.clone(), self.clock)
    }

    fn open_to_read(&self) -> Result<App> {
        App::open_to_read(self.home.clone(), self.clock)
    }
}

pub fn main() -> ExitCode {
    let args: Vec<_> = search::keep_words(std::env::args_os().map(as_text)).collect();
    let mut matches = help::command_for(&args).get_matches_from(args);
    let name = telemetry::command_name(&matches);
    let cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
    match telemetry::timed(&name, || run(cli)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.kind == ErrorKind::ClosedPipe => ExitCode::SUCCESS,
        Err(error) => {
            out::complain("Error", &error);
            ExitCode::from(if matches!(error.kind, ErrorKind::Usage | ErrorKind::Blocked) { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let context = &Context { home: Home::locate()?, clock: Clock { fixed: cli.now }, out: Out::new(cli.json) };
    match cli.command {
        None => terminal::converse(context),
        Some(Command::Init(args)) => init::run(context, &args),
        Some(Command::Serve) => serve::serve(context, false),
        Some(Command::Telegram) => serve::serve(context, true),
        Some(Command::Web(args)) => web::run(context, &args),
        Some(Command::Telemetry(Group { command })) => telemetry::run(context, &command),
        Some(Command::Tick) => serve::tick(context),
        Some(Command::Task(Group { command })) => task::run(context, command),
        Some(Command::Calendar(Group { command })) => calendar::run(context, command),
        Some(Command::Google(Group { command })) => google::run(context, command),
        Some(Command::Today) => hub::today(context),
        Some(Command::Hub(Group { command })) => hub::run(context, command),
        Some(Command::Idea(idea)) => task::idea(context, idea),
        Some(Command::Child(Group { command })) => child::run(&command),
        Some(Command::Note(args)) => note::run(context, &args),
        Some(Command::Voice(args)) => note::voice(context, &args),
        Some(Command::Chat(args)) => chat::run(context, &args),
        Some(Command::Vet(args)) => ask::vet(context, &args),
        Some(Command::Ask(args)) => ask::run(context, &args),
        Some(Command::Memory(Group { command })) => memory::run(context, command),
        Some(Command::Learn(args)) => memory::learn(context, &args),
        Some(Command::Retro(args)) => memory::retro(context, &args),
        Some(Command::Skill(Group { command })) => skill::run(context, command),
        Some(Command::Facts(Group { command })) => facts::run(context, command),
        Some(Command::Undo) => task::undo(context),
        Some(Command::Review(review)) => hub::review(context, &review),
        Some(Command::Filter(Group { command })) => hub::filter(context, command),
        Some(Command::Search(args)) => search::run(context, &args),
        Some(Command::Vault(Group { command })) => vault::run(context, command),
        Some(Command::Import(args)) => import::run(context, args),
        Some(Command::Export(args)) => export::run(context, args),
        Some(Command::Project(Group { command })) => project::run(context, command),
        Some(Command::Ship(args)) => ship::run(context, &args),
        Some(Command::Fleet(args)) => fleet::run(context, args),
        Some(Command::New(args)) => project_work::new(context, args),
        Some(Command::Go(args)) => project_work::go(context, &args),
        Some(Command::Brief(args)) => project_work::brief(context, &args),
        Some(Command::Do(args)) => approvals::promote(context, &args),
        Some(Command::Run(args)) => run::run(context, &args),
        Some(Command::Plan(args)) => run_plan::run(context, &args),
        Some(Command::Sprint(args)) => sprint::run(context, &args),
        Some(Command::Eval(args)) => eval::run(context, &args),
        Some(Command::Workflows(args)) => workflows::run(context, &args),
        Some(Command::Worktree(Group { command })) => worktree::run(context, &command),
        Some(Command::ListApprovals) => approvals::list(context),
        Some(Command::Approve(args)) => approvals::approve(context, &args),
        Some(Command::Adjust(args)) => approvals::adjust(context, &args),
        Some(Command::Reject(args)) => approvals::reject(context, &args),
        Some(Command::Runs(Group { command })) => runs::run(context, command),
        Some(Command::Role(Group { command })) => role::run(context, command),
        Some(Command::Audit(args)) => audit::run(context, &args),
        Some(Command::SecurityAudit(args)) => security::run(context, &args),
        Some(Command::Pack(Group { command })) => audit::pack(context, command),
        Some(Command::Graph(Group { command })) => graph::run(context, &command),
        Some(Command::Impact(args)) => graph::impact(context, &args),
        Some(Command::Onboard(args)) => graph::onboard(context, &args),
        Some(Command::Research(Group { command })) => research::run(context, command),
        Some(Command::Seo(args)) => seo::run(context, args),
        Some(Command::Incident(Group { command })) => incident::run(context, command),
        Some(Command::Playbook(Group { command })) => playbook::run(context, command),
        Some(Command::Rollback(args)) => incident::rollback(context, args),
        Some(Command::Postmortem(Group { command })) => incident::postmortem(context, command),
        Some(Command::Medical(Group { command })) => medical::run(context, command),
        Some(Command::Mcp(args)) => mcp::run(context, args),
        Some(Command::Jobs(Group { command })) => jobs::run(context, command),
        Some(Command::Egress(Group { command })) => egress::run(context, command),
        Some(Command::Models(Group { command })) => models::run(context, command),
        Some(Command::Usage(args)) => models::usage(context, &args),
        Some(Command::Config(Group { command })) => config::run(context, command),
        Some(Command::Stats(args)) => stats::run(context, &args),
        Some(Command::Status) => status::status(context),
        Some(Command::Doctor { thorough }) => status::doctor(context, thorough),
        Some(Command::Outbox(Group { command })) => outbox::run(context, command),
        Some(Command::Backup(args)) => backup::backup(context, &args),
        Some(Command::Restore(args)) => backup::restore(context, &args),
        Some(Command::Service(Group { command })) => service::run(context, command),
        Some(Command::Completions(args)) => manual::completions(context, &args),
        Some(Command::Man) => manual::man(context),
    }
}

/// Keeps text such as "- buy milk" or "-5 degrees tonight" from being read as a flag. The added space is trimmed later.
fn as_text(argument: OsString) -> OsString {
    let is_text = |text: &&str| text.starts_with('-') && !text.starts_with("--") && text.contains(char::is_whitespace);
    argument.to_str().filter(is_text).map_or_else(|| argument.clone(), |text| format!(" {text}").into())
}

fn instant(text: &str) -> Result<Timestamp, &'static str> {
    Timestamp::parse(text).ok_or("use an RFC 3339 instant such as 2027-03-01T09:00:00+01:00")
}

/// Reads one of an enum's names, and lists them in the help.
fn one_of<T>() -> impl clap::builder::TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    use clap::builder::TypedValueParser;
    clap::builder::PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
