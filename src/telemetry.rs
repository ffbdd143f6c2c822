//! The local event log, which is off until the owner turns it on. Nothing reads it but `lodge telemetry`.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::config::Home;
use crate::error::{OnPath, Result};
use crate::files;

pub const KEPT_DAYS: i64 = 90;

#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    /// RFC 3339, in UTC.
    pub at: String,
    pub event: String,
    pub name: String,
    pub ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
}

pub fn folder(home: &Home) -> PathBuf {
    home.root().join("telemetry")
}

/// The switch is a file, so that a command need not read the settings to learn that the log is off.
fn switch(home: &Home) -> PathBuf {
    folder(home).join("on")
}

pub fn is_on(home: &Home) -> bool {
    switch(home).exists()
}

pub fn turn(home: &Home, on: bool) -> Result<()> {
    match (on, is_on(home)) {
        (true, false) => {
            files::private_folder(&folder(home)).and_then(|()| files::private_file(&switch(home)).map(drop))
        }
        (false, true) => fs::remove_file(switch(home)).on_path("remove", &switch(home)),
        _ => Ok(()),
    }
}

/// Adds an event if the log is on. `name` is a word of Lodge's own, and never anything that the owner wrote.
pub fn record(home: &Home, event: &'static str, name: &str, ok: bool, took: Option<Duration>) {
    if is_on(home) {
        let (at, ms) =
            (Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true), took.map(|took| took.as_millis() as u64));
        // A log that cannot be written must not fail the work.
        let _ = append(home, &Event { at, event: event.into(), name: name.into(), ok, ms });
    }
}

fn append(home: &Home, event: &Event) -> Result<()> {
    let of_day = |days_ago| folder(home).join(format!("{}.jsonl", Utc::now().date_naive() - TimeDelta::days(days_ago)));
    let path = of_day(0);
    if !path.exists() {
        days(home)?.iter().filter(|day| **day <= of_day(KEPT_DAYS)).try_for_each(fs::remove_file)?;
    }
    // One write to a file opened for appending keeps the lines of several processes apart.
    let line = serde_json::to_string(event)? + "\n";
    Ok(OpenOptions::new().append(true).create(true).mode(0o600).open(path)?.write_all(line.as_bytes())?)
}

/// The file of each day, oldest first.
fn days(home: &Home) -> Result<Vec<PathBuf>> {
    let folder = folder(home);
    let names = if folder.exists() { files::names_in(&folder)? } else { Vec::new() };
    let mut days: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    days.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    days.sort();
    Ok(days)
}

/// Visits every event, oldest first. A line that a crash cut short is passed over.
pub fn each(home: &Home, mut visit: impl FnMut(Event) -> Result<()>) -> Result<()> {
    for path in days(home)? {
        for line in BufReader::new(fs::File::open(&path).on_path("read", &path)?).split(b'\n') {
            serde_json::from_slice(&line.on_path("read", &path)?).map_or(Ok(()), &mut visit)?;
        }
    }
    Ok(())
}

/// Erases every event, and says how many there were.
pub fn purge(home: &Home) -> Result<usize> {
    let mut count = 0;
    each(home, |_| {
        count += 1;
        Ok(())
    })?;
    days(home)?.iter().try_for_each(|path| fs::remove_file(path).on_path("remove", path))?;
    Ok(count)
}
