//! The connection to the Bot API.

use std::time::Duration;

use reqwest::multipart::{Form, Part};
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};
use teloxide::Bot;
use teloxide::requests::Payload;
use teloxide::types::{FileId, InputFile};
use url::Url;

use super::http::{Gate, Request, Route, StatusCode};
use super::{Passage, Permit};
use crate::config;
use crate::error::{Error, Result};
use crate::model::{Attachment, Axis, Sensitivity, SentFile};

/// The most that is read of an answer, after unpacking. A full batch of the longest messages takes a third of it.
const MAX_ANSWER_BYTES: usize = 16 << 20;
/// The part of a form that holds its file.
const UPLOAD: &str = "upload";

/// Sends teloxide's payloads against a permit. teloxide's own sending would read an answer of any size.
#[derive(Clone)]
pub struct TelegramLine {
    bot: Bot,
    host: String,
    pub bot_id: i64,
}

/// Why a call has no answer.
pub enum Unanswered {
    Network(reqwest::Error),
    TooLarge,
}

impl From<reqwest::Error> for Unanswered {
    fn from(error: reqwest::Error) -> Self {
        Self::Network(error.without_url())
    }
}

impl TelegramLine {
    /// Makes no connection yet.
    #[expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "This is the gate.")]
    pub fn new(settings: &config::Telegram) -> Result<Self> {
        let (Some(token), Some(bot_id)) = (&settings.bot_token, settings.bot_id()) else {
            return Err(no_token());
        };
        // The token is in every address, so a redirect or a proxy would hand it to a host that the ledger does not name.
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .retry(reqwest::retry::never())
            .tls_built_in_root_certs(settings.api_url.scheme() == "https")
            .connect_timeout(Duration::from_secs(10))
            .pool_idle_timeout(Duration::from_secs(30))
            .build()
            .map_err(|error| Error::failed(format!("Cannot set up connections: {error}.")))?;
        let bot = Bot::with_client(token.expose_secret(), client).set_api_url(settings.api_url.clone());
        Ok(Self { bot, host: settings.api_url.host_str().unwrap_or_default().into(), bot_id })
    }

    pub fn passage<'a>(&'a self, method: &'a str, bytes: usize, sensitivity: Sensitivity) -> Passage<'a> {
        Passage { axis: Axis::Telegram, sensitivity, host: &self.host, purpose: method, bytes }
    }

    /// Calls a method, and gives the status with the answer, which is null if it is not JSON.
    /// The payload names an upload by [`Self::upload`].
    pub async fn call<P: Payload + Serialize>(
        &self,
        _permit: &Permit,
        payload: &P,
        upload: Option<&Attachment>,
    ) -> Result<(StatusCode, Value), Unanswered> {
        let request = self.bot.client().post(address(self.bot.api_url(), self.bot.token(), &[], P::NAME));
        let request = match upload {
            Some(file) => request.multipart(form(&json!(payload), file)),
            None => request.json(payload),
        };
        let (mut response, mut bytes) = (request.send().await?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Err(Unanswered::TooLarge);
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok((response.status(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    /// What stands in a payload for the file that goes with it.
    pub fn upload() -> InputFile {
        InputFile::file_id(FileId(format!("attach://{UPLOAD}")))
    }

    /// Takes the token out of text that may quote an address.
    pub fn redact(&self, text: &str) -> String {
        let secret = self.bot.token().split_once(':').map_or("", |(_, secret)| secret);
        if secret.is_empty() { text.into() } else { text.replace(secret, "…") }
    }
}

fn form(fields: &Value, file: &Attachment) -> Form {
    let form = fields.as_object().into_iter().flatten().fold(Form::new(), |form, (name, value)| {
        form.text(name.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into))
    });
    form.part(UPLOAD, Part::bytes(file.bytes.clone()).file_name(file.name.clone()))
}

/// The Bot API's address, with the bot's own segment between `before` and `after`.
fn address(mut url: Url, token: &str, before: &[&str], after: &str) -> Url {
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(before).push(&format!("bot{token}")).extend(after.split('/'));
    }
    url
}

fn request(settings: &config::Telegram, purpose: &'static str, before: &[&str], after: &str) -> Result<Request> {
    let token = settings.bot_token.as_ref().ok_or_else(no_token)?.expose_secret();
    let url = address(settings.api_url.clone(), token, before, after);
    Ok(Request::new(Route::Axis(Axis::Telegram), Sensitivity::Ordinary, purpose, url))
}

/// Calls a method that carries nothing of the owner's, and gives the whole answer, which is null if it is not JSON.
pub fn ask_telegram(
    gate: &Gate,
    settings: &config::Telegram,
    method: &'static str,
    arguments: &Value,
) -> Result<Value> {
    let ask = request(settings, method, &[], method)?.post_json(arguments)?;
    Ok(serde_json::from_slice(&gate.send(ask)?.bytes()?).unwrap_or_default())
}

/// Fetches a file that the owner sent to the bot. teloxide's own download has no limit of size or time.
pub fn download(gate: &Gate, settings: &config::Telegram, file: &SentFile) -> Result<Vec<u8>> {
    let failed = |why: &str| Error::failed(format!("Telegram did not give the file: {why}."));
    let answer = ask_telegram(gate, settings, "getFile", &json!({"file_id": file.id}))?;
    let path = answer["result"]["file_path"]
        .as_str()
        .ok_or_else(|| failed(answer["description"].as_str().unwrap_or("no answer")))?;
    let fetch = Request {
        max_bytes: SentFile::MAX_BYTES,
        time: Duration::from_secs(180),
        ..request(settings, "download", &["file"], path)?
    };
    let mut response = gate.send(fetch)?;
    if response.status.is_success() { response.bytes() } else { Err(failed(response.status.as_str())) }
}

fn no_token() -> Error {
    Error::refused("There is no bot token.").hint("Run `lodge init`, or set TELEGRAM_BOT_TOKEN.")
}
