//! A message with buttons, in a form that any surface can draw.

use serde::{Deserialize, Serialize};

use super::{ActionId, ApprovalId, Errand, FindingId, RunId, Sensitivity, Verdict, sql_as_json};
use crate::clock::When;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub spans: Vec<Span>,
    /// In rows.
    pub buttons: Vec<Vec<Button>>,
    /// What a reply to it acts on.
    pub subject: Option<Subject>,
    pub attachment: Option<Attachment>,
    /// It arrives without a sound.
    pub silent: bool,
    /// Private if it holds words that the surface has not seen and that only an opt-in lets through.
    pub sensitivity: Sensitivity,
}

/// A file that goes with a card, which is its caption. A `.png` is shown as a picture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub name: String,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub style: Style,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Plain,
    Bold,
    /// Of lesser weight.
    Faint,
    Code,
    /// Lines in fixed width.
    Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub tap: Tap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Finding(FindingId),
    Approval(ApprovalId),
    Run(RunId),
    /// The assistant's answer of this key.
    Answer(i64),
}

/// What a button does. Any of them may be tapped twice, or long after it was shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tap {
    Show(FindingId),
    Done(FindingId),
    /// Finishes a repeat, unless it has moved past this occurrence.
    DoneOnce(FindingId, When),
    Drop(FindingId),
    Reopen(FindingId),
    Promote(FindingId),
    /// Until the time that the phrase names when it is tapped.
    Snooze(FindingId, String),
    /// Skips the occurrence with this due date.
    Skip(FindingId, When),
    KeepAsTyped(FindingId),
    Split(FindingId),
    Undo(ActionId),
    /// Says yes to slow work that the card offered.
    Errand(Errand),
    Research(super::ResearchTap),
    KeepMemory(super::MemoryId),
    /// Says no to whatever the card offered.
    Dismiss,
    /// Says whether the command in this entry of an incident's timeline took effect.
    Resume(FindingId, usize, bool),
    /// Runs a command that changes nothing, such as `/priority`.
    Command(String),
    /// Shows a page of the ranking under a filter.
    Page {
        query: String,
        offset: usize,
    },
    /// Finishes a finding from a page of the ranking, then shows that page again.
    DoneOnPage {
        finding: FindingId,
        query: String,
        offset: usize,
    },
    /// Asks for approval of a run in the project of this name.
    Do(FindingId, String),
    Approve(ApprovalId),
    Adjust(ApprovalId),
    Reject(ApprovalId),
    CancelAdjust(ApprovalId),
    Stop(RunId),
    PauseRun(RunId),
    ResumeRun(RunId),
    /// Answers a run's question with one of its options, both counted from 1.
    Answer(RunId, usize, usize),
    /// Answers one card of the review, which has shown `seen` so far.
    Review {
        finding: FindingId,
        verdict: Verdict,
        seen: usize,
    },
}

sql_as_json!(Subject);

impl Attachment {
    pub fn is_picture(&self) -> bool {
        self.name.ends_with(".png")
    }
}

impl Card {
    /// A card of plain text.
    pub fn of(text: impl Into<String>) -> Self {
        let mut card = Self::default();
        card.text(text);
        card
    }

    pub fn about(subject: Subject) -> Self {
        Self { subject: Some(subject), ..Self::default() }
    }

    pub fn styled(&mut self, style: Style, text: impl Into<String>) -> &mut Self {
        let text = text.into();
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.style == style => last.text.push_str(&text),
            _ => self.spans.push(Span { style, text }),
        }
        self
    }

    pub fn text(&mut self, text: impl Into<String>) -> &mut Self {
        self.styled(Style::Plain, text)
    }

    pub fn bold(&mut self, text: impl Into<String>) -> &mut Self {
        self.styled(Style::Bold, text)
    }

    pub fn faint(&mut self, text: impl Into<String>) -> &mut Self {
        self.styled(Style::Faint, text)
    }

    pub fn code(&mut self, text: impl Into<String>) -> &mut Self {
        self.styled(Style::Code, text)
    }

    pub fn block(&mut self, text: impl Into<String>) -> &mut Self {
        self.line().styled(Style::Block, text)
    }

    /// Starts a new line, unless the card is empty.
    pub fn line(&mut self) -> &mut Self {
        if self.spans.is_empty() { self } else { self.text("\n") }
    }

    /// Leaves an empty line, unless the card is empty.
    pub fn gap(&mut self) -> &mut Self {
        self.line().line()
    }

    /// Adds a row of buttons, if there are any.
    pub fn row<L: Into<String>>(&mut self, buttons: impl IntoIterator<Item = (L, Tap)>) -> &mut Self {
        let row: Vec<Button> = buttons.into_iter().map(|(label, tap)| Button { label: label.into(), tap }).collect();
        if !row.is_empty() {
            self.buttons.push(row);
        }
        self
    }

    /// Continues with another card's text and buttons.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.spans.extend(other.spans);
        self.buttons.extend(other.buttons);
        self.subject = self.subject.or(other.subject);
        self.sensitivity = self.sensitivity.max(other.sensitivity);
        self
    }

    pub fn plain(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }
}
