//! The checks of the way to and from Telegram.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{Found, fault, note};
use crate::egress;
use crate::error::{Error, Result};
use crate::model::{Axis, words};
use crate::ops::status::{Bot, Status};
use crate::ops::{App, outbox};
use crate::store::outbox::State;

/// What has waited this long is not merely next in line.
pub(super) const STUCK: TimeDelta = TimeDelta::minutes(10);
pub(super) const START: &str = "Start it with `lodge serve`, or for good with `lodge service install`.";

pub(super) fn bot(app: &App) -> Result<Found> {
    let settings = &app.config.telegram;
    if settings.bot_token.is_none() {
        return note("There is no bot token.", "`lodge init` sets a bot up.");
    }
    if !app.config.is_open(Axis::Telegram) {
        return note("The telegram axis is closed, so the bot is off.", "Open it with `lodge egress allow telegram`.");
    }
    let name = format!("@{}", ask(app, "getMe")?["username"].as_str().unwrap_or_default());
    if ask(app, "getWebhookInfo")?["url"].as_str().is_some_and(|url| !url.is_empty()) {
        let detail = format!("{name} has a webhook, which takes its messages to another program.");
        return fault(detail, "Take them back with `lodge init --delete-webhook`.");
    }
    match settings.owner() {
        Some(owner) => Ok(Found::Ok(format!("{name} answers, and its owner is {owner}."))),
        None => fault(format!("{name} admits nobody."), "Pair it with `lodge init`, or set TELEGRAM_ALLOWED_USERS."),
    }
}

fn ask(app: &App, method: &'static str) -> Result<Value> {
    let unreachable = "Check the network and telegram.api_url.";
    let mut answer = egress::ask_telegram(&app.gate()?, &app.config.telegram, method, &json!({}))
        .map_err(|error| if error.hint.is_some() { error } else { error.hint(unreachable) })?;
    match answer["error_code"].as_u64() {
        _ if answer["ok"] == true => Ok(answer["result"].take()),
        Some(401 | 404) => Err(Error::failed("Telegram does not accept the bot token.")
            .hint("Get the token from @BotFather, then run `lodge init`.")),
        Some(code) => Err(Error::failed(format!("Telegram answered with error {code}.")).hint("Try again later.")),
        None => Err(Error::failed("What answered is not the Bot API.").hint(unreachable)),
    }
}

pub(super) fn last_poll(app: &App, status: &Status) -> Result<Found> {
    let last = match status.presence.last_poll {
        Some(last) => format!("The last poll finished {} ago.", words::span(app.now() - last)),
        None => "No poll has finished yet.".into(),
    };
    match (status.bot, &status.presence.problem) {
        (Bot::None | Bot::Closed, _) => Ok(Found::Ok("There is no bot to poll.".into())),
        (Bot::Polling, _) => Ok(Found::Ok(last)),
        (Bot::Starting, _) => {
            note(last, "If that stays so, the running Lodge lacks the token: `lodge init` stores it.")
        }
        (Bot::Stopped, _) => {
            note(format!("Lodge is not running, and Telegram keeps messages for a day. {last}"), START)
        }
        (Bot::Failing, Some(problem)) => fault(
            format!("Polling fails. {problem} {last}"),
            "Lodge keeps trying, and recovers once the cause has gone.",
        ),
        (Bot::Failing, None) => fault(format!("Lodge is running, but does not poll. {last}"), "Restart it."),
    }
}

pub(super) fn messages(app: &App, status: &Status) -> Result<Found> {
    let (messages, counts) = (outbox::list(app)?, status.messages);
    let detail = format!("{}.", counts.in_words().replace("none", "None"));
    let now = app.now();
    // Quiet hours hold messages on purpose, and those need a moment to go out afterwards.
    let is_quiet = app.config.is_quiet(now) || app.config.is_quiet(now - STUCK);
    let stuck = messages.iter().find(|own| own.state == State::Waiting && now - own.created_at > STUCK && !is_quiet);
    if let Some(stuck) = stuck {
        let (since, why) =
            (words::instant(stuck.created_at, app.moment()), stuck.problem.as_deref().unwrap_or_default());
        let detail = format!("{detail} The oldest has waited since {since}. {why}").trim_end().to_owned();
        return match status.bot {
            Bot::None => note(detail, "There is no bot; `lodge` shows them in the terminal."),
            Bot::Closed => note(detail, "They go once the axis is open: `lodge egress allow telegram`."),
            Bot::Stopped => fault(detail, &format!("Lodge is not running. {START} `lodge tick` sends them once.")),
            _ => fault(detail, "Lodge keeps trying. `lodge outbox list` shows each one's problem."),
        };
    }
    if counts.uncertain + counts.set_aside > 0 {
        return note(detail, "`lodge outbox list` says why. Then use `lodge outbox retry` or `lodge outbox dismiss`.");
    }
    Ok(Found::Ok(detail))
}
