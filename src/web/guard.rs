//! Deciding who gets in.
//!
//! A browser sends a cookie to every port of its host. So the token is never a cookie: the browser gets a pass that is
//! derived from it, for a path that is derived from it too, which no other local server knows.

use std::io::ErrorKind;
use std::path::PathBuf;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability, Lock};
use crate::model::text;

const COOKIE: &str = "lodge";
const TOKEN_BYTES: usize = 24;

/// On every response. Under `no-referrer`, a browser would leave its origin out of the page's own forms.
pub const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    ),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub type Refusal = (StatusCode, Error);

/// The home's access token, which is made on first use or if it is to be `fresh`.
pub fn token(home: &Home, fresh: bool) -> Result<String> {
    let _only_maker = Lock::wait_for(&home.lock("web-token"))?;
    if let Some(token) = stored(home)?.filter(|_| !fresh) {
        return Ok(token);
    }
    let token = text::random_token(TOKEN_BYTES);
    files::replace(&file(home), token.as_bytes(), Durability::Synced).map(|()| token)
}

fn file(home: &Home) -> PathBuf {
    home.root().join("web-token")
}

/// A file that was emptied or cut short holds none.
fn stored(home: &Home) -> Result<Option<String>> {
    let text = match std::fs::read_to_string(file(home)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => return Ok(None),
        read => read.on_path("read", &file(home))?,
    };
    let is_sound =
        |token: &&str| token.len() >= 2 * TOKEN_BYTES && token.bytes().all(|byte| byte.is_ascii_alphanumeric());
    Ok(Some(text.trim()).filter(is_sound).map(Into::into))
}

/// What a request that was let in may know.
pub struct Pass {
    /// The path, with both slashes, under which a browser has the pages.
    pub base: String,
    /// For a request that came with the token in its address.
    pub cookie: Option<String>,
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Refuses a request that names another host, as one under DNS rebinding does, or that another page has made.
pub fn check_place(headers: &HeaderMap, own_hosts: &[String]) -> Result<(), Refusal> {
    let host = text_of(headers, header::HOST).unwrap_or_default();
    // Any port will do, since an SSH tunnel may have another.
    let is_own = |authority: Authority| {
        let mut places = ["127.0.0.1", "localhost", "[::1]"].into_iter().chain(own_hosts.iter().map(String::as_str));
        // The setting may hold a name with its port, or the proxy's whole address.
        let is_named = |place: Uri| place.host().is_some_and(|name| name.eq_ignore_ascii_case(authority.host()));
        !host.contains('@') && places.any(|place| place.parse().is_ok_and(is_named))
    };
    if !host.parse().is_ok_and(is_own) {
        let hint = "Use 127.0.0.1, or add the name of your own proxy to the setting web.hosts.";
        return Err((StatusCode::FORBIDDEN, Error::refused("Lodge does not answer to this host name.").hint(hint)));
    }
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, own)| !own.eq_ignore_ascii_case(host));
    if text_of(headers, header::ORIGIN).is_some_and(is_foreign) {
        return Err((StatusCode::FORBIDDEN, Error::refused("Another page made this request, so nothing was done.")));
    }
    Ok(())
}

/// Lets in the token, as a bearer's or from the address, and the cookie under its own path.
pub fn admit(home: &Home, headers: &HeaderMap, path: &str, in_address: Option<&str>) -> Result<Pass, Refusal> {
    let refusal = || {
        let error =
            Error::refused("This needs Lodge's access token.").hint("Open the address that `lodge web` prints.");
        (StatusCode::UNAUTHORIZED, error)
    };
    // It is read each time, so that a new one takes effect at once.
    let token = stored(home).map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error))?.ok_or_else(refusal)?;
    let derive = |purpose: &str, bytes: usize| hex::encode(&Sha256::digest(format!("{purpose}:{token}"))[..bytes]);
    let (base, pass) = (format!("/{}/", derive("path", 8)), derive("cookie", TOKEN_BYTES));
    let same = |given: &str, secret: &str| bool::from(given.as_bytes().ct_eq(secret.as_bytes()));

    if in_address.is_some_and(|given| same(given, &token)) {
        // Strict would shut out a reload of the page that a link elsewhere opened. Looking at a page changes nothing.
        let cookie = format!("{COOKIE}={pass}; Path={base}; Max-Age=31536000; HttpOnly; SameSite=Lax");
        return Ok(Pass { base, cookie: Some(cookie) });
    }
    let bearer = text_of(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let has_token =
        bearer.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && same(given.trim(), &token));
    // Other local programs set cookies too, and theirs need not be ASCII.
    let cookies = headers.get(header::COOKIE).map(|all| String::from_utf8_lossy(all.as_bytes())).unwrap_or_default();
    let mut cookies = cookies.split(';').filter_map(|cookie| cookie.trim().split_once('='));
    let has_pass = cookies.any(|(name, given)| name == COOKIE && same(given, &pass)) && path.starts_with(&base);
    if has_token || has_pass { Ok(Pass { base, cookie: None }) } else { Err(refusal()) }
}
