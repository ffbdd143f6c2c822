//! A fake WHOOP and a fake MedlinePlus, on one port.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::support::TestLodge;

#[derive(Default)]
pub struct World {
    /// Each request's address and body.
    pub requests: Vec<String>,
    /// By collection, newest first.
    pub records: BTreeMap<&'static str, Vec<Value>>,
    /// The number of the one pair of tokens that is good.
    pub generation: u32,
    pub access_expired: bool,
    /// What the next requests for records get in place of them.
    pub faults: Vec<StatusCode>,
    /// MedlinePlus's pages, as title and summary in HTML.
    pub pages: Vec<(&'static str, &'static str)>,
}

pub struct Services {
    url: String,
    world: Arc<Mutex<World>>,
    _runtime: tokio::runtime::Runtime,
}

impl Services {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, world) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        runtime.spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(Arc::clone(&world))).into_future(),
        );
        Self { url, world, _runtime: runtime }
    }

    pub fn settings(&self) -> String {
        format!("[health]\nwhoop_url = \"{0}\"\nmedlineplus_url = \"{0}/ws/query\"\n", self.url)
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn sign_in(&self, lodge: &TestLodge) {
        lodge.env("WHOOP_CLIENT_ID", "app").env("WHOOP_CLIENT_SECRET", "hush").ok([
            "egress",
            "allow",
            "device-connection",
        ]);
        let url: url::Url = lodge.json(["medical", "whoop", "authorize"])["url"].as_str().unwrap().parse().unwrap();
        let query = pairs(url.query().unwrap());
        assert!(query["state"].len() == 8 && query["scope"].contains("offline"));
        lodge.ok([
            "medical",
            "whoop",
            "authorize",
            &format!("{}?code=granted&state={}", query["redirect_uri"], query["state"]),
        ]);
        lodge.without_env("WHOOP_CLIENT_ID").without_env("WHOOP_CLIENT_SECRET");
    }
}

fn pairs(text: &str) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

async fn answer(State(world): State<Arc<Mutex<World>>>, uri: Uri, headers: HeaderMap, body: String) -> Response {
    let (mut world, query) = (world.lock().unwrap(), pairs(uri.query().unwrap_or(&body)));
    world.requests.push(format!("{uri} {body}"));
    let is = |name: &str, value: &str| query.get(name).is_some_and(|own| own == value);
    match uri.path() {
        "/ws/query" => search(&world.pages).into_response(),
        "/oauth/oauth2/token" => {
            let renews = is("refresh_token", &format!("refresh-{}", world.generation)) && is("scope", "offline");
            if !(is("client_id", "app") && is("client_secret", "hush") && (is("code", "granted") || renews)) {
                return (StatusCode::BAD_REQUEST, json!({"error": "invalid_grant"}).to_string()).into_response();
            }
            (world.generation, world.access_expired) = (world.generation + 1, false);
            let [access, refresh] = ["access", "refresh"].map(|kind| format!("{kind}-{}", world.generation));
            json!({"access_token": access, "refresh_token": refresh, "expires_in": 3600}).to_string().into_response()
        }
        _ if world.access_expired || headers["authorization"] != format!("Bearer access-{}", world.generation) => {
            StatusCode::UNAUTHORIZED.into_response()
        }
        _ if !world.faults.is_empty() => (world.faults.remove(0), [("x-ratelimit-reset", "0")]).into_response(),
        path => {
            let number = |name: &str, usual: usize| query.get(name).map_or(usual, |text| text.parse().unwrap());
            let (limit, skipped) = (number("limit", 10), number("nextToken", 0));
            assert!(limit <= 25);
            let all = world.records.get(path.strip_prefix("/developer/v2/").unwrap()).into_iter().flatten();
            let since = query.get("start").map(String::as_str);
            let all: Vec<_> =
                all.filter(|record| record["start"].as_str().or(record["created_at"].as_str()) >= since).collect();
            let next = (skipped + limit < all.len()).then(|| (skipped + limit).to_string());
            json!({"records": all[skipped..all.len().min(skipped + limit)], "next_token": next})
                .to_string()
                .into_response()
        }
    }
}

fn search(pages: &[(&str, &str)]) -> String {
    let document = |(rank, (title, summary)): (usize, &(&str, &str))| {
        let [title, summary] = [*title, *summary].map(quick_xml::escape::escape);
        format!(
            "<document rank=\"{rank}\" url=\"https://medlineplus.gov/{rank}.html\"><content name=\"title\">{title}</content>\
             <content name=\"FullSummary\">{summary}</content></document>"
        )
    };
    let documents: String = pages.iter().enumerate().map(document).collect();
    let list = if pages.is_empty() { String::new() } else { format!("<list>{documents}</list>") };
    format!("<?xml version=\"1.0\"?><nlmSearchResult><count>{}</count>{list}</nlmSearchResult>", pages.len())
}
