//! Pull requests and their CI, over GitHub's REST API.
//!
//! An error of the kind `Failed` may pass, and the request is worth repeating. Any other is final.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::Terms;
use crate::config::Ship;
use crate::egress::http::{Gate, Method, Request, Route};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, text};
use crate::process;

const PAGE: usize = 100;
const MOST_PAGES: usize = 30;

/// The token in the configured variable, else the one that GitHub's own command holds for that host.
pub fn token(settings: &Ship, api: &Url) -> Result<String> {
    let of_gh = || {
        let host = api.host_str().filter(|_| api.scheme() == "https")?.trim_start_matches("api.");
        let output =
            process::capture("gh", &["auth", "token", "--hostname", host], b"", Duration::from_secs(10)).ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    let token = std::env::var(&settings.token_env).ok().filter(|token| !token.trim().is_empty()).or_else(of_gh);
    token.map(|token| token.trim().into()).ok_or_else(|| {
        Error::refused("There is no token for the pull request.")
            .hint(format!("Set {} wherever Lodge runs, or sign in with `gh auth login`.", settings.token_env))
    })
}

#[derive(Debug, Deserialize)]
pub(super) struct PullRequest {
    pub number: u64,
    pub html_url: String,
    pub state: String,
    pub merged_at: Option<String>,
    pub body: Option<String>,
    pub head: End,
    pub base: End,
}

#[derive(Debug, Deserialize)]
pub(super) struct End {
    pub sha: String,
    #[serde(rename = "ref")]
    pub branch: String,
}

/// What CI says about a commit so far.
#[derive(Debug, Default)]
pub(super) struct Tally {
    pub passed: usize,
    pub pending: usize,
    pub failed: Vec<String>,
}

pub(super) struct Forge<'a> {
    pub gate: &'a Gate,
    pub terms: &'a Terms,
    pub token: String,
    pub sensitivity: Sensitivity,
}

impl Forge<'_> {
    /// Those from the run's branch, open or not.
    pub fn pulls(&self) -> Result<Vec<PullRequest>> {
        let owner = self.terms.repository.split('/').next().unwrap_or_default();
        let head = format!("{owner}:{}", self.terms.head);
        self.call(Method::GET, "pulls", &[("head", &head), ("state", "all"), ("per_page", "100")], None)
    }

    pub fn open(&self, body: &str) -> Result<PullRequest> {
        let Terms { title, head, base, .. } = self.terms;
        self.call(Method::POST, "pulls", &[], Some(json!({"title": title, "head": head, "base": base, "body": body})))
    }

    pub fn pull(&self, number: u64) -> Result<PullRequest> {
        self.call(Method::GET, &format!("pulls/{number}"), &[], None)
    }

    /// The forge refuses if the pull request has come to hold another commit.
    pub fn merge(&self, number: u64) -> Result<()> {
        let body = json!({"sha": self.terms.commit, "merge_method": self.terms.method});
        self.call::<Value>(Method::PUT, &format!("pulls/{number}/merge"), &[], Some(body)).map(drop)
    }

    /// Check runs and commit statuses are two systems, and a repository may use both.
    pub fn tally(&self) -> Result<Tally> {
        let mut tally = Tally::default();
        for (path, list, name, outcome) in
            [("check-runs", "check_runs", "name", "conclusion"), ("status", "statuses", "context", "state")]
        {
            for job in self.pages(&format!("commits/{}/{path}", self.terms.commit), list)? {
                match job[outcome].as_str() {
                    Some("success" | "neutral" | "skipped") => tally.passed += 1,
                    None | Some("pending") => tally.pending += 1,
                    Some(_) => {
                        tally.failed.push(text::one_line(job[name].as_str().unwrap_or("a job"), 60).into_owned())
                    }
                }
            }
        }
        Ok(tally)
    }

    fn pages(&self, path: &str, list: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        for page in 1..=MOST_PAGES {
            let query = [("per_page", &*PAGE.to_string()), ("page", &*page.to_string())];
            let mut answer: serde_json::Map<String, Value> = self.call(Method::GET, path, &query, None)?;
            let Some(Value::Array(more)) = answer.remove(list) else { return Err(unreadable()) };
            let is_last = more.len() < PAGE;
            items.extend(more);
            if is_last {
                return Ok(items);
            }
        }
        Err(Error::refused(format!("The commit has more than {} CI jobs.", PAGE * MOST_PAGES)))
    }

    fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: Option<Value>,
    ) -> Result<T> {
        let mut url = self.terms.api.clone();
        url.set_path(&format!(
            "{}/repos/{}/{path}",
            self.terms.api.path().trim_end_matches('/'),
            self.terms.repository
        ));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let mut request = Request::new(Route::Axis(Axis::RunNetwork), self.sensitivity, "pull request", url)
            .header("authorization", &format!("Bearer {}", self.token))?
            .header("accept", "application/vnd.github+json")?
            .header("x-github-api-version", "2022-11-28")?;
        if let Some(body) = body {
            request = request.with_body(method, "application/json", body.to_string())?;
        }
        let mut response = self.gate.send(request)?;
        let (status, bytes) = (response.status, response.bytes()?);
        if status.is_success() {
            return serde_json::from_slice(&bytes).map_err(|_| unreadable());
        }
        let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let said = answer["errors"][0]["message"].as_str().or(answer["message"].as_str()).unwrap_or("no reason given");
        let message =
            format!("The forge answered {}: {}.", status.as_u16(), text::one_line(said.trim_end_matches('.'), 300));
        let may_pass = ["rate limit", "already exists", "try the merge again", "already in progress"];
        Err(match status.as_u16() {
            429 | 500.. => Error::failed(message),
            _ if may_pass.iter().any(|words| said.to_lowercase().contains(words)) => Error::failed(message),
            401 | 403 | 404 => Error::refused(message).hint(format!(
                "The token has to read and write the contents and pull requests of {}, and read its checks and statuses.",
                self.terms.repository
            )),
            _ => Error::refused(message),
        })
    }
}

fn unreadable() -> Error {
    Error::failed("The forge's answer could not be read.")
}
