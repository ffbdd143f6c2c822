//! Keeping a repository's graph, and reading again only the files that have changed.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::facts::{Facts, Language};
use super::manifests::{self, Manifests};
use super::parse::{self, Source};
use super::{File, Graph, resolve};
use crate::codebase::{self, Codebase, Purpose};
use crate::error::Result;
use crate::files::{self, Durability};

/// Raise it when facts or graphs would come out differently.
const FORMAT: u32 = 3;
const MAX_FILE_BYTES: u64 = 4_000_000;

/// A file's size and its times. The time of its last change of status cannot be set back.
type Stamp = (u64, i64, i64, i64, i64);
type Stamps = BTreeMap<String, Stamp>;

/// A folder of files that can all be made again, so one that does not read counts as missing.
pub struct Cache(pub PathBuf);

/// How the files differ from those that the graph was made of.
#[derive(Debug, Serialize)]
pub struct Freshness {
    /// New files too.
    pub changed: usize,
    pub removed: usize,
    /// Too large, minified or unreadable.
    pub skipped: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    stamps: Stamps,
    skipped: Vec<String>,
    graph: Graph,
}

impl Cache {
    /// The graph as it was last made, if it has been.
    pub fn status(&self, codebase: &Codebase) -> Option<(Graph, Freshness)> {
        let stored: Stored = self.load("graph")?;
        let freshness = stored.against(&stamps(codebase));
        Some((stored.graph, freshness))
    }

    /// Brings the graph up to date. `afresh` reads every file again.
    pub fn sync(
        &self,
        codebase: &Codebase,
        afresh: bool,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<(Graph, Freshness)> {
        let stamps = stamps(codebase);
        let stored: Option<Stored> = (!afresh).then(|| self.load("graph")).flatten();
        let (was_made, stored) = (stored.is_some(), stored.unwrap_or_default());
        let freshness = stored.against(&stamps);
        if was_made && freshness.changed + freshness.removed == 0 {
            return Ok((stored.graph, freshness));
        }
        let mut known: BTreeMap<String, (Stamp, Option<Facts>)> =
            was_made.then(|| self.load("facts")).flatten().unwrap_or_default();
        known.retain(|path, (stamp, _)| stamps.get(path) == Some(stamp));
        let wanted = || codebase.files.iter().filter(|file| stamps.contains_key(&file.path));
        let stale: Vec<_> = wanted().filter(|file| !known.contains_key(&file.path)).collect();
        let read = codebase::in_parallel(&stale, |number, file| {
            progress(stale.len() - number);
            read(codebase, file)
        });
        known.extend(stale.iter().zip(read).map(|(file, facts)| (file.path.clone(), (stamps[&file.path], facts))));
        let (mut sources, mut all_facts, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        let mut manifests = Manifests::default();
        for codebase::File { path, purpose } in wanted() {
            match (&known[path].1, Language::of(path)) {
                (None, _) => skipped.push(path.clone()),
                (Some(facts), Some(language)) => {
                    let (is_test, is_product) = (*purpose == Purpose::Test, *purpose == Purpose::Product);
                    let (lines, is_partial, about) = (facts.lines, facts.is_partial, facts.about.clone());
                    sources.push(File { path: path.clone(), language, lines, is_test, is_product, is_partial, about });
                    all_facts.push(facts);
                }
                (Some(facts), None) => manifests.add(path, facts),
            }
        }
        let stored = Stored { graph: resolve::link(sources, &all_facts, manifests), stamps, skipped };
        files::private_folder(&self.0)?;
        self.save("facts", &known)?;
        self.save("graph", &stored)?;
        Ok((stored.graph, Freshness { skipped: stored.skipped, ..freshness }))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}-{FORMAT}.json"))
    }

    fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(&std::fs::read_to_string(self.path(name)).ok()?).ok()
    }

    fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::replace(&self.path(name), &serde_json::to_vec(value)?, Durability::Rebuildable)
    }
}

impl Stored {
    fn against(&self, now: &Stamps) -> Freshness {
        Freshness {
            changed: now.iter().filter(|(path, stamp)| self.stamps.get(*path) != Some(stamp)).count(),
            removed: self.stamps.keys().filter(|path| !now.contains_key(*path)).count(),
            skipped: self.skipped.clone(),
        }
    }
}

/// The stamps of the sources and the manifests.
fn stamps(codebase: &Codebase) -> Stamps {
    let own = codebase.files.iter().filter(|file| file.purpose != Purpose::Generated).map(|file| &file.path);
    let stamp = |path: &String| {
        let file = codebase.root.join(path).metadata().ok()?;
        Some((path.clone(), (file.size(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())))
    };
    own.filter(|path| Language::of(path).or(manifests::language_of(path)).is_some()).filter_map(stamp).collect()
}

fn read(codebase: &Codebase, file: &codebase::File) -> Option<Facts> {
    let text = &codebase.text(&file.path, MAX_FILE_BYTES).ok()?.filter(|text| !codebase::is_minified(text))?;
    Some(match Language::of(&file.path) {
        Some(language) => parse::read(&file.path, Source { text, language, is_test: file.purpose == Purpose::Test }),
        None => manifests::read(manifests::language_of(&file.path)?, text),
    })
}
