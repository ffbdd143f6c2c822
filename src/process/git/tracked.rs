//! Listing the files that git tracks.

use super::Repository;
use crate::error::Result;

impl Repository {
    /// The tracked files under the folder that was opened, by their paths from it.
    pub fn tracked_files(&self) -> Result<Vec<String>> {
        let prefix = self.subfolder.to_string_lossy();
        let all = super::names(&self.bytes(&["ls-files", "-z"])?);
        Ok(all.iter().filter_map(|path| Some(path.strip_prefix(&*prefix)?.to_owned())).collect())
    }
}
