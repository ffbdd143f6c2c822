//! What a workflow found, and what it could not look at.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::model::{Finding, Kind, text};

/// How many places a finding cites.
const CITED: usize = 12;

/// Each check's severity, title and fix.
static CHECKS: LazyLock<BTreeMap<String, (u8, String, String)>> =
    LazyLock::new(|| toml::from_str(include_str!("../../config/seo/checks.toml")).expect("the checks are well formed"));

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// What was read, such as "530 pages in public".
    pub read: Vec<String>,
    pub overview: Vec<String>,
    /// The gravest first.
    pub issues: Vec<Issue>,
    pub missing: Vec<Missing>,
    /// The checks that ran, and whether each saw all that it needs. Only such a one can say that a fault is gone.
    pub ran: BTreeMap<&'static str, bool>,
}

/// One fault, wherever it occurs.
#[derive(Clone, Debug)]
pub struct Issue {
    pub check: &'static str,
    pub severity: u8,
    pub title: String,
    pub fix: &'static str,
    /// Each page, address or query, with what was seen of it.
    pub places: Vec<Place>,
}

pub type Place = (String, String);

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Missing {
    pub what: String,
    pub why: String,
}

impl Report {
    pub(super) fn check(&mut self, check: &'static str, places: impl IntoIterator<Item = Place>) {
        self.check_part(check, true, places);
    }

    /// Records a check that may have seen only a part of what it looks at.
    pub(super) fn check_part(&mut self, check: &'static str, is_whole: bool, places: impl IntoIterator<Item = Place>) {
        let (severity, title, fix) = CHECKS.get(check).expect("every check is listed");
        self.ran.insert(check, is_whole);
        let places: Vec<Place> = places.into_iter().collect();
        if !places.is_empty() {
            let title = if title.starts_with("no ") { title.clone() } else { format!("{title} ({})", places.len()) };
            self.issues.push(Issue { check, severity: *severity, title, fix, places });
            self.issues.sort_by_key(|issue| std::cmp::Reverse(issue.severity));
        }
    }

    pub(super) fn lacks(&mut self, what: &str, why: impl ToString) {
        let missing = Missing { what: what.into(), why: why.to_string() };
        if !self.missing.contains(&missing) {
            self.missing.push(missing);
        }
    }

    /// The data if it is there. Otherwise it is named as missing.
    pub(super) fn need<T>(&mut self, what: &str, data: Result<T>) -> Option<T> {
        data.map_err(|error| self.lacks(what, error)).ok()
    }

    /// Fails unless something was checked.
    pub(super) fn or_nothing_checked(self) -> Result<Self> {
        if !self.ran.is_empty() {
            return Ok(self);
        }
        let lines: String = self.missing.iter().map(|Missing { what, why }| format!("\n- {what}: {why}")).collect();
        Err(Error::failed(format!("Nothing could be checked. Missing:{lines}")))
    }

    pub fn status(&self) -> &'static str {
        match (self.issues.is_empty(), self.missing.is_empty()) {
            (false, _) => "findings",
            (true, false) => "incomplete",
            (true, true) => "passed",
        }
    }
}

impl Issue {
    /// A line for each place.
    pub fn evidence(&self) -> impl Iterator<Item = String> {
        self.places.iter().map(|(at, seen)| match seen.as_str() {
            "" => text::one_line(at, 200).into_owned(),
            seen => format!("{}: {}", text::one_line(at, 200), text::one_line(seen, 400)),
        })
    }

    /// Lays this issue over a finding that has its key and its time.
    pub fn finding(&self, site: &str, command: &str, blank: Finding) -> Finding {
        let more = self.places.len().saturating_sub(CITED);
        let rest = (more > 0).then(|| format!("and {more} more, in `{command} --all`"));
        let mut finding = Finding {
            title: format!("{site}: {}", self.title),
            domain: "seo".into(),
            kind: if self.severity == 5 { Kind::Risk } else { Kind::Action },
            urgency: (self.severity - 1).max(1),
            severity: self.severity,
            evidence: self.evidence().take(CITED).chain(rest).chain([format!("Fix: {}", self.fix)]).collect(),
            ..blank
        };
        finding.details.untrusted = true;
        finding
    }
}

/// "a, b, c and 4 more".
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(3).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The values by their keys, in the order of the keys.
pub fn grouped<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups: BTreeMap<K, Vec<V>> = BTreeMap::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// The places with the most weight first.
pub fn heaviest(places: impl IntoIterator<Item = (f64, Place)>) -> Vec<Place> {
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort_by(|a, b| b.0.total_cmp(&a.0));
    places.into_iter().map(|(_, place)| place).collect()
}
