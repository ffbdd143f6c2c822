//! A call of the Bot API, read from any of the encodings that Telegram takes.

use std::collections::HashMap;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{self, FromRequest, Multipart};
use axum::http::header::CONTENT_TYPE;
use serde_json::{Map, Value};

use super::chat::File;

/// A form has no types. These parameters are text even when they look like JSON.
const TEXT_PARAMS: [&str; 4] = ["text", "caption", "callback_query_id", "file_id"];

#[derive(Clone, Debug)]
pub struct Request {
    /// As sent, but with a small first letter, which teloxide capitalises.
    pub method: String,
    /// An object. An upload appears as `attach://NAME`.
    pub params: Value,
    pub uploads: HashMap<String, File>,
    pub at: Instant,
    /// The status and description, if the API's own rules refused the call.
    pub error: Option<String>,
}

pub(super) async fn read(mut method: String, http: extract::Request) -> Result<Request, Box<dyn std::error::Error>> {
    if let Some(first) = method.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    let content_type = http.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or("").to_owned();
    let mut params: Map<_, _> = form(http.uri().query().unwrap_or("").as_bytes()).collect();
    let mut uploads = HashMap::new();
    if content_type.starts_with("multipart/form-data") {
        let mut parts = Multipart::from_request(http, &()).await?;
        while let Some(part) = parts.next_field().await? {
            let key = part.name().unwrap_or("").to_owned();
            if let Some(name) = part.file_name().map(str::to_owned) {
                uploads.insert(key, File { name, bytes: part.bytes().await?.to_vec() });
            } else {
                params.extend([typed(&key, &part.text().await?)]);
            }
        }
        for key in uploads.keys() {
            let reference = Value::from(format!("attach://{key}"));
            if !params.values().any(|value| *value == reference) {
                params.insert(key.clone(), reference);
            }
        }
    } else {
        let body = Bytes::from_request(http, &()).await?;
        if content_type.starts_with("application/json") && !body.is_empty() {
            params.extend(serde_json::from_slice::<Map<_, _>>(&body)?);
        } else if content_type.starts_with("application/x-www-form-urlencoded") {
            params.extend(form(&body));
        }
    }
    Ok(Request { method, params: params.into(), uploads, at: Instant::now(), error: None })
}

fn form(encoded: &[u8]) -> impl Iterator<Item = (String, Value)> {
    url::form_urlencoded::parse(encoded).map(|(key, text)| typed(&key, &text))
}

fn typed(key: &str, text: &str) -> (String, Value) {
    let json = serde_json::from_str(text).ok().filter(|_| !TEXT_PARAMS.contains(&key));
    (key.to_owned(), json.unwrap_or_else(|| text.into()))
}
