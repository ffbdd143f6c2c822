//! Saying which findings are meant.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use rusqlite::types::Value;
use strum::{EnumString, VariantNames};

use crate::clock::{Moment, When};
use crate::error::{Error, Result};
use crate::model::{FindingId, Privacy, Status};
use crate::store::findings::{Condition, due_column, flag};

/// Every part that is given has to match, except that any one of the domains will do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub scope: Scope,
    /// Any one of these, if there are any.
    pub ids: Vec<FindingId>,
    pub domains: Vec<String>,
    pub tags: Vec<String>,
    /// Due no later than this many days from today; overdue counts, and undated does not.
    pub due_within: Option<i32>,
    /// Due no earlier than this many days from today.
    pub due_from: Option<i32>,
    pub urgency: Option<u8>,
    pub marks: Vec<Mark>,
    /// In the title.
    pub words: Vec<String>,
    /// None of these may match.
    pub except: Vec<Filter>,
    /// A word may also be in the domain or a tag.
    pub loose: bool,
    /// It has no tag that makes it private.
    pub unlabelled: bool,
}

/// Which findings a list covers. The ranking always covers the current ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// Open or in progress, and not snoozed, parked or waiting for a start date.
    #[default]
    Current,
    All,
    Status(Status),
    Ideas,
    /// Snoozed, or waiting for a start date.
    Later,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Mark {
    Pinned,
    Started,
    Waiting,
    Blocked,
    Repeating,
    Undated,
}

impl Filter {
    /// Adds a query such as `#phone +work p1 due:7 is:waiting !#someday invoice`. A word may name a saved filter.
    pub fn refine(&mut self, query: &str, saved: &BTreeMap<String, String>) -> Result<()> {
        for word in query.split_whitespace() {
            match saved.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim_start_matches('@'))) {
                Some((_, query)) => query.split_whitespace().try_for_each(|word| self.add(word))?,
                None => self.add(word)?,
            }
        }
        Ok(())
    }

    /// Lets "house" find +house and #house too.
    pub fn loosen(&mut self) {
        self.loose = true;
        self.except.iter_mut().for_each(Self::loosen);
    }

    /// Leaves private findings out if it asks about words, since even a match under a safe title would give those away.
    pub fn withhold(&mut self, privacy: &Privacy) {
        if self.asks_about_words() {
            self.unlabelled = true;
            let domains = Some(privacy.domains().to_vec()).filter(|domains| !domains.is_empty());
            self.except.extend(domains.map(|domains| Self { domains, ..Self::default() }));
        }
    }

    fn asks_about_words(&self) -> bool {
        self.words.len() + self.tags.len() + self.domains.len() > 0 || self.except.iter().any(Self::asks_about_words)
    }

    fn add(&mut self, word: &str) -> Result<()> {
        let lower = word.to_lowercase();
        match (word.split_at_checked(1).filter(|(_, rest)| !rest.is_empty()), lower.split_once(':')) {
            (Some(("!" | "-", rest)), _) if !rest.starts_with(['!', '-']) => {
                let mut except = Self::default();
                except.add(rest)?;
                self.except.push(except);
            }
            (Some(("#", tag)), _) => self.tags.push(tag.into()),
            (Some(("+", domain)), _) => self.domains.push(domain.into()),
            (Some(("p" | "P", level @ ("1" | "2" | "3" | "4" | "5"))), _) => {
                self.urgency = level.parse().ok().map(|p: u8| 6 - p)
            }
            (_, Some(("due", "today"))) => self.due_within = Some(0),
            (_, Some(("due", "tomorrow"))) => self.due_within = Some(1),
            (_, Some(("due", "week"))) => self.due_within = Some(7),
            (_, Some(("due", days))) => {
                let days: u16 = days.trim_end_matches('d').parse().map_err(|_| {
                    Error::invalid(format!("\"{word}\" is not a filter."))
                        .hint("Use due:today, or a number of days such as due:7.")
                })?;
                self.due_within = Some(days.into());
            }
            (_, Some(("is", "overdue"))) => self.due_within = Some(-1),
            (_, Some(("is", "idea"))) => self.scope = Scope::Ideas,
            (_, Some(("is", "later"))) => self.scope = Scope::Later,
            (_, Some(("is", "any"))) => self.scope = Scope::All,
            (_, Some(("is", what))) => match (what.parse(), what.parse()) {
                (Ok(mark), _) => self.marks.push(mark),
                (_, Ok(status)) => self.scope = Scope::Status(status),
                _ => {
                    let known =
                        [Mark::VARIANTS, Status::VARIANTS, &["overdue", "idea", "later", "any"]].concat().join(", ");
                    return Err(
                        Error::invalid(format!("\"{word}\" is not a filter.")).hint(format!("After is: use {known}."))
                    );
                }
            },
            _ => self.words.push(word.into()),
        }
        Ok(())
    }

    /// The condition for a list.
    pub fn listing(&self, moment: Moment) -> Condition {
        let mut condition = self.matching(moment);
        self.limit_to_scope(&mut condition, moment);
        condition
    }

    fn limit_to_scope(&self, condition: &mut Condition, moment: Moment) {
        const ASLEEP: &str = "status = 'snoozed' AND hidden_until > ?";
        let now = [Value::from(moment.now.0)];
        match self.scope {
            Scope::All => condition,
            Scope::Current => condition.and("tier IS NOT NULL AND hidden_until <= ?", now),
            Scope::Later => condition.and("tier IS NOT NULL AND hidden_until > ?", now),
            Scope::Ideas => condition.and(format!("flags & {} AND closed_at IS NULL", flag::IDEA), []),
            Scope::Status(Status::Snoozed) => condition.and(ASLEEP, now),
            Scope::Status(Status::Open) => {
                condition.and(format!("status IN ('open', 'snoozed') AND NOT ({ASLEEP})"), now)
            }
            Scope::Status(status) => condition.and("status = ?", [status.to_string().into()]),
        };
    }

    /// The condition for everything but the scope.
    pub fn matching(&self, moment: Moment) -> Condition {
        let mut condition = Condition::default();
        if !self.ids.is_empty() {
            condition.and("id IN (SELECT value FROM json_each(?))", [serde_json::json!(self.ids).to_string().into()]);
        }
        if !self.domains.is_empty() {
            let within = |domain: &String| {
                let name = domain.trim_start_matches('+');
                let (test, pattern) = in_any_case(name, false);
                let after = name.chars().count() + 1;
                (format!("domain {test} AND substr(domain, {after}, 1) IN ('', '.', '/')"), pattern)
            };
            let (clauses, patterns): (Vec<_>, Vec<_>) = self.domains.iter().map(within).unzip();
            condition.and(clauses.join(" OR "), patterns);
        }
        for tag in &self.tags {
            let as_stored = serde_json::Value::from(tag.trim_start_matches('#')).to_string();
            let (test, pattern) = in_any_case(&as_stored, true);
            condition.and(format!("tags {test}"), [pattern]);
        }
        for word in &self.words {
            let columns: &[&str] = if self.loose { &["title", "domain", "tags"] } else { &["title"] };
            let (test, pattern) = in_any_case(word, true);
            let clauses: Vec<String> = columns.iter().map(|column| format!("{column} {test}")).collect();
            condition.and(clauses.join(" OR "), columns.iter().map(|_| pattern.clone()));
        }
        if self.unlabelled {
            let clause = "tags NOT LIKE ? OR NOT EXISTS \
                (SELECT 1 FROM json_each(tags) WHERE replace(ltrim(value, '#'), '.', '/') || '/' LIKE ?)";
            condition.and(clause, [format!("%{}%", Privacy::TAG).into(), format!("{}/%", Privacy::TAG).into()]);
        }
        let from_today = |days: i32| match moment.today() {
            today if days < 0 => today.checked_sub_days(Days::new(days.unsigned_abs().into())),
            today => today.checked_add_days(Days::new(days.unsigned_abs().into())),
        };
        if let Some(day) = self.due_within.and_then(|days| from_today(days.saturating_add(1))) {
            compare_due(&mut condition, "<", day, moment);
        }
        if let Some(day) = self.due_from.and_then(from_today) {
            compare_due(&mut condition, ">=", day, moment);
        }
        if let Some(urgency) = self.urgency {
            condition.and("urgency = ?", [urgency.into()]);
        }
        for mark in &self.marks {
            let clause = match mark {
                Mark::Pinned => format!("flags & {}", flag::PINNED),
                Mark::Started => format!("flags & {}", flag::IN_PROGRESS),
                Mark::Waiting => format!("flags & {}", flag::WAITING),
                Mark::Repeating => format!("flags & {}", flag::REPEATS),
                Mark::Blocked => "blockers > 0".into(),
                Mark::Undated => "due IS NULL".into(),
            };
            condition.and(clause, []);
        }
        for except in &self.except {
            let unwanted =
                if except.scope == Scope::Current { except.matching(moment) } else { except.listing(moment) };
            condition.and(format!("({}) IS NOT TRUE", unwanted.sql()), unwanted.params);
        }
        condition
    }
}

/// Compares `due` with the start of a day. The looser comparison in front is the one that an index can use.
fn compare_due(condition: &mut Condition, operator: &str, day: NaiveDate, moment: Moment) {
    let (whole, timed) = (due_column(When::Day(day)).0, When::Day(day).begins(moment.zone).0);
    let loose = if operator == "<" { whole.max(timed) } else { whole.min(timed) };
    let clause = format!("due {operator} ? AND due {operator} iif(flags & {}, ?, ?)", flag::WHOLE_DAY);
    condition.and(clause, [loose, whole, timed].map(Value::from));
}

fn like(text: &str) -> String {
    text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_")
}

/// A test with its pattern, for a word at the start of a text or anywhere. LIKE is quicker, but knows only ASCII's cases.
fn in_any_case(word: &str, is_anywhere: bool) -> (&'static str, Value) {
    let (test, word, any) =
        if word.is_ascii() { ("LIKE ? ESCAPE '\\'", like(word), "%") } else { ("GLOB ?", glob(word), "*") };
    (test, format!("{}{word}{any}", if is_anywhere { any } else { "" }).into())
}

pub(super) fn glob(word: &str) -> String {
    let class = |c: char| match c {
        '*' | '?' | '[' => format!("[{c}]"),
        c if c.is_alphabetic() => format!("[{}{}]", c.to_lowercase(), c.to_uppercase()),
        c => c.into(),
    };
    word.chars().map(class).collect()
}
