//! The record of every call, which is also what holds spending under its caps.

use chrono::{Datelike, Months};
use rusqlite::{Connection, params};
use serde::Serialize;

use super::{Cause, Failure, Model, RunBudget, Tokens};
use crate::clock::{Moment, Timestamp, When};
use crate::config::Budget;
use crate::error::{Error, Result};
use crate::model::Usd;
use crate::store::{Sql, Tx};

/// From the first instant up to the second.
pub type Period = (Timestamp, Timestamp);

pub fn day_of(moment: Moment) -> Period {
    let today = When::Day(moment.today());
    (today.begins(moment.zone), today.ends(moment.zone))
}

pub fn month_of(moment: Moment) -> Period {
    let first = moment.today().with_day(1).expect("every month has a first day");
    let next = first.checked_add_months(Months::new(1)).unwrap_or(first);
    (Timestamp::start_of(first, moment.zone), Timestamp::start_of(next, moment.zone))
}

pub fn during(db: &Connection, period: Period) -> Result<Usd> {
    db.value("SELECT coalesce(sum(cost), 0) FROM model_calls WHERE at >= ? AND at < ?", period).map(Usd)
}

pub fn of_run(db: &Connection, key: &str) -> Result<Usd> {
    db.value("SELECT coalesce(sum(cost), 0) FROM model_calls WHERE run = ?", [key]).map(Usd)
}

/// The calls of one model for one purpose.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub model: String,
    pub purpose: String,
    pub calls: u64,
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    pub cost: Usd,
    /// Some of it is at an assumed price, or is the worst case of a call whose tokens are not known.
    pub estimated: bool,
}

/// The dearest first.
pub fn lines(db: &Connection, period: Period) -> Result<Vec<Line>> {
    lines_where(db, "at >= ? AND at < ?", period)
}

/// The dearest first.
pub fn lines_of_run(db: &Connection, key: &str) -> Result<Vec<Line>> {
    lines_where(db, "run = ?", [key])
}

fn lines_where(db: &Connection, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Line>> {
    let sql = format!(
        "SELECT model, purpose, count(*), sum(input), sum(cached), sum(output), sum(cost), max(estimated) \
        FROM model_calls WHERE {condition} GROUP BY 1, 2 ORDER BY 7 DESC, 1, 2"
    );
    db.all(&sql, params, |row| {
        Ok(Line {
            model: row.get(0)?,
            purpose: row.get(1)?,
            calls: row.get(2)?,
            input_tokens: row.get(3)?,
            cached_tokens: row.get(4)?,
            output_tokens: row.get(5)?,
            cost: Usd(row.get(6)?),
            estimated: row.get(7)?,
        })
    })
}

/// A call that is about to be made.
pub(super) struct Claim<'a> {
    pub model: &'a Model,
    pub purpose: &'a str,
    pub run: &'a RunBudget,
    pub worst: Usd,
}

/// Books the most that a call can cost, if every cap has room for it. A crash leaves that much booked.
pub(super) fn reserve(tx: Tx<'_>, budget: &Budget, claim: &Claim<'_>, moment: Moment) -> Result<Result<i64, Failure>> {
    let Claim { model, purpose, run, worst } = *claim;
    if worst > Usd(0) {
        let caps = caps(&tx, budget, run, moment)?;
        if let Some((what, key, cap, spent)) = caps.into_iter().find(|(.., cap, spent)| *spent + worst > *cap) {
            let name = &model.name;
            let error = Error::refused(format!(
                "The {what} budget is {cap}, {spent} of it is spent, and a call to {name} could cost {worst}, \
                so it was not made."
            ));
            let price = format!(
                " Its price is not known, so a high one is assumed: set models.{name}.input_price and output_price."
            );
            let price = if model.price.assumed { price.as_str() } else { "" };
            return Ok(Err(
                Cause::Budget.of(error.hint(format!("Raise it with `lodge config set budget.{key} DOLLARS`.{price}")))
            ));
        }
    }
    open(tx, &model.name, purpose, run, worst, moment.now).map(Ok)
}

/// A cap's name in words and in the settings, its amount, and what is spent of it.
pub(super) type Cap = (&'static str, &'static str, Usd, Usd);

pub(super) fn caps(db: &Connection, budget: &Budget, run: &RunBudget, moment: Moment) -> Result<[Cap; 3]> {
    Ok([
        ("monthly", "monthly", budget.monthly, during(db, month_of(moment))?),
        ("daily", "daily", budget.daily, during(db, day_of(moment))?),
        ("per-run", "per_run", run.cap.unwrap_or(budget.per_run), of_run(db, &run.key)?),
    ])
}

pub(super) fn open(tx: Tx<'_>, model: &str, purpose: &str, run: &RunBudget, cost: Usd, at: Timestamp) -> Result<i64> {
    let sql =
        "INSERT INTO model_calls (at, model, purpose, run, cost, estimated) VALUES (?, ?, ?, ?, ?, ?) RETURNING id";
    tx.value(sql, params![at, model, purpose, run.key, cost.0, cost > Usd(0)])
}

pub(super) fn settle(tx: Tx<'_>, call: i64, tokens: Tokens, cost: Usd, estimated: bool) -> Result<()> {
    let sql = "UPDATE model_calls SET input = ?, cached = ?, output = ?, cost = ?, estimated = ? WHERE id = ?";
    tx.run(sql, params![tokens.input, tokens.cached, tokens.output, cost.0, estimated && cost > Usd(0), call]).map(drop)
}

/// For a call that reached no model.
pub(super) fn release(tx: Tx<'_>, call: i64) -> Result<()> {
    tx.run("DELETE FROM model_calls WHERE id = ?", [call]).map(drop)
}
