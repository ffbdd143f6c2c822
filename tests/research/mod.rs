//! Research jobs, from their sources to the digest.

mod digest;
mod gate;
mod jobs;
mod panel;
mod runs;
mod sources;

use serde_json::Value;

use crate::support::web::Reply;
use crate::support::{FakeWeb, TestLodge};

/// A Monday.
const NOW: &str = "2027-03-01T09:00:00+01:00";

/// A Lodge with the axis open and every service at a fake. `more` continues the `[research]` section.
fn online(more: &str) -> (TestLodge, FakeWeb) {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    lodge.at(NOW).config(&format!("{}{more}\n[egress]\nonline-research = true\n", web.settings()));
    (lodge, web)
}

/// Adds a daily job and gives its id.
#[track_caller]
fn add(lodge: &TestLodge, question: &str, sources: &[&str]) -> String {
    let sources = sources.iter().flat_map(|source| ["--source", source]);
    let args = ["research", "job", "add", "--cadence", "daily", "--question", question].into_iter().chain(sources);
    lodge.json(args)["id"].as_str().unwrap().into()
}

#[track_caller]
fn run(lodge: &TestLodge, job: &str) -> Value {
    lodge.json(["research", "run", job])
}

fn titles(ran: &Value) -> Vec<&str> {
    ran["items"].as_array().unwrap().iter().map(|item| item["title"].as_str().unwrap()).collect()
}

#[track_caller]
fn note(lodge: &TestLodge, ran: &Value) -> String {
    lodge.read(ran["note"].as_str().unwrap())
}

/// An RSS item. Nothing fetches its link unless a model is set up.
fn story(title: &str) -> String {
    format!("<title>{title}</title><link>https://news.example/{}</link>", title.to_lowercase().replace(' ', "-"))
}

fn stories(titles: &[&str]) -> Reply {
    Reply::rss(titles.iter().map(|title| story(title)))
}

/// The names of the files in a folder.
fn files(lodge: &TestLodge, folder: &str) -> Vec<String> {
    let entries = lodge.path(folder).read_dir().into_iter().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
