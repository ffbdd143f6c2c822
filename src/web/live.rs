//! Telling an open page when to look again.

use std::sync::Arc;
use std::time::Duration;

use crate::error::Result;
use crate::log;
use crate::ops::{self, App, Desk};

const GLANCE: Duration = Duration::from_millis(500);

/// The server's one lasting connection. It never writes, so it sees every commit as another's.
pub struct Watch(pub Desk);

impl Watch {
    pub fn new(app: App) -> Self {
        Self(Desk::new(app))
    }

    /// Differs whenever the store, the settings or the minute do.
    pub fn stamp(&self) -> Result<String> {
        self.0.glance(|app| {
            let settings = crate::model::text::short_hash(&[&format!("{} {:p}", std::process::id(), app.config)]);
            Ok(format!("{settings}-{}-{}", app.store.version()?, crate::clock::Timestamp::now().0 / 60_000))
        })
    }

    /// Waits for another stamp than this, which takes a minute at most. Nothing runs while no page is waiting.
    pub async fn next(self: Arc<Self>, since: &str) -> Result<String> {
        // Without a daemon, nobody else would notice that a run has lost its worker.
        if self.0.glance(ops::runs::any_has_work)? {
            let watch = Arc::clone(&self);
            let launch = move || watch.0.glance(App::another).and_then(|app| ops::runs::launch(&app));
            tokio::task::spawn_blocking(move || launch().unwrap_or_else(log::note));
        }
        loop {
            tokio::time::sleep(GLANCE).await;
            let stamp = self.stamp()?;
            if stamp != since {
                return Ok(stamp);
            }
        }
    }
}
