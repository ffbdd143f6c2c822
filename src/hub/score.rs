//! The score: a pure function of a finding and the time, made of named factors.

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;

use crate::clock::{Moment, Timestamp, When};
use crate::config::Hub;
use crate::model::{Finding, is_within, words};
use crate::store::findings::{Tier, flag};

const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Factor {
    Pinned,
    Due,
    Urgency,
    Severity,
    InProgress,
    Unblocks,
    Blocked,
    Waiting,
    Domain,
    Effort,
    Age,
    /// A model's, on request.
    #[serde(untagged)]
    Lens(super::judge::Lens),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    pub factor: Factor,
    pub points: i32,
    pub text: String,
    /// It sets this finding apart, so a one-line explanation names it.
    #[serde(skip)]
    pub telling: bool,
}

impl Reason {
    pub fn is_lens(&self) -> bool {
        matches!(self.factor, Factor::Lens(_))
    }
}

/// All that the score depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Traits {
    pub tier: Tier,
    pub due: Option<When>,
    pub flags: u8,
    pub surfaced_at: Timestamp,
    pub estimate: Option<i64>,
    pub blockers: u32,
    pub dependents: u32,
    pub domain_points: i32,
}

pub(super) struct Scorer<'a> {
    settings: &'a Hub,
    moment: Moment,
    today: NaiveDate,
    today_begins: Timestamp,
    today_ends: Timestamp,
}

impl<'a> Scorer<'a> {
    pub fn new(settings: &'a Hub, moment: Moment) -> Self {
        let today = moment.today();
        let (today_begins, today_ends) = (When::Day(today).begins(moment.zone), When::Day(today).ends(moment.zone));
        Self { settings, moment, today, today_begins, today_ends }
    }

    pub fn points(&self, traits: &Traits) -> [(Factor, i32); 11] {
        let weights = &self.settings.weights;
        let if_flag = |bit: u8, weight: u16| if traits.flags & bit == 0 { 0 } else { i32::from(weight) };
        let age_days = (self.moment.now.0 - traits.surfaced_at.0) / DAY_MS;
        let effort = match traits.estimate {
            Some(1..=15) => 1.0,
            Some(16..=30) => 0.67,
            Some(31..=60) => 0.33,
            _ => 0.0,
        };
        let unblocks = if traits.dependents == 0 { 0.0 } else { 0.4 + 0.2 * f64::from(traits.dependents.min(3)) };
        [
            (Factor::Pinned, if_flag(flag::PINNED, weights.pinned)),
            (Factor::Due, traits.due.map_or(0, |due| self.due_points(due))),
            (Factor::Urgency, share(weights.urgency, f64::from(traits.tier.urgency - 1) / 4.0)),
            (Factor::Severity, share(weights.severity, f64::from(traits.tier.severity - 1) / 4.0)),
            (Factor::InProgress, if_flag(flag::IN_PROGRESS, weights.in_progress)),
            (Factor::Unblocks, share(weights.unblocks, unblocks)),
            (Factor::Blocked, if traits.blockers == 0 { 0 } else { -i32::from(weights.blocked) }),
            (Factor::Waiting, -if_flag(flag::WAITING, weights.waiting)),
            (Factor::Domain, traits.domain_points),
            (Factor::Effort, share(weights.effort, effort)),
            (Factor::Age, share(weights.age, age_days.clamp(0, 90) as f64 / 90.0)),
        ]
    }

    pub fn score(&self, traits: &Traits) -> i32 {
        self.points(traits).iter().map(|(_, points)| points).sum()
    }

    /// The points of the most specific weighted domain that this one lies in.
    pub fn domain_points(&self, domain: &str) -> i32 {
        let weighted = self.settings.domains.iter().filter(|(name, _)| is_within(domain, name));
        weighted.max_by_key(|(name, _)| name.len()).map_or(0, |(_, points)| i32::from(*points))
    }

    /// The highest score in a tier, before points for a due date.
    pub fn ceiling(&self, tier: Tier) -> i32 {
        self.score(&Traits {
            tier,
            due: None,
            flags: if tier.boosted { flag::PINNED | flag::IN_PROGRESS } else { 0 },
            surfaced_at: self.moment.now - TimeDelta::days(9999),
            estimate: Some(1),
            blockers: 0,
            dependents: if tier.boosted { u32::MAX } else { 0 },
            domain_points: self.settings.domains.values().copied().max().map_or(0, i32::from).max(0),
        })
    }

    /// The most points for a due date at least this many days away, in the past or the future.
    pub fn due_ceiling(&self, days: i64) -> i32 {
        let weight = self.settings.weights.due;
        if days == 0 { weight.into() } else { share(weight, closeness(days).max(closeness(-days))) }
    }

    fn due_points(&self, due: When) -> i32 {
        let (days, deadline) = match due {
            When::Day(day) => ((day - self.today).num_days(), self.today_ends),
            When::At(time) if time < self.today_begins => ((time.0 - self.today_begins.0).div_euclid(DAY_MS), time),
            When::At(time) if time < self.today_ends => (0, time),
            When::At(time) => (1 + (time.0 - self.today_ends.0) / DAY_MS, time),
        };
        let part_of_day_left = ((deadline.0 - self.moment.now.0) as f64 / DAY_MS as f64).clamp(0.0, 1.0);
        share(self.settings.weights.due, if days == 0 { 1.0 - 0.1 * part_of_day_left } else { closeness(days) })
    }

    /// The factors that give or take points, in words.
    pub fn reasons(&self, finding: &Finding, traits: &Traits) -> Vec<Reason> {
        let text = |factor| match factor {
            Factor::Pinned => "pinned".into(),
            // An incident is due from its first moment, which is no deadline that was missed.
            Factor::Due if finding.due == Some(When::At(finding.surfaced_at)) => {
                format!("open for {}", words::span(self.moment.now - finding.surfaced_at))
            }
            Factor::Due => finding.due.map(|due| self.due_in_words(due, finding.details.fixed)).unwrap_or_default(),
            Factor::Urgency => words::priority(finding.urgency),
            Factor::Severity => format!("severity {}", finding.severity),
            Factor::InProgress => "in progress".into(),
            Factor::Unblocks => format!("unblocks {}", words::count(traits.dependents as usize, "task")),
            Factor::Blocked => format!("blocked by {}", words::count(traits.blockers as usize, "task")),
            Factor::Waiting => "waiting on someone".into(),
            Factor::Domain => if traits.domain_points > 0 { "favoured domain" } else { "lesser domain" }.into(),
            Factor::Effort => format!("takes {}", words::minutes(finding.estimate.unwrap_or_default())),
            Factor::Age => format!("open for {}", words::span(self.moment.now - finding.surfaced_at)),
            Factor::Lens(lens) => lens.to_string(),
        };
        let is_telling = |factor| match factor {
            Factor::Urgency => finding.urgency != Finding::DEFAULT_URGENCY,
            Factor::Age => false,
            _ => true,
        };
        let counted =
            self.points(traits).into_iter().filter(|(factor, points)| *points != 0 || *factor == Factor::Urgency);
        counted
            .map(|(factor, points)| Reason { factor, points, text: text(factor), telling: is_telling(factor) })
            .collect()
    }

    fn due_in_words(&self, due: When, fixed: bool) -> String {
        let days = (due.day(self.moment.zone) - self.today).num_days();
        match (due, days) {
            (When::At(time), 0) if time < self.moment.now => {
                format!("overdue by {}", words::span(self.moment.now - time))
            }
            (When::At(time), 0) => format!("due in {}", words::span(time - self.moment.now)),
            (_, ..0) => format!("overdue by {}", words::count(days.unsigned_abs() as usize, "day")),
            _ if fixed => words::when(due, self.moment),
            _ => format!("due {}", words::when(due, self.moment)),
        }
    }
}

/// How much a due date this many days from today counts, from 0 to 1. It falls away on both sides:
/// what is long overdue has shown that it can wait, and must not bury what is due today.
fn closeness(days: i64) -> f64 {
    if days > 0 {
        (0.6 / (days as f64).powf(0.6)).max(0.04)
    } else {
        0.1 + 0.6 * 0.5_f64.powf((-days - 1) as f64 / 4.0)
    }
}

fn share(weight: u16, fraction: f64) -> i32 {
    (f64::from(weight) * fraction + 0.5) as i32
}
