//! Keys for the tasks of files that have no ids, which hold when a file is renamed, reordered or ticked.
//!
//! A key is `format:list:title:wording:n`, the middle three being hashes of what was first imported.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use rusqlite::Connection;

use super::Item;
use crate::clock::When;
use crate::error::Result;
use crate::model::{Finding, text};
use crate::store::findings::{self, Condition};

/// What tells one task of a list from another.
struct Mark {
    title: String,
    wording: String,
    due: Option<When>,
    /// The source, rather than the owner, says so.
    closed: bool,
}

struct Known {
    key: String,
    domain: String,
    mark: Mark,
}

/// The keys of a file's items, in their order.
pub struct Names {
    pub keys: Vec<String>,
    /// Where the file is a list that came before under another name, the domain of its first task.
    pub renamed_from: Option<String>,
}

fn hash(text: &str, digits: usize) -> String {
    text::short_hash(&[text])[..digits].to_owned()
}

/// Gives each item the key of the stored task that it stands for, or a new one.
/// With `may_be_renamed`, a list of another name that has mostly the same titles is this list.
pub fn name_items(
    db: &Connection,
    (format, list): (&str, &str),
    may_be_renamed: bool,
    items: impl Iterator<Item = Item>,
) -> Result<Names> {
    let mark = |Item { finding, wording, .. }| Mark {
        title: hash(&finding.title, 12),
        wording: hash(&wording, 6),
        due: finding.due,
        closed: finding.status.is_closed(),
    };
    let marks: Vec<Mark> = items.map(mark).collect();
    let mut lists = known_lists(db, format)?;
    let own_name = hash(list, 8);
    let former = if may_be_renamed && !lists.contains_key(&own_name) { former_name(&lists, &marks) } else { None };
    let list = former.as_ref().unwrap_or(&own_name);
    let known = lists.remove(list).unwrap_or_default();

    let mut taken: HashSet<String> = known.iter().map(|task| task.key.clone()).collect();
    let mut copies: HashMap<(&str, &str), usize> = HashMap::new();
    let mut keys = Vec::new();
    for (mark, twin) in marks.iter().zip(pair(&marks, &known)) {
        let copy = copies.entry((&mark.title, &mark.wording)).or_default();
        keys.push(match twin {
            Some(twin) => known[twin].key.clone(),
            None => loop {
                *copy += 1;
                let key = format!("{format}:{list}:{}:{}:{copy}", mark.title, mark.wording);
                if !taken.remove(&key) {
                    break key;
                }
            },
        });
    }
    Ok(Names { keys, renamed_from: former.and(known.into_iter().next()).map(|task| task.domain) })
}

fn known_lists(db: &Connection, format: &str) -> Result<BTreeMap<String, Vec<Known>>> {
    let mut lists: BTreeMap<String, Vec<Known>> = BTreeMap::new();
    let mut condition = Condition::default();
    condition.and(
        "id IN (SELECT id FROM findings WHERE key > ? AND key < ?)",
        [":", ";"].map(|end| format!("{format}{end}").into()),
    );
    findings::each(db, &condition, |Finding { key, domain, due, status, details, .. }| {
        let key = key.unwrap_or_default();
        if let [_, list, title, wording, _] = key.split(':').collect::<Vec<_>>()[..] {
            let closed = status.is_closed() && !details.edited.contains("status");
            let mark = Mark { title: title.into(), wording: wording.into(), due, closed };
            lists.entry(list.into()).or_default().push(Known { key, domain, mark });
        }
        Ok(())
    })?;
    Ok(lists)
}

/// The list that shares most of its titles with these, or of which one holds the other.
fn former_name(lists: &BTreeMap<String, Vec<Known>>, marks: &[Mark]) -> Option<String> {
    let titles: HashSet<&str> = marks.iter().map(|mark| mark.title.as_str()).collect();
    let overlaps = lists.iter().filter_map(|(name, known)| {
        let theirs: HashSet<&str> = known.iter().map(|task| task.mark.title.as_str()).collect();
        let shared = titles.intersection(&theirs).count();
        let (fewer, more) = (titles.len().min(theirs.len()), titles.len().max(theirs.len()));
        (2 * shared > more || shared == fewer && shared >= 3).then_some((shared, name))
    });
    overlaps.max().map(|(_, name)| name.clone())
}

/// For each mark, the known task of the same title that is most like it.
fn pair(marks: &[Mark], known: &[Known]) -> Vec<Option<usize>> {
    type Likeness<'a> = Option<(&'a str, Option<When>, bool)>;
    let rounds: [for<'a> fn(&'a Mark, bool) -> Likeness<'a>; 4] = [
        |mark, _| Some((&mark.wording, None, false)),
        |mark, _| Some(("", mark.due, mark.closed)),
        |mark, _| Some(("", mark.due, false)),
        // A finished task that is back with another date is a new one.
        |mark, is_known| (!(is_known && mark.closed)).then_some(("", None, false)),
    ];
    let (mut twins, mut paired) = (vec![None; marks.len()], vec![false; known.len()]);
    for likeness in rounds {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, Known { mark, .. }) in known.iter().enumerate().filter(|(index, _)| !paired[*index]) {
            free.entry((&mark.title, likeness(mark, true))).or_default().push_back(index);
        }
        for (mark, twin) in marks.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
            *twin = free.get_mut(&(&mark.title, likeness(mark, false))).and_then(VecDeque::pop_front);
            twin.iter().for_each(|index| paired[*index] = true);
        }
    }
    twins
}
