//! HTTP through the gate, for everything but the bot. It blocks, so never call it inside a write.
#![expect(clippy::disallowed_types, reason = "This is the gate.")]

use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
pub use reqwest::header::{self, HeaderMap};
use reqwest::header::{HeaderName, HeaderValue};
pub use reqwest::{Method, StatusCode};
use url::{Origin, Url};

use super::address::{self, NotPublic, PublicOnly};
use super::ledger;
use crate::clock::Clock;
use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity};
use crate::store::Store;

const REDIRECTS: usize = 8;

/// Which way a request leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Axis(Axis),
    /// To a model that the settings count as local. It needs no axis, and follows no redirect.
    LocalModel,
}

#[derive(Clone)]
pub struct Request {
    pub route: Route,
    pub sensitivity: Sensitivity,
    /// For the ledger. Never content.
    pub purpose: &'static str,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The origins that the user configured, which alone may be private. It starts as the request's own.
    pub trusted: Vec<Origin>,
    /// After unpacking.
    pub max_bytes: u64,
    /// For all of it, the body and redirects included.
    pub time: Duration,
    /// Otherwise a redirect is the answer.
    pub follows_redirects: bool,
}

impl Request {
    /// A GET of an address that the user or Lodge itself chose, of up to 10 MB in 30 s.
    pub fn new(route: Route, sensitivity: Sensitivity, purpose: &'static str, url: Url) -> Self {
        let (headers, body, trusted) = (HeaderMap::new(), Vec::new(), vec![url.origin()]);
        Self {
            route,
            sensitivity,
            purpose,
            method: Method::GET,
            url,
            headers,
            body,
            trusted,
            max_bytes: 10_000_000,
            time: Duration::from_secs(30),
            follows_redirects: true,
        }
    }

    /// Says that the address came from a feed, a page or a model, so it must be public unless it is one of these origins.
    pub fn found_outside(self, configured: impl IntoIterator<Item = Origin>) -> Self {
        Self { trusted: configured.into_iter().collect(), ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Result<Self> {
        let unfit =
            || Error::invalid(format!("The value for the {name} header holds characters that a header cannot."));
        let mut value = HeaderValue::from_str(value).map_err(|_| unfit())?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::try_from(name).map_err(|_| unfit())?, value);
        Ok(self)
    }

    pub fn with_body(self, method: Method, content_type: &str, body: impl Into<Vec<u8>>) -> Result<Self> {
        Self { method, body: body.into(), ..self }.header("content-type", content_type)
    }

    pub fn post_json(self, body: &impl serde::Serialize) -> Result<Self> {
        self.with_body(Method::POST, "application/json", serde_json::to_vec(body)?)
    }
}

/// An answer of any status. Reading it fails past the request's size or time.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Where it came from in the end.
    pub url: Url,
    /// Redirects led there, and all of them were permanent.
    pub moved: bool,
    body: reqwest::blocking::Response,
    bytes_left: u64,
    deadline: Instant,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.read_to_end(&mut bytes) {
            Ok(_) => Ok(bytes),
            Err(error) => {
                Err(Error::failed(format!("The answer of {} could not be read: {}.", host(&self.url), cause(&error))))
            }
        }
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "it took too long"));
        }
        let length = self.body.read(buffer)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(length as u64)
            .ok_or_else(|| io::Error::other("it is larger than the limit"))?;
        Ok(length)
    }
}

/// Why there is no answer. The error names the host and never the rest of the address, which may be a secret.
#[derive(Clone, Debug)]
pub struct Fault {
    pub stage: Stage,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The gate stopped it; trying again changes nothing.
    Refused,
    NotConnected,
    /// It may have been acted on.
    Sent,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { stage: Stage::Refused, error }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}

/// Threads may share one. It reads the settings for each request, so closing an axis stops work that is under way.
pub struct Gate {
    home: Home,
    clock: Clock,
    store: Mutex<Store>,
    /// By whether the address is trusted, and whether it needs TLS, whose certificates take a while to load.
    clients: [[OnceLock<Client>; 2]; 2],
}

impl Gate {
    pub fn open(home: &Home, clock: Clock) -> Result<Self> {
        Ok(Self { home: home.clone(), clock, store: Mutex::new(Store::open(home)?), clients: Default::default() })
    }

    /// Sends a request once. A GET follows redirects, each of which passes the gate again.
    pub fn send(&self, mut request: Request) -> Result<Response, Fault> {
        let deadline = Instant::now() + request.time;
        let mut permanent = true;
        for hop in 0..=REDIRECTS {
            let answer = self.send_once(&request, deadline)?;
            let (status, headers) = (answer.status(), answer.headers().clone());
            let follows = request.follows_redirects
                && request.method == Method::GET
                && request.route != Route::LocalModel
                && matches!(status.as_u16(), 301..=303 | 307 | 308);
            let location = headers.get(header::LOCATION).and_then(|to| request.url.join(to.to_str().ok()?).ok());
            let Some(next) = location.filter(|_| follows) else {
                let (url, moved, bytes_left) = (request.url, permanent && hop > 0, request.max_bytes);
                return Ok(Response { status, headers, url, moved, body: answer, bytes_left, deadline });
            };
            permanent &= matches!(status.as_u16(), 301 | 308);
            if next.origin() != request.url.origin() {
                // Any other header may be a key.
                let harmless = [header::ACCEPT, header::IF_NONE_MATCH, header::IF_MODIFIED_SINCE];
                request.headers = harmless
                    .into_iter()
                    .filter_map(|name| Some((name.clone(), request.headers.get(name)?.clone())))
                    .collect();
            }
            request.url = next;
        }
        Err(Error::failed(format!("{} redirects more than {REDIRECTS} times.", host(&request.url))).into())
    }

    fn send_once(&self, request: &Request, deadline: Instant) -> Result<reqwest::blocking::Response, Fault> {
        let url = &request.url;
        let trusted = request.trusted.contains(&url.origin());
        let not_public = || {
            Error::refused(format!(
                "{} is not a public address, and you did not configure it, so nothing was sent.",
                host(url)
            ))
        };
        let verdict = match request.route {
            _ if !["http", "https"].contains(&url.scheme()) => {
                Err(Error::refused(format!("Lodge does not fetch {}: addresses.", url.scheme())))
            }
            Route::Axis(axis) => super::check(&Config::load(&self.home)?, axis, request.sensitivity),
            Route::LocalModel => Ok(()),
        };
        let verdict = verdict
            .and_then(|()| if trusted || !address::is_plainly_private(url) { Ok(()) } else { Err(not_public()) });
        let entry = self.record(request, verdict.is_ok())?;
        verdict?;

        let builder = self
            .client(trusted, url.scheme() == "https")?
            .request(request.method.clone(), url.clone())
            .headers(request.headers.clone());
        let builder = if request.body.is_empty() { builder } else { builder.body(request.body.clone()) };
        builder.timeout(deadline.saturating_duration_since(Instant::now())).send().or_else(|error| {
            if causes(&error).any(|cause| cause.is::<NotPublic>()) {
                entry.map_or(Ok(()), |entry| {
                    self.with_store(|store| store.write(|tx| ledger::mark_refused(tx, entry)))
                })?;
                return Err(not_public().into());
            }
            let (stage, what) = if error.is_connect() {
                (Stage::NotConnected, "cannot be reached")
            } else {
                (Stage::Sent, "did not answer")
            };
            let error = Error::failed(format!("{} {what}: {}.", host(url), cause(&error.without_url())));
            Err(Fault { stage, error: error.hint("Check the address and the network.") })
        })
    }

    /// Writes a request in the ledger, unless it stays on this machine with a local model.
    fn record(&self, request: &Request, allowed: bool) -> Result<Option<i64>> {
        let axis = match request.route {
            Route::Axis(axis) => axis.to_string(),
            Route::LocalModel if address::is_loopback(&request.url) => return Ok(None),
            Route::LocalModel => "local-model".into(),
        };
        let bytes = request.body.len() + request.url.query().map_or(0, str::len);
        let entry = ledger::Entry {
            at: self.clock.now(),
            axis,
            host: host(&request.url).into(),
            purpose: request.purpose.into(),
            bytes,
            allowed,
        };
        self.with_store(|store| store.write(|tx| ledger::append(tx, &entry))).map(Some)
    }

    fn with_store<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        work(&self.store.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn client(&self, trusted: bool, tls: bool) -> Result<&Client> {
        let slot = &self.clients[usize::from(trusted)][usize::from(tls)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        // A proxy would resolve names itself, past the check.
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .retry(reqwest::retry::never())
            .tls_built_in_root_certs(tls)
            .user_agent(concat!("Lodge/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10));
        let builder = if trusted { builder } else { builder.dns_resolver(Arc::new(PublicOnly)) };
        let client = builder.build().map_err(|error| Error::failed(format!("Cannot set up connections: {error}.")))?;
        Ok(slot.get_or_init(|| client))
    }
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or("the address")
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// The innermost cause, which is the one that says something and quotes no address.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}
