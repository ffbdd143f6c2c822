//! `medical whoop`.

use std::io::{self, IsTerminal, Write};

use chrono::NaiveDate;
use clap::Subcommand;
use indicatif::ProgressBar;
use serde_json::json;
use url::Url;

use crate::cli::Context;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::words;
use crate::ops::App;
use crate::ops::health::whoop;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Sign in, with WHOOP_CLIENT_ID and WHOOP_CLIENT_SECRET of an app made at developer.whoop.com
    Authorize {
        /// The address on which the browser ended, to finish a sign-in
        address: Option<Url>,
        /// The redirect URL that the app has registered; nothing needs to answer there
        #[arg(long, value_name = "URL", default_value = "https://localhost/whoop")]
        redirect: Url,
    },
    /// Fetch what is new or has changed; the first time, everything
    Sync {
        /// Fetch from this day on, as YYYY-MM-DD
        #[arg(long, value_name = "DAY")]
        since: Option<NaiveDate>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::Authorize { address, redirect } => authorize(context, app, address, redirect),
        Command::Sync { since } => {
            let (spinner, since) =
                (ProgressBar::new_spinner(), since.map(|day| Timestamp::start_of(day, app.config.zone)));
            let synced = whoop::sync(app, since, &mut |pages| spinner.set_message(words::count(pages, "page")));
            spinner.finish_and_clear();
            let synced = synced?;
            let records = words::count(synced.records, "record");
            context.out.say(
                &synced,
                format!("Fetched {records}: {} new or changed, {} not scored yet.", synced.changed, synced.pending),
            )
        }
    }
}

fn authorize(context: &Context, app: &App, address: Option<Url>, redirect: Url) -> Result<()> {
    let address = match address {
        Some(address) => address,
        None => {
            let url = whoop::begin(app, client(app)?, redirect)?;
            let open = format!("Open this address and allow access:\n\n{url}\n\nThe page that follows need not load.");
            if context.out.json || !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
                let next = "Finish with its address: lodge medical whoop authorize 'ADDRESS'";
                return context.out.say(&json!({"url": url, "signedIn": false}), format!("{open} {next}"));
            }
            write!(io::stdout(), "{open} Paste its address here: ").and_then(|()| io::stdout().flush())?;
            let pasted = io::stdin().lines().next().transpose()?.unwrap_or_default();
            pasted.trim().parse().map_err(|_| {
                Error::invalid("That is not an address.").hint("Finish with `lodge medical whoop authorize 'ADDRESS'`.")
            })?
        }
    };
    whoop::finish(app, &address)?;
    context.out.say(
        &json!({"signedIn": true}),
        "Signed in to WHOOP. It is fetched daily, and now with: lodge medical whoop sync",
    )
}

fn client(app: &App) -> Result<(String, String)> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    match variable("WHOOP_CLIENT_ID").zip(variable("WHOOP_CLIENT_SECRET")) {
        Some(client) => Ok(client),
        None => whoop::known_client(app)?.ok_or_else(|| {
            Error::refused("WHOOP_CLIENT_ID and WHOOP_CLIENT_SECRET are not set.")
                .hint("Make an app at developer.whoop.com with the redirect URL https://localhost/whoop, and set them to its values.")
        }),
    }
}
