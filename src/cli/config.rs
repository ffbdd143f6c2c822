//! `config`. It opens no database, and `set` works on settings that have a fault.

use clap::Subcommand;
use serde_json::json;

use super::Context;
use crate::config::{self, edit};
use crate::error::{Error, Result};
use crate::ops::{self, App};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a setting as it is in force, or all of them
    Get {
        /// Such as timezone or hub.weights.due
        key: Option<String>,
    },
    /// Change a setting
    Set {
        /// Such as timezone or hub.weights.due
        key: String,
        /// Text, a number, true or false, or a list such as a,b
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Put a setting back to its default
    Unset {
        /// Such as quiet_hours
        key: String,
    },
    /// Check the settings and the job files
    Check,
    /// Print the default settings, with what each means
    Defaults,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (home, out) = (&context.home, context.out);
    match command {
        Command::Get { key } => {
            let value = edit::get(home, key.as_deref().unwrap_or_default())?;
            out.say(&value, in_words(value.as_ref())?)
        }
        Command::Set { key, value } => {
            edit::set_typed(home, &key, &value)?;
            let faults = ops::settings::faults(home).unwrap_or_default();
            faults
                .iter()
                .filter(|fault| fault.message.starts_with(&key))
                .for_each(|fault| super::out::complain("Warning", fault));
            follow_privacy(context, &key);
            let value = edit::get(home, &key)?;
            out.say(&json!({"key": key, "value": value}), format!("{key} is {}", in_words(value.as_ref())?))
        }
        Command::Unset { key } => {
            if !edit::is_set(home, &key)? {
                // A misspelt key must not pass for a setting that was put back.
                edit::get(home, &key)?;
            }
            edit::change(home, [(key.as_str(), None)])?;
            follow_privacy(context, &key);
            out.say(&json!({"key": key}), format!("{key} is back to its default."))
        }
        Command::Check => {
            let faults = ops::settings::faults(home)?;
            if !faults.is_empty() {
                return Err(Error::invalid(faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")));
            }
            let path = home.config_file();
            out.say(
                &json!({"ok": true, "path": path}),
                format!("The settings in {} and the jobs are sound.", path.display()),
            )
        }
        Command::Defaults => out.say(&config::parse_table(config::DEFAULTS)?, config::DEFAULTS.trim_end()),
    }
}

fn in_words(value: Option<&toml::Value>) -> Result<String> {
    Ok(match value {
        None => String::new(),
        Some(toml::Value::String(text)) => text.clone(),
        Some(toml::Value::Table(table)) => {
            toml::to_string(table).map_err(|error| Error::failed(error.to_string()))?.trim_end().into()
        }
        Some(other) => other.to_string(),
    })
}

/// Brings labels and the priority note in step with a changed setting.
fn follow_privacy(context: &Context, key: &str) {
    let follow = |app: App| ops::labels::follow_domains(&app).map(|()| ops::hub::hide_in_note(&app));
    if key.starts_with("privacy") {
        context.open().and_then(follow).unwrap_or_else(|error| super::out::complain("Warning", &error));
    }
}
