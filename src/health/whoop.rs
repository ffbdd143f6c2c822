//! Turning WHOOP's records into samples. A record may come again with a score, or with another one.

use std::collections::HashMap;

use rusqlite::Connection;
use serde::Serialize;
use serde_json::Value;

use super::metric::{self, SLEEP};
use super::samples::{self, DAY, Sample};
use super::workouts::{self, Workout};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::store::{Store, Tx, marks};

pub const SOURCE: &str = "WHOOP strap";
/// Recoveries come last: they have no time of their own, and take that of their sleep.
const COLLECTIONS: [&str; 4] = ["cycle", "activity/sleep", "activity/workout", "recovery"];
/// Where the next sync begins.
const MARK: &str = "whoop-from";
/// How far back records still change, and how long one without a score is waited for.
const SETTLING: i64 = 14 * DAY;
const PATIENCE: i64 = 90 * DAY;
const MAX_PAGES: usize = 2_000;
const HOUR_MS: f64 = 3_600_000.0;
const KJ: f64 = 4.184;

/// Gets a page of a collection, given the query.
pub type Fetch<'a> = &'a mut dyn FnMut(&str, &[(&str, String)]) -> Result<Value>;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Synced {
    pub records: usize,
    /// New, or different from before.
    pub changed: usize,
    /// WHOOP has yet to score them.
    pub pending: usize,
}

/// Fetches from `since`, else from a little before the last sync, else everything. Each page is kept as it comes.
pub fn sync(store: &Store, fetch: Fetch<'_>, since: Option<Timestamp>, now: Timestamp) -> Result<Synced> {
    let due: Option<Timestamp> = marks::get(store, MARK)?;
    let (start, now) = (since.or(due), now.0 / 1000);
    let (mut synced, mut next_from, mut wakings) = (Synced::default(), now - SETTLING, HashMap::new());
    for collection in COLLECTIONS {
        let mut token: Option<String> = None;
        for page in 0.. {
            let mut query = vec![("limit", "25".to_owned())];
            query
                .extend(start.map(|start| ("start", start.utc().to_rfc3339_opts(chrono::SecondsFormat::Millis, true))));
            query.extend(token.clone().map(|token| ("nextToken", token)));
            let answer = fetch(collection, &query)?;
            let records = answer["records"].as_array().ok_or_else(|| strange("has no records"))?;
            store.write(|tx| {
                for record in records {
                    synced.records += 1;
                    synced.changed += usize::from(take(tx, collection, record, &mut wakings)?);
                    if record["score_state"] == "PENDING_SCORE" {
                        synced.pending += 1;
                        let began = time(&record["start"]).or(time(&record["created_at"])).unwrap_or(now);
                        next_from = next_from.min((began - 2 * DAY).max(now - PATIENCE));
                    }
                }
                Ok(())
            })?;
            match answer["next_token"].as_str().filter(|next| !next.is_empty()) {
                None => break,
                Some(next) if token.as_deref() == Some(next) || page == MAX_PAGES => return Err(strange("never ends")),
                Some(next) => token = Some(next.into()),
            }
        }
    }
    // A sync of only the last few days must not hide a longer gap.
    if due.is_none_or(|due| start <= Some(due)) {
        store.write(|tx| marks::set(tx, MARK, &Timestamp(next_from * 1000)))?;
    }
    Ok(synced)
}

fn strange(what: &str) -> Error {
    Error::failed(format!("WHOOP's answer {what}.")).hint("Try again later.")
}

fn time(value: &Value) -> Option<i64> {
    Timestamp::parse(value.as_str()?).map(|time| time.0 / 1000)
}

pub(super) fn series(db: &Connection, key: &str, source: &str) -> Result<i64> {
    samples::series(db, key, source, metric::known(key).map_or("", |metric| metric.unit))
}

/// Stores a record, and says whether anything changed. A missing score is no value, never zero.
fn take(tx: Tx<'_>, collection: &str, record: &Value, wakings: &mut HashMap<String, i64>) -> Result<bool> {
    let id = &record[if collection == "recovery" { "cycle_id" } else { "id" }];
    let woke = wakings.get(&record["sleep_id"].to_string()).copied();
    let start = time(&record["start"]).or(woke).or(time(&record["created_at"]));
    let Some(start) = start.filter(|_| !id.is_null()) else { return Ok(false) };
    let end = time(&record["end"]).unwrap_or(start).clamp(start, start + 7 * DAY);
    let score = if record["score_state"] == "SCORED" { &record["score"] } else { &Value::Null };
    let (origin, number) = (format!("whoop:{collection}:{id}"), |name: &str| score[name].as_f64());
    let kcal = number("kilojoule").map(|energy| energy / KJ);
    let (span, values) = match collection {
        // A cycle runs from falling asleep to falling asleep, so half a day in lies the day that it is about.
        "cycle" => ((start + DAY / 2, start + DAY / 2), vec![("strain", number("strain")), ("total-energy", kcal)]),
        "activity/sleep" => {
            wakings.insert(id.to_string(), end);
            let hours =
                |stage: &str| Some(score["stage_summary"][format!("total_{stage}_time_milli")].as_f64()? / HOUR_MS);
            let [light, deep, rem] = ["light_sleep", "slow_wave_sleep", "rem_sleep"].map(hours);
            let mut values =
                vec![(SLEEP, [light, deep, rem].into_iter().sum()), ("light-sleep", light), ("deep-sleep", deep)];
            values.extend([("rem-sleep", rem), ("awake", hours("awake")), ("in-bed", hours("in_bed"))]);
            if record["nap"] != true {
                values.push(("breathing-rate", number("respiratory_rate")));
                values.push(("sleep-performance", number("sleep_performance_percentage")));
            }
            ((start, end), values)
        }
        "activity/workout" => {
            let activity = super::slug(record["sport_name"].as_str().unwrap_or("other"));
            let (minutes, km) = ((end - start) as f64 / 60.0, number("distance_meter").map(|metres| metres / 1000.0));
            return workouts::revise(
                tx,
                &origin,
                &Workout { start, end, source: SOURCE.into(), activity, minutes, km, kcal },
            );
        }
        _ => {
            let fields = [
                ("recovery", "recovery_score"),
                ("resting-heart-rate", "resting_heart_rate"),
                ("hrv-rmssd", "hrv_rmssd_milli"),
                ("oxygen", "spo2_percentage"),
                ("skin-temperature", "skin_temp_celsius"),
            ];
            ((start, start), fields.map(|(key, name)| (key, number(name))).into())
        }
    };
    let mut now = Vec::new();
    for (key, value) in values.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        // What is no stretch of sleep belongs to the morning.
        let start = if metric::tally(key) == metric::Tally::Night { span.0 } else { span.1 };
        now.push((series(&tx, key, SOURCE)?, Sample { start, end: span.1, value }));
    }
    samples::revise(tx, &origin, &now)
}

/// The metric of a WHOOP value as agent-bober names it.
pub(super) fn from_bober(name: &str) -> Option<&'static str> {
    let has = |part: &str| name.starts_with("whoop") && name.contains(part);
    let names = [
        ("recovery_score", "recovery"),
        ("resting_heart", "resting-heart-rate"),
        ("hrv", "hrv-rmssd"),
        ("spo2", "oxygen"),
        ("skin_temp", "skin-temperature"),
        ("respiratory", "breathing-rate"),
        ("sleep_performance", "sleep-performance"),
    ];
    names.into_iter().find(|(part, _)| has(part)).map(|(_, key)| key)
}
