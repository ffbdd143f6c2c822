//! Turning a recording into the text of a capture.

use std::path::PathBuf;

use regex::Regex;

use super::{App, notes};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::local_models::{self, Progress, Purpose, Weights};
use crate::model::Sensitivity;
use crate::vault::filing;

/// The most that providers take.
pub const MAX_BYTES: u64 = 25_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Recording<'a> {
    pub audio: &'a [u8],
    /// Its file's ending, which tells a provider the format.
    pub ending: &'a str,
    /// Added to what is heard. It can make the recording private.
    pub caption: &'a str,
}

/// What was said, by the model of `roles.transcription`, or else on this machine.
pub fn transcribe(app: &App, recording: Recording<'_>, progress: Progress<'_>) -> Result<String> {
    let Recording { audio, ending, caption } = recording;
    let llm = app.llm()?;
    let local = Weights::of(&app.home, &app.config, Purpose::Transcription);
    let heard = match (llm.roster.for_role("transcription", None)?, local) {
        (Some(model), _) => {
            let private = notes::is_private(app, caption);
            llm.transcribe(&model, if private { Sensitivity::Private } else { Sensitivity::Ordinary }, audio, ending)?
        }
        (None, Some(weights)) if local_models::BUILT_IN => {
            weights.fetch(&app.home, &app.gate()?, progress)?;
            local_models::transcribe(&weights, audio)?
        }
        (None, _) => {
            let locally = match local_models::BUILT_IN {
                true => "Or name a Whisper model in local_models.transcription.".into(),
                false => local_models::not_built_in().to_string(),
            };
            return Err(Error::not_found("No model is set up to transcribe.").hint(format!(
                "Name a provider's: `lodge config set roles.transcription openai/whisper-1`. {locally}"
            )));
        }
    };
    if !heard.contains(char::is_alphanumeric) {
        return Err(Error::invalid("No words were heard in it."));
    }
    Ok(format!("{} {caption}", as_typed(&heard)).trim_end().into())
}

/// What its speaker would have typed: one line, without the closing full stop, and with "hashtag" as a sign.
fn as_typed(heard: &str) -> String {
    let line = heard.split_whitespace().collect::<Vec<_>>().join(" ");
    let tag = Regex::new(r"(?i)[.,]? \bhash ?tag,? (\w+)|^hash ?tag,? (\w+)").expect("the pattern is sound");
    let line = tag.replace_all(&line, |found: &regex::Captures<'_>| {
        format!(" #{}", found.get(1).or(found.get(2)).map_or("", |name| name.as_str()).to_lowercase())
    });
    line.strip_suffix('.').filter(|rest| !rest.to_lowercase().ends_with(".m")).unwrap_or(&line).trim().into()
}

/// Keeps a recording in the private folder, since nobody knows yet what it says.
pub fn keep(app: &App, audio: &[u8], sent: Timestamp) -> Result<PathBuf> {
    let name = sent.local(app.config.zone).format("%F %H.%M.%S.ogg").to_string();
    filing::save(&app.home.private_notes().join("Voice").join(name), audio)
}

#[cfg(test)]
mod tests {
    #[test]
    fn speech_becomes_what_one_would_type() {
        for (heard, typed) in [
            (" Buy milk.\n", "Buy milk"),
            ("Call Robin at 3 p.m.", "Call Robin at 3 p.m."),
            ("Book the scan. Hashtag Private.", "Book the scan #private"),
            ("Hash tag home, fix the tap!", "#home, fix the tap!"),
        ] {
            assert_eq!(super::as_typed(heard), typed);
        }
    }
}
