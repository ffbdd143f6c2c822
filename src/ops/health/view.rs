//! Looking at the data: what there is, one trend, the doctor's page, and the export.

use std::io::Write;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::json;

use super::{database, findings, noticed, person};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::health::advice::urgent::{self, Urgent};
use crate::health::question::{self, Answer};
use crate::health::trend::{self, Subject};
use crate::health::{self, amount, apple, daily, export, labs, page, period::Period};
use crate::ops::App;

/// What a question leads to. Whatever takes a question gives this, so no surface can leave the check out.
#[derive(Clone, Debug)]
pub enum Heard<T> {
    Urgent(Urgent),
    Answered(T),
}

/// Does the work unless the words describe an emergency.
pub fn unless_urgent<T>(words: &str, work: impl FnOnce() -> Result<T>) -> Result<Heard<T>> {
    urgent::check(words).map_or_else(|| work().map(Heard::Answered), |urgent| Ok(Heard::Urgent(urgent)))
}

#[derive(Clone, Debug, Serialize)]
pub struct Latest {
    pub metric: String,
    pub label: String,
    pub latest: String,
    pub date: NaiveDate,
}

/// The latest value of every metric and marker.
pub fn overview(app: &App) -> Result<Vec<Latest>> {
    let (db, moment, mut all) = (database(app)?, app.moment(), Vec::new());
    for key in daily::metrics(&db)? {
        let Some(date) = daily::last_day(&db, &key, moment.today(), moment.zone)? else { continue };
        let trend = trend::of(&db, &Subject::Metric(key), Some(Period::ending(date, 1)), moment)?;
        all.push(Latest { latest: amount(trend.mean(), &trend.unit), metric: trend.metric, label: trend.label, date });
    }
    for last in labs::by_marker(&db)?.into_values().filter_map(|mut results| results.pop()) {
        let latest = format!("{} {}", last.reading(), last.unit).trim_end().into();
        all.push(Latest { label: last.label(), latest, date: last.day, metric: last.marker });
    }
    Ok(all)
}

/// Whether the last import stopped early, so that some days may be incomplete.
pub fn is_incomplete(app: &App) -> Result<bool> {
    Ok(crate::store::health::exists(&app.home) && apple::is_unfinished(&database(app)?)?)
}

pub fn ask(app: &App, question: &str) -> Result<Heard<Vec<Answer>>> {
    let answer = || database(app)?.read(|db| question::answer(db, question, app.moment()));
    Ok(match unless_urgent(question, answer)? {
        // A lab may call a marker anything. There is an answer only if every word was read, so none was a symptom.
        Heard::Urgent(Urgent::Unclear) => answer().map_or(Heard::Urgent(Urgent::Unclear), Heard::Answered),
        heard => heard,
    })
}

/// Writes a file where the owner said, or else under this name in the private folder.
pub fn save(app: &App, to: Option<&Path>, name: &str, content: &[u8]) -> Result<PathBuf> {
    if let Some(path) = to {
        crate::ops::vault::keep_out(app, path, "Health data")?;
        return files::replace_alike(path, content).map(|()| path.into());
    }
    let path = health::folder(&app.home).join(name);
    path.parent().map_or(Ok(()), files::private_folder)?;
    files::replace(&path, content, Durability::Rebuildable).map(|()| path)
}

/// The page for a doctor, with the findings as a review of today leaves them.
pub fn page(app: &App, days: u32) -> Result<String> {
    let mut open = super::review::run(app)?.open;
    let mut others = noticed(app)?;
    others.retain(|own| open.iter().all(|seen| seen.id != own.id));
    open.extend(others);
    database(app)?.read(|db| page::html(db, &person::profile(app)?, &open, days, app.moment()))
}

/// The lab results and the charts of so many days, unless nothing was ever stored. It makes no database.
pub fn measurements(app: &App, days: u32) -> Result<Option<maud::Markup>> {
    let read = || database(app)?.read(|db| page::measurements(db, days, app.moment()));
    crate::store::health::exists(&app.home).then(read).transpose()
}

/// Writes everything as one JSON object, and counts its samples.
pub fn export(app: &App, out: &mut dyn Write) -> Result<usize> {
    let findings = findings(app)?;
    let rest = json!({
        "profile": person::profile(app)?,
        "supplements": person::supplements(app)?.iter().map(|own| own.to_json(app)).collect::<Vec<_>>(),
    });
    database(app)?
        .read(|db| export::write(db, rest, findings.iter().map(|finding| app.json(finding)), app.config.zone, out))
}
