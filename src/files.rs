//! The few ways in which Lodge reads, writes and locks files.

use std::borrow::Cow;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{ErrorKind, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, OnPath, Result, broken_link};

/// The limit for what a person writes by hand: settings, jobs, prompts, templates, an instruction.
pub const SMALL: u64 = 1 << 20;
/// The limit for a note, or other long text.
pub const NOTE: u64 = 10 << 20;
/// The limit for a list that a program wrote, such as a scanner's report.
pub const LIST: u64 = 128 << 20;
/// The limit for a document or another attachment.
pub const DOCUMENT: u64 = 200_000_000;
/// The limit for all the findings of a lifetime, with their history.
pub const EXPORT: u64 = 1 << 30;

/// Reads a text file of at most `limit` bytes, or standard input for `-`. It is UTF-8 unless a byte order mark says otherwise.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    if path == Path::new("-") {
        let (input, name) = (std::io::stdin().as_fd().try_clone_to_owned()?, "Standard input");
        return decode(read_open(input.into(), Path::new(name), limit)?, name);
    }
    decode(read_bytes(path, limit)?, &path.display().to_string())
}

/// The text of a small file that takes the place of a default, if the owner has made it.
pub fn read_own(path: &Path) -> Result<Option<String>> {
    is_there(path).then(|| read_text(path, SMALL)).transpose()
}

/// Whether anything has this name. What is only out of reach counts, so that using it fails and no default steps in.
pub fn is_there(path: &Path) -> bool {
    match path.metadata().map_err(|error| error.kind()) {
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => broken_link(path).is_some(),
        _ => true,
    }
}

/// Fails for what is there and out of reach.
pub fn require_reach(path: &Path) -> Result<()> {
    if is_there(path) { path.metadata().map(drop).on_path("reach", path) } else { Ok(()) }
}

/// Reads a file of at most `limit` bytes. A larger one is refused unread.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    read_open(File::open(path).on_path("read", path)?, path, limit)
}

fn read_open(file: File, name: &Path, limit: u64) -> Result<Vec<u8>> {
    match file.metadata()? {
        found if found.is_file() => read_within(file, found.len(), name, limit),
        _ => read_stream(file, name, limit),
    }
}

/// A pipe tells no length, so a long one waits in a file without a name until it has proved to have an end.
fn read_stream(source: File, name: &Path, limit: u64) -> Result<Vec<u8>> {
    const HELD: u64 = 64 << 20;
    let (mut source, mut spool) = (source.take(limit + 1), tempfile::spooled_tempfile(HELD as usize));
    let copied = std::io::copy(&mut source, &mut spool);
    let length = limit + 1 - source.limit();
    if length > HELD {
        let hint = "Name a file instead, or set TMPDIR to a folder with room.";
        copied.on_path("keep so long an input in", &std::env::temp_dir()).map_err(|error| error.hint(hint))?;
    } else {
        copied.on_path("read", name)?;
    }
    spool.rewind()?;
    read_within(spool, length, name, limit)
}

fn read_within(source: impl Read, length: u64, name: &Path, limit: u64) -> Result<Vec<u8>> {
    if length > limit {
        return Err(too_large(name, limit));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).map_err(std::io::Error::from).on_path("read", name)?;
    // A file may be growing.
    let length = source.take(limit + 1).read_to_end(&mut bytes).on_path("read", name)?;
    if length as u64 > limit { Err(too_large(name, limit)) } else { Ok(bytes) }
}

fn too_large(name: &Path, limit: u64) -> Error {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1_000_000, "MB")];
    let (size, unit) = units.into_iter().find(|(size, _)| limit.is_multiple_of(*size)).unwrap_or((1, "bytes"));
    Error::invalid(format!("{} is larger than {} {unit}.", name.display(), limit / size))
        .hint("Check that it is the right one, or make it smaller.")
}

/// The text of the bytes of a file with this name.
pub fn decode(bytes: Vec<u8>, name: &str) -> Result<String> {
    let unreadable = || Error::invalid(format!("{name} is not UTF-8 text.")).hint("Save it as UTF-8, then try again.");
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(unreadable()),
        // The usual case needs no second copy of a large file.
        (Cow::Borrowed(text), ..) if text.len() == bytes.len() => String::from_utf8(bytes).map_err(|_| unreadable()),
        (text, ..) => Ok(text.into_owned()),
    }
}

/// Whether a write has to survive a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Synced,
    /// The content can be made again from the store.
    Rebuildable,
}

/// Replaces a file in one step, so that no reader sees half of it. A new file is private to its owner.
pub fn replace(path: &Path, content: &[u8], durability: Durability) -> Result<()> {
    replace_with(path, durability, |file| file.write_all(content).on_path("write", path))
}

/// The same with what `write` puts into it.
pub fn replace_with<T>(path: &Path, durability: Durability, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    if path.metadata().is_ok_and(|there| !there.is_file()) {
        return Err(Error::refused(format!("Cannot write {}: it is not a file.", path.display())).hint("Name a file."));
    }
    // Following a link keeps it a link, as people who keep their settings in a repository expect.
    let real = &if is_there(path) { fs::canonicalize(path).on_path("write", path)? } else { path.to_owned() };
    let mut draft = draft_of(real)?;
    let value = write(draft.as_file_mut())?;
    if durability == Durability::Synced {
        draft.as_file().sync_all().on_path("write", path)?;
    }
    draft.persist(real).map(|_| value).map_err(|failure| failure.error).on_path("write", path)
}

/// Makes a file in one step, private to its owner, and says whether it did: one that is there stays as it is.
pub fn create(path: &Path, content: &[u8]) -> Result<bool> {
    let draft = draft_of(path)?;
    draft.as_file().write_all(content).and_then(|()| draft.as_file().sync_all()).on_path("write", path)?;
    match draft.persist_noclobber(path).map_err(|failure| failure.error) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        placed => placed.on_path("write", path).and_then(|_| sync_folder(folder_of(path))).map(|()| true),
    }
}

/// A private file beside `path`, which goes with this value unless it takes that name.
pub fn draft_of(path: &Path) -> Result<NamedTempFile> {
    // The library's own way of opening would put the draft's name into the error.
    let open = |draft: &Path| OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(draft);
    tempfile::Builder::new().make_in(folder_of(path), open).on_path("write", path)
}

/// Removes the drafts that killed processes have left in a folder of Lodge's own. One may hold a token.
pub fn sweep_drafts(folder: &Path) {
    const DRAFT_LIFE: std::time::Duration = std::time::Duration::from_secs(3600);
    let is_stale = |file: fs::Metadata| file.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > DRAFT_LIFE));
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b".tmp") && entry.metadata().is_ok_and(is_stale) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Makes a folder, and its parents, that only their owner can enter.
pub fn private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).on_path("create", path)
}

/// Opens a file that only its owner can read, making it if need be, but not where a link has lost its file.
pub fn private_file(path: &Path) -> Result<File> {
    OpenOptions::new()
        .read(true)
        .append(true)
        .create(broken_link(path).is_none())
        .mode(0o600)
        .open(path)
        .on_path("open", path)
}

/// Makes the names in a folder survive a power cut.
pub fn sync_folder(path: &Path) -> Result<()> {
    File::open(path).and_then(|folder| folder.sync_all()).on_path("write", path)
}

pub fn names_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let names = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.file_name().into())).collect());
    names.on_path("read", folder)
}

/// Writes a picture or a page where the owner said. It replaces only a file of its kind, as the first bytes tell.
pub fn replace_alike(path: &Path, content: &[u8]) -> Result<()> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).on_path("read", path)?;
    }
    if !content.starts_with(&start) {
        return Err(Error::refused(format!("{} is there already, and is another kind of file.", path.display()))
            .hint("Choose another name."));
    }
    replace(path, content, Durability::Rebuildable)
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).on_path("remove", path),
        Ok(_) => fs::remove_file(path).on_path("remove", path),
        Err(_) => require_reach(path),
    }
}

/// An empty private folder that goes with this value. Its name is fixed, so the next one clears what a crash left.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(path: &Path) -> Result<Self> {
        remove(path)?;
        private_folder(path).map(|()| Self(path.into()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// A lock that the system holds for as long as this value or its process lives, asleep or not.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock unless someone holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).on_path("lock", path),
        }
    }

    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().on_path("lock", path)?;
        Ok(Self(file))
    }

    /// Waits until nobody has the lock alone, and holds it along with any others.
    pub fn share(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock_shared().on_path("lock", path)?;
        Ok(Self(file))
    }

    fn open(path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), private_folder)?;
        private_file(path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is just starting shares the descriptor.
        let _ = self.0.unlock();
    }
}
