//! Lab results: kept as the lab reported them, and converted only to be compared.

mod by_sex;
pub mod marker;
mod notes;
pub mod printed;
pub mod table;
mod written;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{NaiveDate, NaiveTime};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use crate::sheet::spelling::{Decimal, Spelling};
pub use by_sex::{BySex, Reference, choose_ranges};
pub use notes::write as write_notes;
pub use written::{Read, Written, interpret};

use super::daily::Point;
use super::period;
use crate::error::Result;
use crate::store::{Sql, Tx};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LabResult {
    pub marker: String,
    /// As the lab printed it.
    pub name: String,
    #[serde(rename = "date")]
    pub day: NaiveDate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<NaiveTime>,
    /// None for a result in words.
    pub value: Option<f64>,
    /// The lab gave only a bound, as in "<5".
    pub comparator: Option<Comparator>,
    /// A result such as "negative".
    pub text: Option<String>,
    pub unit: String,
    #[serde(rename = "refLow")]
    pub low: Option<f64>,
    #[serde(rename = "refHigh")]
    pub high: Option<f64>,
    /// The reference range in one spelling, or as printed where it is not one range.
    #[serde(rename = "refRange")]
    pub range: String,
    /// What the lab itself marked it as.
    pub flag: Option<Standing>,
    pub panel: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_sex: Option<BySex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Comparator {
    #[serde(rename = "<")]
    #[strum(to_string = "<")]
    Below,
    #[serde(rename = "<=")]
    #[strum(to_string = "≤")]
    AtMost,
    #[serde(rename = ">")]
    #[strum(to_string = ">")]
    Above,
    #[serde(rename = ">=")]
    #[strum(to_string = "≥")]
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Low,
    Normal,
    High,
    /// There is no range, or a bound such as "<5" lies on both sides of it.
    Unknown,
}

impl Standing {
    pub fn is_out(self) -> bool {
        matches!(self, Self::Low | Self::High)
    }
}

impl LabResult {
    pub fn label(&self) -> String {
        marker::known(&self.marker).map_or(self.name.clone(), |marker| marker.label().into())
    }

    /// "<5", "5.4" or "negative".
    pub fn reading(&self) -> String {
        let comparator = self.comparator.map(|comparator| comparator.to_string()).unwrap_or_default();
        self.value.map(|value| format!("{comparator}{value}")).or_else(|| self.text.clone()).unwrap_or_default()
    }

    /// Whether it has found what its reference says should not be there.
    pub fn is_positive(&self) -> bool {
        let says = |text: &str, words: &str| super::is_in(words, &super::slug(text));
        says(&self.reading(), "positive positiv reactive detected")
            && says(&self.range, "negative negativ neg nonreactive non-reactive not-detected")
    }

    pub fn standing(&self) -> Standing {
        let Some(value) = self.value.filter(|_| self.low.or(self.high).is_some()) else {
            return self.flag.unwrap_or(if self.is_positive() { Standing::High } else { Standing::Unknown });
        };
        // What the true value can be: "<5" is anything from nothing to just under five.
        let (least, most) = match self.comparator {
            None => (value, value),
            Some(Comparator::Below) => (0.0, value.next_down()),
            Some(Comparator::AtMost) => (0.0, value),
            Some(Comparator::Above) => (value.next_up(), f64::INFINITY),
            Some(Comparator::AtLeast) => (value, f64::INFINITY),
        };
        let low =
            self.low.map_or(f64::NEG_INFINITY, |low| if self.range.starts_with('>') { low.next_up() } else { low });
        let high =
            self.high.map_or(f64::INFINITY, |high| if self.range.starts_with('<') { high.next_down() } else { high });
        match () {
            () if most < low => Standing::Low,
            () if least > high => Standing::High,
            () if least >= low && most <= high => Standing::Normal,
            () => self.flag.unwrap_or(Standing::Unknown),
        }
    }

    /// The exact value in a unit, if it has one and that marker converts.
    pub fn value_in(&self, unit: &str) -> Option<f64> {
        marker::convert(&self.marker, self.value.filter(|_| self.comparator.is_none())?, &self.unit, unit)
    }
}

/// "142 mg/dL on 10 Dec 2026 (reference 0–129)".
pub fn describe(result: &LabResult) -> String {
    let reading = format!("{} {}", result.reading(), result.unit);
    let range = if result.range.is_empty() { String::new() } else { format!(" (reference {})", result.range) };
    format!("{} on {}{range}", reading.trim_end(), period::day(result.day))
}

/// A range with inclusive ends, in the one spelling.
pub fn range_text(low: Option<f64>, high: Option<f64>) -> String {
    match (low, high) {
        (Some(low), Some(high)) => format!("{low}–{high}"),
        (Some(low), None) => format!("≥{low}"),
        (None, Some(high)) => format!("≤{high}"),
        (None, None) => String::new(),
    }
}

/// Stores a result, and says whether it was new. One that is there gains a range if it had none.
pub fn add(tx: Tx<'_>, result: &LabResult) -> Result<bool> {
    let identity = identity(result);
    let (day, json) = (result.day.to_string(), serde_json::to_string(result)?);
    if tx.run("INSERT OR IGNORE INTO labs VALUES (?, ?, ?)", (&identity, day, &json))? > 0 {
        return Ok(true);
    }
    if !result.range.is_empty() {
        tx.run("UPDATE labs SET result = ? WHERE identity = ? AND result ->> 'refRange' = ''", (json, identity))?;
    }
    Ok(false)
}

pub fn remove(tx: Tx<'_>, result: &LabResult) -> Result<()> {
    tx.run("DELETE FROM labs WHERE identity = ?", [identity(result)]).map(drop)
}

pub(super) fn identity(result: &LabResult) -> String {
    format!("{}|{}|{}|{}", result.marker, result.day, result.reading(), marker::fold_unit(&result.unit))
}

/// Oldest first.
pub fn all(db: &Connection) -> Result<Vec<LabResult>> {
    let rows = db.all("SELECT result FROM labs ORDER BY day, rowid", [], |row| row.get::<_, String>(0))?;
    rows.iter().map(|json| Ok(serde_json::from_str(json)?)).collect()
}

/// Each marker's results, oldest first. Where nothing says which of a day came last, one out of range does.
pub fn by_marker(db: &Connection) -> Result<BTreeMap<String, Vec<LabResult>>> {
    let (mut results, mut markers) = (all(db)?, BTreeMap::<String, Vec<LabResult>>::new());
    results.sort_by_key(|result| (result.day, result.time, result.standing().is_out()));
    let is_amount = |own: &&LabResult| !own.unit.is_empty() && !own.unit.contains('%') && own.marker != "hba1c";
    let with_amounts: BTreeSet<String> = results.iter().filter(is_amount).map(|own| own.marker.clone()).collect();
    for mut result in results {
        // A blood count gives a share and an amount under one name.
        if result.unit == "%" && with_amounts.contains(&result.marker) {
            result.name += " %";
            result.marker = marker::key_of(&result.name);
        }
        markers.entry(result.marker.clone()).or_default().push(result);
    }
    Ok(markers)
}

/// Those of one marker's results that can be put in the unit of the last.
pub fn comparable(results: &[LabResult]) -> Vec<Point> {
    let unit = results.last().map_or("", |last| &last.unit);
    results.iter().filter_map(|result| Some(Point::new(result.day, result.value_in(unit)?))).collect()
}
