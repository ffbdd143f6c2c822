//! Where calendars are, and reading them all as one.

mod caldav;
mod copies;
mod dav;
mod file;
mod google;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use url::Url;

use self::caldav::{CalDav, password_name};
use self::copies::LocalCopy;
pub use self::file::bytes_of;
use self::google::GoogleCalendar;
use super::blocks::Block;
use super::ics::{self, Owner};
use super::{Reading, Span};
use crate::clock::{Clock, Timestamp};
use crate::config::{self, CalendarSource, Config, Home};
use crate::egress::http::{Gate, Request, Route};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, text};
use crate::store::secrets;

/// The file in the home to which plans go until the owner names another calendar.
pub const OWN_FILE: &str = "calendar.ics";
/// Ten times a calendar of twenty busy years.
const MAX_BYTES: u64 = 200 << 20;
/// How far ahead a copy reaches: enough to adjust the longest plan on the last day of its approval.
const COPY_DAYS: u16 = 112;

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Place {
    File(PathBuf),
    /// The file in the home, which Lodge makes if there is none.
    OwnFile(PathBuf),
    Url(Url),
    /// Its address is a secret, and this is its host.
    Subscription(String),
    CalDav(Url, Box<CalendarSource>),
    Google(String),
}

impl Source {
    /// A file that a command names.
    pub fn given(path: &Path) -> Self {
        let name = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.file_name().unwrap_or(path.as_os_str()).to_string_lossy()
        };
        Self { name: name.into(), place: Place::File(path.into()) }
    }

    pub fn configured(home: &Home, name: &str, settings: &CalendarSource) -> Self {
        let place = match settings {
            CalendarSource { file: Some(path), .. } => Place::File(home.root().join(config::expand_tilde(path))),
            CalendarSource { url: Some(url), .. } => Place::Url(url.clone()),
            CalendarSource { caldav: Some(url), .. } => Place::CalDav(url.clone(), settings.clone().into()),
            CalendarSource { google: Some(id), .. } => Place::Google(id.clone()),
            CalendarSource { subscription, .. } => Place::Subscription(subscription.clone().unwrap_or_default()),
        };
        Self { name: name.into(), place }
    }

    /// The same for as long as it is the same calendar, whatever it is called and wherever the home moves.
    pub fn id(&self, home: &Home) -> String {
        match &self.place {
            Place::File(path) | Place::OwnFile(path) => {
                text::short_hash(&[&path.strip_prefix(home.root()).unwrap_or(path).to_string_lossy()])
            }
            Place::Url(url) => text::short_hash(&[url.as_str()]),
            Place::Subscription(host) => text::short_hash(&[host, &self.name]),
            Place::CalDav(url, settings) => {
                let [user, calendar] =
                    [&settings.user, &settings.calendar].map(|part| part.as_deref().unwrap_or_default());
                text::short_hash(&[url.as_str(), user, calendar])
            }
            Place::Google(id) => text::short_hash(&["google", id]),
        }
    }

    /// Its kind, and where it is without anything secret.
    pub fn describe(&self) -> (&'static str, String) {
        let host = |url: &Url| url.host_str().unwrap_or_default().to_owned();
        match &self.place {
            Place::File(path) | Place::OwnFile(path) => ("file", path.display().to_string()),
            Place::Url(url) => ("subscription", host(url)),
            Place::Subscription(host) => ("subscription", host.clone()),
            Place::CalDav(url, _) => ("caldav", host(url)),
            Place::Google(id) => ("google", id.clone()),
        }
    }

    pub fn is_remote(&self) -> bool {
        !matches!(self.place, Place::File(_) | Place::OwnFile(_))
    }

    /// Whether it is a file of Lodge's that is not there, so that any blocks that it had went with it.
    pub fn is_unmade(&self) -> bool {
        matches!(&self.place, Place::OwnFile(path) if !path.exists())
    }

    /// The name of the secret that holds its address or its password.
    pub fn secret(&self, home: &Home) -> Option<String> {
        match &self.place {
            Place::Subscription(_) => Some(format!("calendar-{}", self.id(home))),
            Place::CalDav(url, settings) => Some(password_name(url, settings)),
            _ => None,
        }
    }
}

/// Whether reading may wait for the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Network,
    Copies,
}

/// A calendar that takes Lodge's blocks. Each call may be repeated with no further effect.
pub trait Target {
    /// When a block is now, unless it is gone.
    fn find(&mut self, uid: &str) -> Result<Option<Span>>;
    /// Adds a block unless its id is taken, and says whether it did.
    fn add(&mut self, block: &Block) -> Result<bool>;
    /// Changes the block that was last looked for, unless someone else has done so since.
    fn change(&mut self, block: &Block) -> Result<()>;
    /// Removes it, on the same condition.
    fn remove(&mut self, uid: &str) -> Result<()>;
}

/// The owner's calendars.
pub struct Calendars<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub clock: Clock,
    gate: OnceCell<Gate>,
}

impl<'a> Calendars<'a> {
    pub fn new(home: &'a Home, config: &'a Config, clock: Clock) -> Self {
        Self { home, config, clock, gate: OnceCell::new() }
    }

    /// The one that plans are written to.
    pub fn target(&self) -> Source {
        let settings = &self.config.calendar;
        match settings.write_to.as_ref().and_then(|name| settings.sources.get_key_value(name)) {
            Some((name, source)) => Source::configured(self.home, name, source),
            None => self.own_file(),
        }
    }

    fn own_file(&self) -> Source {
        Source { name: OWN_FILE.into(), place: Place::OwnFile(self.home.root().join(OWN_FILE)) }
    }

    /// The target first.
    pub fn all(&self) -> Vec<Source> {
        let settings = &self.config.calendar;
        let others = settings.sources.iter().filter(|(name, _)| settings.write_to.as_ref() != Some(name));
        let others = others.map(|(name, source)| Source::configured(self.home, name, source));
        let mut all: Vec<Source> = [self.target()].into_iter().chain(others).collect();
        // It still holds the blocks from before the owner named another target.
        let own = self.own_file();
        let is_listed = all.iter().any(|source| source.id(self.home) == own.id(self.home));
        all.extend((!is_listed && !own.is_unmade()).then_some(own));
        all
    }

    /// What some calendars hold in a window. It never fails: what went wrong is among the problems.
    pub fn read(&self, sources: &[Source], window: Span, reach: Reach) -> Reading {
        let mut reading = Reading::default();
        for source in sources {
            let own = match reach {
                _ if !source.is_remote() => self.fetch(source, window).unwrap_or_else(Reading::failed),
                Reach::Network => self.fetch_and_copy(source, window),
                Reach::Copies => LocalCopy::load(self.home, source).reading(source, window),
            };
            reading.add(own.named(&source.name));
        }
        reading.within(window)
    }

    /// The days that copies cover.
    pub fn near(&self) -> Span {
        let today = self.clock.now().day(self.config.zone);
        Span::of_days(today, COPY_DAYS, self.config.zone)
    }

    /// After a failure it gives what the last copy holds, with the failure among the problems.
    fn fetch_and_copy(&self, source: &Source, window: Span) -> Reading {
        let near = self.near();
        if !near.widened(TimeDelta::days(100)).covers(window) {
            return self.fetch(source, window).unwrap_or_else(Reading::failed);
        }
        let range = Span::new(near.start.min(window.start), near.end.max(window.end));
        let (copy, fresh) = match self.fetch(source, range) {
            Ok(reading) => (LocalCopy::of(reading.clone(), range, self.clock.now()), Some(reading)),
            Err(error) => (LocalCopy::load(self.home, source).after_failure(error), None),
        };
        if let Err(error) = copy.save(self.home, source) {
            crate::log::note(error);
        }
        fresh.unwrap_or_else(|| copy.reading(source, window))
    }

    /// Keeps what was fetched for the days of [`Calendars::near`].
    pub fn keep_copy(&self, source: &Source, reading: &Reading) -> Result<()> {
        if source.is_remote() {
            LocalCopy::of(reading.clone(), self.near(), self.now()).save(self.home, source)
        } else {
            Ok(())
        }
    }

    pub fn forget_copy(&self, source: &Source) {
        LocalCopy::remove(self.home, source);
    }

    pub fn fetch(&self, source: &Source, window: Span) -> Result<Reading> {
        let reading = match &source.place {
            Place::File(path) => file::read(path, window, self.owner()),
            Place::OwnFile(path) => file::read_own(path, window, self.owner()),
            Place::Url(url) => self.download(url.clone(), window),
            Place::Subscription(_) => {
                let lost = || {
                    Error::not_found("Its address is not among the secrets.")
                        .hint("Add it again with `lodge calendar add`.")
                };
                self.download(
                    secrets::get(self.home, &source.secret(self.home).unwrap_or_default())?.ok_or_else(lost)?,
                    window,
                )
            }
            Place::CalDav(url, settings) => CalDav::open(self, url, settings)?.read(window),
            Place::Google(id) => GoogleCalendar::open(self, id)?.read(window),
        };
        Ok(reading?.within(window))
    }

    fn download(&self, url: Url, window: Span) -> Result<Reading> {
        let url = match url.as_str().split_once("://") {
            Some(("webcal" | "webcals", rest)) => format!("https://{rest}").parse().unwrap_or(url),
            _ => url,
        };
        let request = Request::new(Route::Axis(Axis::CloudCalendar), Sensitivity::Ordinary, "read a calendar", url);
        let mut response = self.gate()?.send(Request { max_bytes: MAX_BYTES, ..request })?;
        if !response.status.is_success() {
            let host = response.url.host_str().unwrap_or_default();
            return Err(Error::failed(format!("{host} answered {}.", response.status))
                .hint("Check that the address is still valid."));
        }
        Ok(ics::read(&response.bytes()?, window, self.owner()))
    }

    /// Calls `work` with the target. A file is only saved afterwards, and only if all went well.
    pub fn write<T>(&self, source: &Source, work: impl FnOnce(&mut dyn Target) -> Result<T>) -> Result<T> {
        let written = match &source.place {
            Place::File(path) => {
                bytes_of(path).and_then(|old| file::write(path, Some(old), self.owner(), self.now(), work))
            }
            Place::OwnFile(path) => {
                file::content(path).and_then(|old| file::write(path, old, self.owner(), self.now(), work))
            }
            Place::CalDav(url, settings) => CalDav::open(self, url, settings).and_then(|mut server| work(&mut server)),
            Place::Google(id) => GoogleCalendar::open(self, id).and_then(|mut calendar| work(&mut calendar)),
            Place::Url(_) | Place::Subscription(_) => Err(Error::refused("A subscription can only be read.")),
        };
        written.map_err(|error| error.at(&source.name))
    }

    /// Starts a calendar in a file that is missing or blank, and says whether it did.
    pub fn start(&self, source: &Source) -> Result<bool> {
        match &source.place {
            Place::File(path) => file::start(path, self.now()),
            _ => Ok(false),
        }
    }

    /// Refuses a calendar that plans could not be written to.
    pub fn require_writable(&self, source: &Source) -> Result<()> {
        match &source.place {
            Place::CalDav(url, settings) => CalDav::open(self, url, settings)?.only_calendar().map(drop),
            _ => self.write(source, |_| Ok(())),
        }
    }

    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    fn owner(&self) -> Owner<'a> {
        Owner { zone: self.config.zone, addresses: &self.config.calendar.addresses }
    }

    fn gate(&self) -> Result<&Gate> {
        match self.gate.get() {
            Some(gate) => Ok(gate),
            None => Gate::open(self.home, self.clock).map(|gate| self.gate.get_or_init(|| gate)),
        }
    }
}

/// The label of a request that carries a block.
fn sensitivity(block: &Block) -> Sensitivity {
    if block.private { Sensitivity::Private } else { Sensitivity::Ordinary }
}

fn changed_meanwhile() -> Error {
    Error::failed("It was changed at the very moment when Lodge was writing to it.")
        .hint("`lodge calendar apply` tries again.")
}
