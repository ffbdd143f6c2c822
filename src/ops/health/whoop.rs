//! Signing in to WHOOP, and fetching from it.

use std::time::Duration;

use url::Url;

use super::{database, writer};
use crate::clock::Timestamp;
use crate::egress::http::{Request, Route, StatusCode};
use crate::egress::oauth::{Account, Client};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::health::whoop::{self, Synced};
use crate::model::{Axis, Sensitivity};
use crate::ops::App;

const AXIS: Axis = Axis::DeviceConnection;
const SCOPES: [&str; 5] = ["read:recovery", "read:cycles", "read:sleep", "read:workout", "offline"];
/// The limit of a minute is waited out; that of a day is not.
const LONGEST_WAIT: u64 = 65;
const ATTEMPTS: usize = 4;

pub(super) fn account(app: &App) -> Account<'_> {
    Account { home: &app.home, provider: "WHOOP" }
}

fn address(app: &App, path: &str) -> Url {
    let usual = || "https://api.prod.whoop.com".parse().expect("the address is sound");
    let mut url: Url = app.config.health.whoop_url.clone().unwrap_or_else(usual);
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    url
}

/// The client's id and secret from the last sign-in, for a sign-in that has to be repeated.
pub fn known_client(app: &App) -> Result<Option<(String, String)>> {
    Ok(account(app).grant()?.and_then(|grant| Some((grant.client.id, grant.client.secret?))))
}

/// Gives the address at which the owner allows access.
pub fn begin(app: &App, (id, secret): (String, String), redirect: Url) -> Result<Url> {
    crate::egress::check(&app.config, AXIS, Sensitivity::Ordinary)?;
    let (authorize_url, token_url) = (address(app, "oauth/oauth2/auth"), address(app, "oauth/oauth2/token"));
    account(app).begin(Client { id, secret: Some(secret), authorize_url, token_url }, redirect, &SCOPES, &[])
}

pub fn finish(app: &App, redirected: &Url) -> Result<()> {
    let _writer = writer(app)?;
    account(app).finish(&app.gate()?, AXIS, redirected).map(drop)
}

/// `progress` is told how many pages have come.
pub fn sync(app: &App, since: Option<Timestamp>, progress: &mut dyn FnMut(usize)) -> Result<Synced> {
    crate::egress::check(&app.config, AXIS, Sensitivity::Ordinary)?;
    // A renewal ends the access token that another sync would be using.
    let (_writer, _only_sync) = (writer(app)?, Lock::wait_for(&app.home.lock("whoop-sync"))?);
    let (gate, mut pages) = (app.gate()?, 0);
    let mut token = account(app).token(&gate, AXIS, SCOPES[0], None)?;
    let mut fetch = |collection: &str, query: &[(&str, String)]| {
        let mut url = address(app, &format!("developer/v2/{collection}"));
        url.query_pairs_mut().extend_pairs(query);
        let request = Request::new(Route::Axis(AXIS), Sensitivity::Ordinary, "WHOOP sync", url);
        let (mut attempt, mut renewed) = (0, false);
        loop {
            attempt += 1;
            let mut response = gate.send(request.clone().header("authorization", &format!("Bearer {token}"))?)?;
            let wait = response.header("x-ratelimit-reset").and_then(|seconds| seconds.parse().ok()).unwrap_or(60);
            match response.status {
                StatusCode::OK => {
                    pages += 1;
                    progress(pages);
                    // A parser's error could quote a value.
                    return Ok(serde_json::from_slice(&response.bytes()?).unwrap_or_default());
                }
                StatusCode::UNAUTHORIZED if !std::mem::replace(&mut renewed, true) => {
                    token = account(app).token(&gate, AXIS, SCOPES[0], Some(&token))?;
                }
                StatusCode::TOO_MANY_REQUESTS if wait <= LONGEST_WAIT && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_secs(wait));
                }
                status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                    return Err(Error::refused(format!("WHOOP answered {status}."))
                        .hint("Sign in again with `lodge medical whoop authorize`."));
                }
                status => {
                    return Err(Error::failed(format!("WHOOP answered {status}."))
                        .hint("What came before is stored. Sync again later."));
                }
            }
        }
    };
    whoop::sync(&database(app)?, &mut fetch, since, app.now())
}

/// The job's note. Without a sign-in or an open axis it has nothing to do.
pub fn job(app: &App) -> Result<String> {
    if !app.config.is_open(AXIS) || account(app).grant()?.is_none() {
        return Ok("not connected".into());
    }
    let Synced { records, changed, .. } = sync(app, None, &mut |_| {})?;
    Ok(format!("{records} records, {changed} new or changed"))
}
