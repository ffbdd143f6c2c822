//! Running commands and checks, each through the `operations` axis.

use std::path::Path;
use std::time::Duration;

use super::Outcome;
use crate::clock::Clock;
use crate::config::{Config, Home};
use crate::egress::http::{Gate, Request, Route, Stage};
use crate::egress::{self, Passage};
use crate::error::Result;
use crate::model::{Axis, Probe, Sensitivity};
use crate::process::End;
use crate::process::shell::{self, Overrides};
use crate::store::Store;

pub const COMMAND_TIME: Duration = Duration::from_secs(1800);
const PROBE_TIME: Duration = Duration::from_secs(30);

/// The owner's own commands leave, and nothing of an incident's text.
pub const PASSAGE: Passage<'static> = Passage {
    axis: Axis::Operations,
    sensitivity: Sensitivity::Ordinary,
    host: "*",
    purpose: "incident command",
    bytes: 0,
};

/// Passes the gate under the settings as they are now, so that closing the axis stops work that is under way.
pub fn admit(store: &Store, home: &Home, clock: Clock) -> Result<egress::Permit> {
    egress::admit(store, &Config::load(home)?, PASSAGE, clock.now())
}

/// What came of a command, and what it printed.
pub fn run(
    _: &egress::Permit,
    command: &str,
    folder: &Path,
    overrides: &Overrides,
    limit: Duration,
    trace: Option<&Path>,
) -> (Outcome, String) {
    if !folder.is_dir() {
        return (Outcome::Failed(format!("not run, as {} is not there", folder.display())), String::new());
    }
    match shell::run(command, folder, overrides, limit, trace) {
        Ok((End::Success, output)) => (Outcome::Done, output),
        Ok((End::Failure(Some(status)), output)) => (Outcome::Failed(format!("exit status {status}")), output),
        Ok((End::TimedOut, output)) => (Outcome::Unknown(format!("ended after {} s", limit.as_secs())), output),
        Ok((End::Failure(None) | End::Stopped, output)) => (Outcome::Unknown("ended by a signal".into()), output),
        Err(error) => (Outcome::Failed(error.message), String::new()),
    }
}

/// Why a check fails, if it does, and what it printed. An error means that it could not be made.
pub fn probe(
    probe: &Probe,
    folder: &Path,
    store: &Store,
    home: &Home,
    clock: Clock,
) -> Result<(Option<String>, String)> {
    let (url, contains) = match probe {
        Probe::Address { url, contains } => (url, contains),
        Probe::Command(command) => {
            return Ok(match run(&admit(store, home, clock)?, command, folder, &Overrides::new(), PROBE_TIME, None) {
                (Outcome::Done, output) => (None, output),
                (Outcome::Failed(how) | Outcome::Unknown(how), output) => (Some(how), output),
            });
        }
    };
    let request = Request::new(Route::Axis(Axis::Operations), Sensitivity::Ordinary, "health check", url.clone());
    let is_allowed = Config::load(home)?.is_open(Axis::Operations);
    let failure = match Gate::open(home, clock)?.send(Request { time: PROBE_TIME, ..request }) {
        Err(fault) if fault.stage == Stage::Refused && !is_allowed => return Err(fault.into()),
        Err(fault) => Some(fault.error.message),
        Ok(response) if !response.status.is_success() => Some(format!("it answers {}", response.status)),
        Ok(mut response) => contains.as_ref().and_then(|wanted| match response.bytes() {
            Ok(body) => {
                (!String::from_utf8_lossy(&body).contains(wanted)).then(|| format!("its answer lacks \"{wanted}\""))
            }
            Err(error) => Some(error.message),
        }),
    };
    Ok((failure.map(|how| how.trim_end_matches('.').into()), String::new()))
}
