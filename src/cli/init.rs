//! `init`: from BotFather's token to a paired bot.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use chrono_tz::Tz;
use clap::Args;
use secrecy::ExposeSecret;
use serde_json::json;

use super::Context;
use crate::config::{self, Config};
use crate::daemon;
use crate::egress::TelegramLine;
use crate::error::{Error, Result};
use crate::model::{text, words};
use crate::ops::Desk;
use crate::telegram::{Link, pairing};

#[derive(Debug, Args)]
pub struct Init {
    /// Your time zone, such as Europe/Berlin [default: asks, or keeps the one in force]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// How long the pairing code works
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    wait: u32,
    /// Take the bot's messages away from a webhook that another program set
    #[arg(long)]
    delete_webhook: bool,
}

pub fn run(context: &Context, args: &Init) -> Result<()> {
    let mut app = context.open()?;
    let mut config = Config::clone(&app.config);
    let chosen_zone = args.timezone.as_deref().map(config::parse_zone).transpose()?;
    // A daemon without a bot may go on: it starts one when the token is stored.
    let _no_rival = match daemon::claim(&app.home)? {
        None if config.telegram.bot_token.is_some() => {
            return Err(Error::refused("Lodge is running, and would take the pairing code for a message.")
                .hint("Stop it first."));
        }
        lock => lock,
    };
    // Models need no bot, so they are offered even to someone who has no token yet.
    let token = token(&config).inspect_err(|_| offer_model(context))?;
    config.telegram.bot_token = Some(token.as_str().into());
    config.telegram.validate()?;
    let line = TelegramLine::new(&config.telegram)?;
    let mut settings = vec![("telegram.bot_token", Some(token.into()))];
    if config.telegram.api_url != Config::parse("")?.telegram.api_url {
        settings.push(("telegram.api_url", Some(config.telegram.api_url.as_str().into())));
    }
    // The gate reads the token from the settings, and nothing is stored before the pairing has worked.
    app.config = Arc::new(config.clone());
    let link = Link::new(line, Desk::new(app));

    let (bot, owner, zone) = daemon::block_on(async {
        let bot = pairing::bot_name(&link).await?;
        if args.delete_webhook {
            pairing::delete_webhook(&link).await?;
        }
        let (code, lifetime) = (text::random_token(5), chrono::TimeDelta::seconds(args.wait.into()));
        tell(
            context,
            &format!("The token belongs to @{bot}. Open this link and press Start, or send the bot the code {code}:"),
        )?;
        tell(
            context,
            &format!(
                "\n    https://t.me/{bot}?start={code}\n\nWaiting; the code works once, for {}.",
                words::span(lifetime)
            ),
        )?;
        let paired = pairing::wait_for(&link, &code, Duration::from_secs(args.wait.into())).await?;
        let (owner, name) = (paired.user, text::one_line(&paired.name, 64).into_owned());
        tell(context, &format!("Paired with {name} (Telegram id {owner})."))?;

        let zone = chosen_zone.map_or_else(|| confirm_zone(config.zone), Ok)?;
        let users =
            std::iter::once(owner).chain(config.telegram.allowed_users.iter().copied().filter(|user| *user != owner));
        settings.extend([("telegram.allowed_users", Some(users.collect())), ("timezone", Some(zone.name().into()))]);
        config::edit::change(&context.home, settings)?;
        pairing::welcome(&link, paired).await?;
        Result::Ok((bot, owner, zone))
    })?;
    offer_model(context);
    let path = context.home.config_file();
    context.out.say(
        &json!({"bot": bot, "owner": owner, "timezone": zone.name(), "config": path}),
        format!(
            "The time zone is {zone}. The token is in {}, which only you can read.\n\
                 Start the bot with `lodge serve`, or have it always running with `lodge service install`.",
            path.display()
        ),
    )
}

/// Whatever goes wrong here, the rest of `init` stands.
fn offer_model(context: &Context) {
    if let Err(error) =
        super::model_setup::offer(context).and_then(|said| said.map_or(Ok(()), |said| tell(context, &said)))
    {
        super::out::complain("Warning", &error);
    }
}

/// From the environment, the settings, a prompt or standard input. An argument would show in the list of processes.
fn token(config: &Config) -> Result<String> {
    let known = config.telegram.bot_token.as_ref().map(|token| token.expose_secret().to_owned());
    let typed = match known {
        Some(known) if std::env::var_os("TELEGRAM_BOT_TOKEN").is_some() => return Ok(known),
        _ if !io::stdin().is_terminal() => io::stdin().lines().next().transpose()?.unwrap_or_default(),
        Some(_) => rpassword::prompt_password("Paste a new bot token, or press Enter to keep the stored one: ")?,
        None => rpassword::prompt_password(
            "In Telegram, send /newbot to @BotFather.\nPaste the token that it gives you (it stays hidden): ",
        )?,
    };
    Some(typed.trim().to_owned()).filter(|typed| !typed.is_empty()).or(known).ok_or_else(|| {
        Error::refused("No bot token was given.").hint(
            "Send /newbot to @BotFather, then run `lodge init` in a terminal, or with the token in TELEGRAM_BOT_TOKEN.",
        )
    })
}

fn confirm_zone(zone: Tz) -> Result<Tz> {
    while io::stdin().is_terminal() {
        let time = crate::clock::Timestamp::now().local(zone).format("%H:%M");
        write!(io::stderr(), "Time zone [{zone}, where it is {time}]: ")?;
        match io::stdin().lines().next().transpose()?.unwrap_or_default().trim() {
            "" | "y" | "Y" | "yes" => break,
            name => match config::parse_zone(name) {
                Ok(zone) => return Ok(zone),
                Err(error) => writeln!(io::stderr(), "{error}")?,
            },
        }
    }
    Ok(zone)
}

/// Progress goes to standard error where standard output is for JSON.
fn tell(context: &Context, text: &str) -> Result<()> {
    Ok(if context.out.json { writeln!(io::stderr(), "{text}") } else { writeln!(io::stdout(), "{text}") }?)
}
