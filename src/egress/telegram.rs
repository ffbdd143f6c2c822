//! The connection to the Bot API.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use teloxide::Bot;

use super::{Passage, Permit};
use crate::config;
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity};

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
            return Err(Error::refused("There is no bot token.").hint("Run `lodge init`, or set TELEGRAM_BOT_TOKEN."));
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
