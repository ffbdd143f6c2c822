//! A local model's files: in a folder of the user's, or fetched from the hub into the cache.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use crate::config::{Config, Home, expand_tilde};
use crate::egress::http::{self, Gate, Request, Route};
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Lock};
use crate::model::{Axis, Sensitivity};

const HUB: &str = "https://huggingface.co";
const MAX_BYTES: u64 = 8 << 30;
const TIME: Duration = Duration::from_secs(2 * 60 * 60);

/// Told the bytes of a file that have arrived, and its length.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Purpose {
    Embedding,
    Transcription,
}

#[derive(Clone, Debug)]
pub struct Weights {
    /// As the settings give it.
    pub name: String,
    pub(super) folder: PathBuf,
    purpose: Purpose,
    on_hub: bool,
}

impl Weights {
    /// The model that the settings name, unless they turn it off.
    pub fn of(home: &Home, config: &Config, purpose: Purpose) -> Option<Self> {
        let name = match purpose {
            Purpose::Embedding => config.local_models.embedding.trim(),
            Purpose::Transcription => config.local_models.transcription.trim(),
        };
        let own = home.root().join(expand_tilde(Path::new(name)));
        let on_hub = is_hub_name(name) && !own.is_dir();
        let folder = if on_hub { home.cache().join("models").join(name.replace('/', "--")) } else { own };
        (!name.is_empty()).then(|| Self { name: name.into(), folder, purpose, on_hub })
    }

    /// Whether it can run without a download.
    pub fn is_ready(&self) -> bool {
        super::BUILT_IN && self.missing().next().is_none()
    }

    /// Downloads what is missing. A file appears under its name only once it is whole.
    pub fn fetch(&self, home: &Home, gate: &Gate, progress: Progress<'_>) -> Result<()> {
        if !super::BUILT_IN {
            return Err(super::not_built_in());
        }
        let Some(first) = self.missing().next() else { return Ok(()) };
        if !self.on_hub {
            return Err(Error::not_found(format!("There is no {first} in {}.", self.folder.display()))
                .hint(format!("Set local_models.{} to a model's folder, or to its name on the hub.", self.purpose)));
        }
        let _only_downloader = Lock::wait_for(&home.lock(&format!("download-{}", self.purpose)))?;
        self.missing().try_for_each(|file| {
            self.download(gate, file, progress).map_err(|error| error.at(format!("{} has to be downloaded", self.name)))
        })
    }

    fn missing(&self) -> impl Iterator<Item = &'static str> {
        let mel_filters = (self.purpose == Purpose::Transcription).then_some("preprocessor_config.json");
        let files = mel_filters.into_iter().chain(["config.json", "tokenizer.json", "model.safetensors"]);
        files.filter(|file| !self.folder.join(file).is_file())
    }

    fn download(&self, gate: &Gate, file: &str, progress: Progress<'_>) -> Result<()> {
        let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or_else(|| HUB.into());
        let url = Url::parse(&format!("{}/{}/resolve/main/{file}", hub.trim_end_matches('/'), self.name))
            .map_err(|_| Error::invalid("HF_ENDPOINT is not an address.").hint("Correct or unset it."))?;
        let request = Request::new(Route::Axis(Axis::ModelDownload), Sensitivity::Ordinary, "model download", url);
        let mut response = gate.send(Request { max_bytes: MAX_BYTES, time: TIME, ..request })?;
        if !response.status.is_success() {
            return Err(Error::failed(format!("The hub answered {} for its {file}.", response.status))
                .hint(format!("Check the name in local_models.{}, or try again later.", self.purpose)));
        }
        let length: usize = response.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        files::private_folder(&self.folder)?;
        // Under a fixed name, the next try clears what a crash left.
        let draft = self.folder.join("download.part");
        let mut out = File::create(&draft).on_path("write", &draft)?;
        let (mut buffer, mut done) = (vec![0; 256 << 10], 0);
        let broke_off = |error: std::io::Error| {
            Error::failed(format!("The download broke off: {}.", http::cause(&error))).hint("Try again.")
        };
        while let read @ 1.. = response.read(&mut buffer).map_err(broke_off)? {
            out.write_all(&buffer[..read]).on_path("write", &draft)?;
            done += read;
            progress(done, length.max(done));
        }
        out.sync_all().and_then(|()| fs::rename(&draft, self.folder.join(file))).on_path("write", &draft)
    }
}

/// `owner/model`.
fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}
