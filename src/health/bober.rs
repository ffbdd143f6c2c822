//! Bringing agent-bober's observations, labs, supplements and health findings over. Its folder is only read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::NaiveDate;

use super::apple::{self, Intake, Record};
use super::labs::{self, LabResult, Standing, marker};
use super::supplements::{self, Dose};
use super::{review, samples, whoop};
use crate::clock::{Moment, Timestamp, When};
use crate::config::expand_tilde;
use crate::error::Result;
use crate::files;
use crate::model::{Finding, Kind, Status, text};
use crate::store::{Sql, Store, foreign, marks};

/// What agent-bober calls every device.
pub const SOURCE: &str = "apple-health";

/// A project's health data. Each method stores one kind, and counts what was new.
pub struct Project {
    root: PathBuf,
    /// Where its notes may be.
    folders: Vec<PathBuf>,
}

impl Project {
    /// None if it has no health data.
    pub fn at(root: &Path, vault: Option<&str>) -> Option<Self> {
        let mut folders = vec![root.join(".bober/medical")];
        folders.extend(vault.map(|vault| root.join(expand_tilde(Path::new(vault)))));
        let project = Self { root: root.into(), folders };
        (project.folders.iter().any(|folder| folder.exists()) || project.facts().exists()).then_some(project)
    }

    fn facts(&self) -> PathBuf {
        self.root.join(".bober/memory/medical/facts.db")
    }

    /// The profile, which only the `sops` program can open.
    pub fn profile(&self) -> Option<PathBuf> {
        self.files().find(|path| path.ends_with("profile.yaml"))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let walk = |folder| walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter().flatten();
        self.folders.iter().flat_map(walk).map(walkdir::DirEntry::into_path)
    }

    fn notes(&self) -> impl Iterator<Item = Frontmatter> {
        let notes = self.files().filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        notes.filter_map(|path| files::read_text(&path, files::NOTE).ok()).map(|text| Frontmatter::of(&text))
    }

    fn database<T: Default>(&self, work: impl FnOnce(&rusqlite::Connection) -> Result<T>) -> Result<T> {
        let path = self.folders[0].join("health.db");
        if path.exists() { foreign::read(&path, work) } else { Ok(T::default()) }
    }

    /// Also counts those that could not be read.
    pub fn observations(&self, store: &Store) -> Result<(usize, usize)> {
        let (mut intake, mut from_whoop) = (Intake::new(store), samples::Writer::new(store));
        let (mut added, mut skipped) = (0, 0);
        self.database(|db| {
            let mut query = db.prepare("SELECT metric, value, unit, t_start, t_end FROM health_observations")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let text = |column: usize| row.get::<_, String>(column).unwrap_or_default();
                let (kind, unit, start, end) = (text(0), text(2), text(3), text(4));
                let value: f64 = row.get(1).unwrap_or(f64::NAN);
                match (whoop::from_bober(&kind), apple::instant(&start)) {
                    _ if kind.starts_with("HK") => {
                        let value = &value.to_string();
                        intake.record(&Record {
                            kind: &kind,
                            source: SOURCE,
                            unit: &unit,
                            start: &start,
                            end: &end,
                            value,
                        })?;
                    }
                    (Some(key), Some(start)) if value.is_finite() => {
                        let end = apple::instant(&end).unwrap_or(start).clamp(start, start + 7 * samples::DAY);
                        from_whoop.push(
                            whoop::series(store, key, "WHOOP, by way of agent-bober")?,
                            samples::Sample { start, end, value },
                        );
                    }
                    _ => skipped += 1,
                }
            }
            Ok(())
        })?;
        from_whoop.flush(|_, new| added += new)?;
        let counts = intake.finish(true)?;
        Ok((added + counts.added, skipped + counts.skipped.values().sum::<usize>()))
    }

    /// The notes come first, since they also name the panel.
    pub fn labs(&self, store: &Store) -> Result<usize> {
        let result = |name: &str, value: f64, unit: &str, day: &str, (low, high): (Option<f64>, Option<f64>)| {
            let day: NaiveDate = day.get(..10)?.parse().ok()?;
            let (marker, range) = (marker::key_of(name), labs::range_text(low, high));
            let result = LabResult { marker, name: name.into(), day, low, high, range, ..LabResult::default() };
            value.is_finite().then(|| LabResult { value: Some(value), unit: unit.into(), ..result })
        };
        let from_note = |note: Frontmatter| {
            let number = |key: &str| note.text(key).parse().ok();
            let own = result(
                note.text("marker"),
                number("value")?,
                note.text("unit"),
                note.text("date"),
                (number("ref_low"), number("ref_high")),
            )?;
            Some(LabResult { panel: note.text("panel").into(), ..own })
        };
        let rows = self.database(|db| {
            let sql = "SELECT biomarker, value, unit, collected_at, ref_low, ref_high FROM lab_results";
            db.all(sql, [], |row| <(String, f64, String, String, _, _)>::try_from(row))
        })?;
        let rows = rows
            .iter()
            .filter_map(|(name, value, unit, day, low, high)| result(name, *value, unit, day, (*low, *high)));
        store.write(|tx| {
            // One that has come over before and is gone was removed by the owner.
            const BROUGHT: &str = "labs-from-bober";
            let before: BTreeSet<String> = marks::get(&tx, BROUGHT)?.unwrap_or_default();
            let (mut brought, mut added) = (before.clone(), 0);
            for own in self.notes().filter_map(from_note).chain(rows) {
                let print = text::short_hash(&[&labs::identity(&own)]);
                added += usize::from(!before.contains(&print) && labs::add(tx, &own)?);
                brought.insert(print);
            }
            marks::set(tx, BROUGHT, &brought).map(|()| added)
        })
    }

    /// From its database with their history, and from the hand-kept list. What was changed here since stays.
    pub fn supplements(&self, store: &Store, now: Timestamp) -> Result<usize> {
        let dose = |text: &str| Some(text.trim().to_owned()).filter(|dose| !dose.is_empty() && dose != "unspecified");
        let sql = "SELECT subject, value, t_created, t_invalidated FROM semantic_facts \
            WHERE scope = 'medical' AND predicate = 'dose' ORDER BY t_created";
        let read = |db: &rusqlite::Connection| {
            db.all(sql, [], |row| <(String, String, String, Option<String>)>::try_from(row))
        };
        let rows = if self.facts().exists() { foreign::read(&self.facts(), read)? } else { Vec::new() };
        store.write(|tx| {
            let before = supplements::histories(&tx)?.len();
            for (name, value, since, until) in rows {
                let (since, until) =
                    (Timestamp::parse(&since).unwrap_or(now), until.as_deref().and_then(Timestamp::parse));
                match supplements::history(&tx, &name)?.pop() {
                    Some(last) if last.since > since => {}
                    Some(last) if last.since == since => {
                        until
                            .filter(|_| last.until.is_none())
                            .map(|until| supplements::stop(tx, &name, until))
                            .transpose()?;
                    }
                    last => {
                        last.filter(|last| last.until.is_none())
                            .map(|_| supplements::stop(tx, &name, since))
                            .transpose()?;
                        supplements::record(tx, &Dose { name, dose: dose(&value), since, until })?;
                    }
                }
            }
            for item in self.notes().flat_map(|note| note.list("supplements")) {
                let (name, amount) = item.split_once('|').unwrap_or((&item, ""));
                if !super::slug(name).is_empty() && supplements::history(&tx, name)?.is_empty() {
                    supplements::add(tx, name, dose(amount).as_deref(), now)?;
                }
            }
            Ok(supplements::histories(&tx)?.len() - before)
        })
    }

    /// The findings in its notes. One about a marker out of range then stands for the review's own.
    pub fn findings(&self, store: &Store, moment: Moment) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for note in self.notes().filter(|note| ["id", "title", "kind"].iter().all(|key| !note.text(key).is_empty())) {
            let at = Timestamp::parse(note.text("surfacedAt")).unwrap_or(moment.now);
            let mut finding = super::finding(note.text("title"), note.text("kind").parse().unwrap_or(Kind::Watch), at);
            let level = |key: &str| note.text(key).parse().unwrap_or(3_u8).clamp(1, 5);
            (finding.urgency, finding.severity, finding.evidence) =
                (level("urgency"), level("severity"), note.list("evidence"));
            (finding.key, finding.due) = (Some(note.text("id").into()), When::parse_iso(note.text("dueBy")));
            note.list("tags").iter().for_each(|tag| finding.add_tag(tag));
            match note.text("status") {
                "resolved" => finding.set_status(Status::Done, at),
                "dismissed" => finding.set_status(Status::Dropped, at),
                _ => {}
            }
            for (words, standing) in [(": above reference", Standing::High), (": below reference", Standing::Low)] {
                if let Some((name, _)) = finding.title.split_once(words) {
                    store.write(|tx| {
                        review::adopt(tx, &marker::key_of(name), standing, at.day(moment.zone), note.text("id"))
                    })?;
                }
            }
            findings.push(finding);
        }
        Ok(findings)
    }
}

/// agent-bober writes values unquoted, so a YAML parser would refuse `title: ldl: high`.
struct Frontmatter(BTreeMap<String, (String, Vec<String>)>);

impl Frontmatter {
    fn of(text: &str) -> Self {
        let (mut fields, mut key) = (BTreeMap::<String, (String, Vec<String>)>::new(), "");
        for line in text.lines().skip(1).take_while(|line| text.starts_with("---") && line.trim() != "---") {
            if let Some(item) = line.trim_start().strip_prefix("- ") {
                fields.entry(key.into()).or_default().1.push(item.trim().into());
            } else if let Some((name, value)) = line.split_once(':') {
                key = name.trim();
                fields.entry(key.into()).or_default().0 = value.trim().into();
            }
        }
        Self(fields)
    }

    fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", |(text, _)| text)
    }

    fn list(&self, key: &str) -> Vec<String> {
        match self.text(key).strip_prefix('[').and_then(|inline| inline.strip_suffix(']')) {
            Some(inline) => inline.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect(),
            None => self.0.get(key).map(|(_, items)| items.clone()).unwrap_or_default(),
        }
    }
}
