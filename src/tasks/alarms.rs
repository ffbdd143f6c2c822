//! Acting on the findings whose time has come.

use chrono::TimeDelta;
use rusqlite::Connection;

use super::repeats;
use crate::clock::{Moment, Timestamp};
use crate::config::Config;
use crate::error::Result;
use crate::model::{Alarm, AlarmKind, Finding, FindingId, Notice, Status};
use crate::store::outbox::{self, Placement};
use crate::store::{Journal, Sql, findings, marks};

/// A reminder that is later than this was not meant for now, so quiet hours hold it.
const ON_TIME: TimeDelta = TimeDelta::minutes(10);
const SETTING_MARK: &str = "alarm-setting";

pub fn next_at(db: &Connection) -> Result<Option<Timestamp>> {
    db.value("SELECT min(alarm_at) FROM findings WHERE alarm_at IS NOT NULL", [])
}

/// Deals with the finding whose alarm is longest due. Gives whether that sent a reminder, or none if nothing is due.
pub fn ring_next(journal: &Journal<'_>) -> Result<Option<bool>> {
    let Moment { now, zone } = journal.moment;
    let Some(before) = findings::select(&journal.tx, "WHERE alarm_at <= ? ORDER BY alarm_at LIMIT 1", [now])?.pop()
    else {
        return Ok(None);
    };
    let due_alarm =
        |finding: &Finding| finding.next_alarm(zone, journal.config.day_start.0).filter(|alarm| alarm.at <= now);
    if due_alarm(&before).is_none() {
        journal.refresh(before.id)?;
        return Ok(Some(false));
    }
    let mut after = before.clone();
    let mut verb = "woke";
    let mut rung: Vec<Alarm> = Vec::new();
    if let (Status::Snoozed, Some(wake)) = (before.status, due_alarm(&before)) {
        after.set_status(Status::Open, now);
        after.reminded_through = after.reminded_through.max(wake.at);
        rung.push(wake);
    }
    // However many occurrences went by, the one open finding stands for the latest.
    while after.moves_on_at(zone, journal.config.day_start.0).is_some_and(|at| at <= now) {
        let Some(next) = after.following_occurrence(zone) else { break };
        let latest = after.details.repeat.as_ref().and_then(|repeat| repeat.latest_by(now, zone));
        repeats::move_to(
            &mut after,
            latest.filter(|latest| latest.begins(zone) > next.begins(zone)).unwrap_or(next),
            zone,
        );
        after.details.missed = before.details.missed + 1;
        verb = "missed";
    }
    rung.extend(due_alarm(&after));
    after.reminded_through = now;
    let after = journal.save(&before, after, verb, None)?;
    journal.refresh(after.id)?;
    if let Some((from, to)) = before.slot().zip(after.slot()).filter(|(from, to)| from != to) {
        repeats::renew_checklist(journal, after.id, from, to)?;
    }

    let Some(alarm) = rung.into_iter().filter(|alarm| alarm.kind != AlarmKind::Silent).min_by_key(|alarm| alarm.kind)
    else {
        return Ok(Some(false));
    };
    if after.details.nag.is_some() || after.details.repeat.is_some() {
        outbox::withdraw_reminders(journal.tx, after.id)?;
    }
    let notice = Notice::Reminder { finding: after.id, at: alarm.at };
    if alarm.kind == AlarmKind::Chosen && (journal.config.is_quiet(alarm.at) || now - alarm.at < ON_TIME) {
        outbox::tell_now(journal.tx, &notice, now)?;
    } else {
        outbox::tell(journal.tx, &notice, Placement::New, now)?;
    }
    Ok(Some(true))
}

fn setting(config: &Config) -> String {
    format!("{} {}", config.zone, config.day_start.0)
}

/// Whether the stored alarm times were worked out for the zone and start of day now in force.
pub fn follow_settings(db: &Connection, config: &Config) -> Result<bool> {
    Ok(marks::get(db, SETTING_MARK)? == Some(setting(config)))
}

/// Works out again the times that depend on those settings.
pub fn adopt_settings(journal: &Journal<'_>) -> Result<()> {
    let affected =
        "SELECT id FROM findings WHERE closed_at IS NULL AND details IS NOT NULL AND (alarm_at OR hidden_until)";
    let before: Option<String> = marks::get(&journal.tx, SETTING_MARK)?;
    let old_zone = before.and_then(|setting| setting.split(' ').next()?.parse().ok());
    for id in journal.tx.all(affected, [], |row| row.get::<_, FindingId>(0))? {
        if let Some(old_zone) = old_zone.filter(|zone| *zone != journal.moment.zone) {
            journal.change(id, "moved", |finding| {
                repeats::keep_wall_time(finding, old_zone, journal.moment.zone);
                Ok(())
            })?;
        }
        journal.refresh(id)?;
    }
    marks::set(journal.tx, SETTING_MARK, &setting(journal.config))
}
