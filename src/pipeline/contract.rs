//! What a planner hands back: questions for the owner, or a contract for each sprint.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

const MAX_SPRINTS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub summary: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    pub sprints: Vec<Contract>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    pub question: String,
    pub options: Vec<String>,
    /// The owner's.
    pub answer: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Contract {
    pub title: String,
    pub scope: String,
    /// What may be edited. None means anything.
    pub paths: Vec<String>,
    pub criteria: Vec<String>,
    pub non_goals: Vec<String>,
    /// Commands that have to pass besides the project's.
    pub checks: Vec<String>,
    /// Earlier sprints, counted from 1.
    pub depends_on: Vec<usize>,
}

impl Spec {
    /// What is wrong with it, in words for its planner. `done` counts the sprints that are committed.
    pub(super) fn fault(&self, done: usize) -> Option<String> {
        if !self.questions.is_empty() {
            return None;
        }
        if !(1..=MAX_SPRINTS).contains(&self.sprints.len()) {
            return Some(format!("it needs either questions or from 1 to {MAX_SPRINTS} sprints"));
        }
        if self.sprints.len() <= done {
            return Some(format!("it has to list the sprints that are done ({done}), and at least one more"));
        }
        (1..).zip(&self.sprints).find_map(|(number, contract)| {
            let fault = match Paths::new(&contract.paths) {
                Err(fault) => format!("has a faulty path: {fault}"),
                _ if contract.title.trim().is_empty() => "has no title".into(),
                _ if contract.criteria.is_empty() => "has no criteria".into(),
                _ if contract.depends_on.iter().any(|other| !(1..number).contains(other)) => {
                    "can depend only on earlier sprints, counted from 1".into()
                }
                Ok(_) => return None,
            };
            Some(format!("sprint {number} {fault}"))
        })
    }

    /// The whole plan, for people.
    pub fn describe(&self) -> String {
        let sprints =
            (1..).zip(&self.sprints).map(|(number, contract)| format!("Sprint {number}: {}", contract.describe()));
        let parts = [self.summary.clone()].into_iter().chain(sprints).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n\n")
    }
}

impl Question {
    /// Takes the owner's answer. A number alone stands for that option.
    pub fn answer(&mut self, text: &str) {
        let option = text.parse::<usize>().ok().and_then(|number| self.options.get(number.checked_sub(1)?));
        // Where the options are numbers themselves, the owner means the number.
        let is_literal = self.options.iter().any(|option| option.starts_with(|c: char| c.is_ascii_digit()));
        self.answer = Some(option.filter(|_| !is_literal).map_or(text, String::as_str).into());
    }
}

impl Contract {
    /// How the key of a sprint that was filed as a subtask begins.
    pub const FILED: &str = "plan:";

    pub fn describe(&self) -> String {
        [self.title.clone()].into_iter().chain(self.terms()).collect::<Vec<_>>().join("\n")
    }

    /// The contract whose [`Contract::terms`] are among these lines, if they name a criterion.
    pub(super) fn from_terms(title: &str, lines: &[String]) -> Option<Self> {
        let mut contract = Self { title: title.into(), ..Self::default() };
        for (label, text) in lines.iter().filter_map(|line| line.split_once(": ")) {
            match label {
                "Scope" => contract.scope = text.into(),
                "May edit only" => contract.paths.extend(text.split(", ").map(Into::into)),
                "Not a goal" => contract.non_goals.push(text.into()),
                "Check" => contract.checks.push(text.into()),
                _ if label.starts_with("Criterion ") => contract.criteria.push(text.into()),
                _ => {}
            }
        }
        Some(contract).filter(|contract| !contract.criteria.is_empty())
    }

    /// All but its title, a line each.
    pub fn terms(&self) -> Vec<String> {
        let mut lines = Vec::from_iter((!self.scope.is_empty()).then(|| format!("Scope: {}", self.scope)));
        lines.extend((!self.paths.is_empty()).then(|| format!("May edit only: {}", self.paths.join(", "))));
        lines.extend((1..).zip(&self.criteria).map(|(number, criterion)| format!("Criterion {number}: {criterion}")));
        lines.extend(self.non_goals.iter().map(|goal| format!("Not a goal: {goal}")));
        lines.extend(self.checks.iter().map(|check| format!("Check: {check}")));
        lines
    }
}

/// Files, folders and globs, from the project's folder.
pub(super) struct Paths(GlobSet);

impl Paths {
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = match pattern.trim().trim_start_matches("./").trim_matches('/') {
                "" | "." => "**",
                pattern => pattern,
            };
            // Brackets are part of many a route's file name.
            let literal = globset::escape(pattern);
            for glob in [format!("{pattern}/**"), pattern.into(), format!("{literal}/**"), literal] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(|error| error.to_string())?);
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }

    pub fn allow(&self, path: &std::path::Path) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_file_a_folder_or_a_glob() {
        for (pattern, path, allowed) in [
            ("src/lib.rs", "src/lib.rs", true),
            ("./src/", "src/a/b.rs", true),
            ("src", "src2/a.rs", false),
            ("src/*.rs", "src/a/b.rs", false),
            ("**/*.md", "README.md", true),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
            (".", "any/thing", true),
            ("../other", "other", false),
        ] {
            assert_eq!(Paths::new(&[pattern.into()]).unwrap().allow(path.as_ref()), allowed, "{pattern} {path}");
        }
    }

    #[test]
    fn a_number_picks_an_option_unless_the_options_are_numbers() {
        for (options, said, meant) in
            [(["red", "blue"], "2", "blue"), (["2 days", "7 days"], "2", "2"), (["a", "b"], "0", "0")]
        {
            let mut question = Question { options: options.map(Into::into).into(), ..Question::default() };
            question.answer(said);
            assert_eq!(question.answer.as_deref(), Some(meant));
        }
    }
}
