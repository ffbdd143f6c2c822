//! Keeping the web page up, inside the daemon or by itself.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use crate::config::Config;
use crate::error::Result;
use crate::log;
use crate::ops::Desk;
use crate::web::{Pulses, Server};

/// A port comes free when, say, the `lodge web` that held it ends.
const RETRY: Duration = Duration::from_secs(3);

/// Serves the page for as long as the settings want it. Its failure stops nothing else.
pub(super) async fn keep(desk: Desk, mut pulses: Pulses) {
    let wanted = |config: &Config| config.web.serve.then_some(config.web.port);
    loop {
        let port = wanted(&pulses.borrow_and_update());
        let own_pulses = pulses.clone();
        let serving = async {
            let mut told = String::new();
            while let Some(port) = port
                && let Err(error) = serve(&desk, port, own_pulses.clone()).await
            {
                if told != error.message {
                    log::note(format!("The web page is off. {error}"));
                    told = error.message;
                }
                tokio::time::sleep(RETRY).await;
            }
            std::future::pending::<()>().await;
        };
        tokio::select! {
            () = serving => {}
            changed = pulses.wait_for(|now| wanted(now) != port) => if changed.is_err() { return },
        }
    }
}

async fn serve(desk: &Desk, port: u16, pulses: Pulses) -> Result<()> {
    let server = desk.call(move |app| Server::bind(app.another()?, port, Some(pulses))).await?;
    // The address holds the token, and logs are kept and passed around.
    log::note(format!("The web page is on port {}. `lodge web` prints its address.", server.port));
    server.run().await
}

/// Serves the page until SIGINT or SIGTERM. `announce` is called once a signal would end it cleanly.
pub fn alone(server: Server, announce: impl FnOnce() -> Result<()>) -> Result<()> {
    super::block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        announce()?;
        tokio::select! {
            ended = server.run() => ended,
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
        }
    })
}
