//! The connection to the Bot API.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use teloxide::Bot;

use super::http::{Gate, Request, Route};
use super::{Passage, Permit};
use crate::config;
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, SentFile};

/// teloxide's requests cannot be wrapped, so the bot is only handed out against a permit.
#[derive(Clone)]
pub struct TelegramLine {
    bot: Bot,
    token: SecretString,
    host: String,
    pub bot_id: i64,
}

impl TelegramLine {
    /// Makes no connection yet.
    #[expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "This is the gate.")]
    pub fn new(settings: &config::Telegram) -> Result<Self> {
        let (Some(token), Some(bot_id)) = (settings.bot_token.clone(), settings.bot_id()) else {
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
        Ok(Self { bot, token, host: settings.api_url.host_str().unwrap_or_default().into(), bot_id })
    }

    pub fn passage<'a>(&'a self, method: &'a str, bytes: usize, sensitivity: Sensitivity) -> Passage<'a> {
        Passage { axis: Axis::Telegram, sensitivity, host: &self.host, purpose: method, bytes }
    }

    pub fn bot(&self, _permit: &Permit) -> &Bot {
        &self.bot
    }

    /// Takes the token out of text that may quote an address.
    pub fn redact(&self, text: &str) -> String {
        let secret = self.token.expose_secret().split_once(':').map_or("", |(_, secret)| secret);
        if secret.is_empty() { text.into() } else { text.replace(secret, "…") }
    }
}

/// A request to the Bot API's address, with the bot's own segment between `before` and `after`.
fn request(settings: &config::Telegram, purpose: &'static str, before: &[&str], after: &str) -> Result<Request> {
    let bot = format!("bot{}", settings.bot_token.as_ref().ok_or_else(no_token)?.expose_secret());
    let mut url = settings.api_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(before).push(&bot).extend(after.split('/'));
    }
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
    let failed = |why: &str| Error::failed(format!("Telegram did not give the file: {why}.")).hint("Send it again.");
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
