//! The vault: its index, its checkboxes, and searching it.

mod checkboxes;
mod ignoring;
mod index;
mod interleaving;
mod privacy;
mod public;
mod search;

use serde_json::Value;

use crate::support::TestLodge;

/// A Lodge whose vault is `notes/`, with these files in it.
fn with_notes(files: &[(&str, &str)]) -> TestLodge {
    let lodge = TestLodge::new();
    std::fs::create_dir(lodge.path("notes")).unwrap();
    lodge.config("vault = \"../notes\"\n");
    for (path, text) in files {
        lodge.write(format!("notes/{path}"), text);
    }
    lodge
}

/// Each element's fields on a line.
fn rows(array: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let row = |item: &Value| fields.iter().map(|field| text(&item[field])).collect::<Vec<_>>().join(" ");
    array.as_array().unwrap().iter().map(row).collect()
}

/// The paths of the notes and the titles of the findings that a query finds, best first.
fn found(lodge: &TestLodge, query: &str) -> Vec<String> {
    let hits = lodge.json(["search", "--", query]);
    let name = |hit: &Value| hit.get("path").unwrap_or(&hit["title"]).as_str().unwrap().to_owned();
    hits.as_array().unwrap().iter().map(name).collect()
}

fn findings(lodge: &TestLodge) -> Vec<String> {
    rows(&lodge.json(["task", "list", "--all"]), &["id", "status", "title"])
}

fn reindex(lodge: &TestLodge) -> (u64, u64) {
    let done = lodge.json(["vault", "reindex"]);
    (done["notes"].as_u64().unwrap(), done["changed"].as_u64().unwrap())
}
