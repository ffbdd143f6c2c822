//! The web page and its JSON API, on the loopback address alone.

mod act;
mod api;
mod assets;
mod diff;
mod frame;
mod guard;
mod live;
mod markdown;
mod metrics;
mod pages;
mod parts;
mod routes;

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::str::FromStr;
use std::sync::Arc;

use axum::Router;

pub use self::guard::token;
pub use self::live::Pulses;
use self::live::Watch;
use crate::chat::Chat;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{Actor, Surface};
use crate::ops::App;

/// A port that is bound, so that its address works from now on.
pub struct Server {
    pub port: u16,
    listener: TcpListener,
    watch: Watch,
    serving: Option<Lock>,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn bind(app: App, port: u16, pulses: Option<Pulses>) -> Result<Self> {
        token(&app.home, false)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Error::failed(format!("Cannot listen on port {port}: {error}."))
                .hint("`lodge web --port 0` picks a free one, and the setting web.port names another for good.")
        })?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        Ok(Self { port, listener, serving: lock(&app.home, port)?, watch: Watch::new(app, pulses) })
    }

    /// Serves until it is dropped.
    pub async fn run(self) -> Result<()> {
        let _serving = self.serving;
        // One handler takes every request, so that no route can be added outside the guard.
        let router = Router::new().fallback(routes::handle).with_state(Arc::new(self.watch));
        Ok(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await?)
    }
}

/// Whether another Lodge is serving this home's page on the port.
pub fn is_served(home: &Home, port: u16) -> Result<bool> {
    Ok(port != 0 && lock(home, port)?.is_none())
}

fn lock(home: &Home, port: u16) -> Result<Option<Lock>> {
    Lock::try_take(&home.lock(&format!("web-{port}")))
}

/// One request that the guard has let in.
struct Visit<'a> {
    app: &'a App,
    chat: Chat<'a>,
    /// Those of its query and of its form.
    fields: HashMap<String, String>,
}

impl<'a> Visit<'a> {
    fn new(app: &'a App, fields: HashMap<String, String>) -> Self {
        // The page is on the owner's own machine, so it shows what a terminal there does.
        Self { app, chat: Chat::new(app, Actor::Web, Surface::Terminal), fields }
    }

    /// Empty if it is not there.
    fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", |value| value.trim())
    }

    fn parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.field(name).parse().ok()
    }

    /// How many entries of a long list are asked for.
    fn wanted(&self, at_first: u32) -> u32 {
        self.parsed("show").unwrap_or(at_first).max(1)
    }
}
