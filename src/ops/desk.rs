//! Reaching the operations from async code and from the daemon's threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError};

use super::App;
use crate::error::{Error, Result};
use crate::log;

/// An [`App`] that tasks take turns at, off the async thread, so that a transaction never spans an `await`.
#[derive(Clone)]
pub struct Desk(Arc<Mutex<App>>);

impl Desk {
    pub fn new(app: App) -> Self {
        Self(Arc::new(Mutex::new(app)))
    }

    /// Runs `work` under the settings as they are now.
    pub async fn call<T: Send + 'static>(&self, work: impl FnOnce(&App) -> Result<T> + Send + 'static) -> Result<T> {
        let desk = self.clone();
        tokio::task::spawn_blocking(move || desk.take_turn(work)).await.unwrap_or_else(|_| Err(own_fault()))
    }

    /// The same for a thread that may block.
    pub fn take_turn<T>(&self, work: impl FnOnce(&App) -> Result<T>) -> Result<T> {
        let work = |app: &App| {
            let outcome = work(app);
            // A desk is idle nearly all the time, and would keep megabytes of pages.
            let _ = app.store.release_memory();
            outcome
        };
        panic::catch_unwind(AssertUnwindSafe(|| self.glance(work))).unwrap_or_else(|_| Err(own_fault()))
    }

    /// Runs `work` on this very thread. In async code that suits only a quick read, at a desk that nothing else uses.
    pub fn glance<T>(&self, work: impl FnOnce(&App) -> Result<T>) -> Result<T> {
        let mut app = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = app.reload() {
            log::note(format!("The changed settings have a fault, so the old ones stay in force. {error}"));
        }
        work(&app)
    }
}

fn own_fault() -> Error {
    Error::failed("Lodge met a fault of its own; the log says where.")
}
