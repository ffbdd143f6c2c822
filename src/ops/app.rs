//! What every operation works with.

use std::sync::Arc;

use crate::agent::Agents;
use crate::clock::{Clock, Moment, Timestamp};
use crate::config::{Config, Home};
use crate::dates;
use crate::egress::http::Gate;
use crate::error::Result;
use crate::llm::Llm;
use crate::model::{Actor, Finding, FindingJson};
use crate::store::{Journal, Store};

/// One thread's view of a home. A long-lived process calls [`App::reload`] before each piece of work.
#[derive(Debug)]
pub struct App {
    pub home: Home,
    pub config: Arc<Config>,
    pub store: Store,
    pub clock: Clock,
    config_stamp: Option<FileStamp>,
}

type FileStamp = (u64, u64, i64, i64);

impl App {
    pub fn open(home: Home, clock: Clock) -> Result<Self> {
        // The store comes first: opening it sees a restore through, which replaces the settings too.
        Self::around(Store::open(&home)?, home, clock)
    }

    /// The same for a brief look, which a full or read-only disk does not prevent.
    pub fn open_to_read(home: Home, clock: Clock) -> Result<Self> {
        Self::around(Store::open_to_read(&home)?, home, clock)
    }

    fn around(store: Store, home: Home, clock: Clock) -> Result<Self> {
        Ok(Self { config_stamp: stamp(&home), config: Arc::new(Config::load(&home)?), store, home, clock })
    }

    /// Opens a home under other settings than its own, which may not load.
    pub(super) fn under(config: Config, home: Home, clock: Clock) -> Result<Self> {
        Ok(Self { store: Store::open(&home)?, config_stamp: stamp(&home), config: Arc::new(config), home, clock })
    }

    /// The same home through a connection of its own, for another thread.
    pub fn another(&self) -> Result<Self> {
        let store =
            if self.store.is_only_to_read() { Store::open_to_read(&self.home) } else { Store::open(&self.home) }?;
        Ok(Self { store, home: self.home.clone(), config: Arc::clone(&self.config), ..*self })
    }

    /// The way out for HTTP requests.
    pub fn gate(&self) -> Result<Gate> {
        Gate::open(&self.home, self.clock)
    }

    /// The models, for one piece of work.
    pub fn llm(&self) -> Result<Llm> {
        Llm::open(&self.home, Arc::clone(&self.config), self.clock)
    }

    /// Roles and those who serve them, for one piece of work.
    pub fn agents(&self) -> Result<Agents> {
        Agents::open(&self.home, Arc::clone(&self.config), self.clock)
    }

    /// Takes up changed settings, and says whether there were any. Settings with a fault leave the old ones in force.
    pub fn reload(&mut self) -> Result<bool> {
        let stamp = stamp(&self.home);
        if std::mem::replace(&mut self.config_stamp, stamp) == stamp {
            return Ok(false);
        }
        self.config = Arc::new(Config::load(&self.home)?);
        Ok(true)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn moment(&self) -> Moment {
        Moment { now: self.now(), zone: self.config.zone }
    }

    /// What a date that the user gives now is read against.
    pub fn dates(&self) -> dates::Context {
        dates::Context { moment: self.moment(), order: self.config.date_order() }
    }

    /// Changes findings in one transaction, as one action. Work on a finding that this closes ends with it.
    pub fn change<T>(&self, actor: &Actor, work: impl FnOnce(&Journal<'_>) -> Result<T>) -> Result<T> {
        self.store.write(|tx| {
            let journal = Journal::new(tx, &self.config, actor, self.moment());
            let value = work(&journal)?;
            if journal.has_closed() {
                super::closing::follow(self)?;
            }
            if journal.has_hidden() {
                super::hub::hide_in_note(self);
            }
            Ok(value)
        })
    }

    pub fn json<'a>(&self, finding: &'a Finding) -> FindingJson<'a> {
        FindingJson::new(finding, self.moment(), &self.config.privacy)
    }
}

fn stamp(home: &Home) -> Option<FileStamp> {
    use std::os::unix::fs::MetadataExt;
    home.config_file().metadata().ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}
