//! Writing a backup.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use tar::{EntryType, Header};

use super::envelope::{self, FORMAT, Kind, MANIFEST, Manifest};
use super::{Opened, Progress, contents};
use crate::clock::Timestamp;
use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Lock, Scratch};
use crate::store::{Store, secrets, side, snapshots};

/// A larger file is held on disk, not in memory, while its length is taken.
const HELD_IN_MEMORY: usize = 4 << 20;

#[derive(Clone, Debug, Default)]
pub struct Packed<T> {
    pub files: usize,
    pub databases: usize,
    /// Of the backup.
    pub bytes: u64,
    /// The links to folders, which were not followed.
    pub links: Vec<PathBuf>,
    /// What was read from the copy of the store.
    pub counted: T,
}

/// Writes the backup in one step. It replaces only an empty file, or an earlier backup that the same passphrase opens.
pub fn pack<T: Default>(
    home: &Home,
    (path, passphrase): (&Path, &SecretString),
    now: Timestamp,
    count: impl Fn(&Store) -> Result<T>,
    progress: Progress<'_>,
) -> Result<Packed<T>> {
    let last_finding = snapshots::last_number(&home.database())?.unwrap_or_default();
    let own = Manifest { format: FORMAT, made_at: now, files: 0, last_finding, side: side::ids(home)? };
    let target = replaceable(home, path, passphrase, &own)?;
    let folder = target.parent().unwrap_or(&target);
    let _only_backup = Lock::wait_for(&home.lock("backup"))?;
    let scratch = home.root().join(contents::CACHE).join("backup");
    let _scratch = Scratch::new(&scratch)?;
    let mut contents = contents::of(home)?;
    let root = fs::canonicalize(home.root()).on_path("read", home.root())?;
    contents.files.retain(|name| root.join(name) != target);

    let draft = files::draft_of(&target)?;
    let mut tar =
        tar::Builder::new(envelope::seal(BufWriter::new(draft.as_file()), passphrase).on_path("write", path)?);
    let manifest = serde_json::to_vec(&Manifest { files: contents.files.len(), ..own })?;
    let seconds = now.0 / 1000;
    let mut first = header(EntryType::Regular, manifest.len() as u64, 0o600, seconds);
    tar.append_data(&mut first, MANIFEST, &manifest[..]).on_path("write", path)?;
    for name in &contents.folders {
        let mut header = header(EntryType::Directory, 0, 0o700, seconds);
        tar.append_data(&mut header, name, io::empty()).on_path("write", path)?;
    }
    let mut packed = Packed { links: contents.links, ..Packed::default() };
    for (done, name) in contents.files.iter().enumerate() {
        progress(done, contents.files.len());
        let mut source = home.root().join(name);
        if contents::holds_database(home.root(), name) {
            let copy = scratch.join(format!("{done}.db"));
            snapshots::copy(&source, &copy)
                .and_then(|()| snapshots::check_own(&copy))
                .map_err(|error| error.at(format!("No backup was made. {}", name.display())))?;
            if source == home.database() {
                packed.counted = count(&snapshots::look_at(&copy)?)?;
            }
            (source, packed.databases) = (copy, packed.databases + 1);
        }
        let mut file = match File::open(&source) {
            Err(error) if contents::has_gone(&error) => continue,
            file => file.on_path("read", &source)?,
        };
        // A tar gives the length first, and an editor may be changing it.
        let mut held = tempfile::spooled_tempfile_in(HELD_IN_MEMORY, &scratch);
        let length = io::copy(&mut file, &mut held).on_path("copy", &source)?;
        held.rewind()?;
        let about = file.metadata()?;
        let mut header = header(EntryType::Regular, length, about.mode() & 0o100 | 0o600, about.mtime());
        tar.append_data(&mut header, name, held).on_path("write", path)?;
        packed.files += 1;
    }
    let written = tar.into_inner().and_then(|sealed| sealed.finish()?.into_inner().map_err(io::Error::from));
    written.and_then(File::sync_all).on_path("write", path)?;
    packed.bytes = draft.as_file().metadata()?.len();
    draft.persist(&target).map_err(|failure| failure.error).on_path("write", path)?;
    files::sync_folder(folder)?;
    Ok(packed)
}

/// The real path of the file to write.
fn replaceable(home: &Home, path: &Path, passphrase: &SecretString, own: &Manifest) -> Result<PathBuf> {
    if !files::is_there(path) {
        let path = std::path::absolute(path).on_path("write", path)?;
        let folder = fs::canonicalize(path.parent().unwrap_or(&path)).on_path("write", &path)?;
        return Ok(folder.join(path.file_name().unwrap_or_default()));
    }
    let refuse = |what: &str| {
        Err(Error::refused(format!("{} is there already, and is {what}.", path.display()))
            .hint("Name another file, such as lodge-backup.age."))
    };
    match envelope::kind_of(path)? {
        Kind::Empty => {}
        Kind::Encrypted => match Opened::open(path, passphrase).and_then(Opened::manifest) {
            // On a new machine, or with LODGE_HOME unset, it may be all that there is.
            Ok(earlier) if earlier.last_finding > own.last_finding => {
                return refuse("a backup with findings that this home has never had");
            }
            Ok(earlier) => match earlier.side.iter().find(|(name, id)| own.side.get(*name) != Some(id)) {
                Some((name, _)) => return refuse(&format!("a backup with a {name} that this home lacks")),
                None if secrets::check(home).is_err() => return refuse("a backup that may hold the secrets' lost key"),
                None => {}
            },
            Err(_) => return refuse("not a backup that this passphrase opens"),
        },
        _ if path.is_dir() => return refuse("a folder"),
        Kind::Database | Kind::Other => return refuse("not a backup"),
    }
    fs::canonicalize(path).on_path("write", path)
}

fn header(kind: EntryType, length: u64, mode: u32, changed: i64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(length);
    header.set_mode(mode);
    header.set_mtime(changed.try_into().unwrap_or_default());
    header.set_uid(0);
    header.set_gid(0);
    header
}
