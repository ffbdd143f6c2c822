//! Reading a backup.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use age::stream::StreamReader;
use secrecy::SecretString;
use tar::{Archive, Entries, Entry, EntryType};

use super::envelope::{self, FORMAT, MANIFEST, Manifest, damaged, not_a_backup};
use super::{Progress, contents};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::store::snapshots;

type Plain = StreamReader<BufReader<File>>;

/// A file that the passphrase has opened.
pub struct Opened<'a> {
    path: &'a Path,
    archive: Archive<Plain>,
}

impl<'a> Opened<'a> {
    pub fn open(path: &'a Path, passphrase: &SecretString) -> Result<Self> {
        Ok(Self { path, archive: Archive::new(envelope::unseal(path, passphrase)?) })
    }

    pub(super) fn manifest(mut self) -> Result<Manifest> {
        read_manifest(&mut self.archive.entries()?, self.path)
    }

    /// Unpacks all of it into an empty folder, and checks every database. The manifest counts the files that came.
    pub fn unpack(mut self, folder: &Path, progress: Progress<'_>) -> Result<Manifest> {
        let path = self.path;
        let mut entries = self.archive.entries()?;
        let manifest = read_manifest(&mut entries, path)?;
        let (mut files, mut databases) = (0, Vec::new());
        for entry in entries {
            let mut entry = entry.map_err(|_| damaged(path))?;
            let name = entry.path().map_err(|_| damaged(path))?.into_owned();
            let target = folder.join(&name);
            match entry.header().entry_type() {
                EntryType::Directory if contents::is_owned(&name) => files::private_folder(&target)?,
                EntryType::Regular if contents::is_owned(&name) => {
                    progress(files, manifest.files);
                    write_file(&mut entry, &target, path)?;
                    databases.extend(contents::holds_database(folder, &name).then_some(name));
                    files += 1;
                }
                _ => {
                    return Err(Error::refused(format!(
                        "{} holds {}, which is a link or has no place in Lodge's home.",
                        path.display(),
                        name.display()
                    ))
                    .hint("Lodge did not write this backup as it is. Use another."));
                }
            }
        }
        // age vouches for the end of a file only when it is read.
        io::copy(&mut self.archive.into_inner(), &mut io::sink()).map_err(|_| damaged(path))?;
        for name in databases {
            snapshots::check_own(&folder.join(&name)).map_err(|error| {
                error.at(format!("{} in {}", name.display(), path.display())).hint("Use another backup.")
            })?;
        }
        Ok(Manifest { files, ..manifest })
    }
}

fn read_manifest(entries: &mut Entries<'_, Plain>, path: &Path) -> Result<Manifest> {
    let first = match entries.next() {
        Some(Ok(entry)) if entry.path_bytes().as_ref() == MANIFEST.as_bytes() => entry,
        // tar's own complaints are of the kind `Other`; any else is age's.
        Some(Err(error)) if error.kind() != io::ErrorKind::Other => return Err(damaged(path)),
        _ => return Err(not_a_backup(path)),
    };
    let manifest: Manifest = serde_json::from_reader(first.take(1 << 20)).map_err(|_| damaged(path))?;
    if manifest.format > FORMAT {
        return Err(Error::refused(format!("{} was made by a newer Lodge.", path.display())).hint("Upgrade Lodge."));
    }
    Ok(manifest)
}

fn write_file(entry: &mut Entry<'_, Plain>, target: &Path, backup: &Path) -> Result<()> {
    target.parent().map_or(Ok(()), files::private_folder)?;
    let mode = entry.header().mode().unwrap_or_default() & 0o100 | 0o600;
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(target).on_path("write", target)?;
    // `io::copy` could not say whether the backup or the disk is at fault.
    let (mut buffer, mut left) = ([0; 1 << 16], entry.size());
    while left > 0 {
        let part = &mut buffer[..left.min(1 << 16) as usize];
        entry.read_exact(part).map_err(|_| damaged(backup))?;
        file.write_all(part).on_path("write", target)?;
        left -= part.len() as u64;
    }
    let changed = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(entry.header().mtime().unwrap_or_default()));
    changed.map_or(Ok(()), |time| file.set_modified(time)).on_path("write", target)
}
