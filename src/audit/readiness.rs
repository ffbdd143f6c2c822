//! Scoring a repository against a pack.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use globset::Candidate;
use serde::Serialize;

use super::pack::{Area, Check, Pack, SECRET};
use super::probe::Probe;
use super::{MAX_FILE_BYTES, code, secrets};
use crate::codebase::{self, Codebase, File, Purpose};
use crate::error::Result;
use crate::model::Gravity;

/// How many places a gap lists.
const PLACES: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub score: u32,
    pub pack: String,
    pub files: usize,
    /// The score of each area in which a check applied.
    pub areas: BTreeMap<Area, u32>,
    /// The worst first.
    pub gaps: Vec<Gap>,
    pub passed: Vec<String>,
    /// The checks that do not apply.
    pub skipped: Vec<String>,
    pub unread: Vec<Unread>,
}

/// A file that could not be read.
#[derive(Clone, Debug, Serialize)]
pub struct Unread {
    pub path: String,
    pub cause: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    pub check: String,
    pub area: Area,
    pub severity: Gravity,
    pub title: String,
    /// Places, as `path:line`. No text of the file is ever among them.
    pub evidence: Vec<String>,
    pub fix: String,
}

struct Sign<'a> {
    name: &'a str,
    probes: Vec<Probe>,
    /// Every place is wanted, rather than the first.
    is_fault: bool,
    /// The first file known to have it. Later ones need no look.
    first: AtomicUsize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    path: &'a str,
    line: Option<usize>,
    what: Option<&'static str>,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.path)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        self.what.iter().try_for_each(|what| write!(f, ": {what}"))
    }
}

type Found<'a> = BTreeMap<&'a str, BTreeSet<Place<'a>>>;

pub fn audit(codebase: &Codebase, pack: &Pack) -> Result<Report> {
    let signs = signs(pack)?;
    let (mut found, mut unread) = (Found::new(), Vec::new());
    let seen = codebase::in_parallel(&codebase.files, |number, file| examine(codebase, &signs, number, file));
    for (file, seen) in codebase.files.iter().zip(seen) {
        match seen {
            Ok(seen) => seen.into_iter().for_each(|(sign, place)| _ = found.entry(sign).or_default().insert(place)),
            Err(error) => unread.push(Unread { path: file.path.clone(), cause: error.message }),
        }
    }
    let (mut gaps, mut passed, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    let mut outcomes: Vec<(&Check, bool)> = Vec::new();
    for (id, check) in &pack.checks {
        let is_there = |sign: &String| found.contains_key(sign.as_str());
        if !check.when.iter().all(is_there) || check.unless.iter().any(is_there) {
            skipped.push(id.clone());
            continue;
        }
        let evidence = evidence(check, &found);
        outcomes.push((check, evidence.is_empty()));
        if evidence.is_empty() {
            passed.push(id.clone());
        } else {
            let Check { area, severity, title, fix, .. } = check.clone();
            gaps.push(Gap { check: id.clone(), area, severity, title, evidence, fix });
        }
    }
    gaps.sort_by_key(|gap| (Reverse(gap.severity), gap.area));
    let of_area = |area: Area| (area, score(outcomes.iter().filter(|(check, _)| check.area == area)));
    let areas = outcomes.iter().map(|(check, _)| of_area(check.area)).collect();
    let (score, files) = (score(outcomes.iter()), codebase.files.len());
    Ok(Report { score, pack: pack.name.clone(), files, areas, gaps, passed, skipped, unread })
}

fn signs(pack: &Pack) -> Result<Vec<Sign<'_>>> {
    let used: BTreeSet<&String> = pack.checks.values().flat_map(Check::signs).collect();
    let used: Vec<_> = pack.signs.iter().filter(|(name, _)| used.contains(name)).collect();
    let signs = codebase::in_parallel(&used, |_, &(name, written)| {
        let probes = written.iter().map(|probe| Probe::build(probe, &pack.files)).collect::<Result<_>>();
        let probes = probes.map_err(|error| error.at(format!("The pack {}, sign {name}", pack.name)))?;
        let is_fault = pack.checks.values().any(|check| check.forbid.as_ref() == Some(name));
        Ok(Sign { name, probes, is_fault, first: AtomicUsize::new(usize::MAX) })
    });
    signs.into_iter().collect()
}

/// The signs in one file, with their places.
fn examine<'a>(
    codebase: &Codebase,
    signs: &[Sign<'a>],
    number: usize,
    file: &'a File,
) -> Result<Vec<(&'a str, Place<'a>)>> {
    let path = file.path.as_str();
    let text = codebase.text(path, MAX_FILE_BYTES)?.unwrap_or_default();
    let (text, purpose) = (text.as_bytes(), file.purpose_with(&text));
    let product = code::product(path, text, purpose);
    let mut line = code::line_counter(text);
    let place = |secret: secrets::Secret| Place { path, line: Some(line(secret.range.start)), what: Some(secret.kind) };
    let mut seen: Vec<_> = secrets::find(path, text, &product).into_iter().map(place).map(|at| (SECRET, at)).collect();
    let (candidate, bare) = (Candidate::new(path), LazyCell::new(|| code::without_comments(path, text)));
    let bare_product = LazyCell::new(|| code::without_comments(path, &product));
    for sign in signs.iter().filter(|sign| sign.is_fault || sign.first.load(Ordering::Relaxed) > number) {
        let before = seen.len();
        for probe in sign.probes.iter().filter(|probe| probe.covers(&candidate, purpose)) {
            let is_whole = purpose != Purpose::Product || probe.includes_tests();
            if !probe.reads() {
                seen.push((sign.name, Place { path, line: None, what: None }));
            } else if probe.may_match(if is_whole { text } else { &product[..] }) {
                let bare: &[u8] = if is_whole { &bare[..] } else { &bare_product[..] };
                let counts = |offset: &usize| !sign.is_fault || !code::is_allowed(code::line_at(text, *offset));
                let lines = probe.offsets(bare).filter(counts).map(code::line_counter(text));
                let wanted = if sign.is_fault { usize::MAX } else { 1 };
                seen.extend(lines.take(wanted).map(|line| (sign.name, Place { path, line: Some(line), what: None })));
            }
        }
        if seen.len() > before {
            sign.first.fetch_min(number, Ordering::Relaxed);
        }
    }
    Ok(seen)
}

/// Where a check that applies fails. Nowhere, if it passes.
fn evidence(check: &Check, found: &Found<'_>) -> Vec<String> {
    let places = |sign: &String| found.get(sign.as_str());
    if let Some(faults) = check.forbid.as_ref().and_then(places) {
        let more = (faults.len() > PLACES).then(|| format!("and {} more", faults.len() - PLACES));
        return faults.iter().take(PLACES).map(Place::to_string).chain(more).collect();
    }
    if check.require.as_ref().is_none_or(|sign| places(sign).is_some()) {
        return Vec::new();
    }
    let cause = || Some(check.when.last().and_then(places)?.first()?.to_string());
    vec![check.place.clone().or_else(cause).unwrap_or("the whole repository".into())]
}

/// The passed share of the checks' weight, halved while a critical one fails. It is 100 only if all pass.
fn score<'a>(outcomes: impl Iterator<Item = &'a (&'a Check, bool)>) -> u32 {
    let (mut earned, mut possible, mut full) = (0, 0, 100);
    for (check, passed) in outcomes {
        let weight = match check.severity {
            Gravity::Low => 1,
            Gravity::Medium => 3,
            Gravity::High => 5,
            Gravity::Critical => 10,
        };
        possible += weight;
        match (passed, check.severity) {
            (true, _) => earned += weight,
            (false, Gravity::Critical) => full = 50,
            (false, _) => {}
        }
    }
    u32::checked_div(full * earned, possible).unwrap_or(full)
}
