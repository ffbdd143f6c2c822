//! The blackboard, on which a fleet's children leave notes for each other.

use serde::{Deserialize, Serialize};

use crate::model::{FindingId, Sensitivity, text};
use crate::pipeline::{Context, Run, Status};

/// Opens a line that a child wants on the board.
const MARK: &str = "BLACKBOARD:";
const NOTES_PER_RUN: usize = 8;
const NOTE_CHARS: usize = 600;
const FILES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub author: String,
    /// The author's.
    pub finding: FindingId,
    pub round: u32,
    pub text: String,
    /// The child wrote it. Otherwise it is Lodge's word on how the child's run ended.
    pub posted: bool,
    pub sensitivity: Sensitivity,
}

impl Note {
    pub fn addresses(&self, name: &str) -> bool {
        let words =
            self.text.split_whitespace().map(|word| word.trim_matches(['(', ')', ',', '.', ':', ';', '`', '!', '?']));
        self.posted && words.filter_map(|word| word.strip_prefix('@')).any(|word| word.eq_ignore_ascii_case(name))
    }
}

/// What a run that has ended adds to the board.
pub fn notes_of(run: &Run, author: &str, round: u32) -> Vec<Note> {
    let sensitivity = run.plan.task.sensitivity;
    let note = |words: &str, posted| Note {
        author: author.into(),
        finding: run.finding(),
        round,
        text: text::one_line(words.trim(), NOTE_CHARS).into_owned(),
        posted,
        sensitivity,
    };
    let reason = run.state.reason.clone().unwrap_or_default();
    let said = format!("{}\n{}", run.summary(), reason.detail);
    let mut posted: Vec<&str> = Vec::new();
    for (_, words) in said.lines().filter_map(|line| line.split_once(MARK)) {
        // An agent that prints its prompt repeats the instruction, in which the mark stands in backticks.
        if !words.trim().is_empty() && !words.starts_with('`') && !posted.contains(&words) {
            posted.push(words);
        }
    }
    let change = run.state.change.iter().filter(|_| matches!(run.status, Status::Passed | Status::Merged));
    let files = change.flat_map(|change| &change.files).take(FILES).map(|file| file.path.as_str());
    let changed = Some(files.collect::<Vec<_>>().join(", ")).filter(|files| !files.is_empty());
    let outcome = format!(
        "Its run {}. {}",
        run.status,
        changed.map_or(reason.summary.clone(), |files| format!("It changed {files}."))
    );
    [note(&outcome, false)]
        .into_iter()
        .chain(posted.into_iter().take(NOTES_PER_RUN).map(|words| note(words, true)))
        .collect()
}

/// Tells a child how to use the board.
pub fn instruction(name: &str, others: &[String]) -> String {
    format!(
        "You are {name} in a fleet, beside {}. If you settle or learn something that they need, such as an interface, \
        put it in your final summary on a line that begins with `{MARK}`. Name one as @NAME if its work has to change.",
        others.join(", ")
    )
}

/// The notes that a run with this label may read, if there are any.
pub fn context(notes: &[Note], reader: Sensitivity) -> Option<Context> {
    let readable = notes.iter().filter(|note| note.sensitivity <= reader);
    let text = readable.map(|note| format!("- {}: {}", note.author, note.text)).collect::<Vec<_>>().join("\n");
    (!text.is_empty()).then(|| Context { heading: "The fleet's blackboard".into(), text })
}
