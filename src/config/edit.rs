//! Reading and changing single settings, keeping the user's comments and layout.

use std::collections::BTreeMap;

use strum::VariantArray;
use toml_edit::{DocumentMut, Item, Key, TableLike, Value};

use super::{Config, Home, parse_table, user_text, with_defaults};
use crate::error::{Error, Result};
use crate::files::{self, Durability, Lock};
use crate::model::Axis;

/// The value in force for a dotted key, or all settings for an empty one. The bot token is masked.
pub fn get(home: &Home, key: &str) -> Result<Option<toml::Value>> {
    let config = Config::load(home)?;
    let mut table = with_defaults(&user_text(&home.config_file())?)?;
    table.insert("timezone".into(), config.zone.name().into());
    table.insert("vault".into(), config.vault(home).display().to_string().into());
    if let Some(toml::Value::Table(telegram)) = table.get_mut("telegram") {
        telegram.insert("allowed_users".into(), config.telegram.allowed_users.clone().into());
        telegram.insert("api_url".into(), config.telegram.api_url.as_str().trim_end_matches('/').into());
        telegram.extend(config.telegram.bot_id().map(|bot| ("bot_token".into(), format!("{bot}:…").into())));
    }
    super::overlay(&mut table, set_in_code(&config));
    let root = toml::Value::Table(table);
    let parts = if key.is_empty() { Vec::new() } else { parse_key(key)? };
    match parts.iter().try_fold(&root, |value, part| value.get(part.get())) {
        None if is_unknown(key) => {
            Err(Error::not_found(format!("There is no setting {key}.")).hint("`lodge config get` lists them all."))
        }
        value => Ok(value.cloned()),
    }
}

/// Whether no setting has this key, as against one that has no value. Only the settings' types know.
fn is_unknown(key: &str) -> bool {
    Config::parse(&format!("{key} = false")).is_err_and(|error| error.message.starts_with("unknown "))
}

/// The settings whose defaults are not in the file that every start has to parse.
fn set_in_code(config @ Config { agent, mcp, security, ship, web, .. }: &Config) -> toml::Table {
    let axes: BTreeMap<String, bool> =
        Axis::VARIANTS.iter().map(|axis| (axis.to_string(), config.is_open(*axis))).collect();
    let values = serde_json::json!({
        "egress": axes,
        "agent": {"stall_seconds": agent.stall_seconds()},
        "mcp": {"approvals": mcp.approvals},
        "security": {"threshold": security.threshold},
        "ship": {
            "remote": ship.remote, "token_env": ship.token_env, "method": ship.method,
            "wait_minutes": ship.wait_minutes, "settle_seconds": ship.settle_seconds,
        },
        "web": {"serve": web.serve, "port": web.port, "hosts": web.hosts},
    });
    toml::Table::try_from(values).expect("plain values are TOML too")
}

/// Sets a key to what the user typed, read as the type that the key takes.
pub fn set_typed(home: &Home, key: &str, typed: &str) -> Result<()> {
    let list = |item: fn(&str) -> Value| -> Value {
        typed.split(',').map(str::trim).filter(|part| !part.is_empty()).map(item).collect()
    };
    let mut readings: Vec<Value> = typed.parse().into_iter().collect();
    let is_list = readings.iter().any(Value::is_array);
    readings.push(typed.into());
    // A list that is refused must not come in as the text of a list's one item.
    if !is_list {
        readings.extend([list(|part| part.parse().unwrap_or_else(|_| part.into())), list(|part| part.into())]);
    }
    let mut first_error = None;
    for value in readings {
        match change(home, [(key, Some(value))]) {
            Ok(()) => return Ok(()),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    first_error.map_or(Ok(()), Err)
}

/// Sets or removes keys in one write. Nothing is written unless the result is sound.
pub fn change<'a>(home: &Home, changes: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Result<()> {
    let _only_writer = Lock::wait_for(&home.lock("config"))?;
    let path = home.config_file();
    let text = user_text(&path)?;
    parse_table(&text).map_err(|error| error.at(path.display()))?;
    let mut document: DocumentMut = text.parse().map_err(|_| Error::invalid("The settings are not TOML."))?;
    for (key, value) in changes {
        put(document.as_table_mut(), &parse_key(key)?, value).map_err(|error| error.at(key))?;
    }
    let text = document.to_string();
    Config::parse(&text).map_err(|error| error.hint("Nothing was changed. `lodge config get` lists the settings."))?;
    files::replace(&path, text.as_bytes(), Durability::Synced)
}

/// Whether the user's own file gives a value for a dotted key.
pub fn is_set(home: &Home, key: &str) -> Result<bool> {
    let root = toml::Value::Table(parse_table(&user_text(&home.config_file())?)?);
    Ok(parse_key(key)?.iter().try_fold(&root, |value, part| value.get(part.get())).is_some())
}

fn put(table: &mut dyn TableLike, key: &[Key], value: Option<Value>) -> Result<()> {
    match (key, value) {
        ([], _) => {}
        ([last], None) => drop(table.remove(last)),
        ([last], Some(mut value)) => {
            let item = table.entry(last).or_insert(Item::None);
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        }
        ([first, rest @ ..], value) => {
            let mut implicit = toml_edit::Table::new();
            implicit.set_implicit(true);
            let inner = table.entry(first).or_insert(Item::Table(implicit)).as_table_like_mut();
            put(inner.ok_or_else(|| Error::invalid(format!("{first} is a value, not a section.")))?, rest, value)?;
        }
    }
    Ok(())
}

fn parse_key(key: &str) -> Result<Vec<Key>> {
    // A domain's own name may have dots.
    if let Some(domain) = key.strip_prefix("hub.domains.") {
        return Ok(["hub", "domains", domain.trim_matches('"').trim_start_matches('+')].map(Key::new).into());
    }
    Key::parse(key)
        .map_err(|_| Error::invalid(format!("\"{key}\" is not a key.")).hint("Use one such as hub.weights.due."))
}
