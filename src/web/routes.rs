//! From a request to its response.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::BodyDataStream;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use futures_util::StreamExt;
use serde_json::json;

use super::frame::{self, Page, Section};
use super::guard::{self, Refusal};
use super::live::Watch;
use super::{Visit, act, api, assets, metrics, pages, parts};
use crate::error::{Error, ErrorKind, Result};
use crate::ops::{self, App};
use crate::telemetry;

const MAX_BODY_MIB: usize = 4;
const MAX_INGEST_MIB: usize = 128;
/// How long the rest of a refused request is read and thrown away.
const LINGER: Duration = Duration::from_secs(2);

pub async fn handle(State(watch): State<Arc<Watch>>, request: Request) -> Response {
    let is_for_program = request.uri().path().starts_with("/api/") || request.uri().path() == "/metrics";
    let (head, body) = request.into_parts();
    let mut body = body.into_data_stream();
    let outcome = admitted(watch, head, &mut body).await;
    if outcome.is_err() {
        // A client that is cut off while it sends sees a broken pipe, and never the reason.
        let _ = tokio::time::timeout(LINGER, async { while let Some(Ok(_)) = body.next().await {} }).await;
    }
    let mut response = outcome.unwrap_or_else(|(status, error)| match is_for_program {
        true => (status, json_of(&error)).into_response(),
        false => (status, Html(frame::outside(&error).into_string())).into_response(),
    });
    let (status, headers) = (response.status(), response.headers_mut());
    for (name, value) in guard::HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    } else if status == StatusCode::METHOD_NOT_ALLOWED {
        headers.insert(header::ALLOW, HeaderValue::from_static("GET, HEAD, POST"));
    }
    response
}

async fn admitted(watch: Arc<Watch>, head: Parts, body: &mut BodyDataStream) -> Result<Response, Refusal> {
    let (home, config) = watch.desk.glance(|app| Ok((app.home.clone(), Arc::clone(&app.config)))).map_err(refusal)?;
    guard::check_place(&head.headers, &config.web.hosts)?;
    if let Some(asset) = assets::get(head.uri.path()) {
        return Ok(asset);
    }
    let mut fields = fields_of(head.uri.query().unwrap_or_default().as_bytes());
    let pass = guard::admit(&home, &head.headers, head.uri.path(), fields.remove("token").as_deref())?;
    let path = head.uri.path().strip_prefix(&pass.base).unwrap_or(head.uri.path()).trim_matches('/').to_owned();
    let is_post = match head.method {
        Method::POST => true,
        Method::GET | Method::HEAD => false,
        _ => return Err((StatusCode::METHOD_NOT_ALLOWED, Error::usage("Lodge takes only GET and POST."))),
    };
    if path == "live" {
        let stamp = watch.next(fields.get("since").map_or("", String::as_str)).await;
        return stamp.map(IntoResponse::into_response).map_err(refusal);
    }
    let body = read(body, if path == "api/ingest" { MAX_INGEST_MIB } else { MAX_BODY_MIB }).await?;

    let work = move || {
        // The stamp comes first, so that a change during the drawing makes the page look again.
        let (began, stamp) = (Instant::now(), watch.stamp()?);
        // A connection for each request lets none wait for another, and leaves no cache in an idle daemon.
        let app = &watch.desk.glance(App::another)?;
        let path: Vec<&str> = path.split('/').collect();
        let (name, mut response) = match (is_post, &path[..]) {
            (_, ["api", rest @ ..]) => ("api", for_program(api::call(app, is_post, rest, &fields, body))),
            (false, ["metrics"]) => ("metrics", for_program(metrics::text(app))),
            (false, ["runs", id, "patch"]) => ("patch", patch(app, id)?),
            _ => {
                fields.extend(fields_of(&body));
                let visit = &Visit::new(app, fields);
                let page = match is_post {
                    true => act::on(visit, &path),
                    false => page(visit, &path).map(|page| (StatusCode::OK, page)),
                };
                let (status, page) = page.unwrap_or_else(|error| (status_of(&error), parts::failure(&error)));
                let html = frame::around(app, &page, &pass.base, (!is_post).then_some(stamp.as_str()))?;
                (page.section.label(), (status, Html(html.into_string())).into_response())
            }
        };
        telemetry::record(&app.home, "request", name, response.status().is_success(), Some(began.elapsed()));
        response.headers_mut().extend(pass.cookie.and_then(|cookie| Some((header::SET_COOKIE, cookie.parse().ok()?))));
        Ok(response)
    };
    let done: Result<Result<Response>, _> = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| Err(Error::failed("Lodge met a fault of its own; the log says where."))).map_err(refusal)
}

async fn read(body: &mut BodyDataStream, limit_mib: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|_| refusal(Error::invalid("The request was cut short.").hint("Send it again.")))?;
        if bytes.len() + chunk.len() > limit_mib << 20 {
            let error = Error::invalid(format!("The request is larger than {limit_mib} MiB."));
            return Err((StatusCode::PAYLOAD_TOO_LARGE, error.hint("Send it in smaller parts.")));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn page(visit: &Visit<'_>, path: &[&str]) -> Result<Page> {
    match *path {
        ["" | "today"] => pages::today::page(visit),
        ["needs"] => pages::needs::page(visit),
        ["approvals", id] => pages::needs::one(visit, number(id)?),
        ["list"] => pages::list::page(visit),
        ["findings", id] => pages::finding::page(visit, number(id)?),
        ["search"] => pages::search::page(visit),
        ["notes"] => pages::notes::latest(visit),
        ["note"] => pages::notes::one(visit),
        ["digests"] => pages::digests::page(visit, None),
        ["digests", id] => pages::digests::page(visit, Some(number(id)?)),
        ["week"] => pages::week::page(visit),
        ["runs"] => pages::runs::all(visit),
        ["runs", id] => pages::runs::one(visit, number(id)?),
        ["health"] => pages::health::page(visit),
        ["jobs"] => pages::upkeep::jobs(visit),
        ["spending"] => pages::upkeep::spending(visit),
        ["ledger"] => pages::upkeep::ledger(visit),
        _ => Err(no_such_page()),
    }
}

fn patch(app: &App, run: &str) -> Result<Response> {
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], ops::runs::diff(app, number(run)?)?).into_response())
}

pub fn number<T: FromStr>(segment: &str) -> Result<T> {
    segment.parse().map_err(|_| no_such_page())
}

pub fn no_such_page() -> Error {
    Error::not_found("There is no such page.").hint(format!("{} is a good place to start.", Section::Today.label()))
}

fn fields_of(encoded: &[u8]) -> HashMap<String, String> {
    // A browser sends a form's line breaks as CRLF.
    url::form_urlencoded::parse(encoded).map(|(name, value)| (name.into(), value.replace("\r\n", "\n"))).collect()
}

fn status_of(error: &Error) -> StatusCode {
    match error.kind {
        ErrorKind::Usage | ErrorKind::Invalid => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Refused | ErrorKind::Blocked => StatusCode::CONFLICT,
        ErrorKind::Store => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Failed | ErrorKind::ClosedPipe => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn refusal(error: Error) -> Refusal {
    (status_of(&error), error)
}

fn json_of(error: &Error) -> impl IntoResponse + use<> {
    Json(json!({"error": error.message, "hint": error.hint}))
}

fn for_program(result: Result<Response>) -> Response {
    result.unwrap_or_else(|error| (status_of(&error), json_of(&error)).into_response())
}
