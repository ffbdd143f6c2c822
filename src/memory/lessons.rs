//! Turning what went wrong in runs into lessons, without a model.

use chrono::TimeDelta;

use super::{Basis, Kind, MAX_CHARS, Memory, Origin, Scope, Source, Status, shelf};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{RunId, Sensitivity, text};
use crate::store::Tx;

/// A lesson is stale after this long for each time that it was learned, up to a year.
const SHELF_LIFE: TimeDelta = TimeDelta::days(90);

/// One thing that a run had to be told.
#[derive(Clone, Debug)]
pub struct Setback {
    pub run: RunId,
    /// Tells it from the run's other setbacks, for good.
    pub mark: String,
    pub at: Timestamp,
    pub task: String,
    pub what: What,
    pub sensitivity: Sensitivity,
    /// The findings of its run.
    pub basis: Basis,
    /// The run had read outside text.
    pub untrusted: bool,
}

#[derive(Clone, Debug)]
pub enum What {
    Check {
        command: String,
        output: String,
    },
    /// A reviewing role, or a rule, sent the work back.
    Objection {
        by: String,
        words: String,
    },
    Owner {
        words: String,
    },
    /// It concerns only its own run, unless a retrospective finds a pattern.
    Aside {
        words: String,
    },
}

impl Setback {
    /// What happened, in words that hold for a later run.
    pub fn sentence(&self) -> String {
        let short = |words: &str, limit| {
            text::one_line(&words.split_whitespace().collect::<Vec<_>>().join(" "), limit).into_owned()
        };
        // A title may be outside text, while the owner's words never are.
        let about = if self.untrusted { String::new() } else { format!(" on “{}”", short(&self.task, 80)) };
        let sentence = match &self.what {
            What::Check { command, output } => {
                let line = telling_line(output).map(|line| format!(" with “{}”", short(line, 200)));
                format!(
                    "The check `{}` failed{}. Run it before you finish.",
                    short(command, 160),
                    line.unwrap_or_default()
                )
            }
            What::Objection { by, words } => format!("The {by} sent back the work{about}: {words}"),
            What::Owner { words } => format!("The owner said of the work{about}: {words}"),
            What::Aside { words } => words.clone(),
        };
        short(&sentence, MAX_CHARS)
    }

    pub fn lesson(&self, scope: Scope) -> Option<Memory> {
        let origin = Origin { source: Source::Run(self.run), at: self.at };
        let lesson = Memory::new(Kind::Lesson, scope, &self.sentence(), origin).ok()?;
        let (gist, untrusted) = match &self.what {
            // Line numbers, counts and times differ between two failures of one kind.
            What::Check { .. } => (lesson.text.replace(char::is_numeric, ""), self.untrusted),
            What::Aside { .. } => return None,
            What::Objection { words, .. } | What::Owner { words } if words.trim().is_empty() => return None,
            What::Objection { words, .. } => (words.trim().to_lowercase(), self.untrusted),
            What::Owner { words } => (words.trim().to_lowercase(), false),
        };
        let key = text::short_hash(&[&gist, if self.sensitivity == Sensitivity::Private { "private" } else { "" }]);
        Some(Memory { key, basis: self.basis.clone(), ..lesson }.labelled(self.sensitivity, untrusted))
    }
}

/// The line of a check's output that says best what is wrong.
fn telling_line(output: &str) -> Option<&str> {
    const SIGNS: [&[&str]; 3] = [&["error[", "error:", "error ts", "assert"], &["panicked", "expected"], &["fail"]];
    // What test runners say of any failure.
    const ROUTINE: [&str; 4] = ["error: test failed", "error: could not compile", "test result:", "npm err"];
    let lines = || {
        let is_routine = |line: &str| ROUTINE.iter().any(|start| line.to_lowercase().starts_with(start));
        output.lines().map(str::trim).filter(move |line| line.contains(char::is_alphabetic) && !is_routine(line))
    };
    let with = |signs: &[&str]| lines().find(|line| signs.iter().any(|sign| line.to_lowercase().contains(sign)));
    SIGNS.into_iter().find_map(with).or_else(|| lines().next_back())
}

/// Retires the lessons that have not come up for long. What the owner taught stays.
pub fn prune(tx: Tx<'_>, memories: Vec<Memory>, now: Timestamp) -> Result<Vec<Memory>> {
    let stale = memories.into_iter().filter(|memory| is_stale(memory, now));
    stale.map(|memory| shelf::retire(tx, memory.id, "It has not come up for a long time.")).collect()
}

pub fn is_stale(memory: &Memory, now: Timestamp) -> bool {
    let life = SHELF_LIFE * memory.occurrences.clamp(1, 4) as i32;
    // An imported lesson has had no chance to come up here before it arrived.
    let since = memory.origins.iter().map(|origin| origin.at).fold(memory.confirmed, Ord::max);
    memory.kind == Kind::Lesson && memory.status != Status::Retired && !memory.is_owners() && now - since > life
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_telling_line_is_found() {
        for (output, line) in [
            (
                "Compiling a\nerror[E0308]: mismatched types\nerror: could not compile `a`",
                "error[E0308]: mismatched types",
            ),
            (
                "test adds ... FAILED\nassertion `left == right` failed\nerror: test failed",
                "assertion `left == right` failed",
            ),
            ("FAIL: test_sum\nTraceback\nAssertionError: 3 != 4\nFAILED (failures=1)", "AssertionError: 3 != 4"),
            ("--- FAIL: TestSum (0.00s)\nFAIL", "--- FAIL: TestSum (0.00s)"),
            ("starting\nfound helo\n\n----", "found helo"),
        ] {
            assert_eq!(super::telling_line(output), Some(line));
        }
        assert_eq!(super::telling_line("\n"), None);
    }
}
