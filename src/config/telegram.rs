//! The bot's settings.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::error::{Error, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Telegram {
    pub bot_token: Option<SecretString>,
    pub allowed_users: Vec<i64>,
    pub api_url: Url,
    pub poll_seconds: u32,
}

impl Telegram {
    /// The account that receives what Lodge starts.
    pub fn owner(&self) -> Option<i64> {
        self.allowed_users.first().copied()
    }

    /// The bot's own number, which is the public part of its token.
    pub fn bot_id(&self) -> Option<i64> {
        self.bot_token.as_ref()?.expose_secret().split_once(':')?.0.parse().ok()
    }

    pub(super) fn apply_environment(&mut self) -> Result<()> {
        let variable = |name| std::env::var(name).ok().map(|value| value.trim().to_owned());
        if let Some(token) = variable("TELEGRAM_BOT_TOKEN").filter(|token| !token.is_empty()) {
            self.bot_token = Some(token.into());
        }
        if let Some(users) = variable("TELEGRAM_ALLOWED_USERS") {
            let ids = users.split([',', ';', ' ']).filter(|id| !id.is_empty()).map(str::parse);
            self.allowed_users = ids.collect::<Result<_, _>>().map_err(|_| {
                Error::invalid(format!("TELEGRAM_ALLOWED_USERS holds \"{users}\", which is not a list of numbers."))
                    .hint("Use numeric ids with commas between them. The bot tells anyone who writes to it their id.")
            })?;
        }
        if let Some(url) = variable("TELEGRAM_API_URL").filter(|url| !url.is_empty()) {
            self.api_url = url.parse().map_err(|_| bad_address().at("TELEGRAM_API_URL"))?;
        }
        self.validate()
    }

    pub fn validate(&self) -> Result<()> {
        let token_is_sound = |token: &SecretString| {
            token.expose_secret().bytes().all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte))
        };
        if self.bot_token.as_ref().is_some_and(|token| !token_is_sound(token) || self.bot_id().is_none()) {
            return Err(Error::invalid("The bot token is not of the form 123456:ABC-def.")
                .hint("Copy the whole token from @BotFather's message."));
        }
        if !["http", "https"].contains(&self.api_url.scheme()) {
            return Err(bad_address().at("telegram.api_url"));
        }
        if !(1..=50).contains(&self.poll_seconds) {
            return Err(Error::invalid("telegram.poll_seconds must be from 1 to 50."));
        }
        Ok(())
    }
}

fn bad_address() -> Error {
    Error::invalid("This is not a web address.").hint("Use one such as https://api.telegram.org.")
}
