//! Calling Google's APIs as the owner, with one sign-in for all of them.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::http::{Gate, Method, Request, Route, StatusCode};
use super::oauth::{Account, Client};
use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, text};

/// The waits between tries, when Google is busy.
const BACK_OFF: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
/// Far more than any one person's calendar or label fills.
const MAX_PAGES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Service {
    Calendar,
    Gmail,
    SearchConsole,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Calendar, Self::Gmail, Self::SearchConsole];

    pub fn axis(self) -> Axis {
        match self {
            Self::Calendar => Axis::CloudCalendar,
            Self::Gmail => Axis::Gmail,
            Self::SearchConsole => Axis::SearchConsole,
        }
    }

    /// The narrowest that does the job.
    pub fn scope(self) -> &'static str {
        match self {
            Self::Calendar => "https://www.googleapis.com/auth/calendar.events",
            Self::Gmail => "https://www.googleapis.com/auth/gmail.readonly",
            Self::SearchConsole => "https://www.googleapis.com/auth/webmasters.readonly",
        }
    }

    fn host_and_path(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Calendar => ("https://www.googleapis.com", &["calendar", "v3"]),
            Self::Gmail => ("https://gmail.googleapis.com", &["gmail", "v1", "users", "me"]),
            Self::SearchConsole => ("https://searchconsole.googleapis.com", &[]),
        }
    }
}

pub fn account(home: &Home) -> Account<'_> {
    Account { home, provider: "Google" }
}

/// The client in the JSON file that Google's console gives.
pub fn client_of(file: &str) -> Result<Client> {
    let read = || {
        let file: Value = serde_json::from_str(file).ok()?;
        let field = |name: &str| file["installed"][name].as_str();
        Some(Client {
            id: field("client_id")?.into(),
            secret: Some(field("client_secret")?.into()),
            authorize_url: field("auth_uri").unwrap_or("https://accounts.google.com/o/oauth2/v2/auth").parse().ok()?,
            token_url: field("token_uri").unwrap_or("https://oauth2.googleapis.com/token").parse().ok()?,
        })
    };
    read().ok_or_else(|| {
        Error::invalid("This is not the file of a Google OAuth client for a desktop app.")
            .hint("In the Google Cloud console, create a client of the type \"Desktop app\" and download its JSON.")
    })
}

pub struct Api<'a> {
    gate: &'a Gate,
    home: &'a Home,
    config: &'a Config,
    service: Service,
    token: RefCell<Option<String>>,
}

/// Google's answer, of any status that trying again would not change.
pub struct Reply {
    pub status: StatusCode,
    pub body: Value,
}

impl Reply {
    pub fn is_gone(&self) -> bool {
        matches!(self.status, StatusCode::NOT_FOUND | StatusCode::GONE)
    }

    pub fn ok(self) -> Result<Value> {
        if self.status.is_success() {
            return Ok(self.body);
        }
        let said = text::one_line(self.body["error"]["message"].as_str().unwrap_or_default(), 200);
        let hint = match self.status.as_u16() {
            401 => "`lodge google login` signs in again.",
            403 => "Check that the API is enabled for your client, and that this account has access.",
            404 => "Check the id.",
            _ => "Try again later.",
        };
        Err(Error::failed(format!("Google answered {}. {said}", self.status).trim_end()).hint(hint))
    }

    fn asks_for_patience(&self) -> bool {
        let reason = self.body["error"]["errors"][0]["reason"].as_str().unwrap_or_default();
        self.status == StatusCode::TOO_MANY_REQUESTS
            || self.status.is_server_error()
            || self.status == StatusCode::FORBIDDEN && reason.to_lowercase().ends_with("ratelimitexceeded")
    }
}

impl<'a> Api<'a> {
    pub fn new(gate: &'a Gate, home: &'a Home, config: &'a Config, service: Service) -> Self {
        Self { gate, home, config, service, token: RefCell::default() }
    }

    /// Begins with an access token that the owner got elsewhere, if there is one.
    pub fn with_token(self, token: Option<String>) -> Self {
        Self { token: RefCell::new(token), ..self }
    }

    /// A GET of a path under the service. Each segment is encoded.
    pub fn request(&self, purpose: &'static str, path: &[&str], query: &[(&str, &str)]) -> Result<Request> {
        let (host, prefix) = self.service.host_and_path();
        let mut url: Url =
            self.config.google.api_url.clone().unwrap_or_else(|| host.parse().expect("it is an address"));
        super::require_encrypted(&url)?;
        url.path_segments_mut().expect("a web address has a path").pop_if_empty().extend(prefix).extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(Request::new(Route::Axis(self.service.axis()), Sensitivity::Ordinary, purpose, url))
    }

    /// Sends a request that is safe to repeat. It renews a rejected token once, and waits while Google is busy.
    pub fn send(&self, request: &Request) -> Result<Reply> {
        let axis = self.service.axis();
        if !self.config.is_open(axis) {
            // The gate refuses this and writes it down, before anything is said about signing in.
            self.gate.send(request.clone())?;
        }
        let token = |rejected: Option<&str>| account(self.home).token(self.gate, axis, self.service.scope(), rejected);
        let mut bearer = self.token.take().map_or_else(|| token(None), Ok)?;
        let (mut waits, mut is_renewed) = (BACK_OFF.into_iter(), false);
        loop {
            let mut response = self.gate.send(request.clone().header("authorization", &format!("Bearer {bearer}"))?)?;
            let bytes = response.bytes()?;
            let body = match serde_json::from_slice(&bytes) {
                Err(_) if response.status.is_success() && !bytes.is_empty() => {
                    return Err(Error::failed("Google's answer is not JSON.").hint("Try again later."));
                }
                body => body.unwrap_or_default(),
            };
            let reply = Reply { status: response.status, body };
            if reply.status == StatusCode::UNAUTHORIZED && !std::mem::replace(&mut is_renewed, true) {
                bearer = token(Some(&bearer))?;
            } else if let Some(wait) = waits.next().filter(|_| reply.asks_for_patience()) {
                std::thread::sleep(wait);
            } else {
                self.token.replace(Some(bearer));
                return Ok(reply);
            }
        }
    }

    pub fn send_json(&self, request: Request, method: Method, body: &Value) -> Result<Reply> {
        self.send(&request.with_body(method, "application/json", body.to_string())?)
    }

    /// The entries under `key` on every page of a listing. A page may be empty and still not be the last.
    pub fn list(&self, first: &Request, key: &str) -> Result<Vec<Value>> {
        let (mut entries, mut request) = (Vec::new(), first.clone());
        for _ in 0..MAX_PAGES {
            let Value::Object(mut page) = self.send(&request)?.ok()? else {
                return Err(Error::failed("Google's answer is not a listing.").hint("Try again later."));
            };
            if let Some(Value::Array(more)) = page.remove(key) {
                entries.extend(more);
            }
            let Some(Value::String(next)) = page.remove("nextPageToken") else { return Ok(entries) };
            request.url = first.url.clone();
            request.url.query_pairs_mut().append_pair("pageToken", &next);
        }
        Err(Error::failed(format!("Google's listing has more than {MAX_PAGES} pages, which is the limit.")))
    }
}
