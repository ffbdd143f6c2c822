//! Turning speech into text, by the route that OpenAI and its imitators have.

use serde_json::Value;

use super::exchange::{Exchange, Upload};
use super::{Api, Cause, Failure, Llm, Model, RunBudget, wire};
use crate::error::Error;
use crate::model::{Sensitivity, Usd, text};

/// Speech is billed by the minute. This is $0.006 a minute at a voice note's 16 kbit/s, in millionths of a dollar.
const COST_PER_KILOBYTE: u64 = 50;

impl Llm {
    /// `ending` is that of the recording's file. No other model stands in.
    pub fn transcribe(
        &self,
        model: &Model,
        sensitivity: Sensitivity,
        audio: &[u8],
        ending: &str,
    ) -> Result<String, Failure> {
        if !matches!(model.api, Api::Openai | Api::OpenaiCompat) {
            let error = Error::invalid(format!(
                "Model {} cannot transcribe: Lodge has no way to ask {}.",
                model.name, model.api
            ));
            return Err(Cause::Rejected.of(error.hint("Use openai or openai-compat.")));
        }
        let (ending, kind) = match ending {
            "mp3" | "mpga" | "mpeg" => ("mp3", "mpeg"),
            "m4a" | "mp4" => ("m4a", "mp4"),
            "wav" | "flac" | "webm" => (ending, ending),
            _ => ("ogg", "ogg"),
        };
        let boundary = text::random_token(16);
        let part = |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
        let (named, file) = (part("model"), part("file"));
        let head = format!(
            "{named}\r\n\r\n{}\r\n{file}; filename=\"voice.{ending}\"\r\nContent-Type: audio/{kind}\r\n\r\n",
            model.id
        );
        let upload = Upload {
            content_type: format!("multipart/form-data; boundary={boundary}"),
            bytes: [head.as_bytes(), audio, format!("\r\n--{boundary}--\r\n").as_bytes()].concat(),
            cost: Usd(audio.len().div_ceil(1000) as u64 * COST_PER_KILOBYTE),
        };
        let exchange = Exchange {
            model,
            local: self.is_local(model, sensitivity)?,
            purpose: "transcription",
            sensitivity,
            run: &RunBudget::fresh(),
            abandoned: None,
            url: wire::openai::url(model, "/audio/transcriptions"),
            body: Value::Null,
            upload: Some(upload),
            most_input: None,
            max_tokens: 0,
            tokens_of: |_| None,
        };
        let received = self.exchange(&exchange, None).map_err(|rejection| rejection.failure)?;
        received.body["text"].as_str().map(Into::into).ok_or_else(|| {
            let error = Error::failed(format!("Model {} gave no text.", model.name));
            Cause::Misshapen.of(error.hint("Check that it is a model for transcription."))
        })
    }
}
