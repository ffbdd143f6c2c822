//! What a failed request means for whoever made it.

use std::time::Duration;

use teloxide::{ApiError, RequestError};

use crate::egress::{TelegramLine, http};
use crate::error::Error;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    /// Free of the token.
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It never got there, and may work later.
    NotSent,
    TooFast(Duration),
    /// It went out and no answer came.
    AnswerLost,
    /// A server failed, before or after acting on it.
    ServerFault,
    /// Something else is taking the bot's messages.
    Rival,
    BadToken,
    BadMarkup,
    NotModified,
    /// It will never be accepted.
    Refused,
}

impl Failure {
    /// The wait that Telegram asked for, or else this one.
    pub fn wait(&self, otherwise: Duration) -> Duration {
        if let Kind::TooFast(wait) = self.kind { wait } else { otherwise }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { kind: Kind::NotSent, error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// Awaits a request for a limited time.
pub async fn within<T>(
    time: Duration,
    line: &TelegramLine,
    request: impl IntoFuture<Output = Result<T, RequestError>>,
) -> Result<T, Failure> {
    match tokio::time::timeout(time, request).await {
        Ok(result) => result.map_err(|error| classify(&error, line)),
        Err(_) => {
            let error = Error::failed(format!("Telegram did not answer within {} s.", time.as_secs()))
                .hint("Check the network.");
            Err(Failure { kind: Kind::AnswerLost, error })
        }
    }
}

fn classify(error: &RequestError, line: &TelegramLine) -> Failure {
    let fail =
        |kind, message: String, hint: &str| Failure { kind, error: Error::failed(line.redact(&message)).hint(hint) };
    let api = match error {
        RequestError::Api(api) => api,
        RequestError::RetryAfter(wait) => {
            return fail(
                Kind::TooFast(wait.duration()),
                format!("Telegram asks for a pause of {wait}."),
                "Lodge waits that long.",
            );
        }
        RequestError::Network(network) => {
            let cause = http::cause(network.as_ref());
            return match network.is_connect() {
                true => fail(
                    Kind::NotSent,
                    format!("Telegram cannot be reached: {cause}."),
                    "Check the network and telegram.api_url.",
                ),
                false => fail(Kind::AnswerLost, format!("Telegram's answer was lost: {cause}."), "Check the network."),
            };
        }
        RequestError::InvalidJson { .. } | RequestError::Io(_) => {
            return fail(
                Kind::ServerFault,
                "The answer was not the Bot API's.".into(),
                "If it lasts, check telegram.api_url.",
            );
        }
        RequestError::MigrateToChatId(_) => {
            return fail(Kind::Refused, error.to_string(), "Lodge serves private chats only.");
        }
    };
    // teloxide drops the status, so the description has to tell.
    let description = if let ApiError::Unknown(text) = api { text.clone() } else { api.to_string() };
    let says = |fragment: &str| description.to_lowercase().contains(fragment);
    let refused = format!("Telegram says: {description}.");
    match api {
        _ if *api == ApiError::InvalidToken || says("unauthorized") => fail(
            Kind::BadToken,
            "Telegram does not accept the bot token.".into(),
            "Get it again from @BotFather, then run `lodge init`.",
        ),
        _ if says("conflict") && says("webhook") => fail(
            Kind::Rival,
            "This bot has a webhook, which takes its messages, so Lodge gets none.".into(),
            "Give Lodge a bot of its own, or remove the webhook with `lodge init --delete-webhook`.",
        ),
        _ if says("conflict") => fail(
            Kind::Rival,
            "Another program is polling this bot and taking its messages, so Lodge may miss some.".into(),
            "Stop the other program, or give Lodge a bot of its own.",
        ),
        _ if says("not modified") => fail(Kind::NotModified, refused, "Nothing had changed."),
        _ if says("parse entities") || says("entities_too_long") => {
            fail(Kind::BadMarkup, refused, "A plain copy is sent.")
        }
        _ if says("forbidden") || says("chat not found") => {
            fail(Kind::Refused, refused, "Open the bot in Telegram and press Start.")
        }
        _ if says("too many requests") => fail(Kind::NotSent, refused, "Lodge slows down."),
        ApiError::Unknown(_) if !says("bad request") && !says("too large") => {
            fail(Kind::ServerFault, refused, "Lodge tries again.")
        }
        _ => fail(Kind::Refused, refused, "`lodge outbox list` shows what was set aside."),
    }
}
