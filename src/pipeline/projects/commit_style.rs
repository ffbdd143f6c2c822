//! Writing a commit's subject as the project's own are written.

use serde::{Deserialize, Serialize};

const TYPES: [&str; 11] =
    ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
/// Fewer commits than this show no habit.
const FEWEST: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CommitStyle {
    #[default]
    Mixed,
    /// `type(scope): subject`.
    Conventional,
    Capitalised,
    LowerCase,
}

impl CommitStyle {
    /// The style of most of these subjects.
    pub fn of(subjects: &[String]) -> Self {
        // One word, such as a version or "wip", shows no style.
        let subjects: Vec<&String> = subjects.iter().filter(|subject| subject.contains(' ')).collect();
        let is_usual = |fits: fn(&str) -> bool| {
            subjects.len() >= FEWEST
                && subjects.iter().filter(|subject| fits(subject)).count() * 5 >= subjects.len() * 3
        };
        if is_usual(is_conventional) {
            Self::Conventional
        } else if is_usual(|subject| subject.starts_with(char::is_uppercase)) {
            Self::Capitalised
        } else if is_usual(|subject| subject.starts_with(char::is_lowercase)) {
            Self::LowerCase
        } else {
            Self::Mixed
        }
    }

    pub fn subject(self, title: &str) -> String {
        let (word, rest) = title.split_at(title.find(' ').unwrap_or(title.len()));
        let mut letters = word.chars();
        // The case of `add()`, `README` or `iOS` has a meaning.
        let first = letters.next().filter(|_| letters.clone().all(char::is_lowercase));
        let recased = |first: String| format!("{first}{}{rest}", letters.as_str());
        let lower = first.map_or(title.into(), |first| recased(first.to_lowercase().collect()));
        match self {
            Self::Mixed => title.into(),
            Self::Capitalised => first.map_or(title.into(), |first| recased(first.to_uppercase().collect())),
            Self::LowerCase => lower,
            Self::Conventional if is_conventional(title) => title.into(),
            Self::Conventional => match lower.strip_prefix("fix ") {
                Some(fault) => format!("fix: {fault}"),
                None => format!("{}: {lower}", type_of(&word.to_lowercase())),
            },
        }
    }
}

fn is_conventional(subject: &str) -> bool {
    let kind = subject.split_once(": ").and_then(|(head, _)| head.trim_end_matches('!').split('(').next());
    kind.is_some_and(|kind| TYPES.contains(&kind))
}

/// A title that opens with none of these verbs mostly describes a fault.
fn type_of(verb: &str) -> &'static str {
    match verb {
        "add" | "allow" | "build" | "create" | "implement" | "introduce" | "let" | "support" => "feat",
        "describe" | "document" | "explain" => "docs",
        "extract" | "move" | "refactor" | "rename" | "simplify" | "split" => "refactor",
        "cover" | "test" => "test",
        "bump" | "make" | "remove" | "update" | "upgrade" => "chore",
        _ => "fix",
    }
}

#[cfg(test)]
mod tests {
    use super::CommitStyle::{self, Capitalised, Conventional, LowerCase, Mixed};

    #[test]
    fn the_style_is_that_of_most_subjects() {
        for (subjects, style) in [
            ("feat(ui)!: x|fix: y|Initial commit", Conventional),
            ("Add x|Fix y|try z|wip|wip", Capitalised),
            ("parser: x|lexer: y|tidy up", LowerCase),
            ("Add x|1.2.0 is out|try z", Mixed),
            ("fix: x|fix: y", Mixed),
        ] {
            assert_eq!(CommitStyle::of(&subjects.split('|').map(Into::into).collect::<Vec<_>>()), style, "{subjects}");
        }
    }

    #[test]
    fn a_subject_takes_the_style_and_keeps_its_names() {
        for (style, title, subject) in [
            (Conventional, "Fix the greeting", "fix: the greeting"),
            (Conventional, "Add a health route", "feat: add a health route"),
            (Conventional, "add() subtracts", "fix: add() subtracts"),
            (Conventional, "docs(api): list routes", "docs(api): list routes"),
            (Capitalised, "ändere das", "Ändere das"),
            (Capitalised, "add() subtracts", "add() subtracts"),
            (LowerCase, "README is stale", "README is stale"),
            (LowerCase, "", ""),
        ] {
            assert_eq!(style.subject(title), subject);
        }
    }
}
