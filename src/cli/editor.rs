//! The line editor of a conversation, with its history and the completion of slash commands.

use rustyline::completion::Completer;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Helper};

use crate::error::{Error, Result};

pub type Editor = rustyline::Editor<Commands, DefaultHistory>;

pub struct Commands(Vec<String>);

pub fn open<'a>(commands: impl IntoIterator<Item = &'a str>, history: &[String]) -> Result<Editor> {
    let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
    let mut editor = Editor::with_config(config).map_err(unreadable)?;
    let mut commands: Vec<String> = commands.into_iter().map(|name| format!("/{name} ")).collect();
    commands.sort();
    commands.dedup();
    editor.set_helper(Some(Commands(commands)));
    history.iter().try_for_each(|line| editor.add_history_entry(line).map(drop)).map_err(unreadable)?;
    Ok(editor)
}

pub fn unreadable(error: rustyline::error::ReadlineError) -> Error {
    Error::failed(format!("The terminal cannot be read: {error}."))
}

impl Completer for Commands {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = line.get(..at).unwrap_or_default();
        Ok((0, self.0.iter().filter(|command| !typed.is_empty() && command.starts_with(typed)).cloned().collect()))
    }
}

impl rustyline::hint::Hinter for Commands {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Commands {}
impl rustyline::validate::Validator for Commands {}
impl Helper for Commands {}
