//! The line editor of a conversation, with its history and the completion of slash commands.

use std::io::{self, BufRead, Read};

use rustyline::completion::Completer;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Helper};

use crate::error::{Error, Result};

const MAX_LINE_MIB: u64 = 1;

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

/// The next line of standard input, without line editing. `None` at its end.
pub fn plain_line() -> Result<Option<String>> {
    let (mut input, mut bytes) = (io::stdin().lock().take(MAX_LINE_MIB << 20), Vec::new());
    input.read_until(b'\n', &mut bytes)?;
    if input.limit() == 0 {
        return Err(Error::invalid(format!("A line of standard input is longer than {MAX_LINE_MIB} MiB."))
            .hint("Give one message on each line."));
    }
    Ok(crate::files::decode(bytes, "Standard input")?.lines().next().map(Into::into))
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
