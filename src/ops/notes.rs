//! Writing in the daily note, and clipping the pages that it links to.

use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;
use url::Url;

use super::App;
use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, Sensitivity};
use crate::vault::daily::{self, Again};
use crate::vault::obsidian::{self, DailyNote};
use crate::vault::quoted::Quoted;
use crate::vault::{self, filing};
use crate::{capture, egress, files};

const MAX_BYTES: usize = 1 << 20;
/// Further links in one note stay links.
const MOST_CLIPPINGS: usize = 5;

/// Where the captures of one moment go: the vault, or the private folder in the home.
#[derive(Clone, Debug)]
pub(super) struct Shelf {
    pub root: PathBuf,
    pub daily: DailyNote,
    pub private: bool,
    time: NaiveDateTime,
}

#[derive(Clone, Debug)]
pub struct Noted {
    pub path: PathBuf,
    pub private: bool,
    /// Why it is in the private folder although it is not private.
    pub diverted: Option<Error>,
    /// The links to [`clip`].
    pub links: Vec<Url>,
    /// Why its links stay links.
    pub unclipped: Option<Error>,
}

impl Shelf {
    pub fn of(app: &App, sent: Timestamp, private: bool) -> Result<Self> {
        let time = sent.local(app.config.zone).naive_local();
        let root = if private { app.home.private_notes() } else { app.config.vault(&app.home) };
        // Making the folder would hide the note under the vault once that is mounted.
        if !root.is_dir() && !private && app.config.own_vault(&app.home).is_some() {
            return Err(Error::not_found(format!("The vault {} is not there.", root.display()))
                .hint("Mount it, or correct it with `lodge config set vault FOLDER`."));
        }
        Ok(Self { daily: obsidian::daily_note(&root, time)?, root, private, time })
    }

    /// Adds an entry to the daily note, and gives its path.
    pub fn write(&self, app: &App, text: &str, again: Again) -> Result<PathBuf> {
        let path = self.root.join(&self.daily.path);
        files::private_folder(path.parent().unwrap_or(&self.root))?;
        app.store.write(|tx| daily::append(tx, &path, &self.daily.opening, &daily::entry(self.time, text), again))?;
        Ok(path)
    }

    /// Saves someone else's text as a note in `folder`, unless one there has it already.
    pub fn quote(&self, folder: &str, name: &str, quoted: Quoted<'_>) -> Result<PathBuf> {
        let day = self.daily.path.file_stem().unwrap_or_default().to_string_lossy();
        let wanted = self.root.join(folder).join(format!("{}.md", filing::safe_stem(name)));
        filing::save_unless(&wanted, quoted.markdown(&day).as_bytes(), |note| quoted.is_in(note))
    }
}

pub fn is_private(app: &App, text: &str) -> bool {
    let has_property = || {
        vault::Note::parse(text.as_bytes(), "", &Default::default(), &app.config.privacy).is_ok_and(|note| note.private)
    };
    capture::asks_for_privacy(text, &app.config.privacy) || vault::is_tagged_private(text) || has_property()
}

/// Appends the owner's text to the note of the day on which it was sent.
pub fn add(app: &App, text: &str, sent: Timestamp) -> Result<Noted> {
    let text = &text.trim().replace('\0', "");
    if text.is_empty() {
        return Err(Error::invalid("The note is empty.").hint("Write it after the command."));
    }
    if text.len() > MAX_BYTES {
        return Err(Error::invalid("The note is longer than 1 MiB.").hint("Save it with `lodge note --file FILE`."));
    }
    let private = is_private(app, text);
    let write = |private| Shelf::of(app, sent, private)?.write(app, text, Again::Allowed);
    let (path, diverted) = match write(private) {
        Err(fault) if !private && fault.kind != ErrorKind::Store => (write(true)?, Some(fault)),
        written => (written?, None),
    };
    let mut links = links_in(text);
    let refusal = match private {
        // Opening the axis would not help.
        true => Some(Error::refused("The note is private, so nothing was fetched.")),
        false => egress::check(&app.config, Axis::OnlineResearch, Sensitivity::Ordinary).err(),
    };
    let unclipped = refusal.filter(|_| !links.is_empty());
    links.retain(|_| unclipped.is_none() && diverted.is_none());
    Ok(Noted { path, private, diverted, links, unclipped })
}

/// Whether a text is one web address and nothing else.
pub fn is_address(text: &str) -> bool {
    !text.contains(char::is_whitespace) && scheme_at(text) == Some(0) && Url::parse(text).is_ok()
}

fn scheme_at(word: &str) -> Option<usize> {
    let word = word.to_ascii_lowercase();
    ["http://", "https://"].iter().filter_map(|scheme| word.find(scheme)).min()
}

fn links_in(text: &str) -> Vec<Url> {
    let mut links = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || "<>\"".contains(c)).flat_map(|word| word.split("](")) {
        let Some(mut address) = scheme_at(word).map(|at| &word[at..]).filter(|_| links.len() < MOST_CLIPPINGS) else {
            continue;
        };
        // A closing bracket belongs to the address only if its opening one does.
        let mut unopened = address.matches(')').count().saturating_sub(address.matches('(').count());
        address = address.trim_end_matches(|c: char| {
            let is_unopened = c == ')' && unopened > 0;
            unopened -= usize::from(is_unopened);
            is_unopened || ".,;:!?'*`]”’".contains(c)
        });
        links.extend(Url::parse(address).ok().filter(|url| !links.contains(url)));
    }
    links
}

/// Saves the article at an address that the owner gave as a note of its own, and gives its path.
pub fn clip(app: &App, url: &Url, sent: Timestamp) -> Result<PathBuf> {
    let shelf = Shelf::of(app, sent, false)?;
    let page = super::research::read_page(app, url.clone())?;
    let title = if page.title.is_empty() { url.host_str().unwrap_or_default() } else { &page.title };
    let mut source = url.clone();
    let _ = (source.set_username(""), source.set_password(None));
    let text = &page.text.replace('\n', "\n\n");
    shelf.quote("Clippings", title, Quoted { title, sort: "clipping", source: source.as_str(), private: false, text })
}

/// A path as it is told to the owner: from the vault if it is in there.
pub fn shown(app: &App, path: &Path) -> String {
    path.strip_prefix(app.config.vault(&app.home)).unwrap_or(path).display().to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn links_end_where_the_sentence_goes_on() {
        for (text, expected) in [
            ("see https://a.example/x, and (HTTP://b.example/y).", "https://a.example/x http://b.example/y"),
            (
                "[it](https://a.example/Rust_(language)) <https://a.example/Rust_(language)>",
                "https://a.example/Rust_(language)",
            ),
            ("[https://a.example](https://b.example/?q=1)!", "https://a.example/ https://b.example/?q=1"),
            ("http:// file:///etc/passwd a.example", ""),
        ] {
            assert_eq!(super::links_in(text).iter().map(url::Url::as_str).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
