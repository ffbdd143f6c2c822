//! Consolidating memories, in a way that can be taken back. A dream rewrites nothing: it adds merges, and retires.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Memory, MemoryId, Status, lessons, shelf};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{terms, text};
use crate::store::{Tx, marks};

const DREAMS: &str = "dreams";
/// How many dreams can be undone in turn.
const REMEMBERED: usize = 30;

#[derive(Clone, Debug)]
pub enum Step {
    Merge { parts: Vec<MemoryId>, text: String },
    Retire { id: MemoryId, reason: String },
}

/// What a dream did. It holds numbers alone, so erasing a memory leaves nothing here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dream {
    pub added: Vec<MemoryId>,
    /// Each with its status before.
    pub retired: Vec<(MemoryId, Status)>,
}

pub fn has_news(db: &Connection) -> Result<bool> {
    Ok(marks::get(db, shelf::NEWS)?.unwrap_or(false))
}

/// The active memories, in the sets within which they may be merged.
pub fn circles(memories: &[Memory]) -> Vec<Vec<&Memory>> {
    let mut circles: BTreeMap<_, Vec<&Memory>> = BTreeMap::new();
    for memory in memories.iter().filter(|memory| memory.status == Status::Active) {
        let circle = (memory.scope.to_string().to_lowercase(), memory.sensitivity, memory.kind == super::Kind::Lesson);
        circles.entry(circle).or_default().push(memory);
    }
    circles.into_values().collect()
}

/// What needs no judgement: merging what differs only in its word forms and articles.
pub fn plain_steps(circle: &[&Memory]) -> Vec<Step> {
    let gist = |text: &str| {
        let words = text.split(' ').map(|word| word.trim_end_matches(['.', ',', '!']).to_lowercase());
        let telling = words.filter(|word| !["a", "an", "the", "please"].contains(&word.as_str()));
        telling.map(|word| terms::stem(&word)).collect::<Vec<_>>()
    };
    let mut alike: BTreeMap<Vec<String>, Vec<&Memory>> = BTreeMap::new();
    circle.iter().for_each(|memory| alike.entry(gist(&memory.text)).or_default().push(memory));
    let merge = |same: Vec<&Memory>| {
        let text = same.last().filter(|_| same.len() > 1)?.text.clone();
        Some(Step::Merge { parts: same.iter().map(|memory| memory.id).collect(), text })
    };
    alike.into_values().filter_map(merge).collect()
}

/// Takes the steps that still make sense, retires stale lessons, and records all that as one dream.
/// `complete` says that all news has been looked at.
pub fn apply(tx: Tx<'_>, steps: Vec<Step>, complete: bool, now: Timestamp) -> Result<Dream> {
    let mut dream = Dream::default();
    for step in steps {
        match step {
            Step::Merge { parts, text } => merge(tx, parts, &text, &mut dream)?,
            Step::Retire { id, reason } if active(&tx, id)?.is_some() => {
                shelf::retire(tx, id, &text::one_line(&reason, 200))?;
                dream.retired.push((id, Status::Active));
            }
            Step::Retire { .. } => {}
        }
    }
    let mut stale = shelf::all(&tx)?;
    stale.retain(|memory| lessons::is_stale(memory, now));
    dream.retired.extend(stale.iter().map(|memory| (memory.id, memory.status)));
    lessons::prune(tx, stale, now)?;
    if !dream.retired.is_empty() {
        let mut dreams: Vec<Dream> = marks::get(&tx, DREAMS)?.unwrap_or_default();
        dreams.push(dream.clone());
        marks::set(tx, DREAMS, &&dreams[dreams.len().saturating_sub(REMEMBERED)..])?;
    }
    if complete {
        marks::clear(tx, shelf::NEWS)?;
    }
    Ok(dream)
}

fn active(db: &Connection, id: MemoryId) -> Result<Option<Memory>> {
    Ok(shelf::find(db, id)?.filter(|memory| memory.status == Status::Active))
}

fn merge(tx: Tx<'_>, mut ids: Vec<MemoryId>, text: &str, dream: &mut Dream) -> Result<()> {
    ids.sort_unstable();
    ids.dedup();
    let parts = ids.iter().map(|id| active(&tx, *id)).collect::<Result<Option<Vec<Memory>>>>()?.unwrap_or_default();
    let [first, .., last] = &parts[..] else { return Ok(()) };
    let worded = first.origins.first().map(|it| Memory::new(last.kind, last.scope.clone(), text, it.clone()));
    let Some(Ok(worded)) = worded else { return Ok(()) };
    let mut merged = Memory { origins: Vec::new(), occurrences: 0, merged_from: ids, ..worded };
    parts.iter().for_each(|part| merged.absorb(part));
    let merged = shelf::insert(tx, merged)?.id;
    for part in &parts {
        shelf::retire(tx, part.id, &format!("It was merged into {merged}."))?;
        dream.retired.push((part.id, Status::Active));
    }
    dream.added.push(merged);
    Ok(())
}

/// Takes the last dream back, and gives the memories that return.
pub fn undo(tx: Tx<'_>, now: Timestamp) -> Result<Vec<Memory>> {
    let mut dreams: Vec<Dream> = marks::get(&tx, DREAMS)?.unwrap_or_default();
    let dream = dreams.pop().ok_or_else(|| Error::refused("There is no dream to undo."))?;
    marks::set(tx, DREAMS, &dreams)?;
    // The parts of a merge that has been corrected since are as wrong as it was.
    let mut overruled = Vec::new();
    for id in &dream.added {
        match shelf::find(&tx, *id)? {
            Some(merge) if merge.status == Status::Retired && dream.retired.iter().all(|(part, _)| part != id) => {
                overruled.extend(merge.merged_from);
            }
            _ => shelf::delete(tx, *id)?,
        }
    }
    let mut returned = Vec::new();
    for (id, status) in dream.retired.into_iter().filter(|(id, _)| !overruled.contains(id)) {
        if let Some(memory) = shelf::find(&tx, id)?.filter(|memory| memory.status == Status::Retired) {
            // Else the next dream would retire a stale one again.
            let memory = Memory { status, reason: None, ..memory };
            let confirmed = if lessons::is_stale(&memory, now) { now } else { memory.confirmed };
            returned.push(Memory { confirmed, ..memory });
        }
    }
    returned.iter().try_for_each(|memory| shelf::save(tx, memory))?;
    Ok(returned)
}
