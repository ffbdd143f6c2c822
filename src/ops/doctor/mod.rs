//! Checking that all is well. It repairs nothing, and works where the store or the settings do not load.

mod bot;
mod home;

use serde::Serialize;

use super::{App, jobs, projects, status};
use crate::clock::Clock;
use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::model::words;
use crate::process::sandbox;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Worth knowing, and nothing that the owner has set up fails for it.
    Note,
    Fault,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Verdict,
    pub detail: String,
    pub fix: Option<String>,
}

/// What one check found.
enum Found {
    Ok(String),
    Note(Error),
}

fn note(detail: impl Into<String>, fix: &str) -> Result<Found> {
    Ok(Found::Note(Error::failed(detail).hint(fix)))
}

fn fault(detail: impl Into<String>, fix: &str) -> Result<Found> {
    Err(Error::failed(detail).hint(fix))
}

fn check(name: &'static str, found: Result<Found>) -> Check {
    let (status, detail, fix) = match found {
        Ok(Found::Ok(detail)) => (Verdict::Ok, detail, None),
        Ok(Found::Note(error)) => (Verdict::Note, error.message, error.hint),
        Err(error) => (Verdict::Fault, error.message, error.hint),
    };
    Check { name, status, detail, fix }
}

pub fn examine(home: &Home, clock: Clock, is_thorough: bool) -> Vec<Check> {
    let probe = std::thread::spawn(sandbox::probe);
    let store = home::store(home, is_thorough);
    let config = Config::load(home);
    // Opening a store that has a fault could write to it.
    let app = config.clone().ok().filter(|_| store.is_ok()).map(|config| App::under(config, home.clone(), clock));
    let store = store.and_then(|found| app.as_ref().and_then(|app| app.as_ref().err().cloned()).map_or(Ok(found), Err));
    let app = app.and_then(Result::ok);
    let status = app.as_ref().map(status::without_counting);
    let unchecked = || Ok(Found::Note(Error::failed("Not checked, because of the fault above.")));
    let with_app = |check: &dyn Fn(&App, &status::Status) -> Result<Found>| match (&app, &status) {
        (Some(app), Some(status)) => check(app, status.as_ref().map_err(Clone::clone)?),
        _ => unchecked(),
    };
    let has_projects = app.as_ref().is_some_and(|app| projects::list(app).is_ok_and(|projects| !projects.is_empty()));
    let jobs = with_app(&scheduled_jobs);
    // A job may have failed on damage that only the full check finds.
    let store = if jobs.is_err() && !is_thorough { home::store(home, true) } else { store };
    vec![
        check("store", store),
        check("settings", home::settings(home)),
        check("permissions", home::permissions(home)),
        check("zone", config.map_or_else(|_| unchecked(), |config| Ok(zone(&config, clock)))),
        check("bot", with_app(&|app, _| bot::bot(app))),
        check("last poll", with_app(&bot::last_poll)),
        check("messages", with_app(&bot::messages)),
        check("jobs", jobs),
        check("vaults", with_app(&|app, _| vaults(app))),
        check("calendars", with_app(&|app, _| calendars(app))),
        check("sandbox", sandbox(probe.join().expect("the probe does not panic"), has_projects)),
    ]
}

fn zone(config: &Config, clock: Clock) -> Found {
    let detail = format!("{}, where it is {}.", config.zone, clock.now().local(config.zone).format("%a %H:%M"));
    if config.names_zone() {
        return Found::Ok(detail);
    }
    Found::Note(
        Error::failed(format!("{detail} That is this machine's zone, which a service may see differently."))
            .hint(format!("If it is yours, keep it with `lodge config set timezone {}`.", config.zone)),
    )
}

fn scheduled_jobs(app: &App, status: &status::Status) -> Result<Found> {
    let (jobs, mut active, mut late) = (jobs::list(app)?, 0, Vec::new());
    for listed in &jobs {
        let (name, (_, standing)) = (&listed.name, listed.job.as_ref().map_err(Clone::clone)?);
        let Some(next) = standing.next_at else { continue };
        if let Some(last) = listed.failure() {
            return fault(
                format!(
                    "{name} failed {}. {}",
                    words::instant(last.at, app.moment()),
                    last.note.as_deref().unwrap_or("")
                ),
                &format!(
                    "Remove the cause and try `lodge jobs run {name}`, or stop it with `lodge jobs pause {name}`."
                ),
            );
        }
        late.extend((app.now() - next > bot::STUCK).then_some(name.as_str()));
        active += 1;
    }
    let overdue = format!("Overdue: {}.", late.join(", "));
    match (late.is_empty(), status.running) {
        (true, _) => Ok(Found::Ok(format!("{active} scheduled, {} paused.", jobs.len() - active))),
        (false, true) => note(overdue, "`lodge jobs history` shows what is running. If nothing is, restart Lodge."),
        (false, false) => note(format!("{overdue} Lodge is not running."), bot::START),
    }
}

fn vaults(app: &App) -> Result<Found> {
    super::vault::faults(app)?.into_iter().next().map_or(Ok(Found::Ok("They can be read.".into())), Err)
}

/// It goes by the last fetch of each remote calendar, and makes none.
fn calendars(app: &App) -> Result<Found> {
    match super::calendar::today(app).fault("No plan is made until it can be read.") {
        Some(error) => Err(error),
        None => Ok(Found::Ok(format!("{} can be read.", words::count(super::calendar::list(app).len(), "calendar")))),
    }
}

fn sandbox(probe: Result<()>, is_needed: bool) -> Result<Found> {
    match probe {
        Ok(()) => Ok(Found::Ok("It works.".into())),
        Err(error) if is_needed => Err(error),
        Err(error) => {
            Ok(Found::Note(Error { message: format!("{} No project needs it yet.", error.message), ..error }))
        }
    }
}
