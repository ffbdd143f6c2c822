//! Making a new repository.

use std::path::Path;

use super::{Repository, git, succeed};
use crate::error::Result;

impl Repository {
    /// The branch that a new repository starts on.
    pub const FIRST_BRANCH: &str = "main";

    /// Makes a folder a repository whose first commit holds its files. Repeating it is harmless.
    pub fn found(folder: &Path, message: &str) -> Result<Self> {
        succeed(git()?.args(["init", "--quiet", "--initial-branch", Self::FIRST_BRANCH]).arg(folder), b"")?;
        let repository = Self::open(folder)?;
        if repository.tip(Self::FIRST_BRANCH)?.is_none() {
            repository.text(&["add", "--all"])?;
            let commit = repository.commit(&repository.text(&["write-tree"])?, &[], message)?;
            repository.advance(Self::FIRST_BRANCH, None, &commit)?;
        }
        Ok(repository)
    }
}
