//! `google` and `task from-gmail`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Context, import, one_of};
use crate::egress::google::Service;
use crate::error::{Error, Result};
use crate::model::{Actor, Card, Finding, text, words};
use crate::ops::google::SignIn;
use crate::ops::{self, App};

const PATIENCE: Duration = Duration::from_secs(600);
const GLANCE: Duration = Duration::from_millis(50);
const ELSEWHERE: &str = "A browser on another machine ends on a page that cannot be loaded.";

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Sign in, once for calendar and mail
    Login(Login),
    /// Say what the sign-in covers
    Status,
    /// Forget the sign-in
    Logout,
}

#[derive(Debug, Args)]
pub struct Login {
    /// The JSON of your "Desktop app" OAuth client; needed the first time
    #[arg(long, value_name = "FILE")]
    client: Option<PathBuf>,
    /// Ask for this alone
    #[arg(long, value_parser = one_of::<Service>())]
    only: Option<Service>,
    /// Listen for the browser on this port, as for an SSH tunnel
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Print the address and exit; finish later with --redirect
    #[arg(long)]
    no_wait: bool,
    /// Finish with the address of the page on which the browser ended
    #[arg(long, value_name = "URL", conflicts_with_all = ["client", "only", "port", "no_wait"])]
    redirect: Option<String>,
}

#[derive(Debug, Args)]
pub struct FromGmail {
    /// The thread's id, or an address that ends in it
    #[arg(required_unless_present = "label")]
    thread: Option<String>,
    /// Capture every thread with this label that is not captured yet
    #[arg(long, value_name = "NAME", conflicts_with = "thread")]
    label: Option<String>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::Login(args) => login(context, app, args),
        Command::Status => status(context, app, &ops::google::granted(app)?),
        Command::Logout => {
            let sentence = match ops::google::sign_out(app)? {
                true => "Signed out. To withdraw the access at Google too, see myaccount.google.com/connections.",
                false => "You were not signed in.",
            };
            context.out.say(&json!({"signedIn": false}), sentence)
        }
    }
}

fn login(context: &Context, app: &App, args: Login) -> Result<()> {
    if let Some(redirect) = args.redirect {
        return status(context, app, &ops::google::finish(app, &redirect)?);
    }
    // Few people have a site, so its scope is asked for only once its axis is open.
    let is_wanted = |service: &Service| *service != Service::SearchConsole || app.config.is_open(service.axis());
    let services = args.only.map_or(Service::ALL.into_iter().filter(is_wanted).collect(), |service| vec![service]);
    let sign_in = ops::google::begin(app, args.client.as_deref(), &services, args.port)?;
    let opening = format!("Open this in a browser, on any machine:\n\n{}\n\n{ELSEWHERE}", sign_in.address);
    let finish = "Give its address to `lodge google login --redirect 'URL'`.";
    if args.no_wait {
        return context.out.say(&json!({"url": sign_in.address}), format!("{opening} {finish}"));
    }
    let can_paste = io::stdin().is_terminal();
    writeln!(io::stderr(), "{opening} {}", if can_paste { "Paste its address here." } else { finish })?;
    status(context, app, &ops::google::finish(app, &wait(&sign_in, can_paste)?)?)
}

/// The address at which the browser ended, from the browser itself or from the owner.
fn wait(sign_in: &SignIn, can_paste: bool) -> Result<String> {
    let (sender, pasted) = mpsc::channel();
    if can_paste {
        let sender = sender.clone();
        std::thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).find(|line| !line.trim().is_empty()).map(|line| sender.send(line))
        });
    }
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(address) = sign_in.poll()?.map(String::from).or_else(|| pasted.recv_timeout(GLANCE).ok()) {
            return Ok(address);
        }
    }
    Err(Error::failed("No browser answered in ten minutes.")
        .hint("Finish with `lodge google login --redirect 'URL'`, or begin again."))
}

fn status(context: &Context, app: &App, granted: &[Service]) -> Result<()> {
    let names: Vec<String> = granted.iter().map(ToString::to_string).collect();
    let mut card = Card::of(match granted {
        [] => "You are not signed in to Google. `lodge google login` signs in.".into(),
        _ => format!("Signed in to Google for {}.", names.join(" and ")),
    });
    for axis in granted.iter().map(|service| service.axis()).filter(|axis| !app.config.is_open(*axis)) {
        card.line().text(format!("The {axis} axis is closed. `lodge egress allow {axis}` opens it."));
    }
    if granted.contains(&Service::Calendar)
        && app.config.calendar.sources.values().all(|source| source.google.is_none())
    {
        card.line().text("Add your calendar with `lodge calendar add google google --write`.");
    }
    context.out.show(&json!({"signedIn": !granted.is_empty(), "services": names}), || Ok(card))
}

pub fn from_gmail(context: &Context, app: &App, args: &FromGmail) -> Result<()> {
    let line = |finding: &Finding| format!("#{} {}", finding.id, text::one_line(&finding.title, 200));
    let Some(label) = &args.label else {
        let (finding, is_new) =
            ops::google::capture_thread(app, &Actor::Cli, args.thread.as_deref().unwrap_or_default())?;
        let (verb, link) = (
            if is_new { "Captured" } else { "Captured before:" },
            finding.evidence.first().cloned().unwrap_or_default(),
        );
        return context.out.say(&app.json(&finding), format!("{verb} {}\n{link}", line(&finding)));
    };
    let captured = import::with_progress(|progress| ops::google::capture_label(app, &Actor::Cli, label, progress))?;
    let lines = [format!("Captured {}.", words::count(captured.len(), "new thread"))]
        .into_iter()
        .chain(captured.iter().map(line));
    context.out.say(
        &captured.iter().map(|finding| app.json(finding)).collect::<Vec<_>>(),
        lines.collect::<Vec<_>>().join("\n"),
    )
}
