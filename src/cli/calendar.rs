//! `calendar`: seeing and connecting calendars. Planning has a file of its own.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use chrono::{Days, TimeDelta};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, out, plan};
use crate::calendar::{Reading, Request, Span};
use crate::chat::Chat;
use crate::clock::{Timestamp, When};
use crate::config::CalendarSource;
use crate::dates;
use crate::error::{Error, Result};
use crate::model::{Card, words};
use crate::ops::calendar::Addition;
use crate::ops::{self, App};

/// A window of more days than this is a typing error.
const MAX_DAYS: i64 = 200 * 366;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Plan your findings around your calendar, and ask to write the plan
    Plan(plan::Plan),
    /// Write the approved plan, or finish writing it
    Apply(plan::Apply),
    /// List the events of the coming days
    Agenda(Window),
    /// List the times that are taken
    Busy(Window),
    /// Connect a calendar: a file, a subscription, CalDAV or Google
    Add(Add),
    /// List the calendars
    List,
    /// Fetch the remote calendars now
    Refresh,
    /// Forget a calendar and its password
    Remove {
        /// The calendar's name
        name: String,
    },
}

#[derive(Debug, Args)]
pub struct Window {
    /// The first day [default: today]
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// The day after the last
    #[arg(long, value_name = "DAY", conflicts_with = "days")]
    to: Option<String>,
    /// How many days
    #[arg(long, value_name = "N", default_value_t = Request::DAYS, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// Read this .ics file or agent-bober free/busy list instead of your calendars
    #[arg(long, value_name = "FILE")]
    freebusy: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Add {
    /// One word, such as work
    name: String,
    /// An .ics file, a web address, `google` or `google:CALENDAR_ID`
    address: String,
    /// Write plans to this calendar
    #[arg(long)]
    write: bool,
    /// The address is CalDAV, which --user implies
    #[arg(long, help_heading = "CalDAV")]
    caldav: bool,
    /// Sign in as this user; the password is asked for, or read from standard input
    #[arg(long, help_heading = "CalDAV")]
    user: Option<String>,
    /// Take the password from this variable each time, and store none
    #[arg(long, value_name = "VARIABLE", requires = "user", help_heading = "CalDAV")]
    password_env: Option<String>,
    /// Only this one of the account's calendars
    #[arg(long, value_name = "NAME", help_heading = "CalDAV")]
    calendar: Option<String>,
    /// Let the password travel unencrypted, on a network that you trust
    #[arg(long, help_heading = "CalDAV")]
    allow_http: bool,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    match command {
        Command::Plan(args) => plan::plan(context, app, args),
        Command::Apply(args) => plan::apply(context, app, &args),
        Command::Agenda(args) => agenda(context, app, &args),
        Command::Busy(args) => busy(context, app, &args),
        Command::Add(args) => add(context, app, args),
        Command::List => list(context, app),
        Command::Refresh => {
            let reading = waiting(|| ops::calendar::refresh(app));
            reading.fault("The rest is up to date.").map_or(Ok(()), Err)?;
            let count = reading.events.len();
            out.say(
                &json!({"events": count}),
                format!("Remote calendars hold {} in the coming months.", words::count(count, "event")),
            )
        }
        Command::Remove { name } => {
            ops::calendar::remove(app, &name)?;
            out.say(&json!({"name": name}), format!("Removed {name}. Any blocks that Lodge wrote there stay."))
        }
    }
}

/// Shows a spinner while work that may wait for a network runs.
pub(super) fn waiting<T>(work: impl FnOnce() -> T) -> T {
    if io::stderr().is_terminal() { super::import::with_progress(|_| work()) } else { work() }
}

impl Window {
    fn span(&self, app: &App) -> Result<Span> {
        let zone = app.config.zone;
        let read = |text: &String| When::parse_iso(text.trim()).map_or_else(|| dates::parse(text, &app.dates()), Ok);
        let from = self.from.as_ref().map(read).transpose()?.unwrap_or(When::Day(app.moment().today()));
        let after = || Timestamp::start_of(from.day(zone) + Days::new(self.days.into()), zone);
        let span = Span::new(
            from.begins(zone),
            self.to.as_ref().map(read).transpose()?.map_or_else(after, |to| to.begins(zone)),
        );
        if span.end <= span.start || span.end - span.start > TimeDelta::days(MAX_DAYS) {
            return Err(Error::invalid("--to has to be after --from, by no more than 200 years.")
                .hint("--to names the day after the last."));
        }
        Ok(span)
    }
}

fn busy(context: &Context, app: &App, args: &Window) -> Result<()> {
    let (window, moment) = (args.span(app)?, app.moment());
    let reading = waiting(|| ops::calendar::read(app, window, &args.freebusy));
    reading.fault("That time may be busy, so no list is given.").map_or(Ok(()), Err)?;
    let busy = reading.busy(window);
    let value: Vec<[String; 2]> =
        busy.iter().map(|span| [span.start, span.end].map(|time| time.rfc3339(moment.zone))).collect();
    let dated = |time: Timestamp| {
        format!("{} {}", words::date(time.day(moment.zone), moment.today()), words::clock(time, moment))
    };
    let row = |span: &Span| {
        let end = if span.start.day(moment.zone) == span.end.day(moment.zone) {
            words::clock(span.end, moment)
        } else {
            dated(span.end)
        };
        [dated(span.start), end, words::minutes(span.minutes().into())]
    };
    context.out.show(&value, || Ok(out::table(["From", "To", "Length"], busy.iter().map(row), "These days are free.")))
}

fn agenda(context: &Context, app: &App, args: &Window) -> Result<()> {
    let window = args.span(app)?;
    let reading = waiting(|| ops::calendar::read(app, window, &args.freebusy));
    context.out.show(&to_json(app, &reading), || Chat::in_terminal(app).agenda_card(&reading, window))
}

pub(super) fn to_json(app: &App, reading: &Reading) -> Value {
    let time = |time: Timestamp| time.rfc3339(app.config.zone);
    let events = reading.events.iter().map(|event| {
        json!({
            "title": event.title, "start": time(event.span.start), "end": time(event.span.end), "allDay": event.all_day,
            "busy": event.busy, "calendar": event.calendar, "planned": event.block.is_some(),
        })
    });
    json!({
        "events": events.collect::<Vec<_>>(),
        "problems": reading.problems.iter().map(|problem| &problem.message).collect::<Vec<_>>(),
        "copies": reading.copies.iter().map(|(name, at)| json!({"calendar": name, "fetchedAt": time(*at)})).collect::<Vec<_>>(),
    })
}

fn add(context: &Context, app: &App, args: Add) -> Result<()> {
    let Add { name, address, write, caldav, user, password_env, calendar, allow_http } = args;
    let password = match &user {
        Some(_) if password_env.is_some() => None,
        Some(user) if io::stdin().is_terminal() => Some(rpassword::prompt_password(format!("Password for {user}: "))?),
        Some(_) => io::stdin().lines().next().transpose()?,
        None => None,
    };
    let is_caldav = caldav || user.is_some() || calendar.is_some();
    let login = CalendarSource { user, password_env, calendar, allow_http, ..CalendarSource::default() };
    let password = password.filter(|password| !password.is_empty());
    let addition = Addition { name: &name, address: &address, is_caldav, login, password, is_target: write };
    let reading = waiting(|| ops::calendar::add(app, addition))?;
    reading.fault("Planning waits until that can be read.").iter().for_each(|fault| out::complain("Warning", fault));
    let target = if write { " Plans go there." } else { "" };
    let verb = if app.config.calendar.sources.contains_key(&name) { "Replaced" } else { "Added" };
    let sentence =
        format!("{verb} {name}, with {} in the coming months.{target}", words::count(reading.events.len(), "event"));
    context.out.say(&json!({"name": name, "events": reading.events.len(), "target": write}), sentence)
}

fn list(context: &Context, app: &App) -> Result<()> {
    let sources = ops::calendar::list(app);
    let described = || sources.iter().enumerate().map(|(place, source)| (&source.name, source.describe(), place == 0));
    let value: Vec<_> = described()
        .map(|(name, (kind, at), target)| json!({"name": name, "kind": kind, "at": at, "target": target}))
        .collect();
    let row = |(name, (kind, at), target): (&String, (&str, String), bool)| {
        [name.clone(), kind.into(), if target { "read, write" } else { "read" }.into(), at]
    };
    context.out.show(&value, || Ok::<Card, _>(out::table(["Name", "Kind", "Use", "Where"], described().map(row), "")))
}
