//! The JSON API, whose answers are those of the same commands under `--json`.

use std::collections::HashMap;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::agent::{Labels, Unobserved};
use crate::error::{Error, Result};
use crate::files;
use crate::hub::Filter;
use crate::model::{Actor, Sensitivity};
use crate::ops::roles::OneShot;
use crate::ops::tasks::Manner;
use crate::ops::{self, App};
use crate::tasks::Edit;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Capture {
    text: String,
    domain: Option<String>,
    #[serde(default)]
    raw: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Prompt {
    prompt: String,
    project: Option<String>,
    model: Option<String>,
    #[serde(default)]
    private: bool,
}

pub fn call(
    app: &App,
    is_post: bool,
    path: &[&str],
    query: &HashMap<String, String>,
    body: Vec<u8>,
) -> Result<Response> {
    let body = files::decode(body, "The request")?;
    match (is_post, path) {
        (true, ["capture"]) => {
            let Capture { text, domain, raw } = read(&body, r#"{"text": "call the dentist friday 3pm"}"#)?;
            let (manner, edit) =
                (if raw { Manner::AsTyped } else { Manner::Understood }, Edit { domain, ..Edit::default() });
            let done = ops::tasks::capture(app, &app.request(Actor::Web), &text, &manner, &edit)?;
            Ok((StatusCode::CREATED, Json(app.json(&done.what))).into_response())
        }
        (true, ["ingest"]) => Ok(Json(ops::import::ingest(app, &body, &mut |_, _| {})?).into_response()),
        (true, ["roles", name]) => role(app, name, read(&body, r#"{"prompt": "What does this project do?"}"#)?),
        (false, ["priority"]) => priority(app, query),
        _ => Err(Error::not_found("The API has no such call.")
            .hint("It takes POST at /api/capture, /api/ingest and /api/roles/NAME, and GET at /api/priority.")),
    }
}

fn read<T: DeserializeOwned>(body: &str, example: &str) -> Result<T> {
    serde_json::from_str(body).map_err(|error| Error::from(error).hint(format!("Send JSON such as {example}.")))
}

/// It never writes: changing a project takes a run, and so an approval.
fn role(app: &App, name: &str, Prompt { prompt, project, model, private }: Prompt) -> Result<Response> {
    let sensitivity = if private { Sensitivity::Private } else { Sensitivity::Ordinary };
    let labels = Labels { sensitivity, untrusted: false };
    let request = OneShot { role: name.into(), prompt, project, model, labels, ..OneShot::default() };
    let outcome = ops::roles::run(app, &request, &mut Unobserved)?;
    Ok(Json(ops::roles::to_json(name, &outcome)?).into_response())
}

fn priority(app: &App, query: &HashMap<String, String>) -> Result<Response> {
    if let Some(unknown) = query.keys().find(|name| !["q", "limit"].contains(&name.as_str())) {
        return Err(Error::invalid(format!("This call takes q and limit, and no \"{unknown}\"."))
            .hint("q is a filter such as \"+work #phone due:7\", percent-encoded."));
    }
    let filter = ops::hub::filter(app, Filter::default(), query.get("q").map_or("", String::as_str))?;
    let limit = query.get("limit").map_or(Ok(20), |limit| limit.parse::<u16>());
    let limit = limit.map_err(|_| Error::invalid("The limit is not a number up to 65535."))?;
    let ranking = ops::hub::priority(app, &filter, limit.into())?;
    Ok(Json(ops::hub::ranked_json(app, &ranking)).into_response())
}
