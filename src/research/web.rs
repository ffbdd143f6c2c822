//! Polite requests through the gate.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::{DateTime, TimeDelta};
use encoding_rs::Encoding;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use crate::clock::{Moment, Timestamp};
use crate::config::Research;
use crate::egress::http::{Gate, Request, Response, Route, Stage};
use crate::egress::is_loopback;
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, words};
use crate::store::{Tx, marks};

/// Between two requests to one host.
const GAP: Duration = Duration::from_millis(500);
/// A server that asks for no more than this is waited for.
const PATIENCE: TimeDelta = TimeDelta::seconds(5);
const MARK: &str = "research-hosts";

/// One run's way to the web. Threads may share it.
pub struct Web<'a> {
    gate: Gate,
    pub settings: &'a Research,
    pub moment: Moment,
    hosts: Mutex<BTreeMap<String, Host>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Host {
    /// On the real clock.
    next_turn: Timestamp,
    /// What it asked for with Retry-After.
    paused_until: Timestamp,
    /// It could not be reached in this run, so its other sources do not wait in vain.
    #[serde(skip)]
    down: Option<Error>,
}

impl<'a> Web<'a> {
    pub fn open(db: &Connection, gate: Gate, settings: &'a Research, moment: Moment) -> Result<Self> {
        Ok(Self { gate, settings, moment, hosts: Mutex::new(marks::get(db, MARK)?.unwrap_or_default()) })
    }

    /// Leaves the pauses that still hold for the next run, of whichever job.
    pub fn remember(&self, tx: Tx<'_>) -> Result<()> {
        let mut hosts: BTreeMap<String, Host> = marks::get(&tx, MARK)?.unwrap_or_default();
        hosts.extend(self.hosts().clone());
        hosts.retain(|_, host| host.next_turn > Timestamp::now() || host.paused_until > self.moment.now);
        marks::set(tx, MARK, &hosts)
    }

    /// A GET that may lead to no private address but the `configured` ones.
    pub fn request(&self, purpose: &'static str, url: Url, configured: impl IntoIterator<Item = Origin>) -> Request {
        Request {
            max_bytes: u64::from(self.settings.fetch_megabytes.get()) * 1_000_000,
            time: Duration::from_secs(self.settings.fetch_seconds.get().into()),
            ..Request::new(Route::Axis(Axis::OnlineResearch), Sensitivity::Ordinary, purpose, url)
        }
        .found_outside(configured)
    }

    /// Sends a request when it is the host's turn. `gap` is the service's own rule, if it has one.
    pub fn send(&self, request: Request, gap: Option<Duration>) -> Result<Response> {
        let origin = request.url.origin().ascii_serialization();
        let gap = gap.unwrap_or(if is_loopback(&request.url) { Duration::ZERO } else { GAP });
        let mut waited = false;
        loop {
            let host = self.hosts().get(&origin).cloned().unwrap_or_default();
            if host.paused_until > self.moment.now {
                let until = words::instant(host.paused_until, self.moment);
                return Err(Error::failed(format!("It asked Lodge to stay away until {until}.")));
            }
            host.down.map_or(Ok(()), Err)?;
            std::thread::sleep((host.next_turn - Timestamp::now()).min(PATIENCE).to_std().unwrap_or_default());
            let sent = self.gate.send(request.clone());
            let mut hosts = self.hosts();
            let host = hosts.entry(origin.clone()).or_default();
            host.next_turn = Timestamp::now() + TimeDelta::from_std(gap).unwrap_or_default();
            let response = sent.inspect_err(|fault| {
                // The fault may be that of a host to which this one redirected.
                let is_own = request.url.host_str().is_some_and(|name| fault.error.message.starts_with(name));
                host.down = (fault.stage == Stage::NotConnected && is_own).then(|| fault.error.clone());
            })?;
            match self.pause_asked_by(&response) {
                None => return Ok(response),
                Some(pause) if pause <= PATIENCE && !waited => host.next_turn = Timestamp::now() + pause,
                Some(pause) if pause <= PATIENCE => return Ok(response),
                Some(pause) => host.paused_until = self.moment.now + pause,
            }
            waited = true;
        }
    }

    fn pause_asked_by(&self, response: &Response) -> Option<TimeDelta> {
        if !matches!(response.status.as_u16(), 429 | 503) {
            return None;
        }
        let seconds = |text: &str| text.trim().parse::<u32>().ok().map(|seconds| TimeDelta::seconds(seconds.into()));
        let date = |text: &str| Some(Timestamp::from(DateTime::parse_from_rfc2822(text).ok()?) - self.moment.now);
        // Brave gives a pair of each, for the second and for the month.
        let spent = || {
            let windows = response.header("x-ratelimit-remaining")?.split(',');
            let windows = windows.zip(response.header("x-ratelimit-reset")?.split(','));
            windows.filter(|(left, _)| left.trim() == "0").filter_map(|(_, reset)| seconds(reset)).max()
        };
        let pause = response.header("retry-after").and_then(|after| seconds(after).or_else(|| date(after)));
        pause.or_else(spent).map(|pause| pause.min(TimeDelta::days(7)))
    }

    fn hosts(&self) -> MutexGuard<'_, BTreeMap<String, Host>> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The body of an answer that succeeded.
pub fn body(response: &mut Response) -> Result<Vec<u8>> {
    if !response.status.is_success() {
        return Err(Error::failed(format!("It answered {}.", response.status)));
    }
    response.bytes()
}

/// The encoding that an answer's server names.
pub fn encoding(response: &Response) -> Option<&'static Encoding> {
    let kind = response.header("content-type")?.to_lowercase();
    Encoding::for_label(kind.split_once("charset=")?.1.split(';').next()?.trim_matches('"').as_bytes())
}
