//! The files that every page loads. They hold nothing of the owner's, so they need no token.

use std::sync::LazyLock;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::model::text;

const STYLE: &str = include_str!("assets/page.css");
const SCRIPT: &str = include_str!("assets/page.js");
const DOOR: &str = include_str!("assets/door.js");
const ICON: &str = include_str!("assets/icon.svg");

/// It changes with the files, so that a browser can keep them for good.
static EDITION: LazyLock<String> = LazyLock::new(|| text::short_hash(&[STYLE, SCRIPT, DOOR, ICON]));

pub fn address(name: &str) -> String {
    format!("/assets/{name}?{}", *EDITION)
}

pub fn get(path: &str) -> Option<Response> {
    let (kind, bytes): (&str, &'static [u8]) = match path {
        "/assets/page.css" => ("text/css; charset=utf-8", STYLE.as_bytes()),
        "/assets/page.js" => ("text/javascript; charset=utf-8", SCRIPT.as_bytes()),
        "/assets/door.js" => ("text/javascript; charset=utf-8", DOOR.as_bytes()),
        "/assets/icon.svg" => ("image/svg+xml", ICON.as_bytes()),
        "/assets/fraunces.woff2" => ("font/woff2", include_bytes!("assets/fraunces.woff2")),
        "/assets/instrument-sans.woff2" => ("font/woff2", include_bytes!("assets/instrument-sans.woff2")),
        "/assets/OFL.txt" => ("text/plain; charset=utf-8", include_bytes!("assets/OFL.txt")),
        _ => return None,
    };
    Some(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")], bytes).into_response())
}
