//! Keeping a document or a photo in the vault, with its text where search finds it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::App;
use super::notes::{self, Shelf};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::files;
use crate::process::pdf;
use crate::store::marks;
use crate::vault::daily::Again;
use crate::vault::quoted::Quoted;
use crate::vault::{filing, obsidian};

const FOLDER: &str = "Documents";

/// What is known of a file before it is read.
#[derive(Clone, Copy, Debug)]
pub struct Offer<'a> {
    /// As its sender gave it.
    pub name: &'a str,
    pub mime: &'a str,
    pub caption: &'a str,
    pub sent: Timestamp,
    /// It and its caption are someone else's.
    pub forwarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Pdf,
    /// The owner's own Markdown, which is a note as it is.
    Note,
    Text,
    Picture,
}

/// Where a file would go.
#[derive(Clone, Debug)]
pub struct Destination {
    pub sort: Sort,
    /// With a number added if that is taken.
    pub path: PathBuf,
    shelf: Shelf,
}

#[derive(Clone, Debug)]
pub struct Kept {
    pub path: PathBuf,
    /// The note with its text.
    pub note: Option<PathBuf>,
    /// Why it has none.
    pub unread: Option<Error>,
    /// What the daily note is to say. That is the owner's own, so it takes nothing of a forward, not even its name.
    entry: Option<String>,
    shelf: Shelf,
}

/// None for a file of another sort.
pub fn destination(app: &App, offer: Offer<'_>) -> Result<Option<Destination>> {
    let Some((sort, name)) = sort_and_name(app, offer) else { return Ok(None) };
    Destination::of(app, offer, sort, name.as_ref(), notes::is_private(app, offer.caption)).map(Some)
}

/// Remembers that the files which were sent together are private, if this caption says so.
pub fn label_group(app: &App, group: &str, caption: &str) -> Result<()> {
    if notes::is_private(app, caption) { app.store.write(|tx| marks::set(tx, &mark_of(group), &true)) } else { Ok(()) }
}

pub fn is_private_group(app: &App, group: &str) -> Result<bool> {
    Ok(marks::get(&app.store, &mark_of(group))?.unwrap_or(false))
}

fn mark_of(group: &str) -> String {
    format!("private-files:{group}")
}

/// Whether its own folder, or one on the way to it from the working directory, is named after a private domain.
pub fn lies_in_private_folder(app: &App, file: &Path) -> bool {
    let real = file.canonicalize().unwrap_or_default();
    let typed = file.parent().filter(|_| file.is_relative()).into_iter().flatten();
    let mut folders = typed.chain(real.parent().and_then(Path::file_name));
    folders.any(|folder| app.config.privacy.named_by(&folder.to_string_lossy()).is_some())
}

fn sort_and_name(app: &App, offer: Offer<'_>) -> Option<(Sort, String)> {
    let name = filing::safe_name(offer.name);
    Some(match (Path::new(&name).extension().and_then(|ending| ending.to_str()).unwrap_or_default(), offer.mime) {
        // Telegram gives every photo this name.
        _ if name == "photo.jpg" => {
            (Sort::Picture, offer.sent.local(app.config.zone).format("Photo %F %H.%M.jpg").to_string())
        }
        ("pdf", _) => (Sort::Pdf, name),
        ("md", _) if !offer.forwarded => (Sort::Note, name),
        ("txt" | "csv" | "tsv" | "json" | "jsonl" | "log" | "org" | "rst", _) => (Sort::Text, name),
        ("jpg" | "jpeg" | "png" | "gif" | "webp" | "heic" | "avif" | "bmp", _) => (Sort::Picture, name),
        (_, "application/pdf") => (Sort::Pdf, name + ".pdf"),
        ("md" | "markdown" | "text", _) => (Sort::Text, name + ".txt"),
        (_, mime) if mime.starts_with("text/") => (Sort::Text, name + ".txt"),
        _ => return None,
    })
}

impl Destination {
    fn of(app: &App, offer: Offer<'_>, sort: Sort, name: &OsStr, private: bool) -> Result<Self> {
        let shelf = Shelf::of(app, offer.sent, private)?;
        let folder =
            if sort == Sort::Note { FOLDER.into() } else { obsidian::attachments(&shelf.root, &shelf.daily.path)? };
        Ok(Self { sort, path: shelf.root.join(folder).join(name), shelf })
    }

    /// The same in the private folder.
    pub fn made_private(&self, app: &App, offer: Offer<'_>) -> Result<Self> {
        Self::of(app, offer, self.sort, self.path.file_name().unwrap_or_default(), true)
    }

    pub fn is_private(&self) -> bool {
        self.shelf.private
    }

    /// Saves the file and its text. Doing so again changes nothing.
    pub fn save(self, app: &App, offer: Offer<'_>, bytes: &[u8]) -> Result<Kept> {
        if bytes.is_empty() {
            return Err(Error::invalid("The file is empty, so it was not saved."));
        }
        let text = text_of(self.sort, bytes);
        let own_words = (self.sort == Sort::Note).then(|| crate::codebase::decode(bytes));
        let says_private = text.iter().flatten().chain(&own_words).any(|text| notes::is_private(app, text));
        let Self { sort, path, shelf } = if says_private { self.made_private(app, offer)? } else { self };
        let path = filing::save(&path, bytes)?;
        let link = format!("[[{}]]", path.strip_prefix(&shelf.root).unwrap_or(&path).display());
        let (title, (mut note, mut unread)) = (&path.file_stem().unwrap_or_default().to_string_lossy(), (None, None));
        let (caption, mut text) = (offer.caption.trim(), text.map_err(|fault| unread = Some(fault)).unwrap_or(None));
        if offer.forwarded {
            text = Some(format!("{caption}\n\n{}", text.unwrap_or_default()));
        }
        if let Some(text) = &text {
            let quoted = Quoted { title, sort: "document", source: &link, private: shelf.private, text };
            note = Some(shelf.quote(FOLDER, title, quoted)?);
        }
        let entry = format!("{}{link} {caption}", if sort == Sort::Picture { "!" } else { "" });
        Ok(Kept { path, note, unread, entry: (!offer.forwarded).then(|| entry.trim_end().into()), shelf })
    }
}

impl Kept {
    pub fn is_private(&self) -> bool {
        self.shelf.private
    }

    /// Links the file, with its caption, in the daily note, and gives that note's path.
    pub fn mention(&self, app: &App) -> Result<Option<PathBuf>> {
        self.entry.as_ref().map(|entry| self.shelf.write(app, entry, Again::Never)).transpose()
    }
}

fn text_of(sort: Sort, bytes: &[u8]) -> Result<Option<String>> {
    let text = match sort {
        Sort::Note | Sort::Picture => return Ok(None),
        Sort::Pdf => pdf::pages(bytes)?.join("\n\n"),
        Sort::Text => files::decode(bytes.to_vec(), "It")?,
    };
    if sort == Sort::Pdf && text.trim().is_empty() {
        return Err(Error::invalid("It has no text, as is usual for a scan.").hint("Run it through OCR first."));
    }
    Ok(Some(text))
}
