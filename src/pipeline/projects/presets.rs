//! The files that a new project starts with: `config/presets/NAME.toml`, unless the home has a `presets/NAME.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::agent::{ProjectFiles, Shelf};
use crate::config::{self, Home};
use crate::error::{Error, OnPath, Result};

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/presets");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    pub about: String,
    /// In place of the discovered ones, if there are any.
    #[serde(default)]
    pub checks: Vec<String>,
    /// By path. `{{name}}` in a file stands for the project's name.
    files: BTreeMap<PathBuf, String>,
}

fn shelf<'a>(home: &'a Home, project: &'a ProjectFiles) -> Shelf<'a> {
    Shelf { home, project, folder: "presets", embedded: &EMBEDDED }
}

pub fn names(home: &Home) -> BTreeSet<String> {
    shelf(home, &ProjectFiles::default()).names(".toml")
}

impl Preset {
    pub fn load(home: &Home, name: &str) -> Result<Self> {
        let names = names(home);
        let Some(name) = names.iter().find(|own| own.eq_ignore_ascii_case(name.trim())) else {
            return Err(Error::not_found(format!("There is no preset {name}."))
                .hint(format!("Choose from: {}.", Vec::from_iter(names).join(", "))));
        };
        let file = format!("{name}.toml");
        let text = shelf(home, &ProjectFiles::default())
            .versions(&file)?
            .pop()
            .map(|version| version.text)
            .unwrap_or_default();
        let preset: Self = config::parse_table(&text).and_then(config::from_table).map_err(|error| error.at(&file))?;
        let is_inside =
            |path: &Path| path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        match preset.files.keys().find(|path| !is_inside(path)) {
            Some(path) => Err(Error::invalid(format!("{file}: {} is not a file of the project.", path.display()))
                .hint("Write each path from the project's top, without `..`.")),
            None => Ok(preset),
        }
    }

    /// Its files, with a README that gives the idea unless it has one of its own.
    fn texts(&self, name: &str, idea: Option<&str>) -> BTreeMap<&Path, String> {
        let readme = (
            Path::new("README.md"),
            format!("# {name}\n{}", idea.map(|idea| format!("\n{idea}\n")).unwrap_or_default()),
        );
        let files = self.files.iter().map(|(path, text)| (path.as_path(), text.replace("{{name}}", name)));
        [readme].into_iter().chain(files).collect()
    }

    /// Whether a folder holds only what [`Preset::write`] had got to, and a repository only if that was everything.
    pub fn is_begun_in(&self, folder: &Path, name: &str, idea: Option<&str>) -> bool {
        let texts = self.texts(name, idea);
        let held = |path: &Path, text: &str| crate::files::read_bytes(&folder.join(path), text.len() as u64).ok();
        let is_begun = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            match texts.get(path).filter(|_| entry.file_type().is_file()) {
                Some(text) => held(path, text).is_some_and(|bytes| text.as_bytes().starts_with(&bytes)),
                None => entry.file_type().is_dir() && texts.keys().any(|file| file.starts_with(path)),
            }
        };
        let is_whole =
            || texts.iter().all(|(path, text)| held(path, text).is_some_and(|bytes| bytes == text.as_bytes()));
        let mut entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        entries.all(|entry| entry.is_ok_and(is_begun)) && (!folder.join(".git").exists() || is_whole())
    }

    pub fn write(&self, folder: &Path, name: &str, idea: Option<&str>) -> Result<()> {
        for (path, text) in self.texts(name, idea) {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .on_path("write", &path)?;
        }
        Ok(())
    }
}

/// A name that every package manager takes, from the first telling words of a text.
pub fn name_from(text: &str) -> String {
    const FILLER: &str = "a an the to for of and that which with my our in on build make create write small simple";
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| word.is_ascii() && word.len() <= 18);
    let telling =
        words.filter(|word| word.starts_with(char::is_alphabetic) && FILLER.split(' ').all(|own| own != *word));
    Some(telling.take(3).collect::<Vec<_>>().join("-")).filter(|name| !name.is_empty()).unwrap_or("project".into())
}
