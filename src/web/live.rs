//! Telling an open page when to look again.

use std::sync::Arc;
use std::time::Duration;

use crate::clock::Timestamp;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::log;
use crate::model::text;
use crate::ops::{self, App, Desk};

/// The daemon's word that something may have changed, which saves looking.
pub type Pulses = tokio::sync::watch::Receiver<Arc<Config>>;

const GLANCE: Duration = Duration::from_millis(500);

/// The server's one lasting connection. It never writes, so it sees every commit as another's.
pub struct Watch {
    pub desk: Desk,
    pulses: Option<Pulses>,
}

impl Watch {
    pub fn new(app: App, pulses: Option<Pulses>) -> Self {
        Self { desk: Desk::new(app), pulses }
    }

    /// Differs whenever the store, the settings or the minute do.
    pub fn stamp(&self) -> Result<String> {
        self.desk.glance(|app| {
            let settings = text::short_hash(&[&format!("{} {:p}", std::process::id(), app.config)]);
            Ok(format!("{settings}-{}-{}", app.store.version()?, Timestamp::now().0 / 60_000))
        })
    }

    /// Waits for another stamp than this, a minute at most. Nothing runs while no page is waiting.
    pub async fn next(self: Arc<Self>, since: &str) -> Result<String> {
        // Without a daemon, nobody else would notice that a run has lost its worker.
        if self.desk.glance(ops::runs::any_has_work)? {
            let watch = Arc::clone(&self);
            let launch = move || watch.desk.glance(App::another).and_then(|app| ops::runs::launch(&app));
            tokio::task::spawn_blocking(move || launch().unwrap_or_else(log::note));
        }
        let mut pulses = self.pulses.clone();
        // However busy the store is, a page is drawn at most this often.
        tokio::time::sleep(GLANCE).await;
        loop {
            let stamp = self.stamp()?;
            if stamp != since {
                return Ok(stamp);
            }
            match &mut pulses {
                Some(pulses) => pulses.changed().await.map_err(|_| Error::failed("Lodge is stopping."))?,
                None => tokio::time::sleep(GLANCE).await,
            }
        }
    }
}
