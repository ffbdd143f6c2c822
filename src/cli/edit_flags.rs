//! The flags that set a finding's fields, shared by `task add` and `task edit`.

use clap::{Args, value_parser};

use super::one_of;
use crate::model::Kind;
use crate::tasks::Edit;

#[derive(Debug, Args)]
#[command(next_help_heading = "Fields (\"none\" clears one)")]
pub struct EditFlags {
    /// The deadline, such as friday, "tomorrow 3pm" or 2027-03-15
    #[arg(long, value_name = "WHEN")]
    due: Option<String>,
    /// Hide it until then
    #[arg(long, value_name = "WHEN")]
    start: Option<String>,
    /// Such as "every monday" or "every! 10 days"
    #[arg(long, value_name = "RULE")]
    repeat: Option<String>,
    /// The area of life that it belongs to
    #[arg(long)]
    domain: Option<String>,
    /// Add a tag
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
    /// Remove a tag
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    untag: Vec<String>,
    /// p1 (first) to p4
    #[arg(long, value_parser = priority, conflicts_with = "urgency")]
    priority: Option<u8>,
    /// 1 to 5, where 5 is p1
    #[arg(long, value_parser = value_parser!(u8).range(1..=5))]
    urgency: Option<u8>,
    /// 1 to 5: how bad it is to leave it
    #[arg(long, value_parser = value_parser!(u8).range(1..=5))]
    severity: Option<u8>,
    /// What sort of finding it is
    #[arg(long, value_parser = one_of::<Kind>())]
    kind: Option<Kind>,
    /// How long it takes, such as 30m
    #[arg(long, value_name = "LENGTH")]
    estimate: Option<String>,
    /// Add a reminder, at a time or such as "1h before"
    #[arg(long, value_name = "WHEN")]
    remind: Vec<String>,
    /// Keep reminding until it is done
    #[arg(long, value_name = "INTERVAL", num_args = 0..=1, default_missing_value = "30m")]
    nag: Option<String>,
    /// Make it a subtask
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// It cannot be done before that one
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    blocked_by: Vec<String>,
    /// Remove a blocker
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    unblock: Vec<String>,
    /// Whom it waits for
    #[arg(long, value_name = "WHO")]
    waiting_on: Option<String>,
    /// What to call it where a private title may not appear
    #[arg(long, value_name = "TEXT")]
    safe_title: Option<String>,
    /// Add a note
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Keep it at the top
    #[arg(long, conflicts_with = "unpin")]
    pin: bool,
    /// Let it rank like any other
    #[arg(long)]
    unpin: bool,
}

impl From<EditFlags> for Edit {
    fn from(flags: EditFlags) -> Self {
        Self {
            title: None,
            due: flags.due,
            start: flags.start,
            repeat: flags.repeat,
            domain: flags.domain,
            tags: flags.tag,
            untags: flags.untag,
            urgency: flags.priority.or(flags.urgency),
            severity: flags.severity,
            kind: flags.kind,
            estimate: flags.estimate,
            reminders: flags.remind,
            nag: flags.nag,
            parent: flags.parent,
            blocked_by: flags.blocked_by,
            unblock: flags.unblock,
            waiting_on: flags.waiting_on,
            safe_title: flags.safe_title,
            pinned: (flags.pin || flags.unpin).then_some(flags.pin),
            idea: None,
            note: flags.note,
        }
    }
}

fn priority(text: &str) -> Result<u8, &'static str> {
    let level = text.trim_start_matches(['p', 'P']).parse::<u8>().ok().filter(|level| (1..=5).contains(level));
    level.map(|level| 6 - level).ok_or("use p1, p2, p3 or p4")
}
