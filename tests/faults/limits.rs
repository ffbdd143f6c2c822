//! Each reader of `scripts/readers.txt`, given far too much or far too deep, with little memory.

use std::convert::Infallible;
use std::fs::{self, File};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::Uri;

use super::stage::{self, Stage, first_word};
use crate::support::telegram::server::{Port, Server};

/// Half a million levels in the format that a name's ending suggests, and that format's media type.
fn nested(name: &str) -> (&'static str, String) {
    let (kind, start, level) = match name.rsplit_once('.').map_or("", |(_, ending)| ending) {
        "xml" => ("text/xml", "<HealthData>", "<outline>"),
        "rss" => ("application/rss+xml", "<rss version='2.0'><channel><item>", "<group>"),
        "html" => ("text/html", "<html><title>a</title><body>", "<div>"),
        "ics" => ("text/calendar", "BEGIN:VCALENDAR\n", "BEGIN:VEVENT\n"),
        "toml" => ("", "a = ", "[{a="),
        "md" => ("", "---\na: ", "["),
        "markdown" => ("", "", ">"),
        "py" | "yml" => ("", "a: ", "["),
        "csv" | "txt" | "age" | "pdf" | "db" => ("", "\0", "\"(["),
        _ => ("application/json", "", "[{\"a\":"),
    };
    (kind, format!("{start}{}", level.repeat(500_000)))
}

/// What is wrong with how a row's command ends.
fn fault(stage: &Stage, row: &str) -> Option<String> {
    let command = row.trim_start_matches("~ ");
    let (status, said) = stage.sh(&format!("ulimit -d 500000; ulimit -t 20; lodge {command}"));
    let is_clear = match status.code() {
        Some(0) => row.starts_with('~'),
        Some(1) => said.contains("Error: ") || row.starts_with('~'),
        _ => false,
    };
    let is_sound =
        !["out of memory", "allocat", "panicked"].iter().any(|sign| said.contains(sign)) && said.len() < 10_000;
    (!is_clear || !is_sound).then(|| format!("{command}: {status}: {said:.300}"))
}

fn try_files(write: impl Fn(&Stage, &str)) {
    let stage = Stage::new();
    let try_row = |row: &String| {
        let (file, row) = first_word(row);
        stage.write(file, "");
        write(&stage, file);
        let fault = fault(&stage, row);
        fs::remove_file(stage.path(file)).unwrap();
        fault.map(|fault| format!("{file}: {fault}"))
    };
    let faults: Vec<_> =
        stage::section("readers", "files").iter().filter(|row| !stage.sets(row)).filter_map(try_row).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// `$BAD` gives this body at every address but that of the rules for crawlers.
fn try_services(section: &str, body: fn(&str) -> Body) {
    let (stage, port, (asked, asks)) = (Stage::new(), Port::reserve(), std::sync::mpsc::channel());
    let routes = Router::new().route("/robots.txt", axum::routing::get(async || "")).fallback(async move |uri: Uri| {
        asked.send(()).unwrap();
        ([("content-type", nested(uri.path()).0)], body(uri.path()))
    });
    let _server = Server::serve(&port, routes);
    stage.env("BAD", format!("http://{}", port.address()));
    let try_row =
        |row: &String| fault(&stage, row).or((asks.try_iter().count() == 0).then(|| format!("{row}: asked nothing")));
    let faults: Vec<_> =
        stage::section("readers", section).iter().filter(|row| !stage.sets(row)).filter_map(try_row).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_file_of_a_hundred_gigabytes_is_refused() {
    try_files(|stage, name| File::create(stage.path(name)).unwrap().set_len(100 << 30).unwrap());
}

#[test]
fn a_pipe_without_end_is_refused() {
    let stage = Stage::new();
    for command in ["task ingest", "task ingest /dev/stdin", "import todotxt -"] {
        let (status, said) = stage.sh(&format!("ulimit -d 500000; yes | lodge {command}"));
        assert!(status.code() == Some(1) && said.contains("is larger than"), "{command}: {status}: {said}");
    }
}

#[test]
fn only_a_pipe_needs_the_temporary_folder() {
    let stage = Stage::new();
    let (_, said) = stage.sh("yes | TMPDIR=/nowhere lodge task ingest");
    assert!(said.contains("in /nowhere") && said.contains("TMPDIR"), "{said}");
    File::create(stage.path("huge")).unwrap().set_len(100 << 30).unwrap();
    assert!(stage.sh("TMPDIR=/nowhere lodge task ingest < huge").1.contains("is larger than"));
}

#[test]
fn a_long_pipe_is_read_whole() {
    let task = |name| format!(r#"echo '{{"uuid": "{name}", "description": "{name}", "status": "pending"}}'"#);
    let gap = r"head -c 70000000 /dev/zero | tr '\0' ' '";
    let (_, said) = Stage::new().sh(&format!("({}; {gap}; {}) | lodge import taskwarrior -", task("a"), task("b")));
    assert!(said.contains("2 added"), "{said}");
}

#[test]
fn a_file_that_nests_without_end_is_refused() {
    try_files(|stage, name| _ = stage.write(name, nested(name).1));
}

fn endless(_path: &str) -> Body {
    Body::from_stream(futures_util::stream::repeat(Ok::<_, Infallible>(Bytes::from(vec![b'a'; 1 << 20]))))
}

#[test]
fn an_answer_without_end_is_refused() {
    try_services("services", endless);
}

#[test]
fn an_answer_that_nests_without_end_is_refused() {
    try_services("services", |path| nested(path).1.into());
}

#[test]
#[ignore = "needs bubblewrap"]
fn so_are_both_from_the_forge() {
    try_services("forge", endless);
    try_services("forge", |path| nested(path).1.into());
}
