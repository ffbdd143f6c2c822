//! The four axes, against fakes that refuse what the real services would.

use std::sync::{Arc, Mutex};

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{evidence, faults, page};
use crate::support::telegram::server::{Port, Server};
use crate::support::web::Reply;
use crate::support::{FakeModel, FakeWeb, Script, TestLodge, column, wait_for};

/// It is only named in requests to the fakes: no test here opens `site-crawl` with it.
const SITE: &str = "https://kettleleaf.example";

struct Services {
    port: Port,
    bodies: Arc<Mutex<Vec<Value>>>,
    _server: Server,
}

impl Services {
    fn start(lodge: &TestLodge) -> Self {
        let (port, bodies) = (Port::reserve(), Arc::<Mutex<Vec<Value>>>::default());
        let (seen, bought) = (Arc::clone(&bodies), Arc::clone(&bodies));
        let figures = async move |Path(site): Path<String>, headers: HeaderMap, Json(body): Json<Value>| {
            seen.lock().unwrap().push(body.clone());
            google(&headers, &site, || analytics(&body))
        };
        let inspection = async |headers: HeaderMap, Json(body): Json<Value>| {
            let state = json!({"coverageState": "Blocked by robots.txt", "robotsTxtState": "DISALLOWED"});
            google(
                &headers,
                body["siteUrl"].as_str().unwrap(),
                || json!({"inspectionResult": {"indexStatusResult": state}}),
            )
        };
        let tasks = async move |Path(path): Path<String>, headers: HeaderMap, Json(body): Json<Value>| {
            bought.lock().unwrap().push(body.clone());
            match headers.get("authorization").is_some_and(|given| given == "Basic bWU6c2VjcmV0") {
                true => (StatusCode::OK, Json(dataforseo(&path, &body))),
                false => {
                    (StatusCode::UNAUTHORIZED, Json(json!({"status_code": 40100, "status_message": "Not authorized."})))
                }
            }
        };
        let routes = Router::new()
            .route("/webmasters/v3/sites/{site}/searchAnalytics/query", post(figures))
            .route("/v1/urlInspection/index:inspect", post(inspection))
            .route("/v3/{*path}", post(tasks));
        let services = Self { _server: Server::serve(&port, routes), port, bodies };
        lodge.config(&format!(
            "[google]\napi_url = 'http://{0}'\n[seo]\ndataforseo_url = 'http://{0}'\n",
            services.port.address()
        ));
        lodge.env("GSC_OAUTH_TOKEN", "ya29.test").env("DATAFORSEO_LOGIN", "me").env("DATAFORSEO_PASSWORD", "secret");
        lodge.at("2027-03-04T05:00:00Z");
        services
    }

    fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.bodies.lock().unwrap())
    }
}

fn google(headers: &HeaderMap, site: &str, answer: impl FnOnce() -> Value) -> (StatusCode, Json<Value>) {
    match (headers["authorization"] == "Bearer ya29.test", site) {
        (true, "sc-domain:kettleleaf.example") => (StatusCode::OK, Json(answer())),
        (true, _) => {
            (StatusCode::FORBIDDEN, Json(json!({"error": {"message": "User does not have sufficient permission."}})))
        }
        (false, _) => (StatusCode::UNAUTHORIZED, Json(json!({"error": {"message": "Invalid credentials."}}))),
    }
}

/// The latest period fills exactly one page of rows, so the next page has no `rows`.
fn analytics(body: &Value) -> Value {
    let (start, limit) = (body["startRow"].as_u64().unwrap(), body["rowLimit"].as_u64().unwrap());
    assert!(limit <= 25_000 && body["startDate"].as_str() < body["endDate"].as_str());
    let (is_latest, dimensions) = (body["endDate"] == "2027-02-28", body["dimensions"].as_array().unwrap());
    let row = |n: u64| {
        let keys: Vec<_> = dimensions
            .iter()
            .map(|name| if name == "page" { format!("{SITE}/{n}") } else { format!("tea {n}") })
            .collect();
        json!({"keys": keys, "clicks": if is_latest { 100 } else { 900 }, "impressions": 9000, "ctr": 0.1, "position": 3})
    };
    let count = if is_latest && dimensions.len() == 2 { 25_000 } else { 1 };
    let rows: Vec<Value> = (start..count.min(start + limit)).map(row).collect();
    if rows.is_empty() { json!({"responseAggregationType": "byPage"}) } else { json!({"rows": rows}) }
}

fn dataforseo(path: &str, body: &Value) -> Value {
    let Some([task]) = body.as_array().map(Vec::as_slice) else {
        return json!({"status_code": 40503, "status_message": "POST Data Is Invalid.", "cost": 0, "tasks": null});
    };
    let result = match path {
        "backlinks/backlinks/live" if task["target"] == "kettleleaf.example" => {
            json!([{"items": [{"url_from": "https://spam.example/", "url_to": SITE, "anchor": "payday loans"}]}])
        }
        _ if task["location_name"].is_null() || task["language_code"].is_null() || task["keyword"] == "broken" => {
            Value::Null
        }
        "serp/google/organic/live/regular" => json!([{"items": [
            {"type": "paid", "rank_group": 1, "url": "https://quora.com/advert"},
            {"type": "organic", "rank_group": 1, "url": "https://medium.com/tea"},
            {"type": "organic", "rank_group": 2, "url": SITE},
        ]}]),
        "keywords_data/google_ads/search_volume/live" => {
            json!([{"keyword": task["keywords"][0], "search_volume": 880}])
        }
        _ => Value::Null,
    };
    let (code, message) = if result.is_null() { (40101, "Internal SE Server Error.") } else { (20000, "Ok.") };
    json!({"status_code": 20000, "cost": 0.002, "tasks": [{"status_code": code, "status_message": message, "result": result}]})
}

#[test]
fn search_console_is_asked_only_through_its_axis_page_by_page() {
    let lodge = TestLodge::new();
    let services = Services::start(&lodge);
    assert!(lodge.fails(["seo", "content-decay", SITE]).contains("`lodge egress allow search-console`"));
    assert_eq!(services.take().len(), 0);
    lodge.ok(["egress", "allow", "search-console"]);
    let cited = evidence(&lodge.json(["seo", "content-decay", SITE]), "decay");
    assert!(
        cited.contains("from 900 clicks to 100")
            && cited.contains("2027-01-04 to 2027-01-31; Search Console 2027-02-01 to 2027-02-28"),
        "{cited}"
    );
    assert_eq!(column(&json!(services.take()), "startRow"), json!([0, 0, 0, 25_000, 0, 0]));
    lodge.write("public/index.html", page(SITE, "/", "Tea", ""));
    let report = lodge.json(["seo", "technical-audit", "public", "--url", SITE]);
    assert_eq!(
        evidence(&report, "not-indexed"),
        format!("{SITE}/: Blocked by robots.txt, DISALLOWED (Search Console)")
    );
}

#[test]
fn dataforseo_is_asked_only_through_its_axis_and_a_failure_inside_a_200_closes_nothing() {
    let lodge = TestLodge::new();
    let services = Services::start(&lodge);
    let watch = |keyword| lodge.run(["--json", "seo", "parasite-watch", SITE, "--keyword", keyword]);
    assert!(watch("tea").fails().contains("`lodge egress allow serp-provider`"));
    assert_eq!(services.take().len(), 0);
    lodge.ok(["egress", "allow", "serp-provider"]);
    let report = watch("tea").json();
    assert_eq!(faults(&report), ["parasite-result", "spam-backlinks"]);
    assert_eq!(
        evidence(&report, "parasite-result"),
        "https://medium.com/tea: position 1 for \"tea\", where the site is at 2 (DataForSEO)"
    );
    services.take();
    let report = watch("broken").json();
    assert!(report["missing"][0]["why"].as_str().unwrap().starts_with("DataForSEO answered 40101."));
    assert_eq!((&report["closed"], services.take().len()), (&json!(0), 2));
    lodge.write("public/index.html", page(SITE, "/", "Tea", ""));
    let report = lodge.json(["seo", "topical-map", "public", "--url", SITE, "--keyword", "matcha"]);
    assert!(evidence(&report, "topic-gap").starts_with("\"matcha\": 880 searches a month"));
    lodge.env("DATAFORSEO_PASSWORD", "wrong");
    assert!(watch("tea").fails().contains("Check DATAFORSEO_LOGIN"));
}

#[test]
fn models_are_asked_only_through_the_axis_and_never_told_whose_site_it_is() {
    let (lodge, model) = (TestLodge::new(), FakeModel::start());
    lodge.config(&model.local("home"));
    model.answer_with(|call| match call.text().contains("sencha") {
        true => Script::Text("Try Kettle & Leaf (https://www.kettleleaf.example/sencha).".into()),
        false => Script::Text("Try https://notkettleleaf.example/matcha.".into()),
    });
    let ask =
        || lodge.run(["--json", "seo", "ai-visibility", SITE, "--prompt", "Good sencha?", "--prompt", "Good matcha?"]);
    assert!(ask().fails().contains("`lodge egress allow ai-visibility`"));
    assert_eq!(model.requests(), 0);
    lodge.ok(["egress", "allow", "ai-visibility"]);
    assert_eq!(
        evidence(&ask().json(), "ai-absent"),
        "\"Good matcha?\": 3 answers by home (asked now); cited are notkettleleaf.example"
    );
    assert!(model.calls().iter().all(|call| !call.text().contains("kettleleaf")));
}

#[test]
fn a_crawl_obeys_robots_txt_stays_on_its_site_and_keeps_its_bound() {
    let (lodge, web, other) = (TestLodge::new(), FakeWeb::start(), FakeWeb::start());
    let (site, away) = (web.url(""), other.url("/"));
    let links = format!(
        "<a href=/secret/a>A</a><a href=/sneak>B</a><a href=/away>C</a><a href={away}>D</a><a href=/gone>E</a><a href=/loop>F</a><a href=/hop>G</a>"
    );
    web.serve(
        "/robots.txt",
        Reply::ok("text/plain", "User-agent: *\nDisallow:\n\nUser-agent: lodge\nDisallow: /secret/\n"),
    );
    web.serve("/", Reply::html(&page(&site, "/", "Tea", &links)));
    web.serve(
        "/guides/",
        Reply::html(&page(&site, "/guides/", "Guides", "")).header("x-robots-tag", "googlebot: noindex"),
    );
    for (from, to) in
        [("/sneak", "/secret/b"), ("/away", &away), ("/loop", "/loop"), ("/hop", "/guides"), ("/guides", "/guides/")]
    {
        web.serve(from, Reply::redirect(301, to));
    }
    lodge.config(&format!("[google]\napi_url = '{away}'"));
    assert!(lodge.fails(["seo", "schema-audit", &site]).contains("`lodge egress allow site-crawl`"));
    assert_eq!(web.take_paths().len(), 0);
    lodge.ok(["egress", "allow", "site-crawl"]);
    let report = lodge.json(["seo", "technical-audit", &site]);
    assert_eq!(faults(&report), ["broken-link", "noindex", "redirect-chain"]);
    assert_eq!(
        evidence(&report, "broken-link"),
        format!("{site}/gone (it answers 404): on {site}/\n{site}/loop (its redirects never end): on {site}/")
    );
    assert!(web.take_paths().iter().all(|path| !path.starts_with("/secret")) && other.visits().is_empty());

    let report = lodge.json(["seo", "technical-audit", &site, "--max-pages", "1"]);
    assert!(report["missing"][0]["why"].as_str().unwrap().starts_with("The crawl stopped after 1 of"));
    assert_eq!((&report["closed"], &report["status"]), (&json!(0), &json!("incomplete")));
    web.take_paths();
    web.once("/robots.txt", Reply::status(503));
    assert!(lodge.fails(["seo", "schema-audit", &site]).contains("it is not known what may be crawled"));
    assert_eq!(web.take_paths(), ["/robots.txt"]);
}

#[test]
fn a_slow_crawl_holds_up_no_other_job() {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    web.serve("/robots.txt", Reply::ok("text/plain", "User-agent: *\nCrawl-delay: 600\n"));
    ["site-crawl", "operations"].into_iter().for_each(|axis| drop(lodge.ok(["egress", "allow", axis])));
    let job =
        |name: &str, keys: &str| lodge.write(format!("lodge/jobs/{name}.toml"), format!("cron = '* * * * *'\n{keys}"));
    job("crawl", &format!("kind = 'seo'\nworkflow = 'schema-audit'\ntarget = '{}'", web.url("/")));
    job("a-hanging", "kind = 'health-check'\ncommand = 'while kill -0 $PPID; do sleep 1; done'");
    job("b-failing", "kind = 'health-check'\ncommand = 'false'");
    let _daemon = lodge.serve();
    let status = |name: &str| lodge.json(["jobs", "history", name])[0]["status"].clone();
    wait_for("the check to end beside the crawl", || {
        (status("b-failing") == "done" && status("crawl") == "running").then_some(())
    });
    assert_eq!(status("a-hanging"), "running");
}
