//! Passwords, tokens and other private values, each in a file that age encrypts to a key in the home.
//!
//! The key is a file of its own, so neither the settings nor the database nor a stray copy of a secret gives one away.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use age::pq::Identity;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::config::Home;
use crate::error::{Error, OnPath, Result, broken_link};
use crate::files::{self, Durability, Lock};

/// `name` is Lodge's own choice, and becomes a file's name.
pub fn get<T: DeserializeOwned>(home: &Home, name: &str) -> Result<Option<T>> {
    let path = file(home, name);
    let sealed = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound && broken_link(&path).is_none() => return Ok(None),
        read => read.on_path("read", &path)?,
    };
    let opened = key(home)?.and_then(|key| serde_json::from_slice(&age::decrypt(&key, &sealed).ok()?).ok());
    opened.map(Some).ok_or_else(|| {
        Error::failed(format!("{} cannot be decrypted with {}.", path.display(), key_file(home).display()))
            .hint("Put the right key back, or remove that secret and give it again.")
    })
}

pub fn set(home: &Home, name: &str, value: &impl Serialize) -> Result<()> {
    let _only_maker = Lock::wait_for(&home.lock("secrets"))?;
    let key = match key(home)? {
        Some(key) => key,
        None => {
            let key = Identity::generate();
            files::replace(
                &key_file(home),
                format!("{}\n", key.to_string().expose_secret()).as_bytes(),
                Durability::Synced,
            )?;
            key
        }
    };
    let sealed = age::encrypt(&key.to_public(), &serde_json::to_vec(value)?)
        .map_err(|error| Error::failed(format!("A secret could not be encrypted: {error}.")))?;
    files::private_folder(&home.root().join("secrets"))?;
    files::replace(&file(home, name), &sealed, Durability::Synced)?;
    // A provider may already have ended the token that this one replaces.
    [&home.root().join("secrets"), home.root()].into_iter().try_for_each(files::sync_folder)
}

/// Fails if the key does not open every secret.
pub fn check(home: &Home) -> Result<()> {
    let files = home.root().join("secrets").read_dir().into_iter().flatten().flatten();
    let mut names = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".age")?.to_owned()));
    names.try_for_each(|name| get::<IgnoredAny>(home, &name).map(drop))
}

/// Says whether there was one.
pub fn remove(home: &Home, name: &str) -> Result<bool> {
    let path = file(home, name);
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.on_path("remove", &path).map(|()| true),
    }
}

/// Removes the key if no secret is left for it to open.
pub fn remove_unused_key(home: &Home) -> Result<()> {
    let _only_maker = Lock::wait_for(&home.lock("secrets"))?;
    let (key, is_used) =
        (key_file(home), home.root().join("secrets").read_dir().is_ok_and(|mut all| all.next().is_some()));
    if key.exists() && !is_used { fs::remove_file(&key).on_path("remove", &key) } else { Ok(()) }
}

fn file(home: &Home, name: &str) -> PathBuf {
    home.root().join("secrets").join(format!("{name}.age"))
}

fn key_file(home: &Home) -> PathBuf {
    home.root().join("secrets.key")
}

fn key(home: &Home) -> Result<Option<Identity>> {
    let path = key_file(home);
    let damaged = |_| Error::failed(format!("{} is not an age key.", path.display())).hint("Put the right key back.");
    files::read_own(&path)?.map(|text| text.trim().parse().map_err(damaged)).transpose()
}
