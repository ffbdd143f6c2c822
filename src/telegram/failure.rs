//! What the answer to a request, or its failure, means for whoever made it.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use teloxide::requests::Payload;

use crate::egress::http::{self, StatusCode};
use crate::egress::{Permit, TelegramLine, Unanswered};
use crate::error::Error;
use crate::model::{Attachment, text};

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

/// Makes a call that may take a limited time, and gives its result.
pub async fn within<P: Payload + Serialize>(
    time: Duration,
    (line, permit): (&TelegramLine, &Permit),
    payload: &P,
    upload: Option<&Attachment>,
) -> Result<Value, Failure> {
    let (kind, message, hint) = match tokio::time::timeout(time, line.call(permit, payload, upload)).await {
        Ok(Ok((_, mut answer))) if answer["ok"] == true => return Ok(answer["result"].take()),
        Ok(Ok((status, answer))) => refusal(status, &answer),
        Ok(Err(Unanswered::Network(error))) if error.is_connect() => (
            Kind::NotSent,
            format!("Telegram cannot be reached: {}.", http::cause(&error)),
            "Check the network and telegram.api_url.",
        ),
        Ok(Err(Unanswered::Network(error))) => {
            (Kind::AnswerLost, format!("Telegram's answer was lost: {}.", http::cause(&error)), "Check the network.")
        }
        Ok(Err(Unanswered::TooLarge)) => {
            (Kind::ServerFault, "Telegram's answer is larger than the limit.".into(), CHECK_ADDRESS)
        }
        Err(_) => {
            (Kind::AnswerLost, format!("Telegram did not answer within {} s.", time.as_secs()), "Check the network.")
        }
    };
    Err(Failure { kind, error: Error::failed(text::one_line(&line.redact(&message), 400)).hint(hint) })
}

const CHECK_ADDRESS: &str = "If it lasts, check telegram.api_url.";

/// The kind, the cause and the next step of an answer that is not ok.
fn refusal(status: StatusCode, answer: &Value) -> (Kind, String, &'static str) {
    let Some(description) = answer["description"].as_str() else {
        return (Kind::ServerFault, "The answer was not the Bot API's.".into(), CHECK_ADDRESS);
    };
    if let Some(seconds) = answer["parameters"]["retry_after"].as_u64() {
        let wait = Duration::from_secs(seconds.min(u32::MAX.into()));
        return (Kind::TooFast(wait), format!("Telegram asks for a pause of {seconds} s."), "Lodge waits that long.");
    }
    let lower = description.to_lowercase();
    let says = |fragment: &str| lower.contains(fragment);
    let refused = format!("Telegram says: {description}.");
    match answer["error_code"].as_u64().unwrap_or(status.as_u16().into()) {
        401 | 404 => (
            Kind::BadToken,
            "Telegram does not accept the bot token.".into(),
            "Get it again from @BotFather, then run `lodge init`.",
        ),
        409 if says("webhook") => (
            Kind::Rival,
            "This bot has a webhook, which takes its messages, so Lodge gets none.".into(),
            "Give Lodge a bot of its own, or remove the webhook with `lodge init --delete-webhook`.",
        ),
        409 => (
            Kind::Rival,
            "Another program is polling this bot and taking its messages, so Lodge may miss some.".into(),
            "Stop the other program, or give Lodge a bot of its own.",
        ),
        429 => (Kind::NotSent, refused, "Lodge slows down."),
        _ if says("not modified") => (Kind::NotModified, refused, "Nothing had changed."),
        _ if says("parse entities") || says("entities_too_long") => (Kind::BadMarkup, refused, "A plain copy is sent."),
        code if code == 403 || says("chat not found") => {
            (Kind::Refused, refused, "Open the bot in Telegram and press Start.")
        }
        400 | 413 => (Kind::Refused, refused, "`lodge outbox list` shows what was set aside."),
        _ => (Kind::ServerFault, refused, "Lodge tries again."),
    }
}
