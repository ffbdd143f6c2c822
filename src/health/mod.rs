//! A person's own measurements, turned into findings that inform and never diagnose. All of it is private.

pub mod advice;
pub mod apple;
pub mod bober;
pub mod daily;
pub mod export;
pub mod labs;
pub mod metric;
pub mod page;
pub mod period;
pub mod picture;
pub mod profile;
pub mod question;
pub mod readings;
pub mod review;
pub mod samples;
pub mod supplements;
pub mod trend;
mod units;
pub mod whoop;
pub mod workouts;

use std::path::PathBuf;

use crate::clock::Timestamp;
use crate::config::Home;
use crate::model::{Finding, Kind, Privacy};

/// The domains whose findings are health data. Lodge's own go in the first.
pub const DOMAINS: [&str; 2] = ["medical", "health"];
/// On every finding that is made here, wherever the owner moves it.
pub const TAG: &str = "health-data";
pub const DISCLAIMER: &str = "This informs and does not diagnose. A doctor can say what it means for you.";
/// With every answer in words, since no check notices every emergency.
pub const SAFETY_NET: &str = "With sudden or severe symptoms, or thoughts of self-harm, seek care at once.";

/// In the [`folder`], what is drawn anew on each request.
pub const CHARTS: &str = "charts";
pub const REPORT: &str = "report.html";

/// Where notes, charts and pages go: in the home, and never in the vault.
pub fn folder(home: &Home) -> PathBuf {
    home.private().join("health")
}

/// A finding that stays private whichever domains the settings call so.
pub fn finding(title: impl Into<String>, kind: Kind, now: Timestamp) -> Finding {
    let tags = vec![TAG.into(), Privacy::TAG.into()];
    Finding { domain: DOMAINS[0].into(), kind, tags, ..Finding::task(title, now) }
}

/// The lower-case words of a text.
fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’', '`'], "");
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// A name that is the same however it is capitalised, spaced or punctuated.
pub fn slug(name: &str) -> String {
    words(name).join("-")
}

/// Whether `phrase`, which is a slug, stands in a text as whole words.
fn mentions(text: &str, phrase: &str) -> bool {
    format!("-{}-", slug(text)).contains(&format!("-{phrase}-"))
}

/// Whether a word is one of a list's, which spaces divide.
fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

fn has_word(text: &str, list: &str) -> bool {
    words(text).iter().any(|word| is_in(list, word))
}

/// A number with as many decimals as its size deserves.
pub fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        1000.0.. => 0,
        10.0.. => 1,
        1.0.. => 2,
        _ => 3,
    };
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// "7.5 h".
pub fn amount(value: f64, unit: &str) -> String {
    format!("{} {unit}", figure(value)).trim_end().into()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    mean(&values[values.len().saturating_sub(1) / 2..(values.len() / 2 + 1).min(values.len())])
}
