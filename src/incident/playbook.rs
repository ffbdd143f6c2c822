//! Playbooks: Markdown notes whose `## Step N: title` sections say what to check and do.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use serde::Serialize;
use serde_json::Value;

use super::Step;
use super::steps::{letters, steps};
use crate::error::{Error, Result};
use crate::model::{terms, text};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/vault/playbooks");

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Playbook {
    pub name: String,
    pub classification: String,
    pub applicable_symptoms: Vec<String>,
    pub prerequisites: Vec<String>,
    /// Each with its default, if it has one. Commands get them as environment variables.
    pub parameters: BTreeMap<String, Option<String>>,
    pub steps: Vec<Step>,
    /// Its file, unless it is built in.
    pub path: Option<String>,
    pub private: bool,
    pub text: String,
}

/// Each file's stem and text.
pub fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

impl Playbook {
    /// `properties` are those of the note's frontmatter, with lists as JSON.
    pub fn read(stem: &str, properties: &[(String, String)], text: &str) -> Result<Self> {
        let value = |wanted: &str| properties.iter().find(|(key, _)| letters(key) == wanted).map(|(_, value)| value);
        let list = |wanted: &str| value(wanted).map(|value| entries(value)).unwrap_or_default();
        let parameter = |written: String| {
            let (name, default) =
                written.split_once('=').map_or((&*written, None), |(name, value)| (name, Some(value.trim().into())));
            let name = name.trim();
            let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let unfit =
                || Error::invalid(format!("\"{written}\" cannot be a parameter.")).hint("Write NAME or NAME=default.");
            is_name.then(|| (name.to_owned(), default)).ok_or_else(unfit)
        };
        Ok(Self {
            name: value("name").map_or(stem, String::as_str).into(),
            classification: list("classification").pop().map_or("standard".into(), |own| own.to_lowercase()),
            applicable_symptoms: [list("applicablesymptoms"), list("symptoms")].concat(),
            prerequisites: list("prerequisites"),
            parameters: list("parameters").into_iter().map(parameter).collect::<Result<_>>()?,
            steps: steps(text)?,
            text: text.into(),
            ..Self::default()
        })
    }

    /// The value of each parameter, from words such as `SERVICE=nginx`.
    pub fn variables(&self, given: &[String]) -> Result<BTreeMap<String, String>> {
        let mut values = self.parameters.clone();
        for word in given {
            let named = word.split_once('=').and_then(|(name, value)| {
                Some((self.parameters.keys().find(|own| own.eq_ignore_ascii_case(name))?, value))
            });
            let Some((name, value)) = named else {
                let names = self.parameters.keys().map(|name| format!(" {name}=…")).collect::<String>();
                return Err(Error::invalid(format!("\"{word}\" sets no parameter of {}.", self.name))
                    .hint(format!("It takes{}.", if names.is_empty() { " none" } else { &names })));
            };
            values.insert(name.clone(), Some(value.to_owned()).filter(|value| !value.is_empty()));
        }
        let lacking: String =
            values.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| format!(" {name}=…")).collect();
        if !lacking.is_empty() {
            return Err(Error::invalid(format!("{} needs more to go on.", self.name))
                .hint(format!("Add{lacking} after its name.")));
        }
        Ok(values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    /// From 0 to 1: how much of its closest symptom the words cover, or of the words that symptom.
    pub fn fit(&self, symptom: &str) -> f64 {
        let said = stems(symptom);
        let overlap = |listed: &String| {
            let listed = stems(listed);
            let shared = listed.iter().filter(|word| said.contains(word)).count() as f64;
            (shared / listed.len().max(1) as f64 + shared / said.len().max(1) as f64) / 2.0
        };
        self.applicable_symptoms.iter().chain([&self.name]).map(overlap).fold(0.0, f64::max)
    }
}

/// The entries of a property that is a list, or that was typed on a line with commas or semicolons.
fn entries(value: &str) -> Vec<String> {
    if let Ok(all) = serde_json::from_str::<Vec<Value>>(value) {
        let entry = |own: Value| own.as_str().map_or_else(|| own.to_string().replace(['{', '}', '"'], ""), Into::into);
        return all.into_iter().map(entry).collect();
    }
    let bare = value.strip_prefix('[').map_or(value, |rest| rest.trim_end_matches(']'));
    let parts = bare.split([';', '\n']).flat_map(|part| part.split(", "));
    // In HOSTS=a,b the comma belongs to the default.
    let parts = parts.flat_map(|part| part.splitn(part.split('=').next().unwrap_or(part).split(',').count(), ','));
    let parts = parts.map(|part| part.trim().trim_start_matches("- ").trim_matches(['"', '\'']));
    parts.filter(|part| !part.is_empty()).map(Into::into).collect()
}

fn stems(text: &str) -> Vec<String> {
    const FILLER: [&str; 12] = ["is", "are", "not", "no", "on", "in", "at", "it", "has", "was", "with", "after"];

    text::keywords(text)
        .iter()
        .filter(|word| !FILLER.contains(&word.as_str()))
        .map(|word| terms::stem(&terms::fold(word)))
        .collect()
}
