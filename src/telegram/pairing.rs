//! Finding out who the owner is, by a code that only they have seen.

use std::time::Duration;

use teloxide::payloads::DeleteWebhook;

use super::failure::{Kind, within};
use super::poller::Cursor;
use super::{Link, REQUEST_TIME, back_off, inbound};
use crate::error::{Error, Result};

/// Whoever sent the code.
pub struct Paired {
    pub user: i64,
    pub name: String,
    cursor: Cursor,
}

/// Checks the token, and gives the bot's name.
pub async fn bot_name(link: &Link) -> Result<String> {
    Ok(link.name().await?)
}

pub async fn delete_webhook(link: &Link) -> Result<()> {
    let permit = link.admit("deleteWebhook").await?;
    Ok(within(REQUEST_TIME, (&link.line, &permit), &DeleteWebhook::new(), None).await.map(drop)?)
}

/// Waits until someone sends the code in a private chat, alone or after `/start`.
pub async fn wait_for(link: &Link, code: &str, lifetime: Duration) -> Result<Paired> {
    let expired = || {
        Error::failed("The code has expired, and the settings are unchanged.")
            .hint("Run `lodge init` again for a new one.")
    };
    tokio::time::timeout(lifetime, listen(link, code)).await.unwrap_or_else(|_| Err(expired()))
}

async fn listen(link: &Link, code: &str) -> Result<Paired> {
    let (mut cursor, mut failures, bot) = (Cursor::default(), 0, link.line.bot_id);
    loop {
        let mut batch = match cursor.fetch(link, true).await {
            Ok(batch) => batch,
            Err(failure) if failure.kind == Kind::BadToken || failure.kind == Kind::Rival && failures > 1 => {
                return Err(failure.error);
            }
            Err(failure) => {
                failures += 1;
                tokio::time::sleep(failure.wait(back_off(failures))).await;
                continue;
            }
        };
        let last = batch.last().map(|update| update.update_id);
        let messages = batch.iter_mut().filter_map(|update| update.message.as_mut());
        let owner =
            messages.filter(|message| message.is_private() && message.forwarded_from().is_none()).find_map(|message| {
                let text = message.text.as_deref()?.trim();
                text.strip_prefix("/start").unwrap_or(text).trim().eq_ignore_ascii_case(code).then_some(())?;
                // The code is no task; the answer to it is the help.
                message.text = Some("/start".into());
                message.from.clone()
            });
        if last.is_some() {
            link.desk.call(move |app| inbound::hold(app, bot, batch)).await?;
        }
        cursor.pass(last);
        if let Some(owner) = owner {
            return Ok(Paired { user: owner.id, name: owner.first_name, cursor });
        }
    }
}

/// Handles what the owner wrote while pairing, once the settings admit them, and answers it.
pub async fn welcome(link: &Link, paired: Paired) -> Result<()> {
    let bot = link.line.bot_id;
    link.desk.call(move |app| inbound::handle_held(app, bot)).await?;
    // This only confirms. What it fetches is left for the daemon, which also knows what has been handled.
    let _ = paired.cursor.fetch(link, false).await;
    super::send_waiting(link).await.map(drop)
}
