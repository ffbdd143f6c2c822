//! Files that come with Lodge, under those of the same names in the home, under a project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use include_dir::Dir;

use super::ProjectFiles;
use crate::config::Home;
use crate::error::Result;
use crate::files;

/// The three places of one kind of file.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub home: &'a Home,
    pub project: &'a ProjectFiles,
    /// In the home, and in a project's `.lodge`.
    pub folder: &'static str,
    pub embedded: &'static Dir<'static>,
}

/// A file as one of those places has it.
pub struct Version {
    pub place: String,
    pub text: String,
    pub is_embedded: bool,
}

impl Shelf<'_> {
    /// The weakest first.
    pub fn versions(self, file: &str) -> Result<Vec<Version>> {
        let path = format!("{}/{file}", self.folder);
        let text = self.embedded.get_file(file).and_then(|file| file.contents_utf8());
        let embedded = text.map(|text| Version { place: path.clone(), text: text.into(), is_embedded: true });
        Ok(embedded.into_iter().chain(overrides(self.home, self.project, &path)?).collect())
    }

    /// Those of the files with this ending, without it. Editors and macOS leave hidden ones behind.
    pub fn names(self, ending: &str) -> BTreeSet<String> {
        let own = files::names_in(&self.home.root().join(self.folder)).unwrap_or_default();
        let folder = Path::new(".lodge").join(self.folder);
        let committed = self.project.paths().filter_map(|path| Path::new(path).strip_prefix(&folder).ok());
        let all =
            own.iter().map(PathBuf::as_path).chain(committed).chain(self.embedded.files().map(|file| file.path()));
        let names = all.filter_map(|file| file.to_str()?.strip_suffix(ending));
        names.filter(|name| !name.is_empty() && !name.starts_with('.') && !name.contains('/')).map(Into::into).collect()
    }
}

/// The home's and then the project's version of a file, as far as they exist.
pub(super) fn overrides(home: &Home, project: &ProjectFiles, path: &str) -> Result<Vec<Version>> {
    let (own, committed) = (home.root().join(path), format!(".lodge/{path}"));
    let mut found = Vec::new();
    found.extend(files::read_own(&own)?.map(|text| (own.display().to_string(), text)));
    found.extend(project.get(&committed).map(|text| (committed.clone(), text.to_owned())));
    Ok(found.into_iter().map(|(place, text)| Version { place, text, is_embedded: false }).collect())
}
