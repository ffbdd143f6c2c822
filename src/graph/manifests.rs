//! The names that manifests give to folders and files.

use jsonc_parser::JsonValue;

use super::facts::{Facts, Language};
use crate::codebase::{folder_of, name_of};

#[derive(Default)]
pub(super) struct Manifests {
    pub packages: Vec<Package>,
    pub aliases: Vec<Alias>,
}

pub(super) struct Package {
    pub language: Language,
    pub name: String,
    pub folder: String,
    pub main: String,
}

/// One of the `paths` of a `tsconfig.json`, which holds in its folder and below.
pub(super) struct Alias {
    pub folder: String,
    pattern: String,
    target: String,
}

impl Manifests {
    pub fn add(&mut self, path: &str, facts: &Facts) {
        let folder = || folder_of(path).to_owned();
        if let Some(((name, main), language)) = facts.package.clone().zip(language_of(path)) {
            self.packages.push(Package { language, name, folder: folder(), main });
        }
        let aliases = facts.aliases.iter().cloned();
        self.aliases.extend(aliases.map(|(pattern, target)| Alias { folder: folder(), pattern, target }));
    }
}

impl Alias {
    /// The path from its folder that an import means, if it fits.
    pub fn expand(&self, written: &str) -> Option<String> {
        match self.pattern.split_once('*') {
            Some((start, end)) => Some(self.target.replace('*', written.strip_prefix(start)?.strip_suffix(end)?)),
            None => (written == self.pattern).then(|| self.target.clone()),
        }
    }
}

pub(super) fn language_of(manifest: &str) -> Option<Language> {
    match name_of(manifest) {
        "Cargo.toml" => Some(Language::Rust),
        "go.mod" => Some(Language::Go),
        "package.json" | "jsconfig.json" => Some(Language::JavaScript),
        name => (name.starts_with("tsconfig") && name.ends_with(".json")).then_some(Language::JavaScript),
    }
}

pub(super) fn read(language: Language, text: &str) -> Facts {
    let aliases = (language == Language::JavaScript).then(|| aliases(text)).flatten().unwrap_or_default();
    Facts { package: package(language, text), aliases, ..Facts::default() }
}

/// The name and the main file.
fn package(language: Language, text: &str) -> Option<(String, String)> {
    match language {
        Language::Rust => {
            let table: toml::Table = text.parse().ok()?;
            let value = |section: &str, key: &str| table.get(section)?.get(key)?.as_str();
            let name = value("lib", "name").or(value("package", "name"))?.replace('-', "_");
            Some((name, value("lib", "path").unwrap_or("src/lib.rs").into()))
        }
        Language::Go => {
            Some((text.lines().find_map(|line| line.strip_prefix("module "))?.trim().into(), String::new()))
        }
        _ => {
            let json: serde_json::Value = serde_json::from_str(text).ok()?;
            Some((json["name"].as_str()?.into(), json["main"].as_str().unwrap_or("index").into()))
        }
    }
}

fn aliases(text: &str) -> Option<Vec<(String, String)>> {
    let JsonValue::Object(mut root) = jsonc_parser::parse_to_value(text, &Default::default()).ok()?? else {
        return None;
    };
    let mut options = root.take_object("compilerOptions")?;
    let base = options.take_string("baseUrl");
    let mut aliases = Vec::new();
    for (pattern, targets) in options.take_object("paths").into_iter().flatten() {
        let JsonValue::Array(targets) = targets else { continue };
        for target in targets.iter() {
            if let JsonValue::String(target) = target {
                aliases.push((pattern.to_string(), format!("{}/{target}", base.as_deref().unwrap_or("."))));
            }
        }
    }
    // The most exact pattern wins.
    aliases.sort_by_key(|(pattern, _)| (pattern.contains('*'), std::cmp::Reverse(pattern.len())));
    aliases.extend(base.map(|base| ("*".into(), format!("{base}/*"))));
    Some(aliases)
}
