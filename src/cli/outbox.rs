//! `outbox`.

use clap::Subcommand;
use serde_json::{Value, json};

use super::{Context, out};
use crate::chat::Chat;
use crate::error::Result;
use crate::model::{Actor, text, words};
use crate::ops::{self, App};
use crate::store::outbox::{Message, MessageId};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List what is waiting, uncertain or set aside, and why
    List,
    /// Queue messages again
    Retry {
        /// Their numbers [default: all that are uncertain or set aside]
        #[arg(value_name = "N")]
        ids: Vec<MessageId>,
    },
    /// Give up on messages
    Dismiss {
        /// Their numbers [default: all that are uncertain or set aside]
        #[arg(value_name = "N")]
        ids: Vec<MessageId>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::List => list(context, app),
        Command::Retry { ids } => {
            let count = ops::outbox::retry(app, &Actor::Cli, &ids)?;
            let next = if count > 0 { " A running Lodge or `lodge tick` does the sending." } else { "" };
            context
                .out
                .say(&json!({"retried": count}), format!("Queued {} again.{next}", words::count(count, "message")))
        }
        Command::Dismiss { ids } => {
            let count = ops::outbox::dismiss(app, &Actor::Cli, &ids)?;
            context.out.say(&json!({"dismissed": count}), format!("Dismissed {}.", words::count(count, "message")))
        }
    }
}

fn list(context: &Context, app: &App) -> Result<()> {
    let chat = Chat::in_terminal(app);
    let with_words = |message: Message| {
        let words = chat.render(&message.notice)?.map_or("(nothing is left to say)".into(), |card| card.plain());
        Ok((message, words))
    };
    let messages = ops::outbox::list(app)?.into_iter().map(with_words).collect::<Result<Vec<_>>>()?;
    let value = |(message, words): &(Message, String)| {
        json!({
            "id": message.id,
            "state": message.state,
            "createdAt": message.created_at.whole_seconds().rfc3339(app.config.zone),
            "text": words,
            "problem": message.problem,
        })
    };
    let row = |(message, words): &(Message, String)| {
        [
            message.id.to_string(),
            message.state.to_string(),
            words::instant(message.created_at, app.moment()),
            text::one_line(words, 40).into_owned(),
            message.problem.clone().unwrap_or_default(),
        ]
    };
    context.out.show(&messages.iter().map(value).collect::<Vec<Value>>(), || {
        Ok(out::table(
            ["N", "State", "Since", "Message", "Problem"],
            messages.iter().map(row),
            "No message is waiting.",
        ))
    })
}
