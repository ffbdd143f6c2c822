//! The profile and the supplements.

use super::{database, writer};
use crate::clock::When;
use crate::dates::{self, Repeat};
use crate::error::Result;
use crate::health::profile::{self, Profile};
use crate::health::supplements::{self, Dose};
use crate::health::{self, labs};
use crate::model::{Actor, Finding, Kind, Status};
use crate::ops::App;
use crate::store::{findings, secrets};
use crate::tasks;

pub(super) const PROFILE: &str = "health-profile";

pub fn profile(app: &App) -> Result<Profile> {
    Ok(secrets::get(&app.home, PROFILE)?.unwrap_or_default())
}

/// `supplements` is kept with the other supplements: the list becomes what is being taken.
pub fn set(app: &App, key: &str, value: &str) -> Result<()> {
    if key.eq_ignore_ascii_case("supplements") {
        let names: Vec<String> =
            profile::items(value).into_iter().filter(|name| !name.eq_ignore_ascii_case("none")).collect();
        names.iter().try_for_each(|name| add_supplement(app, name, None, None).map(drop))?;
        let is_listed = |dose: &Dose| names.iter().any(|name| supplements::tag(name) == supplements::tag(&dose.name));
        let taken = supplements::current(&*database(app)?)?;
        return taken
            .iter()
            .filter(|dose| !is_listed(dose))
            .try_for_each(|dose| stop_supplement(app, &dose.name).map(drop));
    }
    let _only_editor = crate::files::Lock::wait_for(&app.home.lock("health"))?;
    let mut profile = profile(app)?;
    profile.set(key, value)?;
    secrets::set(&app.home, PROFILE, &profile)?;
    if key.eq_ignore_ascii_case("sex") {
        let db = database(app)?;
        db.write(|tx| labs::choose_ranges(tx, profile.sex.as_deref()))?;
        labs::write_notes(&db, &health::folder(&app.home))?;
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub struct Supplement {
    /// Oldest first, and never empty.
    pub doses: Vec<Dose>,
    pub reminder: Option<Finding>,
}

pub fn supplements(app: &App) -> Result<Vec<Supplement>> {
    let histories = supplements::histories(&*database(app)?)?;
    let open = if histories.is_empty() { Vec::new() } else { open_reminders(app)? };
    let with_reminder = |doses: Vec<Dose>| {
        let reminder = reminders(&open, &doses[0].name).next().cloned();
        Supplement { reminder, doses }
    };
    Ok(histories.into_iter().map(with_reminder).collect())
}

/// The index of the open findings has their tags, so no other finding is read.
fn open_reminders(app: &App) -> Result<Vec<Finding>> {
    let rest = "INDEXED BY findings_by_tier WHERE tier IS NOT NULL AND instr(tags, ?)";
    findings::select(&app.store, rest, [supplements::TAG_START])
}

fn reminders<'a>(findings: &'a [Finding], name: &str) -> impl Iterator<Item = &'a Finding> {
    let tag = supplements::tag(name);
    findings.iter().filter(move |finding| finding.has_tag(&tag))
}

/// `remind` is a time of day, a repeat, or "off". A reminder that is there follows a new dose.
pub fn add_supplement(app: &App, name: &str, dose: Option<&str>, remind: Option<&str>) -> Result<Supplement> {
    let is_off = remind.is_some_and(|text| ["off", "none", "never"].contains(&text.trim().to_lowercase().as_str()));
    let timing = remind.filter(|_| !is_off).map(|text| repeat(app, text)).transpose()?;
    let (_writer, db) = (writer(app)?, database(app)?);
    let dose = db.write(|tx| supplements::add(tx, name, dose, app.now()))?;
    let title = format!("Take {}", dose.describe());
    let reminder = app.change(&Actor::Cli, |journal| {
        let (journal, mut kept) = (&journal.without_undo(), None);
        for old in reminders(&open_reminders(app)?, name) {
            if remind.is_some() {
                tasks::close(journal, old, Status::Dropped, None)?;
            } else {
                kept = Some(journal.save(old, Finding { title: title.clone(), ..old.clone() }, "edited", None)?);
            }
        }
        let Some((repeat, due)) = timing else { return Ok(kept) };
        let mut finding = health::finding(&title, Kind::Action, app.now());
        finding.add_tag(&supplements::tag(name));
        finding.move_due(Some(due), true);
        (finding.details.repeat, finding.details.safe_title) = (Some(repeat), Some("Supplement reminder".into()));
        if due.instant().is_none() {
            finding.add_reminder(crate::model::Reminder::At(due));
        }
        journal.add(finding, "added").map(Some)
    })?;
    Ok(Supplement { doses: supplements::history(&db, name)?, reminder })
}

fn repeat(app: &App, text: &str) -> Result<(Repeat, When)> {
    let read = |text: &str| dates::parse_repeat(text, None, &app.dates());
    read(&format!("every day at {text}")).or_else(|_| read(text))
}

pub fn stop_supplement(app: &App, name: &str) -> Result<Supplement> {
    let db = database(app)?;
    // The reminder goes first: after a crash between the two, the command can still be repeated.
    app.change(&Actor::Cli, |journal| {
        reminders(&open_reminders(app)?, name)
            .try_for_each(|old| tasks::close(&journal.without_undo(), old, Status::Dropped, None).map(drop))
    })?;
    db.write(|tx| supplements::stop(tx, name, app.now()))?;
    Ok(Supplement { doses: supplements::history(&db, name)?, reminder: None })
}

impl Supplement {
    pub fn to_json(&self, app: &App) -> serde_json::Value {
        let time = |time: crate::clock::Timestamp| time.whole_seconds().rfc3339(app.config.zone);
        let dose = |own: &Dose| serde_json::json!({"name": own.name, "dose": own.dose, "since": time(own.since), "until": own.until.map(time)});
        let mut value = self.doses.last().map(dose).unwrap_or_default();
        value["reminder"] = serde_json::json!(self.reminder.as_ref().map(|reminder| reminder.id));
        value["history"] = self.doses.iter().map(dose).collect();
        value
    }
}
