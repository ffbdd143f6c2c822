//! Keys for the tasks of files that have no ids, which hold when a file is renamed, reordered or ticked.
//!
//! A key is `format:list:title:wording:n`, the middle three being hashes of what was first imported.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use chrono_tz::Tz;
use rusqlite::Connection;

use super::Item;
use crate::clock::When;
use crate::error::Result;
use crate::model::{Details, Finding, FindingId, Status, text};
use crate::store::Journal;
use crate::store::findings::{self, Condition};

/// What tells one task of a list from another.
struct Mark {
    title: String,
    wording: String,
    due: Option<When>,
    closed: bool,
}

struct Known {
    id: FindingId,
    key: String,
    domain: String,
    /// For a series that went on in Lodge, with the state of its latest occurrence.
    mark: Mark,
    is_owners_closing: bool,
    is_let_go: bool,
    has_gone_on: bool,
    /// The owner has given it another date, so its line's is not known.
    is_moved: bool,
}

impl Known {
    /// Whether a line is the source's own tick of an occurrence that Lodge is past.
    fn is_past(&self, line: &Mark) -> bool {
        let days = [line.due, self.mark.due].map(|due| due.map(|due| due.begins(Tz::UTC)));
        let is_behind = matches!(days, [Some(line), Some(own)] if line < own || line == own && self.mark.closed);
        line.closed && is_behind
    }
}

/// The keys of a file's items, in their order.
#[derive(Debug, Default)]
pub struct Names {
    pub keys: Vec<String>,
    /// The positions of the items that only repeat what was ticked in Lodge.
    pub(super) echoes: Vec<usize>,
    /// What the owner closed, and the list no longer has open. If it comes again, it is a new task.
    pub(super) let_go: Vec<FindingId>,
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
    let series: HashMap<&str, usize> =
        known.iter().zip(0..).filter(|(task, _)| task.has_gone_on).map(|(task, at)| (&*task.mark.title, at)).collect();
    let past = |mark: &Mark| series.get(&*mark.title).copied().filter(|series| known[*series].is_past(mark));
    let twins = pair(&marks, &known, |mark| past(mark).is_some());
    let open: HashSet<usize> =
        marks.iter().zip(&twins).filter_map(|(mark, twin)| twin.filter(|_| !mark.closed)).collect();
    let is_let_go = |(task, at): &(&Known, usize)| {
        // An empty file is likelier to be half synced than done with.
        task.is_owners_closing && !task.is_let_go && !open.contains(at) && !marks.is_empty()
    };
    let let_go = known.iter().zip(0..).filter(is_let_go).map(|(task, _)| task.id).collect();
    let (mut keys, mut echoes) = (Vec::new(), Vec::new());
    for (mark, twin) in marks.iter().zip(twins) {
        let copy = copies.entry((&mark.title, &mark.wording)).or_default();
        let twin = twin.or_else(|| past(mark));
        echoes.extend(twin.filter(|twin| Some(*twin) == past(mark)).map(|_| keys.len()));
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
    Ok(Names { keys, echoes, let_go, renamed_from: former.and(known.first()).map(|task| task.domain.clone()) })
}

pub(super) fn let_go(journal: &Journal<'_>, id: FindingId) -> Result<()> {
    let mark = |finding: &mut Finding| {
        finding.details.edited.insert(Details::LET_GO.into());
        Ok(())
    };
    journal.change(id, "closed or removed at the source", mark).map(drop)
}

fn known_lists(db: &Connection, format: &str) -> Result<BTreeMap<String, Vec<Known>>> {
    let mut lists: BTreeMap<String, Vec<Known>> = BTreeMap::new();
    let (mut condition, range) = (Condition::default(), [":", ";"].map(|end| format!("{format}{end}")));
    let latest = findings::latest_occurrences(db, &range)?;
    condition.and("id IN (SELECT id FROM findings WHERE key > ? AND key < ?)", range.map(Into::into));
    findings::each(db, &condition, |Finding { id, key, domain, due, status, details, .. }| {
        let key = key.unwrap_or_default();
        if let [_, list, title, wording, _] = key.split(':').collect::<Vec<_>>()[..] {
            let later = latest.get(&key).filter(|_| status == Status::Done);
            let (due, closed) =
                later.map_or((due, status.is_closed()), |later| (later.slot(), later.status.is_closed()));
            let mark = Mark { title: title.into(), wording: wording.into(), due, closed };
            let [is_owners_closing, is_let_go] =
                ["status", Details::LET_GO].map(|field| closed && details.edited.contains(field));
            let (has_gone_on, is_moved) = (later.is_some(), is_owners_closing && details.edited.contains("due"));
            lists.entry(list.into()).or_default().push(Known {
                id,
                key,
                domain,
                mark,
                is_owners_closing,
                is_let_go,
                has_gone_on,
                is_moved,
            });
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
fn pair(marks: &[Mark], known: &[Known], is_past: impl Fn(&Mark) -> bool) -> Vec<Option<usize>> {
    type Likeness<'a> = Option<(&'a str, Option<When>, bool)>;
    // The second argument is the known task that the mark is of.
    let rounds: [for<'a> fn(&'a Mark, Option<&Known>) -> Likeness<'a>; 5] = [
        |mark, task| task.is_none_or(|task| !task.is_let_go).then_some((&mark.wording, None, false)),
        |mark, task| {
            Some(("", mark.due, mark.closed && task.is_none_or(|task| task.is_let_go || !task.is_owners_closing)))
        },
        |mark, task| task.is_none_or(|task| !task.is_let_go).then_some(("", mark.due, false)),
        |mark, task| task.is_none_or(|task| task.is_moved).then_some(("", None, mark.closed)),
        // A finished task that is back with another date is a new one.
        |_, task| {
            task.is_none_or(|task| !task.mark.closed || (task.has_gone_on || task.is_moved) && !task.is_let_go)
                .then_some(("", None, false))
        },
    ];
    let (mut twins, mut paired) = (vec![None; marks.len()], vec![false; known.len()]);
    for (round, likeness) in rounds.into_iter().enumerate() {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, task) in known.iter().enumerate().filter(|(index, _)| !paired[*index]) {
            free.entry((&task.mark.title, likeness(&task.mark, Some(task)))).or_default().push_back(index);
        }
        let is_last = round + 1 == rounds.len();
        for (mark, twin) in
            marks.iter().zip(&mut twins).filter(|(mark, twin)| twin.is_none() && !(is_last && is_past(mark)))
        {
            *twin = free.get_mut(&(&mark.title, likeness(mark, None))).and_then(VecDeque::pop_front);
            twin.iter().for_each(|index| paired[*index] = true);
        }
    }
    twins
}
