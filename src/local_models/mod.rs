//! Models that Lodge runs itself, each time in a short-lived child. They need the `local-models` feature.

#[cfg(feature = "local-models")]
pub mod engine;
mod weights;

use std::time::Duration;

pub use weights::{Progress, Purpose, Weights};

use crate::error::{Error, Result};
use crate::process::child;

pub const BUILT_IN: bool = cfg!(feature = "local-models");

pub fn not_built_in() -> Error {
    Error::refused("This Lodge was built without local models.")
        .hint("Build it with `cargo install --path . --features local-models`.")
}

/// One vector for each text, in order.
pub fn embed(weights: &Weights, texts: &[&str], limit: Duration) -> Result<Vec<Vec<f32>>> {
    let args = ["embed".as_ref(), weights.folder.as_os_str()];
    Ok(serde_json::from_slice(&child::run("Embedding", &args, &serde_json::to_vec(texts)?, limit)?)?)
}

/// The words of an Ogg Opus recording.
pub fn transcribe(weights: &Weights, audio: &[u8]) -> Result<String> {
    let args = ["transcribe".as_ref(), weights.folder.as_os_str()];
    Ok(serde_json::from_slice(&child::run("Transcribing", &args, audio, Duration::from_secs(20 * 60))?)?)
}
