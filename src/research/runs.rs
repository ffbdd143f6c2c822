//! The record of what each run of a job found.

use std::collections::HashSet;
use std::path::PathBuf;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Claim, Novelty};
use super::items::{self, Item};
use super::sources::{self, Failure};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Finding, FindingId, ItemId, Kind, Privacy, sql_as_json, text, words};
use crate::store::{Journal, Sql, Tx, findings};

const FAILED: &str = "Could not read ";
/// How many claims, items and failures a finding names.
const NAMED: usize = 5;
/// How many answers a new one is held against.
const REMEMBERED: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub job: String,
    pub at: Timestamp,
    pub question: String,
    pub domain: String,
    pub private: bool,
    /// How many the job had.
    pub sources: usize,
    pub failures: Vec<Failure>,
    /// Its items are the job's after the first and up to the second.
    pub range: (ItemId, ItemId),
    pub items: usize,
    /// None if no model was asked.
    pub answer: Option<Answer>,
    pub note: PathBuf,
    pub finding: FindingId,
}

sql_as_json!(Run);

impl Run {
    /// Whether it found anything really new.
    pub fn has_news(&self) -> bool {
        self.items > 0 || !self.news().is_empty()
    }

    /// The claims that stand.
    fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.answer.iter().flat_map(|answer| answer.standing(self.sources > 0))
    }

    /// The claims that stand and were not made before.
    pub fn news(&self) -> Vec<String> {
        let mark = if self.sources > 0 { "" } else { " (no source)" };
        self.claims()
            .filter(|claim| claim.novelty != Novelty::Known)
            .map(|claim| format!("{}{mark}", claim.text))
            .collect()
    }

    pub fn remarks(&self) -> &[String] {
        self.answer.as_ref().map_or(&[], |answer| &answer.remarks)
    }

    /// Whether no source, or in a job without sources no model, gave anything.
    pub fn came_to_nothing(&self) -> bool {
        let unanswered = self.answer.as_ref().is_none_or(|answer| answer.models.is_empty());
        self.items == 0 && if self.sources > 0 { self.failures.len() == self.sources } else { unanswered }
    }

    /// One sentence, which holds no word of the question or the sources.
    pub fn outcome(&self) -> String {
        let failed = format!("{} of {} could not be read", self.failures.len(), words::count(self.sources, "source"));
        match (self.items, self.failures.is_empty()) {
            (0, false) => format!("{failed}, so there may be news."),
            (items, false) => format!("{}, and {failed}.", words::count(items, "new item")),
            (0, true) if self.came_to_nothing() => "No model answered.".into(),
            (0, true) if self.has_news() => "A new answer.".into(),
            (0, true) => "Nothing new.".into(),
            (items, true) => format!("{}.", words::count(items, "new item")),
        }
    }

    pub fn load_items(&self, db: &Connection) -> Result<Vec<Item>> {
        items::between(db, &self.job, self.range.0, self.range.1)
    }
}

fn read(row: &Row) -> rusqlite::Result<Run> {
    row.get(0)
}

pub fn last(db: &Connection, job: &str) -> Result<Option<Run>> {
    db.first("SELECT report FROM research_runs WHERE job = ? ORDER BY id DESC LIMIT 1", [job], read)
}

/// What a job's models have said so far.
#[derive(Debug, Default)]
pub struct Earlier {
    /// When they last made a claim that stood.
    pub at: Option<Timestamp>,
    /// The claims that no later one replaced, newest first.
    pub claims: Vec<String>,
}

/// It reaches past the last answer, or a claim that skipped a run would be news again.
pub fn earlier(db: &Connection, job: &str, question: &str) -> Result<Earlier> {
    let sql = "SELECT report FROM research_runs WHERE job = ? AND news AND report ->> 'question' = ? \
        AND json_array_length(report, '$.answer.claims') > 0 ORDER BY id DESC LIMIT ?";
    let (mut earlier, mut passed) = (Earlier::default(), HashSet::new());
    for run in db.all(sql, (job, question, REMEMBERED), read)? {
        for claim in run.claims() {
            earlier.at.get_or_insert(run.at);
            if passed.insert(claim.text.clone()) {
                earlier.claims.push(claim.text.clone());
            }
            if let Novelty::Replaces(old) = &claim.novelty {
                passed.insert(old.clone());
            }
        }
    }
    Ok(earlier)
}

/// The finding that a job's next run builds on: that of its last run, or one that an import or a removed job left.
pub fn finding(db: &Connection, job: &str, question: &str) -> Result<Option<Finding>> {
    if let Some(last) = last(db, job)? {
        return findings::find(db, last.finding);
    }
    let left = "WHERE kind = 'watch' AND title = ? AND closed_at IS NULL \
        AND id NOT IN (SELECT report ->> 'finding' FROM research_runs)";
    Ok(findings::select(db, left, [title(question)])?.pop())
}

fn title(question: &str) -> String {
    format!("Research: {}", text::one_line(question, 300))
}

pub fn since(db: &Connection, since: Timestamp, until: Timestamp) -> Result<Vec<Run>> {
    db.all("SELECT report FROM research_runs WHERE at BETWEEN ? AND ? ORDER BY id", [since, until], read)
}

/// Stores a run and brings its finding up to date. `items` are its own, best first.
pub fn commit(journal: &Journal<'_>, run: &mut Run, items: &[Item]) -> Result<()> {
    run.finding = report(journal, run, items)?;
    // Of the runs that found nothing, only the latest says anything.
    journal.tx.run("DELETE FROM research_runs WHERE job = ? AND NOT news", [&run.job])?;
    let sql = "INSERT INTO research_runs VALUES (NULL, ?, ?, ?, ?, FALSE, ?)";
    journal.tx.run(sql, params![run.job, run.at, run.range.1, run.has_news(), *run]).map(drop)
}

/// Updates the job's finding. One that the owner closed stays closed, and only news raises another.
fn report(journal: &Journal<'_>, run: &Run, items: &[Item]) -> Result<FindingId> {
    let (title, current) = (title(&run.question), finding(&journal.tx, &run.job, &run.question)?);
    let mut finding = match &current {
        Some(open) if !open.status.is_closed() => Finding { title, ..open.clone() },
        Some(closed) if !run.has_news() => return Ok(closed.id),
        _ => {
            let mut key = format!("research:{}", run.job);
            let mut before = current.as_ref().map(|closed| closed.id);
            while let Some(id) = before.take().or(findings::by_key(&journal.tx, &key)?.map(|taken| taken.id)) {
                key = format!("research:{}:after-{id}", run.job);
            }
            let (key, tags) = (Some(key), vec!["research".into()]);
            Finding { key, tags, kind: Kind::Watch, urgency: 2, severity: 2, ..Finding::task(title, run.at) }
        }
    };
    finding.domain.clone_from(&run.domain);
    finding.details.untrusted = true;
    if run.private && !journal.config.privacy.is_private(&finding) {
        finding.add_tag(Privacy::TAG);
    }
    finding.evidence.retain(|line| !run.has_news() && !line.starts_with(FAILED));
    if run.has_news() {
        finding.evidence.push(format!("{}: {}", run.at.day(journal.moment.zone), run.outcome()));
        finding.evidence.extend(run.news().into_iter().take(NAMED));
        let line =
            |item: &Item| format!("{} {}", item.title, item.url.as_deref().unwrap_or_default()).trim().to_owned();
        finding.evidence.extend(items.iter().take(NAMED).map(line));
        finding.evidence.push(format!("Note: {}", run.note.display()));
    }
    finding.evidence.extend(run.failures.iter().take(NAMED).map(|failure| format!("{FAILED}{failure}")));
    match current.filter(|current| current.id == finding.id) {
        Some(stored) => journal.update_from(&stored, finding).map(|(finding, _)| finding.id),
        None => journal.add(finding, "added").map(|finding| finding.id),
    }
}

/// Erases what a job has seen and found. Its notes and findings stay.
pub fn forget(tx: Tx<'_>, job: &str) -> Result<()> {
    items::forget(tx, job)?;
    sources::keep_only(tx, job, &[])?;
    tx.run("DELETE FROM research_runs WHERE job = ?", [job]).map(drop)
}
