//! The one error type, which names a cause and the next step.

use std::fmt::{self, Display};
use std::path::Path;

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the terms that a surface needs to choose its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The command was put together wrongly.
    Usage,
    /// The input cannot be used as it is.
    Invalid,
    NotFound,
    /// A rule or the current state forbids it.
    Refused,
    /// An audit stands in the way.
    Blocked,
    /// Something outside Lodge did not work.
    Failed,
    /// The database did not work, so nothing could be recorded. Trying again later may succeed.
    Store,
    /// Whoever was reading the output has gone.
    ClosedPipe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn blocked(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Blocked, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// Adds the next step.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says where it happened: `line 3` turns "Bad date." into "line 3: Bad date.".
    pub fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let extended = error.sqlite_error().map(|error| error.extended_code.get());
        let (message, hint) = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                ("Another program has held the database for too long.".into(), "Close it, then try again.")
            }
            // A full disk is met first when the write-ahead log's index has to grow.
            code if code == Some(ErrorCode::DiskFull) || extended == Some(rusqlite::ffi::SQLITE_IOERR_SHMSIZE) => {
                ("The disk is full, so nothing was saved.".into(), "Free some space, then try again.")
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                ("The database is damaged. It was left as it is.".into(), "`lodge doctor` shows the way back.")
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => (
                "The database cannot be written.".into(),
                "Check that you own Lodge's home folder and may write to it.",
            ),
            Some(ErrorCode::SystemIoFailure | ErrorCode::OutOfMemory) => {
                (format!("The database failed: {error}."), "Check the disk, then run `lodge doctor`.")
            }
            _ => return Self::failed(format!("The database failed: {error}.")).hint("Run `lodge doctor`."),
        };
        Self::new(ErrorKind::Store, message).hint(hint)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::new(ErrorKind::ClosedPipe, format!("{error}.")),
            std::io::ErrorKind::StorageFull => {
                Self::failed("The disk is full, so not all could be written.").hint("Free some space, then try again.")
            }
            _ => Self::failed(format!("{error}.")),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { std::io::Error::from(error).into() } else { Self::invalid(format!("{error}.")) }
    }
}

/// Names the file in an I/O error.
pub trait OnPath<T> {
    /// `verb` completes "Cannot … PATH".
    fn on_path(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> OnPath<T> for std::io::Result<T> {
    fn on_path(self, verb: &str, path: &Path) -> Result<T> {
        use std::io::ErrorKind::{AlreadyExists, NotFound, PermissionDenied, ReadOnlyFilesystem, StorageFull};
        self.map_err(|error| {
            let failure = Error::failed(format!("Cannot {verb} {}: {error}.", path.display()));
            match error.kind() {
                PermissionDenied => failure.hint("Check its permissions."),
                ReadOnlyFilesystem => failure.hint("Mount the disk for writing, or copy the folder to one that is."),
                StorageFull => failure.hint("Free some space, then try again."),
                NotFound | AlreadyExists if let Some(link) = broken_link(path) => {
                    let link = if link == path { "it".into() } else { link.to_string_lossy() };
                    Error::not_found(format!("Cannot {verb} {}: {link} is a link to nothing.", path.display()))
                        .hint("Bring back what it led to, or remove the link.")
                }
                NotFound => Error { kind: ErrorKind::NotFound, ..failure }.hint("Check the path."),
                _ => failure,
            }
        })
    }
}

/// The link on the way to a path that leads nowhere, as one to an unplugged disk does.
pub fn broken_link(path: &Path) -> Option<&Path> {
    let (nearest, about) = path.ancestors().find_map(|part| Some((part, part.symlink_metadata().ok()?)))?;
    (about.is_symlink() && nearest.try_exists().is_ok_and(|exists| !exists)).then_some(nearest)
}
