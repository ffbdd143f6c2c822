//! The findings to plan, from the hub or from a file.

use std::collections::HashSet;
use std::path::Path;

use rusqlite::Connection;

use crate::calendar::plan::{self, Plan};
use crate::calendar::wishes::Wish;
use crate::calendar::{Candidate, Name, Reason, Request, Span, risks};
use crate::error::{Error, Result};
use crate::hub::Filter;
use crate::model::{Finding, FindingId, ImportFormat, Privacy, is_within};
use crate::ops::App;
use crate::store::Sql;
use crate::store::findings::{self, Condition, ZONE_SLACK, flag};
use crate::transfer::Item;
use crate::{files, hub};

/// Of a longer list, so many of the best are weighed for each week to plan. A week has room for far fewer.
const SHORTLIST: usize = 1_000;

/// What is open by rank, with what is snoozed or has yet to start, and how many more there are that cannot get a block.
///
/// `planned` are the findings that have a block already.
pub fn of_hub(app: &App, request: &Request, planned: Vec<FindingId>) -> Result<(Vec<Candidate>, usize)> {
    app.store.read(|db| {
        let open: usize = db.value("SELECT count(*) FROM findings WHERE tier IS NOT NULL", [])?;
        let mut wanted = hub::rank_ahead(db, &app.config.hub, &shortlist(app, request, open), app.moment())?;
        wanted.extend(planned);
        for wish in &request.wishes {
            if let Wish::Task(name, _) = wish {
                wanted.extend(findings::resolve(db, name).ok().map(|finding| finding.id));
            }
        }
        let (mut candidates, mut listed) = (Vec::new(), HashSet::new());
        while !wanted.is_empty() {
            wanted.retain(|id| listed.insert(*id));
            let (found, before) = (findings::these(db, &wanted)?, candidates.len());
            candidates.reserve(found.len());
            candidates.extend(found.into_iter().filter(is_plannable).map(Candidate::of_hub));
            wanted = awaited(db, &candidates[before..])?;
        }
        let listed: HashSet<FindingId> = candidates.iter().map(|candidate| candidate.finding.id).collect();
        for Candidate { finding, is_held_up, .. } in &mut candidates {
            for blocker in finding.details.blocked_by.iter().filter(|blocker| !listed.contains(blocker)) {
                *is_held_up |= findings::find(db, *blocker)?.is_some_and(|blocker| !blocker.status.is_closed());
            }
        }
        let outranked = open.saturating_sub(candidates.len() + risks::open(db)?.len());
        Ok((candidates, outranked))
    })
}

fn is_plannable(finding: &Finding) -> bool {
    !finding.status.is_closed() && !finding.details.idea && !risks::is_risk(finding)
}

/// Every deadline and fixed time in sight, and for each set of working hours the best that could fill them.
fn shortlist(app: &App, request: &Request, open: usize) -> Vec<(Condition, usize)> {
    let (moment, limit) = (app.moment(), SHORTLIST * usize::from(request.days).div_ceil(7));
    if open <= limit {
        return vec![(Condition::default(), usize::MAX)];
    }
    let (sight, end) = (plan::sight(request, moment), Span::of_days(moment.today(), request.days, moment.zone).end);
    let mut dated = Condition::default();
    dated.and(
        format!("due < ? AND (due > ? OR flags & {})", flag::REPEATS),
        [sight.end + ZONE_SLACK, sight.start - ZONE_SLACK].map(|time| time.0.into()),
    );
    let calendar = &app.config.calendar;
    let within = |domain: &str| Filter { domains: vec![domain.into()], ..Filter::default() };
    let mut parts = vec![(dated, usize::MAX)];
    for key in calendar.hours_keys().map(Some).chain([None]) {
        let inner = calendar.hours_keys().filter(|own| key.is_none_or(|key| **own != *key && is_within(own, key)));
        let filter = Filter { except: inner.map(within).collect(), ..key.map(within).unwrap_or_default() };
        let mut condition = filter.matching(moment);
        condition.and(format!("hidden_until <= ? AND NOT flags & {}", flag::WAITING), [end.0.into()]);
        parts.push((condition, limit));
    }
    parts
}

/// Their blockers and subtasks, which have to be planned before them.
fn awaited(db: &Connection, candidates: &[Candidate]) -> Result<Vec<FindingId>> {
    let parents: Vec<FindingId> = candidates.iter().map(|candidate| candidate.finding.id).collect();
    let subtasks = "SELECT id FROM findings WHERE parent IN (SELECT value FROM json_each(?)) ORDER BY id";
    let mut awaited = db.all(subtasks, [serde_json::to_string(&parents)?], |row| row.get(0))?;
    awaited.extend(candidates.iter().flat_map(|candidate| &candidate.finding.details.blocked_by));
    Ok(awaited)
}

/// The findings that [`Plan::outranked`] counts, each with why it has no block.
pub fn outranked(app: &App, plan: &Plan) -> Result<Vec<(Name, Reason)>> {
    if plan.outranked == 0 {
        return Ok(Vec::new());
    }
    let mut known: HashSet<FindingId> = plan.candidates.iter().filter_map(Candidate::number).collect();
    known.extend(risks::open(&app.store)?.iter().map(|risk| risk.finding.id));
    let sql = "SELECT id, flags & ?, blockers, hidden_until >= ? FROM findings INDEXED BY findings_by_tier \
        WHERE tier IS NOT NULL";
    let mut rest: Vec<(FindingId, bool, bool, bool)> =
        app.store.all(sql, (flag::WAITING, plan.proposal.window.end), |row| row.try_into())?;
    rest.retain(|(id, ..)| !known.contains(id));
    rest.sort_unstable();
    let with_reason = |(id, is_waiting, is_blocked, is_later)| match () {
        _ if is_waiting => (Name::Number(id), Reason::Waiting),
        _ if is_blocked => (Name::Number(id), Reason::Blocked),
        _ if is_later => (Name::Number(id), Reason::Later),
        _ => (Name::Number(id), Reason::DoesNotFit),
    };
    Ok(rest.into_iter().map(with_reason).collect())
}

/// Findings in agent-bober's form or Lodge's, in the order given. One that the hub has too is known as the same task.
pub fn of_file(app: &App, path: &Path) -> Result<Vec<Candidate>> {
    let (text, privacy) = (files::read_text(path, files::LIST)?, &app.config.privacy);
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{} is empty.", path.display())).hint("Give a JSON array of findings."));
    }
    let (mut candidates, mut names) = (Vec::new(), HashSet::new());
    app.store.read(|db| {
        for item in ImportFormat::Lodge.read(&text, Finding::DEFAULT_DOMAIN, app.dates()) {
            let item = item.map_err(|error| error.at(path.display()))?;
            refuse_other_names(&item).map_err(|error| error.at(&item.place).at(path.display()))?;
            let mut finding = item.finding;
            finding.details.parent = item.parent.and_then(|name| name.parse().ok());
            finding.details.blocked_by = item.blocked_by.iter().filter_map(|name| name.parse().ok()).collect();
            let (name, stored) = match &finding.key {
                Some(key) if item.names.is_empty() => (Name::Key(key.clone()), findings::by_key(db, key)?),
                _ => {
                    let is_same = |stored: &Finding| stored.surfaced_at == finding.surfaced_at;
                    (Name::Number(finding.id), findings::find(db, finding.id)?.filter(is_same))
                }
            };
            if !names.insert(name.clone()) {
                let error =
                    Error::invalid("An earlier finding has the same id.").hint("Give each finding an id of its own.");
                return Err(error.at(item.place).at(path.display()));
            }
            if item.private {
                finding.add_tag(Privacy::TAG);
            }
            if let Some(stored) = &stored {
                privacy.inherit(stored, &mut finding);
                finding.details.safe_title = stored.details.safe_title.clone().or(finding.details.safe_title);
                finding.status = if stored.status.is_closed() { stored.status } else { finding.status };
            }
            let stored = stored.map(|stored| (stored.id, stored.surfaced_at.0));
            candidates.extend((!risks::is_risk(&finding)).then_some(Candidate {
                finding,
                name,
                stored,
                is_held_up: false,
            }));
        }
        Ok(candidates)
    })
}

/// A deadline or a length under another name would be passed over, and the plan would look right.
fn refuse_other_names(Item { finding, ignored, .. }: &Item) -> Result<()> {
    let lacking = [
        ("dueBy", finding.due.is_none(), ["due", "deadline"]),
        ("estDurationMin", finding.estimate.is_none(), ["duration", "estimate"]),
    ];
    for (own, _, beginnings) in lacking.into_iter().filter(|(_, is_lacking, _)| *is_lacking) {
        if let Some(field) =
            ignored.iter().find(|field| beginnings.iter().any(|word| field.to_lowercase().starts_with(word)))
        {
            return Err(
                Error::invalid(format!("Lodge does not read the field {field}.")).hint(format!("Name it {own}."))
            );
        }
    }
    Ok(())
}
