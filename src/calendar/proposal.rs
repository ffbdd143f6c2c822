//! A plan as it is put to the owner, and stored with its approval.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::blocks::Block;
use super::wishes::Wish;
use super::{Event, Span};
use crate::model::{FindingId, words};

/// What was asked for, so that it can be planned again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub days: u16,
    /// In place of the hub's findings.
    pub findings: Option<PathBuf>,
    /// Besides the owner's calendars.
    pub freebusy: Vec<PathBuf>,
    pub wishes: Vec<Wish>,
    /// The owner wants a plan although something cannot be read.
    pub despite_unreadable: bool,
}

impl Request {
    pub const DAYS: u16 = 7;
    pub const MAX_DAYS: u16 = 90;
}

impl Default for Request {
    fn default() -> Self {
        Self { days: Self::DAYS, findings: None, freebusy: Vec::new(), wishes: Vec::new(), despite_unreadable: false }
    }
}

/// What the list that was planned calls a task.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Name {
    Number(FindingId),
    Key(String),
}

/// A task in the words that a calendar may hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// If the hub has it.
    pub finding: Option<FindingId>,
    pub title: String,
    /// See [`Block::private`].
    pub private: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub uid: String,
    pub span: Span,
    pub label: Label,
    pub fate: Fate,
}

/// What a plan does with a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Added,
    /// From this time, or only to another title.
    Changed(Span),
    Kept,
    /// The owner put it there.
    Yours,
    Removed,
}

impl Entry {
    pub fn block(&self) -> Block {
        Block { uid: self.uid.clone(), span: self.span, title: self.label.title.clone(), private: self.label.private }
    }

    /// Whether the calendar has to be written for it.
    pub fn is_step(&self) -> bool {
        !matches!(self.fate, Fate::Kept | Fate::Yours)
    }
}

/// Why a task has no block. The two names that agent-bober has are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[serde(rename = "no-free-slot-before-dueBy")]
    Deadline,
    BlockAfterDeadline,
    FixedTimeTaken,
    LeftOutByYou,
    BlockDeleted,
    FixedTimePassed,
    Blocked,
    Waiting,
    DoesNotFit,
    Later,
    HasSubtasks,
    Parked,
    Closed,
}

impl Reason {
    pub fn why(self) -> &'static str {
        match self {
            Self::Deadline => "no room before its deadline",
            Self::BlockAfterDeadline => "you moved its block past its deadline",
            Self::FixedTimeTaken => "its time is taken in your calendar",
            Self::LeftOutByYou => "you left it out",
            Self::BlockDeleted => "you deleted its block",
            Self::FixedTimePassed => "its time has passed",
            Self::Blocked => "waits for a task that is not planned",
            Self::Waiting => "waits for someone",
            Self::DoesNotFit => "no room left in these days",
            Self::Later => "comes after these days",
            Self::HasSubtasks => "planned through its subtasks",
            Self::Parked => "parked",
            Self::Closed => "closed already",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub label: Label,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub request: Request,
    /// Which calendar it goes to: see [`super::sources::Source::id`].
    pub target: String,
    /// That calendar's name.
    pub calendar: String,
    /// The calendars that it takes blocks out of.
    #[serde(default)]
    pub replaces: Vec<Earlier>,
    /// The whole days that it covers.
    pub window: Span,
    /// In order.
    pub entries: Vec<Entry>,
    /// What it was planned around.
    pub events: Vec<Event>,
    /// Lodge's blocks still to come, as the calendar had them.
    pub found: Vec<(String, Span)>,
    /// The few that matter most, and how many there are in all.
    pub left_out: (Vec<LeftOut>, usize),
    /// What could not be read.
    pub unread: Vec<String>,
}

/// A calendar that plans went to before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Earlier {
    pub id: String,
    pub name: String,
}

impl Proposal {
    pub fn steps(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_step())
    }

    /// The blocks that there are once it is written.
    pub fn planned(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.iter().filter(|entry| entry.fate != Fate::Removed)
    }

    /// "3 blocks to add, 1 to move", or nothing if the calendar is as planned.
    pub fn changes(&self) -> String {
        let verb = |entry: &Entry| match entry.fate {
            Fate::Changed(from) if from == entry.span => "rename",
            Fate::Changed(_) => "move",
            Fate::Removed => "remove",
            _ => "add",
        };
        let counts = ["add", "move", "rename", "remove"]
            .map(|own| (self.steps().filter(|entry| verb(entry) == own).count(), own));
        let parts = counts.into_iter().filter(|(count, _)| *count > 0).enumerate().map(|(place, (count, verb))| {
            format!("{} to {verb}", if place == 0 { words::count(count, "block") } else { count.to_string() })
        });
        let replaced = self.replaces.iter().map(|earlier| format!("in place of those in {}", earlier.name));
        parts.chain(replaced).collect::<Vec<_>>().join(", ")
    }
}
