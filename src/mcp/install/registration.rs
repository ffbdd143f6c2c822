//! Lodge's entry among an editor's MCP servers. All else in the file keeps its order, its layout and its comments.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike};

use super::{Editor, Fate};

const NAME: &str = "lodge";
const HOME: &str = "LODGE_HOME";

/// How the editor starts the server.
pub(super) struct Launch {
    pub program: String,
    pub home: String,
}

/// The settings with the entry, or without it if there is nothing to launch. An error completes "It was left as it is: …".
///
/// An entry of the same name that runs anything but `lodge mcp`, such as a wrapper or ssh, is the user's.
pub(super) fn edit(editor: Editor, text: &str, launch: Option<&Launch>) -> Result<(Fate, String), String> {
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let (fate, edited) = if editor == Editor::Codex { toml(text, launch)? } else { jsonc(editor, text, launch)? };
    Ok((fate, format!("{mark}{edited}")))
}

/// Whether a program has Lodge's usual name, or the one that it runs under now.
fn is_lodge(program: Option<&str>) -> bool {
    let name = program.and_then(|program| Path::new(program).file_name());
    name.is_some_and(|name| name == NAME || std::env::current_exe().is_ok_and(|own| own.ends_with(name)))
}

fn jsonc(editor: Editor, text: &str, launch: Option<&Launch>) -> Result<(Fate, String), String> {
    let is_opencode = editor == Editor::Opencode;
    let (list, variables) = if is_opencode { ("mcp", "environment") } else { ("mcpServers", "env") };
    let misshapen = |what: &str| format!("{what} is not an object");
    let root =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| format!("it is not JSON ({error})"))?;
    let top = root.object_value_or_create().ok_or_else(|| misshapen("it"))?;
    let servers = top.object_value_or_create(list).ok_or_else(|| misshapen(list))?;
    let entry = || servers.get(NAME).map(|entry| entry.to_serde_value().unwrap_or_default());
    let before = entry();
    let is_own = |entry: &Value| match entry["command"].as_array() {
        Some(command) => command.len() == 2 && is_lodge(command[0].as_str()) && command[1] == "mcp",
        None => is_lodge(entry["command"].as_str()) && entry["args"] == json!(["mcp"]),
    };
    if before.as_ref().is_some_and(|entry| !is_own(entry)) {
        return Ok((Fate::Kept, text.into()));
    }
    if let Some(Launch { program, home }) = launch {
        let entry = servers.object_value_or_set(NAME);
        if is_opencode {
            set(&entry, "type", &["local"], false);
            set(&entry, "command", &[program, "mcp"], true);
        } else {
            if editor != Editor::Windsurf {
                set(&entry, "type", &["stdio"], false);
            }
            set(&entry, "command", &[program], false);
            set(&entry, "args", &["mcp"], true);
        }
        set(&entry.object_value_or_set(variables), HOME, &[home], false);
    } else if let Some(entry) = servers.get(NAME) {
        entry.remove();
    }
    Ok((fate(before, entry()), root.to_string()))
}

/// Sets a field to a list or to its one word, unless it has that value.
fn set(object: &CstObject, name: &str, words: &[&str], is_list: bool) {
    let (value, input): (Value, CstInputValue) =
        if is_list { (json!(words), words.to_vec().into()) } else { (json!(words[0]), words[0].into()) };
    match object.get(name) {
        Some(field) if field.to_serde_value() == Some(value) => {}
        Some(field) => field.set_value(input),
        None => drop(object.append(name, input)),
    }
}

fn toml(text: &str, launch: Option<&Launch>) -> Result<(Fate, String), String> {
    const LIST: &str = "mcp_servers";
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let line =
            error.span().map_or(1, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
        format!("line {line} is not TOML ({})", error.message().trim())
    })?;
    let mut unheaded = Table::new();
    unheaded.set_implicit(true);
    let servers = document.entry(LIST).or_insert(Item::Table(unheaded));
    let blank = if servers.is_inline_table() { toml_edit::value(InlineTable::new()) } else { toml_edit::table() };
    let servers = servers.as_table_like_mut().ok_or(format!("{LIST} is not a table"))?;
    let launch_in = |servers: &dyn TableLike| {
        let entry = servers.get(NAME)?;
        let word = |item: Option<&Item>| item.and_then(Item::as_str).map(str::to_owned);
        Some((word(entry.get("command")), word(entry.get("env").and_then(|variables| variables.get(HOME)))))
    };
    let before = launch_in(servers);
    let is_own = |entry: &Item| {
        let arguments = entry.get("args").and_then(Item::as_array);
        arguments.is_some_and(|arguments| arguments.iter().map(|argument| argument.as_str()).eq([Some("mcp")]))
            && is_lodge(entry.get("command").and_then(Item::as_str))
            && entry.get("env").is_none_or(Item::is_table_like)
    };
    if servers.get(NAME).is_some_and(|entry| !is_own(entry)) {
        return Ok((Fate::Kept, text.into()));
    }
    if let Some(Launch { program, home }) = launch {
        let entry = servers.entry(NAME).or_insert(blank);
        replace(&mut entry["command"], program);
        entry["args"].or_insert(toml_edit::value(Array::from_iter(["mcp"])));
        replace(&mut entry["env"][HOME], home);
    } else {
        servers.remove(NAME);
    }
    let (fate, edited) = (fate(before, launch_in(servers)), document.to_string());
    // The editing library writes line feeds alone.
    Ok((fate, if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }))
}

/// Changes a value, and keeps the comment beside it.
fn replace(item: &mut Item, text: &str) {
    let mut value = toml_edit::Value::from(text);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}

fn fate<T: PartialEq>(before: Option<T>, after: Option<T>) -> Fate {
    match (before, after) {
        (before, after) if before == after => Fate::Unchanged,
        (None, _) => Fate::Added,
        (_, None) => Fate::Removed,
        _ => Fate::Updated,
    }
}
