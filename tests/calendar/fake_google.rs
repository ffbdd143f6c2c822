//! Google's sign-in, Calendar and Gmail, as strict as the real ones.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::DateTime;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::server::{Call, Server, form, reply};
use crate::support::TestLodge;

pub const CLIENT_SECRET: &str = "GOCSPX-fake-client-secret";
pub const REFRESH_TOKEN: &str = "1//fake-refresh-token";
pub const CALENDAR: &str = "team#1@group.calendar.google.com";
const EVENTS: &str = "/calendar/v3/calendars/team%231@group.calendar.google.com/events";
const MAIL: &str = "/gmail/v1/users/me";

pub struct FakeGoogle {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// What the browser was sent with, until its code is used.
    consent: Option<HashMap<String, String>>,
    pub scopes: String,
    /// Only the newest token is valid.
    pub tokens_issued: u32,
    pub is_revoked: bool,
    /// Deleted ones stay, as cancelled.
    pub events: BTreeMap<String, Value>,
    /// Each with its label and its messages.
    pub threads: BTreeMap<String, (&'static str, Value)>,
    /// The status and reason with which the next calls are turned down.
    pub refusals: VecDeque<(u16, &'static str)>,
    /// Once it holds so many events, the insert that made it so gets no answer.
    pub stalls_at: Option<usize>,
}

impl FakeGoogle {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        Self { server: Server::start(move |call| shared.lock().unwrap().answer(call)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Points Lodge here, with both axes open and a client in `client.json`.
    pub fn connect(&self, lodge: &TestLodge) {
        let url = &self.server.url;
        lodge.config(&format!("[google]\napi_url = \"{url}\"\n[egress]\ncloud-calendar = true\ngmail = true\n"));
        let client = json!({"client_id": "client-1", "client_secret": CLIENT_SECRET, "auth_uri": format!("{url}/auth"), "token_uri": format!("{url}/token")});
        lodge.write("client.json", json!({"installed": client}).to_string());
    }

    /// The owner agrees in a browser, unticking any scope that holds `unticked`. Gives the address on which it ends.
    pub fn consent(&self, address: &str, unticked: &str) -> String {
        let asked = form(Url::parse(address).unwrap().query().unwrap());
        let fixed = [
            ("client_id", "client-1"),
            ("response_type", "code"),
            ("code_challenge_method", "S256"),
            ("access_type", "offline"),
            ("prompt", "consent"),
        ];
        assert!(
            fixed.iter().all(|(name, value)| asked[*name] == *value)
                && asked["redirect_uri"].starts_with("http://127.0.0.1:"),
            "{asked:?}"
        );
        let mut state = self.state();
        state.scopes =
            asked["scope"].split(' ').filter(|scope| !scope.contains(unticked)).collect::<Vec<_>>().join(" ");
        let redirect =
            Url::parse_with_params(&asked["redirect_uri"], [("state", &*asked["state"]), ("code", "4/code")]).unwrap();
        (state.consent, state.is_revoked) = (Some(asked), false);
        redirect.into()
    }

    pub fn sign_in(&self, lodge: &TestLodge, unticked: &str) -> Value {
        let begun = lodge.json(["google", "login", "--client", "client.json", "--no-wait"]);
        lodge.json(["google", "login", "--redirect", &self.consent(begun["url"].as_str().unwrap(), unticked)])
    }
}

fn error(status: u16, reason: &str) -> Response {
    reply(status, json!({"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}}))
}

impl State {
    fn answer(&mut self, call: &Call) -> Option<Response> {
        if call.path == "/token" {
            return Some(self.token(call));
        }
        if call.header("authorization") != Some(&format!("Bearer ya29.{}", self.tokens_issued)) || self.is_revoked {
            return Some(error(401, "authError"));
        }
        if let Some((status, reason)) = self.refusals.pop_front() {
            return Some(error(status, reason));
        }
        let may = |scope: &str| self.scopes.contains(scope);
        match (call.path.strip_prefix(EVENTS), call.path.strip_prefix(MAIL)) {
            (Some(rest), _) if may("calendar.events") => self.calendar(call, rest.trim_start_matches('/')),
            (_, Some(rest)) if may("gmail.readonly") && call.method == "GET" => Some(self.mail(call, rest)),
            (None, None) => Some(error(404, "notFound")),
            _ => Some(error(403, "insufficientPermissions")),
        }
    }

    fn token(&mut self, call: &Call) -> Response {
        let sent = form(&call.body);
        let field = |name: &str| sent.get(name).map_or("", String::as_str);
        if call.header("content-type") != Some("application/x-www-form-urlencoded")
            || (field("client_id"), field("client_secret")) != ("client-1", CLIENT_SECRET)
        {
            return reply(401, json!({"error": "invalid_client"}));
        }
        let is_first = field("grant_type") == "authorization_code";
        let is_granted = match is_first {
            true => self.consent.take().is_some_and(|asked| {
                (43..=128).contains(&field("code_verifier").len())
                    && asked["code_challenge"] == URL_SAFE_NO_PAD.encode(Sha256::digest(field("code_verifier")))
                    && (field("code"), field("redirect_uri")) == ("4/code", &*asked["redirect_uri"])
            }),
            false => {
                (field("grant_type"), field("refresh_token")) == ("refresh_token", REFRESH_TOKEN) && !self.is_revoked
            }
        };
        if !is_granted {
            return reply(400, json!({"error": "invalid_grant"}));
        }
        self.tokens_issued += 1;
        let mut answer =
            json!({"access_token": format!("ya29.{}", self.tokens_issued), "expires_in": 3599, "scope": self.scopes});
        if is_first {
            answer["refresh_token"] = REFRESH_TOKEN.into();
        }
        reply(200, answer)
    }

    fn calendar(&mut self, call: &Call, id: &str) -> Option<Response> {
        let body: Value = serde_json::from_str(&call.body).unwrap_or_default();
        let is_timed = ["start", "end"]
            .iter()
            .all(|end| body[end]["dateTime"].as_str().is_some_and(|time| DateTime::parse_from_rfc3339(time).is_ok()));
        Some(match (call.method.as_str(), self.events.get_mut(id)) {
            ("GET", _) if id.is_empty() => self.list_events(call),
            ("POST" | "PATCH", _) if !is_timed || call.header("content-type") != Some("application/json") => {
                error(400, "invalid")
            }
            ("POST", _) if id.is_empty() => {
                let id = body["id"].as_str().unwrap_or_default();
                if id.len() < 5 || !id.chars().all(|c| matches!(c, 'a'..='v' | '0'..='9')) {
                    return Some(error(400, "invalid"));
                }
                if self.events.contains_key(id) {
                    return Some(error(409, "duplicate"));
                }
                self.events.insert(id.into(), body.clone());
                let count = self.events.len();
                self.stalls_at.take_if(|at| *at == count).is_none().then(|| reply(200, body))?
            }
            (_, None) => error(404, "notFound"),
            ("GET", Some(event)) => {
                let mut tagged = event.clone();
                tagged["etag"] = tag(event).into();
                reply(200, tagged)
            }
            (_, Some(event)) if call.header("if-match").is_some_and(|sent| sent != tag(event)) => {
                error(412, "conditionNotMet")
            }
            ("DELETE", Some(event)) if event["status"] == "cancelled" => error(410, "deleted"),
            ("DELETE", Some(event)) => {
                event["status"] = "cancelled".into();
                reply(204, "")
            }
            ("PATCH", Some(event)) => {
                event.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
                reply(200, event)
            }
            _ => error(405, "methodNotAllowed"),
        })
    }

    fn list_events(&self, call: &Call) -> Response {
        let bound = |name: &str| DateTime::parse_from_rfc3339(call.query.get(name)?).ok();
        let (Some(min), Some(max), Some("true")) =
            (bound("timeMin"), bound("timeMax"), call.query.get("singleEvents").map(String::as_str))
        else {
            return error(400, "badRequest");
        };
        let time = |end: &Value| {
            let text = end["dateTime"]
                .as_str()
                .map_or_else(|| format!("{}T00:00:00Z", end["date"].as_str().unwrap()), Into::into);
            DateTime::parse_from_rfc3339(&text).unwrap()
        };
        let listed = self
            .events
            .values()
            .filter(|event| event["status"] != "cancelled" && time(&event["end"]) > min && time(&event["start"]) < max);
        page(call, "items", listed.cloned().collect())
    }

    fn mail(&self, call: &Call, path: &str) -> Response {
        match path {
            "/labels" => {
                reply(200, json!({"labels": [{"id": "INBOX", "name": "INBOX"}, {"id": "Label_7", "name": "Lodge"}]}))
            }
            "/threads" => {
                let labelled = self
                    .threads
                    .iter()
                    .filter(|(_, (label, _))| call.query.get("labelIds").is_none_or(|asked| asked == label));
                page(call, "threads", labelled.map(|(id, _)| json!({"id": id})).collect())
            }
            path => match self.threads.get(path.trim_start_matches("/threads/")) {
                Some((_, messages)) => reply(200, json!({"messages": messages})),
                None => error(404, "notFound"),
            },
        }
    }
}

fn tag(event: &Value) -> String {
    format!("\"{}\"", hex::encode(&Sha256::digest(event.to_string())[..6]))
}

/// Two entries a page, after a first page that is empty. A page with none has no key for them.
fn page(call: &Call, key: &str, entries: Vec<Value>) -> Response {
    let number: usize = call.query.get("pageToken").map_or(0, |token| token.parse().unwrap());
    let mut page = json!({});
    if let Some(chunk) = number.checked_sub(1).and_then(|index| entries.chunks(2).nth(index)) {
        page[key] = chunk.into();
    }
    if number * 2 < entries.len() {
        page["nextPageToken"] = (number + 1).to_string().into();
    }
    reply(200, page)
}
