//! What runs in the child: the models themselves, on candle.

mod opus;
mod sentences;
mod whisper;

use std::path::Path;

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use serde::de::DeserializeOwned;
use tokenizers::Tokenizer;

use crate::error::{Error, Result};

/// What candle, the tokenizer and the file system fail with.
type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub fn embed(folder: &Path, texts: &[String]) -> Result<Vec<Vec<f32>>> {
    sentences::embed(folder, texts).map_err(|fault| unusable(folder, "BERT", &*fault))
}

pub fn transcribe(folder: &Path, audio: &[u8]) -> Result<String> {
    whisper::transcribe(folder, &opus::decode(audio)?).map_err(|fault| unusable(folder, "Whisper", &*fault))
}

fn unusable(folder: &Path, family: &str, fault: &dyn std::error::Error) -> Error {
    let fault = fault.to_string();
    Error::failed(format!(
        "The model in {} cannot run: {}.",
        folder.display(),
        fault.lines().next().unwrap_or_default()
    ))
    .hint(format!("It has to be a {family} model. If it is one, remove the folder and download it again."))
}

fn settings<T: DeserializeOwned>(folder: &Path, file: &str) -> Fallible<T> {
    Ok(serde_json::from_slice(&std::fs::read(folder.join(file))?)?)
}

fn tokenizer(folder: &Path) -> Fallible<Tokenizer> {
    Tokenizer::from_file(folder.join("tokenizer.json"))
}

fn tensors(folder: &Path) -> Fallible<VarBuilder<'static>> {
    // SAFETY: Lodge never changes the file in place, and if someone else does, only this child suffers.
    Ok(unsafe { VarBuilder::from_mmaped_safetensors(&[folder.join("model.safetensors")], DType::F32, &Device::Cpu) }?)
}
