//! Reading files as a commit has them.

use std::collections::BTreeMap;

use super::{Repository, names, succeed};
use crate::error::Result;

impl Repository {
    /// The regular files at or under these paths of the opened folder, without those above `limit` bytes.
    pub fn files_at(&self, commit: &str, paths: &[&str], limit: usize) -> Result<BTreeMap<String, Vec<u8>>> {
        let prefix = self.subfolder.to_string_lossy();
        let paths: Vec<String> = paths.iter().map(|path| format!("{prefix}{path}")).collect();
        let mut args = vec!["--literal-pathspecs", "ls-tree", "-r", "-l", "-z", commit, "--"];
        args.extend(paths.iter().map(String::as_str));
        let entries = names(&self.bytes(&args)?);
        let mut wanted = Vec::new();
        for (about, path) in entries.iter().filter_map(|entry| entry.split_once('\t')) {
            if let ["100644" | "100755", _, object, size] = about.split_whitespace().collect::<Vec<_>>()[..]
                && let Some(size) = size.parse::<usize>().ok().filter(|size| *size <= limit)
            {
                wanted.push((path.strip_prefix(&*prefix).unwrap_or(path), object, size));
            }
        }
        if wanted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let objects: String = wanted.iter().map(|(_, object, _)| format!("{object}\n")).collect();
        // With this format, each object comes between two line feeds.
        let output = succeed(self.command(&self.root, &[])?.args(["cat-file", "--batch="]), objects.as_bytes())?;
        let mut at = 0;
        let files = wanted.into_iter().map_while(|(path, _, size)| {
            at += size + 2;
            Some((path.to_owned(), output.get(at - size - 1..at - 1)?.to_vec()))
        });
        Ok(files.collect())
    }
}
