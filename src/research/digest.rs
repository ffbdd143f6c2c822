//! Gathering runs into a digest, in which no story comes twice.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use chrono_tz::Tz;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::items::{self, Item};
use super::runs::Run;
use super::sources::Failure;
use super::{note, rank};
use crate::clock::{Moment, Timestamp};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::model::text::for_markdown;
use crate::model::{DigestId, FindingId, ItemId};
use crate::store::{Sql, Tx, marks};

/// How soon the same failure is a reason for a digest again.
const REMINDER: TimeDelta = TimeDelta::days(7);

/// One job's part of a digest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    pub job: String,
    pub question: String,
    pub domain: String,
    pub private: bool,
    pub finding: FindingId,
    pub at: Timestamp,
    pub note: PathBuf,
    pub count: usize,
    /// The claims that are new.
    pub news: Vec<String>,
    /// Those of its latest run.
    pub failures: Vec<Failure>,
    pub remarks: Vec<String>,
}

/// A digest with its items, best first in each section.
#[derive(Clone, Debug)]
pub struct Gathered {
    pub since: Timestamp,
    pub sections: Vec<(Section, Vec<Item>)>,
}

/// A digest that was sent.
#[derive(Clone, Debug)]
pub struct Digest {
    pub id: DigestId,
    pub sections: Vec<Section>,
    /// Each with its section's place. The jobs take turns, so that a busy one hides no other.
    pub items: Vec<(ItemId, usize)>,
    /// How many of them have been sent.
    pub shown: usize,
}

/// The runs that no digest has had, with their numbers.
pub fn waiting(db: &Connection, job: Option<&str>) -> Result<(Vec<i64>, Vec<Run>)> {
    let sql = "SELECT id, report FROM research_runs WHERE NOT digested AND job = coalesce(?, job) ORDER BY id";
    Ok(db.all(sql, [job], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Run>(1)?)))?.into_iter().unzip())
}

/// Whether an earlier digest had this story from another job.
pub fn was_sent(db: &Connection, item: &Item) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM research_items AS other INDEXED BY research_items_by_story \
        WHERE story = ? AND job != ? AND EXISTS (SELECT 1 FROM research_runs \
        WHERE job = other.job AND digested AND through >= other.id AND NOT report ->> 'private'))";
    db.value(sql, (item.story, &item.job))
}

/// Gathers runs by job. A story that several jobs found goes to the first, and one that is `stale` to none.
pub fn gather(
    db: &Connection,
    runs: &[Run],
    since: Timestamp,
    stale: impl Fn(&Item) -> Result<bool>,
) -> Result<Gathered> {
    let (feedback, mut stories, mut sections) = (items::feedback(db)?, HashSet::new(), Vec::new());
    let mut runs: Vec<&Run> = runs.iter().collect();
    runs.sort_by_key(|run| &run.job);
    let mut by_job: Vec<&[&Run]> = runs.chunk_by(|one, other| one.job == other.job).collect();
    // A private job must not take a story from one that may show it.
    by_job.sort_by_key(|own| own.iter().any(|run| run.private));
    for own in by_job {
        let Some(latest) = own.last() else { continue };
        let mut items = Vec::new();
        for run in own {
            for item in run.load_items(db)? {
                if !stale(&item)? && stories.insert(item.story) {
                    items.push(item);
                }
            }
        }
        rank::order(&mut items, &latest.question, &feedback);
        let main = own.iter().rfind(|run| run.has_news()).unwrap_or(latest);
        let section = Section {
            job: latest.job.clone(),
            question: latest.question.clone(),
            domain: latest.domain.clone(),
            private: own.iter().any(|run| run.private),
            finding: latest.finding,
            at: main.at,
            note: main.note.clone(),
            count: items.len(),
            news: own.iter().rev().flat_map(|run| run.news()).collect(),
            failures: latest.failures.clone(),
            remarks: main.remarks().to_vec(),
        };
        if section.has_news() || !section.failures.is_empty() || latest.came_to_nothing() {
            sections.push((section, items));
        }
    }
    Ok(Gathered { since, sections })
}

impl Section {
    fn has_news(&self) -> bool {
        self.count > 0 || !self.news.is_empty()
    }

    fn failing(&self) -> Vec<String> {
        self.failures.iter().map(|failure| failure.source.clone()).collect()
    }
}

impl Gathered {
    /// Whether it has news, or a failure that the owner has not heard of lately.
    pub fn is_worth_sending(&self, db: &Connection, now: Timestamp) -> Result<bool> {
        for (section, _) in &self.sections {
            let told: Option<(Vec<String>, Timestamp)> = marks::get(db, &told_mark(&section.job))?;
            let is_known =
                |source: &String| told.as_ref().is_some_and(|(all, at)| all.contains(source) && now - *at < REMINDER);
            if section.has_news() || !section.failing().iter().all(is_known) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// In agent-bober's shape, with the items added.
    pub fn json(&self, moment: Moment) -> Value {
        let time = |at: Timestamp| at.whole_seconds().rfc3339(moment.zone);
        let runs = self.sections.iter().map(|(section, items)| {
            json!({
                "job": section.job,
                "title": format!("Research — {}", section.question),
                "topFinding": section.news.first().or(items.first().map(|item| &item.title)),
                "generatedAt": time(section.at),
                "source": section.note,
                "private": section.private,
                "answer": section.news,
                "items": items.iter().map(|item| item.json(moment.zone)).collect::<Vec<_>>(),
                "failures": section.failures,
                "remarks": section.remarks,
            })
        });
        let now = time(moment.now);
        json!({"since": time(self.since), "now": now, "generatedAt": now, "runs": runs.collect::<Vec<_>>()})
    }

    fn markdown(&self, zone: Tz, now: Timestamp) -> String {
        let mut text = format!("# Research digest, {}\n", now.day(zone));
        for (section, items) in &self.sections {
            let note = for_markdown(&section.note.to_string_lossy());
            let _ = writeln!(text, "\n## {}\n\nNote: {note}\n", for_markdown(&section.question));
            let said = section.news.iter().chain(&section.remarks).map(|line| format!("- {}", for_markdown(line)));
            let lines =
                section.failures.iter().map(note::failure_line).chain(said).chain(note::item_lines(items, zone));
            lines.for_each(|line| _ = writeln!(text, "{line}"));
        }
        text
    }

    /// Writes it as Markdown and as JSON, and gives the two paths.
    pub fn save(&self, folder: &Path, name: &str, moment: Moment) -> Result<[PathBuf; 2]> {
        files::private_folder(folder)?;
        let [markdown, json] = ["md", "json"].map(|ending| folder.join(format!("{name}.{ending}")));
        files::replace(&markdown, self.markdown(moment.zone, moment.now).as_bytes(), Durability::Synced)?;
        files::replace(&json, &serde_json::to_vec_pretty(&self.json(moment))?, Durability::Synced)?;
        Ok([markdown, json])
    }

    /// Stores it as sent, with the items of the sections that `may_show` lets through.
    pub fn store(&self, tx: Tx<'_>, may_show: impl Fn(&Section) -> bool, now: Timestamp) -> Result<Digest> {
        let mut turns = Vec::new();
        for (place, (section, items)) in self.sections.iter().enumerate() {
            marks::set(tx, &told_mark(&section.job), &(section.failing(), now))?;
            if may_show(section) {
                turns.extend(items.iter().enumerate().map(|(turn, item)| (turn, place, item.id)));
            }
        }
        turns.sort_unstable();
        let items: Vec<(ItemId, usize)> = turns.into_iter().map(|(_, place, item)| (item, place)).collect();
        let sections: Vec<Section> = self.sections.iter().map(|(section, _)| section.clone()).collect();
        let stored = (now, serde_json::to_string(&sections)?, serde_json::to_string(&items)?);
        tx.run("INSERT INTO research_digests VALUES (NULL, ?, 0, ?, ?)", stored)?;
        Ok(Digest { id: DigestId(tx.last_insert_rowid()), sections, items, shown: 0 })
    }
}

fn told_mark(job: &str) -> String {
    format!("research-told:{job}")
}

/// Marks runs as dealt with. It fails if another digest has taken one since they were read.
pub fn take(tx: Tx<'_>, runs: &[i64]) -> Result<()> {
    for run in runs {
        if tx.value("SELECT EXISTS (SELECT 1 FROM research_runs WHERE id = ? AND digested)", [run])? {
            return Err(Error::refused("Another digest has just taken these results."));
        }
        tx.run("UPDATE research_runs SET digested = TRUE WHERE id = ?", [run])?;
    }
    Ok(())
}

/// The name of the next digest's files: its day, and a number from the day's second on.
pub fn next_name(db: &Connection, moment: Moment) -> Result<String> {
    let day = crate::clock::When::Day(moment.today());
    let sql = "SELECT count(*) FROM research_digests WHERE at >= ? AND at < ?";
    Ok(match db.value::<usize>(sql, [day.begins(moment.zone), day.ends(moment.zone)])? {
        0 => moment.today().to_string(),
        earlier => format!("{}-{}", moment.today(), earlier + 1),
    })
}

pub fn get(db: &Connection, id: DigestId) -> Result<Digest> {
    let row =
        db.first("SELECT shown, sections, items FROM research_digests WHERE id = ?", [id], |row| row.try_into())?;
    let (shown, sections, items): (usize, String, String) =
        row.ok_or_else(|| Error::not_found("That digest is no longer kept."))?;
    Ok(Digest { id, shown, sections: serde_json::from_str(&sections)?, items: serde_json::from_str(&items)? })
}

/// The latest digests with their times, newest first.
pub fn latest(db: &Connection, limit: usize) -> Result<Vec<(DigestId, Timestamp)>> {
    db.all("SELECT id, at FROM research_digests ORDER BY id DESC LIMIT ?", [limit], |row| row.try_into())
}

/// Gives the next items to send, and counts them as sent.
pub fn turn_page(tx: Tx<'_>, digest: &Digest, length: usize) -> Result<Vec<ItemId>> {
    let (mut page, mut shown) = (Vec::new(), digest.shown);
    for (item, _) in digest.items.iter().skip(shown) {
        if page.len() == length {
            break;
        }
        shown += 1;
        // Its job may have been removed since.
        page.extend(items::find(&tx, *item)?.map(|item| item.id));
    }
    tx.run("UPDATE research_digests SET shown = ? WHERE id = ?", (shown, digest.id))?;
    Ok(page)
}
