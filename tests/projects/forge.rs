//! GitHub's API for the repository acme/app, over a real bare repository. It refuses what GitHub would.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::telegram::server::{Port, Server};

pub const TOKEN: &str = "ghp_test0123456789";

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// It does not act, and never answers.
    HangBefore,
    /// It acts, and never answers.
    HangAfter,
    /// It acts, and a proxy answers 502.
    LoseAnswer,
}

#[derive(Default)]
pub struct Hub {
    bare: PathBuf,
    pub pulls: Vec<Value>,
    pub check_runs: Vec<Value>,
    pub statuses: Vec<Value>,
    /// For the next request whose line starts so.
    pub mishap: Option<(&'static str, Mishap)>,
    /// Each as `METHOD path`, from the repository.
    pub requests: Vec<String>,
}

pub struct FakeForge {
    _server: Server,
    port: Port,
    hub: Arc<Mutex<Hub>>,
}

impl FakeForge {
    pub fn start(bare: PathBuf) -> Self {
        let (port, hub) = (Port::reserve(), Arc::new(Mutex::new(Hub { bare, ..Hub::default() })));
        Self { _server: Server::serve(&port, Router::new().fallback(answer).with_state(Arc::clone(&hub))), port, hub }
    }

    pub fn url(&self) -> String {
        format!("http://{}/api/v3", self.port.address())
    }

    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    pub fn count(&self, start: &str) -> usize {
        self.hub().requests.iter().filter(|line| line.starts_with(start)).count()
    }
}

pub fn check_run(name: &str, conclusion: Option<&str>) -> Value {
    json!({"name": name, "status": if conclusion.is_some() { "completed" } else { "in_progress" }, "conclusion": conclusion})
}

async fn answer(
    State(hub): State<Arc<Mutex<Hub>>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    Query(query): Query<BTreeMap<String, String>>,
    body: String,
) -> (StatusCode, Json<Value>) {
    let reply = {
        let mut hub = hub.lock().unwrap();
        let line = format!("{method} {}", uri.path().strip_prefix("/api/v3/repos/acme/app/").unwrap_or("unknown"));
        let mishap = hub.mishap.take_if(|(start, _)| line.starts_with(*start)).map(|(_, mishap)| mishap);
        let reply = match mishap {
            Some(Mishap::HangBefore) => None,
            _ if !headers.contains_key("user-agent") => Some(refusal(403, "Missing User-Agent")),
            _ if headers.get("authorization").is_none_or(|value| *value != format!("Bearer {TOKEN}")) => {
                Some(refusal(401, "Bad credentials"))
            }
            _ => {
                hub.requests.push(line.clone());
                Some(hub.act(&line, &query, &serde_json::from_str(&body).unwrap_or_default()))
            }
        };
        match mishap {
            None => reply,
            Some(Mishap::LoseAnswer) => Some((502, Value::Null)),
            Some(Mishap::HangBefore | Mishap::HangAfter) => None,
        }
    };
    match reply {
        Some((status, value)) => (StatusCode::from_u16(status).unwrap(), Json(value)),
        None => std::future::pending().await,
    }
}

fn refusal(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"message": message}))
}

impl Hub {
    fn act(&mut self, line: &str, query: &BTreeMap<String, String>, body: &Value) -> (u16, Value) {
        let number = |key: &str, usual: usize| query.get(key).map_or(usual, |value| value.parse().unwrap());
        let size = number("per_page", 30).min(100);
        let page =
            |items: &[Value]| items.iter().skip((number("page", 1) - 1) * size).take(size).cloned().collect::<Value>();
        for at in (0..self.pulls.len()).filter(|at| self.pulls[*at]["state"] == "open").collect::<Vec<_>>() {
            self.pulls[at]["head"]["sha"] = json!(self.tip(&self.pulls[at]["head"]["ref"]));
        }
        match line.split([' ', '/']).collect::<Vec<_>>()[..] {
            ["GET", "pulls"] => {
                let state = query.get("state").map_or("open", String::as_str);
                let head = query.get("head").and_then(|head| head.strip_prefix("acme:"));
                let fits = |pull: &&Value| {
                    (state == "all" || pull["state"] == state) && head.is_none_or(|head| pull["head"]["ref"] == head)
                };
                (200, self.pulls.iter().rev().filter(fits).cloned().collect())
            }
            ["POST", "pulls"] => self.open(body),
            ["GET", "pulls", number] => (200, self.pulls[number.parse::<usize>().unwrap() - 1].clone()),
            ["PUT", "pulls", number, "merge"] => self.merge(number.parse::<usize>().unwrap() - 1, body),
            ["GET", "commits", sha, _] if self.git(&["cat-file", "-e", sha]).is_none() => {
                refusal(422, "No commit found for SHA")
            }
            ["GET", "commits", _, "check-runs"] => {
                (200, json!({"total_count": self.check_runs.len(), "check_runs": page(&self.check_runs)}))
            }
            ["GET", "commits", _, "status"] => {
                // With no status at all, GitHub says pending.
                let state = self.statuses.last().map_or(json!("pending"), |status| status["state"].clone());
                (200, json!({"state": state, "total_count": self.statuses.len(), "statuses": page(&self.statuses)}))
            }
            _ => refusal(404, "Not Found"),
        }
    }

    fn open(&mut self, body: &Value) -> (u16, Value) {
        let invalid = |message: &str| (422, json!({"message": "Validation Failed", "errors": [{"message": message}]}));
        let (Some(head), Some(base), Some(1..=256)) = (
            self.tip(&body["head"]),
            self.tip(&body["base"]),
            body["title"].as_str().map(|title| title.chars().count()),
        ) else {
            return invalid("invalid");
        };
        if self.pulls.iter().any(|pull| pull["state"] == "open" && pull["head"]["ref"] == body["head"]) {
            return invalid("A pull request already exists for acme:branch.");
        }
        let number = self.pulls.len() + 1;
        self.pulls.push(json!({
            "number": number, "html_url": format!("https://forge.example.org/acme/app/pull/{number}"), "state": "open",
            "merged_at": null, "title": body["title"], "body": body["body"],
            "head": {"ref": body["head"], "sha": head}, "base": {"ref": body["base"], "sha": base},
        }));
        (201, self.pulls[number - 1].clone())
    }

    fn merge(&mut self, at: usize, body: &Value) -> (u16, Value) {
        let pull = self.pulls[at].clone();
        let (head, base) = (self.tip(&pull["head"]["ref"]).unwrap(), self.tip(&pull["base"]["ref"]).unwrap());
        assert!(body["sha"].is_string() && body["merge_method"] == "merge", "{body}");
        if body["sha"] != head {
            return refusal(409, "Head branch was modified. Review and try the merge again.");
        }
        let Some(tree) = self.git(&["merge-tree", "--write-tree", &base, &head]).filter(|_| pull["state"] == "open")
        else {
            return refusal(405, "Pull Request is not mergeable");
        };
        let commit = self.git(&["commit-tree", &tree, "-p", &base, "-p", &head, "-m", "Merge pull request"]).unwrap();
        self.git(&["update-ref", &format!("refs/heads/{}", pull["base"]["ref"].as_str().unwrap()), &commit]).unwrap();
        (self.pulls[at]["state"], self.pulls[at]["merged_at"]) = (json!("closed"), json!("2027-01-02T12:00:00Z"));
        (200, json!({"sha": commit, "merged": true}))
    }

    fn tip(&self, branch: &Value) -> Option<String> {
        self.git(&["rev-parse", "--verify", &format!("refs/heads/{}", branch.as_str()?)])
    }

    fn git(&self, args: &[&str]) -> Option<String> {
        let identity = ["-c", "user.name=Forge", "-c", "user.email=forge@example.org"];
        let output = Command::new("git").current_dir(&self.bare).args(identity).args(args).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
