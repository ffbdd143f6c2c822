//! The formats that Lodge reads.

pub mod bober;
pub mod bober_code;
pub mod bober_jobs;
mod bober_knowledge;
mod finding;
mod json;
mod taskwarrior;
mod time;
mod todoist;
mod todotxt;

pub(super) use taskwarrior::DRIFT;

use std::path::Path;

use super::Item;
use crate::dates::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Finding, ImportFormat};

pub type Items<'a> = Box<dyn Iterator<Item = Result<Item>> + 'a>;

impl ImportFormat {
    /// The format that a file's text shows, or failing that its name.
    pub fn guess(name: &str, text: &str) -> Option<Self> {
        let name = name.to_lowercase();
        Self::shown_by(text).or_else(|| (name.ends_with(".txt") || name.ends_with(".todo")).then_some(Self::Todotxt))
    }

    /// The format that a text is in beyond doubt. Any text could be a todo.txt.
    pub fn shown_by(text: &str) -> Option<Self> {
        if !text.trim_start().starts_with(['{', '[']) {
            return todoist::header(text).map(|_| Self::Todoist);
        }
        let mut row = json::rows(text).next()?.ok()?;
        match (row.take("title"), row.take("description"), row.take("uuid").or(row.take("entry"))) {
            (Some(_), _, None) => Some(Self::Lodge),
            (_, Some(_), Some(_)) => Some(Self::Taskwarrior),
            _ => None,
        }
    }

    /// Whether its tasks say who they are. Those of other formats get their keys from [`super::name_items`].
    pub fn has_ids(self) -> bool {
        !matches!(self, Self::Todoist | Self::Todotxt)
    }

    /// The largest file that is read.
    pub fn max_bytes(self) -> u64 {
        if self.has_ids() { files::EXPORT } else { files::LIST }
    }

    /// The domain of the tasks in a file of this name that name none. Todoist names each file after its project.
    pub fn domain_of(self, name: &str) -> String {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        match stem.rsplit_once(" [").map_or(&*stem, |(project, _id)| project).trim() {
            project if self != Self::Todoist || ["", "-", "inbox"].contains(&&*project.to_lowercase()) => {
                Finding::DEFAULT_DOMAIN.into()
            }
            project => project.into(),
        }
    }

    /// Reads a text lazily. `domain` is for the tasks that name none.
    pub fn read<'a>(self, text: &'a str, domain: &'a str, context: Context) -> Items<'a> {
        match self {
            Self::Lodge if text.starts_with("id,title,status,") => {
                let fault = Error::invalid("This is Lodge's CSV export, which leaves out too much to be read back.");
                Box::new([Err(fault.hint("Use the JSON that `lodge export` writes."))].into_iter())
            }
            Self::Bober | Self::Lodge => {
                Box::new(json::rows(text).map(move |row| row?.read(|row| finding::read(row, &context))))
            }
            Self::Taskwarrior => taskwarrior::read(text, domain, context),
            Self::Todoist => todoist::read(text, domain, context),
            Self::Todotxt => Box::new(todotxt::read(text, domain, context)),
        }
    }
}

/// A keyword or number as a program would have written it: lower case, half width, without a full stop.
fn plain(text: &str) -> String {
    let narrow = |c: char| if ('！'..='～').contains(&c) { char::from((u32::from(c) - 0xfee0) as u8) } else { c };
    text.trim().trim_end_matches('.').chars().map(narrow).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::ImportFormat::{self, *};

    #[test]
    fn the_text_tells_the_format_before_the_name_does() {
        let cases = [
            ("tasks.txt", r#"[{"uuid": "a", "description": "Call"}]"#, Some(Taskwarrior)),
            ("all.json", r#"{"title": "Call", "description": "soon"}"#, Some(Lodge)),
            ("Home.txt", "My tasks\ntype;content\n", Some(Todoist)),
            ("TODO.TXT", "[draft] Call Mom", Some(Todotxt)),
            ("bank.csv", "date,amount\n", None),
        ];
        for (name, text, format) in cases {
            assert_eq!(ImportFormat::guess(name, text), format, "{name}");
        }
    }
}
