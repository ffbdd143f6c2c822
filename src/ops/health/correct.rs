//! Taking wrong lab results and samples out, with what was made of them.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use super::review::{actor, observe, report};
use super::{database, writer};
use crate::error::{Error, Result};
use crate::health::labs::{self, LabResult, marker};
use crate::health::readings::{self, Reading};
use crate::health::{self, CHARTS, REPORT, review};
use crate::model::{Finding, Status};
use crate::ops::App;
use crate::store::{Tx, findings};
use crate::{files, tasks};

/// The stored results with this marker, day and value, as far as those are given.
pub fn results(app: &App, name: Option<&str>, day: Option<NaiveDate>, value: Option<&str>) -> Result<Vec<LabResult>> {
    let (key, mut results) = (name.map(marker::key_of), labs::all(&*database(app)?)?);
    results.retain(|own| key.as_ref().is_none_or(|key| marker::names(&own.marker).contains(key)));
    results.retain(|own| day.is_none_or(|day| day == own.day));
    let as_read = |text: &str| {
        let number = text.trim_start_matches(['<', '>', '=', '≤', '≥', ' ']);
        let sign = text[..text.len() - number.len()].trim();
        number.parse::<f64>().map_or(text.into(), |number| format!("{sign}{number}"))
    };
    results.retain(|own| value.is_none_or(|text| own.reading().eq_ignore_ascii_case(&as_read(text))));
    if results.is_empty() {
        return Err(Error::not_found("No lab result matches.")
            .hint("`lodge medical show` lists the markers, and `lodge medical show MARKER` the days of one."));
    }
    Ok(results)
}

/// Removes results, and counts the open findings that it drops because they rested on them.
pub fn remove(app: &App, results: &[LabResult]) -> Result<usize> {
    take_out(app, |tx, resting| {
        for result in results {
            resting.extend(review::keys_resting_on(&tx, result)?);
            labs::remove(tx, result)?;
        }
        Ok(())
    })
}

/// The stored samples of a metric that begin on a day, and have this value if one is given.
pub fn samples(app: &App, name: &str, day: NaiveDate, value: Option<f64>) -> Result<Vec<Reading>> {
    let found = readings::of_day(&*database(app)?, name, (day, app.config.zone), value)?;
    if found.is_empty() {
        return Err(Error::not_found(format!("No sample that begins on {day} matches."))
            .hint("Without --value and --yes, this lists those of the day. A night begins on the evening before."));
    }
    Ok(found)
}

/// The same as [`remove`], for samples.
pub fn remove_samples(app: &App, samples: &[Reading]) -> Result<usize> {
    take_out(app, |tx, _| samples.iter().try_for_each(|sample| readings::remove(tx, sample)))
}

/// `remove` adds the keys of older findings that rested on what it removes.
fn take_out(app: &App, remove: impl FnOnce(Tx<'_>, &mut BTreeSet<String>) -> Result<()>) -> Result<usize> {
    let (_writer, db, folder) = (writer(app)?, database(app)?, health::folder(&app.home));
    let keys = |seen: &[Finding]| -> BTreeSet<String> { seen.iter().filter_map(|own| own.key.clone()).collect() };
    // The results go last, so that a repeat completes what was cut short.
    let (dropped, seen) = db.write(|tx| {
        let mut before = keys(&observe(app, &db)?);
        remove(tx, &mut before)?;
        let seen = observe(app, &db)?;
        let unfounded = &before - &keys(&seen);
        unfounded.iter().try_for_each(|key| review::retract(tx, key))?;
        labs::write_notes(&tx, &folder)?;
        [CHARTS, REPORT].iter().try_for_each(|name| files::remove(&folder.join(name)))?;
        Ok((withdraw(app, &unfounded)?, seen))
    })?;
    // A new finding must not outlive a removal that failed. If this is cut short, the next review makes up for it.
    report(app, &db, seen).map(|_| dropped)
}

fn withdraw(app: &App, keys: &BTreeSet<String>) -> Result<usize> {
    app.change(&actor(), |journal| {
        let mut dropped = 0;
        for key in keys {
            let Some(finding) = findings::by_key(&journal.tx, key)? else { continue };
            // Under its old key, it would keep a finding about the corrected result closed.
            let finding = journal.change(finding.id, "withdrawn", |finding| {
                finding.key = Some(format!("{key}:{}", finding.id));
                Ok(())
            })?;
            if !finding.status.is_closed() {
                tasks::close(journal, &finding, Status::Dropped, Some("What it rested on was removed."))?;
                dropped += 1;
            }
        }
        Ok(dropped)
    })
}

/// Whether a finding had this key until what it rested on was removed.
pub(super) fn was_withdrawn(db: &rusqlite::Connection, key: &str) -> Result<bool> {
    Ok(!findings::select(db, "WHERE key > ?1 || ':' AND key < ?1 || ';' AND key = ?1 || ':' || id", [key])?.is_empty())
}
