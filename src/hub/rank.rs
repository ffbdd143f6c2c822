//! Finding the best-scoring findings without scoring them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use chrono::TimeDelta;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::score::{Reason, Scorer, Traits};
use super::{Filter, Scope};
use crate::clock::{Moment, Timestamp};
use crate::config::Hub;
use crate::error::Result;
use crate::model::{Finding, FindingId};
use crate::store::Sql;
use crate::store::findings::{self, Condition, Tier, ZONE_SLACK};

#[derive(Clone, Debug)]
pub struct Ranked {
    pub finding: Finding,
    pub score: i32,
    /// Their points sum to the score.
    pub reasons: Vec<Reason>,
}

impl Ranked {
    /// The reasons that set it apart, such as "due in 3 h, p1".
    pub fn why(&self) -> String {
        let telling = self.reasons.iter().filter(|reason| reason.telling);
        telling.map(|reason| reason.text.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// A place in the order: the higher score, then the earlier due date, then the older finding. Less is better.
type Place = (Reverse<i32>, i64, FindingId);

/// The best `limit` findings that match, best first. Closed, snoozed, not yet started and parked ones never rank.
///
/// Tiers are read from the most promising down. Once `limit` findings are in hand, a tier is read only where its
/// due dates are close enough to beat the last of them.
pub fn rank(db: &Connection, settings: &Hub, filter: &Filter, limit: usize, moment: Moment) -> Result<Vec<Ranked>> {
    let scorer = Scorer::new(settings, moment);
    let ranked = best(db, &scorer, &ranking(filter, moment), limit, moment)?.into_iter().map(
        |Held((Reverse(score), _, id), traits)| {
            let finding = findings::get(db, id)?;
            Ok(Ranked { reasons: scorer.reasons(&finding, &traits), score, finding })
        },
    );
    ranked.collect()
}

/// [`rank`] with [`count`].
pub fn head(
    db: &Connection,
    settings: &Hub,
    filter: &Filter,
    limit: usize,
    moment: Moment,
) -> Result<(Vec<Ranked>, usize)> {
    /// Among more matches than these, ranking soon has enough in hand to pass over most tiers.
    const FEW: usize = 5000;
    if filter.words.is_empty() && filter.tags.is_empty() && filter.except.is_empty() {
        return Ok((rank(db, settings, filter, limit, moment)?, count(db, filter, moment)?));
    }
    // The index has no words, and one pass over the rows is much quicker than looking each up from it.
    let condition = Filter { scope: Scope::Current, ..filter.clone() }.listing(moment);
    let sql = format!("SELECT id FROM findings NOT INDEXED WHERE {}", condition.sql());
    let ids: Vec<FindingId> = db.all(&sql, params_from_iter(&condition.params), |row| row.get(0))?;
    let ranked = match ids.len() {
        0 => Vec::new(),
        1..=FEW => rank(db, settings, &Filter { ids: ids.clone(), ..Filter::default() }, limit, moment)?,
        _ => rank(db, settings, filter, limit, moment)?,
    };
    Ok((ranked, ids.len()))
}

/// The best so many under each condition, in one order. Those rank too whose snooze or start date is yet to pass,
/// but they come on top of the limit, so that they push out nothing that can start before them.
pub fn rank_ahead(
    db: &Connection,
    settings: &Hub,
    parts: &[(Condition, usize)],
    moment: Moment,
) -> Result<Vec<FindingId>> {
    let (scorer, mut all) = (Scorer::new(settings, moment), Vec::new());
    for (condition, limit) in parts {
        all.extend(best(db, &scorer, condition, *limit, moment)?);
    }
    all.sort();
    all.dedup();
    Ok(all.into_iter().map(|Held((.., id), _)| id).collect())
}

/// The best `limit` current findings in order, followed by each later one that is among as many once it can start.
fn best(
    db: &Connection,
    scorer: &Scorer<'_>,
    condition: &Condition,
    limit: usize,
    moment: Moment,
) -> Result<Vec<Held>> {
    let select = format!(
        "SELECT id, due, flags, surfaced_at, estimate, blockers, dependents, domain, hidden_until \
         FROM findings INDEXED BY findings_by_tier WHERE {} AND tier = ?",
        condition.sql()
    );
    let mut tiers: Vec<Tier> = Tier::all().collect();
    tiers.sort_by_cached_key(|tier| Reverse(scorer.ceiling(*tier)));

    let (mut best, mut later) = (BinaryHeap::<Held>::new(), Vec::new());
    for tier in tiers {
        let to_beat = best.peek().filter(|_| best.len() >= limit).map(|last| last.0.0.0);
        let needed = to_beat.map_or(i32::MIN, |score| score - scorer.ceiling(tier));
        if scorer.due_ceiling(0) < needed {
            break;
        }
        let mut params = [&condition.params[..], &[Value::from(tier.number())]].concat();
        let mut statement = match [1, 2, 4, 8, 16, 32, 64].into_iter().find(|days| scorer.due_ceiling(*days) < needed) {
            None => db.prepare_cached(&select)?,
            Some(days) => {
                let reach = TimeDelta::days(days) + ZONE_SLACK;
                params.extend([moment.now - reach, moment.now + reach].map(|time| Value::from(time.0)));
                db.prepare_cached(&format!("{select} AND due BETWEEN ? AND ?"))?
            }
        };
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            let (due, flags) = (row.get(1)?, row.get(2)?);
            let traits = Traits {
                tier,
                due: findings::due_from_columns(due, flags),
                flags,
                surfaced_at: row.get(3)?,
                estimate: row.get(4)?,
                blockers: row.get(5)?,
                dependents: row.get(6)?,
                domain_points: scorer.domain_points(row.get_ref(7)?.as_str().unwrap_or_default()),
            };
            let held = Held((Reverse(scorer.score(&traits)), due.map_or(i64::MAX, |due| due.0), row.get(0)?), traits);
            match row.get::<_, Timestamp>(8)? {
                start if start > moment.now => later.push((start, held)),
                _ => _ = admit(&mut best, held, limit),
            }
        }
    }
    let mut found = best.clone().into_sorted_vec();
    later.sort_unstable();
    found.extend(later.into_iter().map(|(_, held)| held).filter(|held| admit(&mut best, *held, limit)));
    Ok(found)
}

/// Puts a candidate among the best `limit` if it belongs there, and says whether it did.
fn admit(best: &mut BinaryHeap<Held>, held: Held, limit: usize) -> bool {
    if best.len() < limit {
        best.push(held);
        return true;
    }
    best.peek_mut().filter(|last| held < **last).map(|mut last| *last = held).is_some()
}

/// How many findings rank under a filter.
pub fn count(db: &Connection, filter: &Filter, moment: Moment) -> Result<usize> {
    let condition = ranking(filter, moment);
    // Naming the tiers lets a range of due dates use the index.
    let tiers = Tier::all().map(|tier| tier.number().to_string()).collect::<Vec<_>>().join(",");
    let sql = format!(
        "SELECT count(*) FROM findings INDEXED BY findings_by_tier WHERE tier IN ({tiers}) AND {}",
        condition.sql()
    );
    db.value(&sql, params_from_iter(&condition.params))
}

fn ranking(filter: &Filter, moment: Moment) -> Condition {
    let mut condition = filter.matching(moment);
    condition.and("hidden_until <= ?", [moment.now.0.into()]);
    condition
}

/// A candidate, ordered by its place alone.
#[derive(Clone, Copy)]
struct Held(Place, Traits);

impl Ord for Held {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Held {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Held {}
