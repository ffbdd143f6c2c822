//! Reaching the operations from async code.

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
        let app = Arc::clone(&self.0);
        let turn = tokio::task::spawn_blocking(move || {
            let mut app = app.lock().unwrap_or_else(PoisonError::into_inner);
            if let Err(error) = app.reload() {
                log::note(format!("The changed settings have a fault, so the old ones stay in force. {error}"));
            }
            work(&app)
        });
        turn.await.unwrap_or_else(|_| Err(Error::failed("Lodge met a fault of its own; the log says where.")))
    }
}
