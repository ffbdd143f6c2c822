//! The commands that one approval covers. They are copied into it, so nothing that is edited later can change them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Incident;
use crate::error::{Error, Result};
use crate::model::{FindingId, Sensitivity};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Instruction {
    Command(String),
    /// Words for the owner, which are never run.
    ByHand(String),
}

impl Instruction {
    pub(super) fn text_mut(&mut self) -> &mut String {
        let (Self::Command(text) | Self::ByHand(text)) = self;
        text
    }

    pub fn command(&self) -> Option<&str> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(command) => write!(f, "$ {command}"),
            Self::ByHand(text) => write!(f, "by hand: {text}"),
        }
    }
}

/// A step of a playbook, or a single action.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub title: String,
    pub is_safe: bool,
    pub preconditions: Vec<Instruction>,
    pub execute: Vec<Instruction>,
    pub postconditions: Vec<Instruction>,
    /// Empty where it is stated that there is none.
    pub inverse: Option<Vec<Instruction>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Precondition,
    Execute,
    Postcondition,
    /// Of the change with this number.
    Inverse(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    /// Its step's title, which no other step of the operation has.
    pub step: String,
    pub part: Part,
    pub instruction: Instruction,
    /// Under `$NAME` stands only a print of the value, which the process that runs the line must have.
    pub variables: BTreeMap<String, String>,
    pub is_risky: bool,
    /// On the line with which a change begins: the inverse to record first.
    pub records: Option<Vec<Instruction>>,
    /// With this line, the change has been made.
    pub completes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Playbook(String),
    Action,
    Rollback,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    pub finding: FindingId,
    pub sensitivity: Sensitivity,
    pub purpose: Purpose,
    pub folder: PathBuf,
    /// What the owner should know before deciding.
    pub cautions: Vec<String>,
    pub lines: Vec<Line>,
    /// What needs an approval of its own once these lines are done.
    pub later: Vec<Line>,
}

impl Operation {
    pub fn of_steps(
        incident: &Incident,
        purpose: Purpose,
        steps: &[Step],
        variables: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut lines = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let title =
                if steps.len() > 1 { format!("Step {}: {}", index + 1, step.title) } else { step.title.clone() };
            if !step.is_safe && step.inverse.is_none() && step.execute.iter().any(|own| own.command().is_some()) {
                return Err(Error::invalid(format!("\"{title}\" is risky and has no inverse.")).hint(
                    "Give it a `rollback:`, which may be `none`, or mark it `blastRadius: safe` if it changes nothing.",
                ));
            }
            let is_change = step.inverse.as_ref().is_some_and(|inverse| !step.is_safe || !inverse.is_empty());
            let parts = [
                (Part::Precondition, &step.preconditions),
                (Part::Execute, &step.execute),
                (Part::Postcondition, &step.postconditions),
            ];
            for (part, instructions) in parts {
                let changes = is_change && part == Part::Execute;
                lines.extend(instructions.iter().enumerate().map(|(at, instruction)| Line {
                    step: title.clone(),
                    part,
                    instruction: instruction.clone(),
                    variables: variables.clone(),
                    is_risky: !step.is_safe,
                    records: step.inverse.clone().filter(|_| changes && at == 0),
                    completes: changes && at + 1 == instructions.len(),
                }));
            }
        }
        Ok(Self::new(incident, purpose, Vec::new(), lines))
    }

    /// What is left of the inverses of the wanted changes, newest first. None if that is nothing.
    pub fn rollback(incident: &Incident, wanted: impl Fn(usize) -> bool) -> Option<Self> {
        let (mut lines, mut cautions) = (Vec::new(), Vec::new());
        for (index, change) in incident.changes.iter().enumerate().rev().filter(|(_, change)| !change.is_undone()) {
            let number = index + 1;
            let caution = match () {
                () if !wanted(number) => Some("stays, as you asked"),
                () if change.inverse.is_empty() => Some("cannot be undone"),
                () if change.is_restored => Some("is known from a backup, and may have been rolled back since"),
                () => (!change.is_complete).then_some("may not have taken effect, or only in part"),
            };
            cautions.extend(caution.map(|caution| format!("Change {number} ({}) {caution}.", change.title)));
            lines.extend(change.inverse.iter().skip(change.undone).filter(|_| wanted(number)).map(|instruction| {
                Line {
                    step: format!("Undo change {number} ({})", change.title),
                    part: Part::Inverse(number),
                    instruction: instruction.clone(),
                    variables: change.variables.clone(),
                    is_risky: false,
                    records: None,
                    completes: false,
                }
            }));
        }
        (!lines.is_empty()).then(|| Self::new(incident, Purpose::Rollback, cautions, lines))
    }

    fn new(incident: &Incident, purpose: Purpose, cautions: Vec<String>, later: Vec<Line>) -> Self {
        let (finding, folder) = (incident.id, incident.folder.clone());
        Self { finding, sensitivity: Sensitivity::Ordinary, purpose, folder, cautions, lines: Vec::new(), later }
            .advanced()
    }

    /// The next approval's worth of `later`. It has one risky step at most, and what is done by hand comes first in it.
    pub fn advanced(mut self) -> Self {
        let (mut risky, mut has_command) = (None, false);
        let fits = |line: &&Line| {
            let is_command = line.instruction.command().is_some();
            let is_second_risk = line.is_risky && *risky.get_or_insert(line.step.clone()) != line.step;
            has_command |= is_command;
            !is_second_risk && (is_command || !has_command && line.step == self.later[0].step)
        };
        let length = self.later.iter().take_while(fits).count();
        self.lines = self.later.drain(..length).collect();
        self
    }

    /// In words that any surface may show.
    pub fn headline(&self) -> String {
        match self.purpose {
            Purpose::Playbook(_) => format!("Follow a playbook in incident {}", self.finding),
            Purpose::Action => format!("Act on incident {}", self.finding),
            Purpose::Rollback => format!("Roll back incident {}", self.finding),
        }
    }
}

/// Each step's title with its lines as the owner reads them.
pub fn describe(lines: &[Line]) -> Vec<(String, String)> {
    let step = |lines: &[Line]| {
        let variable = |(name, value): (&String, &String)| match name.starts_with('$') {
            true => format!("with {name} as it was set for this request"),
            false => format!("with {name}={value:?}"),
        };
        let mut said: Vec<String> = lines[0].variables.iter().map(variable).collect();
        for Line { part, instruction, .. } in lines {
            said.push(match part {
                Part::Precondition => format!("only if {instruction}"),
                Part::Postcondition => format!("then check {instruction}"),
                Part::Execute | Part::Inverse(_) => instruction.to_string(),
            });
        }
        said.extend(
            lines
                .iter()
                .filter_map(|line| line.records.as_deref())
                .map(|inverse| format!("inverse: {}", inverse_text(inverse))),
        );
        (format!("{}{}", lines[0].step, if lines[0].is_risky { " (risky)" } else { "" }), said.join("\n"))
    };
    lines.chunk_by(|a, b| a.step == b.step).map(step).collect()
}

pub fn inverse_text(inverse: &[Instruction]) -> String {
    match inverse {
        [] => "none, so it cannot be undone".into(),
        all => all.iter().map(ToString::to_string).collect::<Vec<_>>().join(", then "),
    }
}
