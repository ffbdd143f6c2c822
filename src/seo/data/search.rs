//! Search Console's figures, by query and by page, for a period and the one before it.

use std::collections::BTreeMap;

use chrono::Days;

use super::table::{Row, Table};
use crate::error::{Error, Result};
use crate::seo::address;

/// Search Console's own export ends after this many rows.
const EXPORT_ROWS: usize = 1_000;
/// The longest period that dated rows are cut into.
const PERIOD_DAYS: u64 = 28;

#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub place: String,
    pub query: Option<String>,
    pub page: Option<String>,
    pub clicks: f64,
    pub impressions: f64,
    pub position: Option<f64>,
}

/// The rows of one period.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub is_earlier: bool,
    pub has_query: bool,
    pub has_page: bool,
    /// What it leaves out may still have had clicks.
    pub is_cut_off: bool,
    pub rows: Vec<Figures>,
}

#[derive(Clone, Debug, Default)]
pub struct Search(pub Vec<Listing>);

impl Search {
    pub fn add(&mut self, table: &Table, is_earlier: bool) -> Result<()> {
        let all: Vec<Row<'_>> = table.rows().collect();
        let mut periods = vec![(is_earlier, "", all.clone())];
        if table.has("earlier clicks") && !is_earlier {
            periods.push((true, "earlier ", all.clone()));
        } else if table.has("date") && !is_earlier && !self.0.iter().any(|listing| listing.is_earlier) {
            periods = halves(&all)?.unwrap_or(periods);
        }
        for (is_earlier, prefix, rows) in periods {
            let rows = rows.into_iter().map(|row| figures(row, prefix)).collect::<Result<_>>()?;
            let (has_query, has_page, is_cut_off) = (table.has("query"), table.has("page"), all.len() == EXPORT_ROWS);
            let is_twin = |other: &&Listing| {
                (other.is_earlier, other.has_query, other.has_page) == (is_earlier, has_query, has_page)
            };
            match self.0.iter().find(is_twin) {
                Some(_) if !prefix.is_empty() => {}
                Some(twin) => {
                    return Err(Error::invalid(format!(
                        "{} and {} are both search figures of one kind.",
                        twin.name, table.name
                    ))
                    .hint("Name the later one with --data, and the earlier one with --previous."));
                }
                None => {
                    self.0.push(Listing { name: table.name.clone(), is_earlier, has_query, has_page, is_cut_off, rows })
                }
            }
        }
        Ok(())
    }

    /// The listing that has these columns and as few others as possible, since a finer one loses rare queries.
    pub fn listing(&self, is_earlier: bool, query: bool, page: bool) -> Result<&Listing> {
        let fits = |own: &&Listing| own.is_earlier == is_earlier && own.has_query >= query && own.has_page >= page;
        self.0.iter().filter(fits).min_by_key(|own| own.has_query && own.has_page).ok_or_else(|| {
            match (is_earlier, query, page) {
                (true, ..) => Error::not_found("There is no earlier period to compare with.")
                    .hint("Give an older export with --previous, or export a comparison of two periods."),
                (_, true, true) => Error::not_found("The figures do not pair queries with pages.")
                    .hint("Give a file with both columns, or let Lodge ask Search Console."),
                _ => Error::not_found(format!(
                    "The figures have no column of {}.",
                    if query { "queries" } else { "pages" }
                ))
                .hint("Give Search Console's whole export with --data."),
            }
        })
    }
}

type Period<'a> = (bool, &'static str, Vec<Row<'a>>);

/// Cuts dated rows into the last weeks and as many before them. Two dates alone stand for two periods.
fn halves<'a>(rows: &[Row<'a>]) -> Result<Option<Vec<Period<'a>>>> {
    let dated = rows.iter().map(|row| Ok((row.day()?, *row))).collect::<Result<Vec<_>>>()?;
    let days: Vec<_> =
        dated.iter().map(|(day, _)| *day).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let [first, .., last] = days[..] else { return Ok(None) };
    let step = days.windows(2).map(|pair| (pair[1] - pair[0]).num_days()).min().unwrap_or(1);
    let (middle, start) = if step >= 7 {
        // Weekly or monthly rows are compared by their number, as months differ in length.
        let each = (PERIOD_DAYS as usize / step as usize).clamp(1, days.len() / 2);
        (days[days.len() - each], days[days.len() - 2 * each])
    } else {
        let half = ((last - first).num_days() as u64).div_ceil(2).min(PERIOD_DAYS);
        let length = if half >= 7 { half - half % 7 } else { half };
        (last - Days::new(length - 1), last - Days::new(2 * length - 1))
    };
    let between = |from, to| dated.iter().filter(|(day, _)| (from..to).contains(day)).map(|(_, row)| *row).collect();
    Ok(Some(vec![(false, "", between(middle, last + Days::new(1))), (true, "", between(start, middle))]))
}

fn figures(row: Row<'_>, prefix: &str) -> Result<Figures> {
    let count = |name: &str| {
        let column = format!("{prefix}{name}");
        row.count(&column)?.ok_or_else(|| row.fault(&column, "is empty"))
    };
    if row.query().is_none() && row.get("page").is_none() {
        return Err(row.fault("the query or page", "is empty"));
    }
    Ok(Figures {
        place: row.place.into(),
        query: row.query(),
        page: row.get("page").map(Into::into),
        clicks: count("clicks")?,
        impressions: count("impressions")?,
        position: row.position(&format!("{prefix}position"))?,
    })
}

impl Listing {
    pub fn by_query(&self) -> BTreeMap<String, Figures> {
        totals(self.rows.iter(), |row| row.query.clone())
    }

    /// By [`address::page_key`].
    pub fn by_page(&self) -> BTreeMap<String, Figures> {
        totals(self.rows.iter(), |row| row.page.as_deref().map(address::page_key))
    }
}

/// Sums rows over countries, devices and days. Each sum cites its largest row.
pub fn totals<'a>(
    rows: impl Iterator<Item = &'a Figures>,
    key: impl Fn(&Figures) -> Option<String>,
) -> BTreeMap<String, Figures> {
    let sum = |rows: Vec<&Figures>| {
        // A link to a section is shown under its page's own result, so only its clicks add anything.
        let is_section = |row: &&Figures| row.page.as_ref().is_some_and(|page| page.contains('#'));
        let has_page = !rows.iter().all(is_section);
        let shown: Vec<&Figures> = rows.iter().copied().filter(|row| !has_page || !is_section(row)).collect();
        let largest = shown
            .iter()
            .rev()
            .max_by(|a, b| a.impressions.total_cmp(&b.impressions))
            .map(|row| (*row).clone())
            .unwrap_or_default();
        let placed = shown.iter().filter_map(|row| Some((row.position?, row.impressions.max(1.0))));
        let (weighted, weight) = placed.fold((0.0, 0.0), |sum, (at, weight)| (sum.0 + at * weight, sum.1 + weight));
        Figures {
            place: if rows.len() > 1 {
                format!("{} and {} more", largest.place, rows.len() - 1)
            } else {
                largest.place.clone()
            },
            clicks: rows.iter().map(|row| row.clicks).sum(),
            impressions: shown.iter().map(|row| row.impressions).sum(),
            position: (weight > 0.0).then(|| weighted / weight),
            ..largest
        }
    };
    let groups = crate::seo::report::grouped(rows.filter_map(|row| Some((key(row)?, row))));
    groups.into_iter().map(|(key, rows)| (key, sum(rows))).collect()
}
