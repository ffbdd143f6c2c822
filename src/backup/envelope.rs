//! What is around a backup's files: the encryption, and the manifest that comes first.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use age::DecryptError;
use age::stream::{StreamReader, StreamWriter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::error::{Error, OnPath, Result};
use crate::model::FindingId;

pub(super) const MANIFEST: &str = "lodge-backup.json";
pub(super) const FORMAT: u32 = 1;
/// The age program's own: 256 MiB. Left to measure the machine, the library could ask more than a small server has.
const WORK_FACTOR: u8 = 18;
/// The most that the age program accepts.
const MAX_WORK_FACTOR: u8 = 22;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    pub format: u32,
    pub made_at: Timestamp,
    /// How many there were to pack.
    pub files: usize,
    /// The last number that had been given to a finding.
    pub last_finding: FindingId,
    /// The ids of the databases beside the store.
    pub side: std::collections::BTreeMap<String, i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Encrypted,
    Database,
    Empty,
    Other,
}

/// What a file is, by how it begins.
pub fn kind_of(path: &Path) -> Result<Kind> {
    if !path.metadata().on_path("read", path)?.is_file() {
        return Ok(Kind::Other);
    }
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(32).read_to_end(&mut start)).on_path("read", path)?;
    Ok(match &start[..] {
        [] => Kind::Empty,
        start if start.starts_with(b"age-encryption.org/") => Kind::Encrypted,
        start if start.starts_with(b"SQLite format 3\0") => Kind::Database,
        _ => Kind::Other,
    })
}

pub(super) fn seal<W: Write>(out: W, passphrase: &SecretString) -> io::Result<StreamWriter<W>> {
    let mut recipient = age::scrypt::Recipient::new(passphrase.clone());
    recipient.set_work_factor(WORK_FACTOR);
    age::Encryptor::with_recipients(std::iter::once(&recipient as _)).map_err(io::Error::other)?.wrap_output(out)
}

pub(super) fn unseal(path: &Path, passphrase: &SecretString) -> Result<StreamReader<BufReader<File>>> {
    let file = BufReader::new(File::open(path).on_path("read", path)?);
    let mut identity = age::scrypt::Identity::new(passphrase.clone());
    identity.set_max_work_factor(MAX_WORK_FACTOR);
    let opened = age::Decryptor::new_buffered(file).and_then(|age| age.decrypt(std::iter::once(&identity as _)));
    opened.map_err(|error| match error {
        DecryptError::DecryptionFailed | DecryptError::KeyDecryptionFailed => {
            Error::refused(format!("The passphrase does not open {}.", path.display()))
                .hint("Use the one that the backup was made with.")
        }
        DecryptError::NoMatchingKeys | DecryptError::ExcessiveWork { .. } => not_a_backup(path),
        _ => damaged(path),
    })
}

pub(super) fn not_a_backup(path: &Path) -> Error {
    Error::invalid(format!("{} is not a Lodge backup.", path.display())).hint("Name a file that `lodge backup` wrote.")
}

pub(super) fn damaged(path: &Path) -> Error {
    Error::invalid(format!("{} is cut off or damaged.", path.display())).hint("Copy it again, or use another backup.")
}
