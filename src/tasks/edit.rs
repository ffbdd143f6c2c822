//! Changing a finding's fields from what the user typed for each.

use crate::clock::When;
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Finding, Kind, Note, Reminder};
use crate::store::{Journal, findings};

/// What is none or empty stays as it is. The word "none" clears a field that can be cleared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub title: Option<String>,
    pub due: Option<String>,
    pub start: Option<String>,
    pub repeat: Option<String>,
    pub domain: Option<String>,
    pub tags: Vec<String>,
    pub untags: Vec<String>,
    pub urgency: Option<u8>,
    pub severity: Option<u8>,
    pub kind: Option<Kind>,
    pub estimate: Option<String>,
    pub reminders: Vec<String>,
    pub nag: Option<String>,
    pub parent: Option<String>,
    pub blocked_by: Vec<String>,
    pub unblock: Vec<String>,
    pub waiting_on: Option<String>,
    pub safe_title: Option<String>,
    pub pinned: Option<bool>,
    pub idea: Option<bool>,
    pub note: Option<String>,
}

impl Edit {
    pub fn apply_to(&self, finding: &mut Finding, journal: &Journal<'_>, context: &Context) -> Result<()> {
        self.describe(finding, journal)?;
        self.schedule(finding, context)?;
        self.link(finding, journal)
    }

    fn describe(&self, finding: &mut Finding, journal: &Journal<'_>) -> Result<()> {
        if let Some(title) = &self.title {
            finding.title = filled(title, "title")?.into();
        }
        if let Some(domain) = &self.domain {
            finding.domain = filled(domain.trim_start_matches('+'), "domain")?.into();
        }
        for tag in &self.tags {
            finding.add_tag(filled(tag.trim_start_matches('#'), "tag")?);
        }
        finding
            .tags
            .retain(|tag| !self.untags.iter().any(|gone| gone.trim_start_matches('#').eq_ignore_ascii_case(tag)));
        finding.urgency = self.urgency.unwrap_or(finding.urgency);
        finding.severity = self.severity.unwrap_or(finding.severity);
        finding.kind = self.kind.unwrap_or(finding.kind);
        set(&mut finding.estimate, &self.estimate, |text| minutes(text).map(i64::from))?;
        let details = &mut finding.details;
        set(&mut details.waiting_on, &self.waiting_on, |text| Ok(text.into()))?;
        set(&mut details.safe_title, &self.safe_title, |text| Ok(text.into()))?;
        details.pinned = self.pinned.unwrap_or(details.pinned);
        details.idea = self.idea.unwrap_or(details.idea);
        if let Some(note) = &self.note {
            details.notes.push(Note { at: journal.moment.now.whole_seconds(), text: filled(note, "note")?.into() });
        }
        Ok(())
    }

    fn schedule(&self, finding: &mut Finding, context: &Context) -> Result<()> {
        if self.repeat.as_deref().is_some_and(is_none) {
            (finding.details.repeat, finding.details.occurrence) = (None, None);
        }
        if let Some(phrase) = &self.due {
            let due = (!is_none(phrase)).then(|| dates::parse(phrase, context)).transpose()?;
            if due.is_none() && finding.details.repeat.is_some() {
                return Err(Error::refused("A repeating task needs a due date.")
                    .hint("End the repeat too, with `--repeat none`."));
            }
            finding.move_due(due, finding.details.fixed);
        }
        if let Some(phrase) = self.repeat.as_deref().filter(|phrase| !is_none(phrase)) {
            let (repeat, first) = dates::parse_repeat(phrase, finding.due, context)?;
            finding.move_due(Some(first), finding.details.fixed || finding.due.and_then(When::instant).is_none());
            (finding.details.repeat, finding.details.occurrence) = (Some(repeat), None);
        }
        set(&mut finding.details.start, &self.start, |phrase| dates::parse(phrase, context))?;
        set(&mut finding.details.nag, &self.nag, |text| minutes(text.trim_start_matches("every").trim()))?;
        for phrase in &self.reminders {
            if is_none(phrase) {
                finding.details.reminders.clear();
            } else {
                finding.add_reminder(reminder(phrase, finding, context)?);
            }
        }
        Ok(())
    }

    fn link(&self, finding: &mut Finding, journal: &Journal<'_>) -> Result<()> {
        let resolve = |name: &str| findings::resolve(&journal.tx, name.trim());
        set(&mut finding.details.parent, &self.parent, |name| Ok(resolve(name)?.id))?;
        if let (Some(parent), Some(_)) = (finding.details.parent, &self.parent) {
            let parent = journal.get(parent)?;
            super::require_open(&parent, "given a subtask")?;
            if finding.domain == Finding::DEFAULT_DOMAIN && self.domain.is_none() {
                finding.domain.clone_from(&parent.domain);
            }
            journal.config.privacy.inherit(&parent, finding);
        }
        for name in &self.blocked_by {
            if is_none(name) {
                finding.details.blocked_by.clear();
            } else {
                finding.details.blocked_by.insert(resolve(name)?.id);
            }
        }
        for name in &self.unblock {
            finding.details.blocked_by.remove(&resolve(name)?.id);
        }
        Ok(())
    }
}

fn reminder(phrase: &str, finding: &Finding, context: &Context) -> Result<Reminder> {
    let Some(lead) = phrase.trim().to_lowercase().strip_suffix("before").map(|lead| minutes(lead.trim())) else {
        let when = dates::parse(phrase, context)?;
        return Ok(Reminder::At(if when.instant().is_some() { super::future(phrase, context)? } else { when }));
    };
    if finding.due.is_none() {
        return Err(Error::refused(format!("\"{phrase}\" needs a due date to count back from."))
            .hint("Give the task one, or name a time such as \"tomorrow 9am\"."));
    }
    Ok(Reminder::Before(lead?))
}

fn set<T>(field: &mut Option<T>, typed: &Option<String>, read: impl FnOnce(&str) -> Result<T>) -> Result<()> {
    if let Some(text) = typed {
        *field = (!is_none(text)).then(|| read(text.trim())).transpose()?;
    }
    Ok(())
}

fn is_none(text: &str) -> bool {
    ["", "none", "never", "off", "nobody"].iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
}

fn filled<'a>(text: &'a str, what: &str) -> Result<&'a str> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::invalid(format!("A {what} cannot be empty.")))
}

fn minutes(text: &str) -> Result<u32> {
    let text = text.trim_start_matches('~');
    text.parse().ok().or_else(|| dates::parse_minutes(text)).ok_or_else(|| {
        Error::invalid(format!("\"{text}\" is not a length of time.")).hint("Use one such as 30m, 1h30 or 2d.")
    })
}
