//! Taking back all that the assistant did in one turn: to findings, notes, facts, memories and files.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{App, memory};
use crate::error::{Error, OnPath, Result};
use crate::facts;
use crate::files::{self, Durability};
use crate::memory::{deeds, shelf};
use crate::model::{ActionId, ConversationId, MemoryId, text};
use crate::store::history;
use crate::tasks::Undone;
use crate::vault::filing;

/// The largest file whose former content is kept.
const FILE_BYTES: u64 = 5_000_000;

/// How to take back a change that a finding's history does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reversal {
    Note {
        path: PathBuf,
        entry: String,
    },
    Fact {
        added: String,
        replaced: Option<String>,
    },
    Memory {
        added: Option<MemoryId>,
        replaced: Option<MemoryId>,
    },
    /// `before` is in hex, and `after` a hash. Neither is there if the file was not.
    File {
        path: PathBuf,
        before: Option<String>,
        after: Option<String>,
    },
}

/// One turn's changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deed {
    #[serde(skip)]
    id: Option<i64>,
    /// All of its changes to findings.
    action: Option<ActionId>,
    /// The last action there was when it ended. Any later one is undone first.
    after: Option<ActionId>,
    reversals: Vec<Reversal>,
}

impl Deed {
    /// What an Undo button carries. It is negative, and so never the number of an action on findings.
    pub fn handle(&self) -> Option<ActionId> {
        self.id.map(|id| ActionId(-id))
    }

    /// The files that it has changed.
    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.reversals.iter().filter_map(|own| if let Reversal::File { path, .. } = own { Some(path) } else { None })
    }

    /// Of a file that is changed again and again, one copy will do.
    fn push(&mut self, reversal: Reversal) {
        if let Reversal::File { path, before, after } = &reversal {
            for earlier in self.reversals.iter_mut().rev() {
                if let Reversal::File { path: same, after: then, .. } = earlier
                    && same == path
                    && *then == fingerprint(before.as_deref())
                {
                    return then.clone_from(after);
                }
            }
        }
        self.reversals.push(reversal);
    }

    pub(super) fn add(
        &mut self,
        app: &App,
        conversation: ConversationId,
        action: Option<ActionId>,
        reversal: Option<Reversal>,
    ) -> Result<()> {
        if action.is_none() && reversal.is_none() {
            return Ok(());
        }
        if let (Some(earlier), Some(action)) = (self.action, action) {
            app.store.write(|tx| history::join(tx, earlier, action))?;
        }
        self.action = action.or(self.action);
        self.after = history::last_action(&app.store)?;
        reversal.into_iter().for_each(|reversal| self.push(reversal));
        self.id = Some(memory::database(app)?.write(|tx| deeds::save(tx, self.id, conversation, self))?);
        Ok(())
    }
}

/// Content that is kept in hex, if it is text.
pub(super) fn as_text(content: &str) -> Option<String> {
    String::from_utf8(hex::decode(content).ok()?).ok()
}

/// A file's content in hex, if there is such a file.
pub(super) fn content(path: &Path) -> Result<Option<String>> {
    path.is_file().then(|| files::read_bytes(path, FILE_BYTES).map(hex::encode)).transpose()
}

pub(super) fn fingerprint(content: Option<&str>) -> Option<String> {
    content.map(|content| text::short_hash(&[content]))
}

/// Whether the deed with this handle has been taken back.
pub(super) fn is_undone(app: &App, handle: ActionId) -> Result<bool> {
    memory::read(app, |db| deeds::is_undone(db, handle.0.saturating_neg()))
}

/// Undoes the deed that `action` stands for, or that is the owner's last change. None if it is no deed.
pub(super) fn undo(
    app: &App,
    action: Option<ActionId>,
    on_findings: impl FnOnce(ActionId) -> Result<Undone>,
) -> Result<Option<Undone>> {
    if action.is_some_and(|action| action.0 > 0) {
        return Ok(None);
    }
    let found = memory::read(app, |db| deeds::find::<Deed>(db, action.map(|action| action.0.saturating_neg())))?;
    let (id, deed) = match found {
        None if action.is_some() => return Err(Error::refused("That has been undone already.")),
        Some((_, deed)) if action.is_none() && history::last_action(&app.store)? > deed.after => return Ok(None),
        None => return Ok(None),
        Some(found) => found,
    };
    let mut undone = match deed.action {
        Some(action) if !history::of_action(&app.store, action)?.is_empty() => on_findings(action)?,
        _ => Undone::default(),
    };
    for reversal in deed.reversals.iter().rev() {
        let line = reverse(app, reversal)?;
        (undone.any, undone.partly) = (undone.any || line.is_some(), undone.partly || line.is_none());
        let line = line.map_or_else(|| set_aside(app, reversal), |line| Ok(Some(line)))?;
        undone.others.extend(line.filter(|line| !undone.others.contains(line)));
    }
    memory::database(app)?.write(|tx| deeds::delete(tx, id))?;
    Ok(Some(Undone { verb: "the assistant's changes".into(), ..undone }))
}

/// Says what it took back, in words for any surface. What has changed again since is left.
fn reverse(app: &App, reversal: &Reversal) -> Result<Option<String>> {
    match reversal {
        Reversal::Note { path, entry } => {
            // Not decoded, so that a byte order mark stays.
            let Ok(Ok(mut note)) = files::read_bytes(path, files::NOTE).map(String::from_utf8) else { return Ok(None) };
            let forms = [entry.clone(), entry.replace('\n', "\r\n")];
            let place = forms.iter().find_map(|form| note.rfind(form).map(|start| start..start + form.len()));
            let Some(place) = place else { return Ok(None) };
            note.replace_range(place, "");
            rewrite(path, note.as_bytes()).map(|()| Some("An entry is out of the daily note.".into()))
        }
        Reversal::Fact { added, replaced } => app.store.write(|tx| {
            let Some(fact) = facts::find(&tx, added)?.filter(|fact| fact.is_current()) else { return Ok(None) };
            facts::invalidate(tx, fact, app.now())?;
            if let Some(former) = replaced.as_ref().map(|id| facts::find(&tx, id)).transpose()?.flatten() {
                facts::record(tx, former.statement, former.valid, app.now())?;
            }
            Ok(Some("A fact is as it was.".into()))
        }),
        Reversal::Memory { added, replaced } => memory::database(app)?.write(|tx| {
            shelf::erase(tx, added.as_slice())?;
            if let Some(former) = replaced.map(|id| shelf::find(&tx, id)).transpose()?.flatten() {
                shelf::keep(tx, former.id, app.now())?;
            }
            Ok(Some("The memory is as it was.".into()))
        }),
        Reversal::File { path, before, after } => {
            let is_where_it_was = path.canonicalize().is_ok_and(|real| real == *path);
            if !is_where_it_was || fingerprint(content(path).unwrap_or_default().as_deref()) != *after {
                return Ok(None);
            }
            match before {
                Some(before) => rewrite(path, &decoded(before)?)?,
                None => fs::remove_file(path).on_path("remove", path)?,
            }
            let state = if before.is_some() { "as it was" } else { "removed" };
            Ok(Some(format!("{} is {state}.", path.file_name().unwrap_or_default().display())))
        }
    }
}

/// Saves the former content of a file that was left as it is, since no other copy may exist.
fn set_aside(app: &App, reversal: &Reversal) -> Result<Option<String>> {
    let Reversal::File { path, before: Some(before), .. } = reversal else { return Ok(None) };
    let name = path.file_name().unwrap_or_default();
    let copy = filing::save(&app.home.root().join("undone").join(name), &decoded(before)?)?;
    Ok(Some(format!("What {} held before is in {}.", name.display(), copy.display())))
}

fn decoded(content: &str) -> Result<Vec<u8>> {
    hex::decode(content).map_err(|_| Error::failed("The copy is damaged."))
}

/// Replaces a file of the owner's, which keeps its permissions.
fn rewrite(path: &Path, content: &[u8]) -> Result<()> {
    let permissions = path.metadata().on_path("read", path)?.permissions();
    files::replace(path, content, Durability::Synced)?;
    fs::set_permissions(path, permissions).on_path("write", path)
}
