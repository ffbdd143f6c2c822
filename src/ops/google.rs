//! Signing in to Google, and capturing mail.

use std::path::Path;

use url::Url;

use super::App;
use crate::egress::google::{self, Api, Service};
use crate::egress::loopback::Loopback;
use crate::egress::{self, oauth};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Actor, Axis, Finding, Sensitivity, words};
use crate::store::findings;
use crate::{capture, files, gmail};

/// How many new threads one look at a label captures. The rest wait for the next.
const THREADS_AT_ONCE: usize = 200;

/// A sign-in that waits for the owner's browser.
pub struct SignIn {
    pub address: Url,
    loopback: Loopback,
}

impl SignIn {
    /// The address to which the browser was sent in the end, if it has arrived.
    pub fn poll(&self) -> Result<Option<Url>> {
        self.loopback.poll(|url| oauth::parameter(url, "state") == oauth::parameter(&self.address, "state"))
    }
}

/// Begins a sign-in with the client in a file, or with the one that was used last.
pub fn begin(app: &App, client: Option<&Path>, services: &[Service], port: u16) -> Result<SignIn> {
    open_axis(app, services)?;
    let account = google::account(&app.home);
    let client = match client {
        Some(path) => {
            google::client_of(&files::read_text(path, files::SMALL)?).map_err(|error| error.at(path.display()))?
        }
        None => account.grant()?.map(|grant| grant.client).ok_or_else(|| {
            Error::refused("Lodge needs an OAuth client of your own, so that nobody else holds your tokens.").hint(
                "In the Google Cloud console, enable the Calendar and Gmail APIs, create a \"Desktop app\" client, \
                 download its JSON, and run `lodge google login --client FILE`.",
            )
        })?,
    };
    let (loopback, scopes): (_, Vec<&str>) =
        (Loopback::open(port)?, services.iter().map(|service| service.scope()).collect());
    let address = account.begin(
        client,
        loopback.address.clone(),
        &scopes,
        &[("access_type", "offline"), ("prompt", "consent")],
    )?;
    Ok(SignIn { address, loopback })
}

/// Finishes it, and gives the services that the owner granted.
pub fn finish(app: &App, redirected: &str) -> Result<Vec<Service>> {
    let redirected = redirected.trim();
    // Browsers leave the scheme out of the address bar.
    let url = if redirected.starts_with("http") { redirected.parse() } else { format!("http://{redirected}").parse() };
    let url = url.map_err(|_| {
        Error::invalid("That is not an address.").hint("Copy the whole address of the page on which the browser ended.")
    })?;
    google::account(&app.home).finish(&app.gate()?, open_axis(app, &Service::ALL)?, &url)?;
    granted(app)
}

/// The axis by which the sign-in for some services leaves.
fn open_axis(app: &App, services: &[Service]) -> Result<Axis> {
    let mut axes = services.iter().map(|service| service.axis());
    let axis = axes.clone().find(|axis| app.config.is_open(*axis)).or(axes.next()).unwrap_or(Axis::CloudCalendar);
    egress::check(&app.config, axis, Sensitivity::Ordinary).map(|()| axis)
}

/// The services for which a sign-in is in force, as far as Lodge knows without asking.
pub fn granted(app: &App) -> Result<Vec<Service>> {
    let scopes =
        google::account(&app.home).grant()?.filter(oauth::Grant::is_live).map(|grant| grant.scopes).unwrap_or_default();
    Ok(Service::ALL.into_iter().filter(|service| scopes.iter().any(|scope| scope == service.scope())).collect())
}

pub fn sign_out(app: &App) -> Result<bool> {
    google::account(&app.home).sign_out()
}

/// Captures a thread, unless it is captured already, and says whether it is new.
pub fn capture_thread(app: &App, actor: &Actor, given: &str) -> Result<(Finding, bool)> {
    let (thread, gate) = (gmail::thread_id(given)?, app.gate()?);
    capture_with(app, actor, &Api::new(&gate, &app.home, &app.config, Service::Gmail), &thread)
}

/// Captures the threads with a label that have not been captured before, oldest first.
pub fn capture_label(
    app: &App,
    actor: &Actor,
    label: &str,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<Finding>> {
    let gate = app.gate()?;
    let (api, mut new) = (Api::new(&gate, &app.home, &app.config, Service::Gmail), Vec::new());
    for thread in gmail::labelled(&api, label)?.into_iter().rev() {
        new.extend(findings::by_key(&app.store, &gmail::key(&thread))?.is_none().then_some(thread));
    }
    new.truncate(THREADS_AT_ONCE);
    let mut captured = Vec::new();
    for (index, thread) in new.iter().enumerate() {
        progress(index, new.len());
        match capture_with(app, actor, &api, thread) {
            // It was deleted after it was listed.
            Err(error) if error.kind == ErrorKind::NotFound => {}
            outcome => captured.extend(outcome.map(|(finding, is_new)| is_new.then_some(finding))?),
        }
    }
    Ok(captured)
}

/// Gives a note for the job's history.
pub(super) fn capture_by_job(app: &App, label: &str) -> Result<String> {
    Ok(words::count(capture_label(app, &Actor::Producer("gmail".into()), label, &mut |_, _| {})?.len(), "new thread"))
}

fn capture_with(app: &App, actor: &Actor, api: &Api<'_>, thread: &str) -> Result<(Finding, bool)> {
    let mut finding = gmail::finding(api, thread, app.now())?;
    capture::keep_private(&finding.title.clone(), &mut finding, &app.config.privacy);
    app.change(actor, |journal| match findings::by_key(&journal.tx, &gmail::key(thread))? {
        Some(known) => Ok((known, false)),
        None => Ok((journal.add(finding, "added")?, true)),
    })
}
