//! A fleet's manifest, in agent-bober's form.

use std::path::{Component, Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Config;
use crate::error::{Error, Result};

pub const MOST_CHILDREN: usize = 50;
const MOST_ROUNDS: u32 = 3;
const MAX_TASK_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Manifest {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    #[serde(default = "here")]
    pub root_dir: PathBuf,
    #[serde(default = "three")]
    pub concurrency: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blackboard: Option<Blackboard>,
    pub children: Vec<Child>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Blackboard {
    /// Fleets with the same one hand their notes on.
    #[serde(default)]
    pub namespace: String,
    #[serde(default = "three")]
    pub max_rounds: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
// With a misspelt `checks` passed over, any change would pass.
#[serde(deny_unknown_fields)]
pub struct Child {
    pub folder: String,
    pub task: String,
    #[serde(default)]
    pub tier: Tier,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// agent-bober's settings. They may hold a key, so they are never stored.
    #[serde(default, skip_serializing)]
    pub config: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Tier {
    #[default]
    Default,
    Cheap,
    Standard,
    Hard,
    Frontier,
}

impl TryFrom<String> for Tier {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        name.trim().parse().map_err(|_| format!("the tier {name} is not default, cheap, standard, hard or frontier"))
    }
}

impl Tier {
    /// The nearest of the configured tiers. Without one, each role has its usual model.
    pub fn configured(self, config: &Config) -> Option<String> {
        let nearest: &[&str] = match self {
            Self::Default => &[],
            Self::Cheap => &["cheap"],
            Self::Standard => &["standard"],
            Self::Hard => &["hard", "strong"],
            Self::Frontier => &["frontier", "hard", "strong"],
        };
        nearest.iter().find(|name| config.tiers.contains_key(**name)).map(|name| (*name).into())
    }
}

fn here() -> PathBuf {
    ".".into()
}

fn three() -> u32 {
    3
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        let example = r#"A manifest looks like {"children": [{"folder": "api", "task": "Add a health route"}]}."#;
        let value = CstRootNode::parse(text, &ParseOptions::default())
            .map_err(|error| Error::invalid(format!("{error}.")).hint(example))?
            .to_serde_value()
            .unwrap_or_default();
        serde_path_to_error::deserialize::<_, Self>(value)
            .map_err(|error| Error::invalid(format!("{error}.")).hint(example))?
            .checked()
    }

    pub fn of(goal: &str, root: &Path, children: Vec<Child>) -> Self {
        Self { goal: Some(goal.into()), root_dir: root.into(), concurrency: three(), blackboard: None, children }
    }

    /// Refuses what cannot be run, and writes each folder in one way.
    pub fn checked(mut self) -> Result<Self> {
        if !(1..=MOST_CHILDREN).contains(&self.children.len()) {
            return Err(Error::invalid(format!(
                "A fleet has 1 to {MOST_CHILDREN} children, not {}.",
                self.children.len()
            )));
        }
        if self.concurrency == 0 {
            return Err(Error::invalid("With a concurrency of 0, nothing would run.").hint("Give 1 or more."));
        }
        if !(1..=MOST_ROUNDS).contains(&self.rounds()) {
            return Err(Error::invalid(format!("maxRounds is 1 to {MOST_ROUNDS}, not {}.", self.rounds())));
        }
        for (number, child) in (1..).zip(&mut self.children) {
            child.tidy().map_err(|error| error.at(format!("child {number}")))?;
        }
        Ok(self)
    }

    pub fn rounds(&self) -> u32 {
        self.blackboard.as_ref().map_or(1, |blackboard| blackboard.max_rounds)
    }

    /// What each child is called: its folder, with a number where several share one.
    pub fn names(&self) -> Vec<String> {
        let name = |(at, child): (usize, &Child)| {
            let stem = if child.folder == "." { "top".into() } else { child.folder.replace(char::is_whitespace, "-") };
            let sharing = |among: &[Child]| among.iter().filter(|other| other.folder == child.folder).count();
            if sharing(&self.children) > 1 { format!("{stem}-{}", sharing(&self.children[..=at])) } else { stem }
        };
        self.children.iter().enumerate().map(name).collect()
    }
}

impl Child {
    fn tidy(&mut self) -> Result<()> {
        self.task = self.task.trim().into();
        if self.task.is_empty() || self.task.len() > MAX_TASK_BYTES {
            return Err(Error::invalid("Its task is empty, or longer than 16 KiB."));
        }
        if self.checks.iter().any(|check| check.trim().is_empty()) {
            return Err(Error::invalid("A check is empty, so it would pass anything."));
        }
        let written = self.folder.trim().replace('\\', "/");
        let parts: Vec<Component> =
            Path::new(&written).components().filter(|part| *part != Component::CurDir).collect();
        let is_inside =
            parts.iter().all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")));
        if written.is_empty() || written.starts_with('~') || written.contains(char::is_control) || !is_inside {
            return Err(Error::invalid(format!("{:?} is not a folder inside the root.", self.folder))
                .hint("Write it from rootDir, without `..`. A dot is the root itself."));
        }
        self.folder = if parts.is_empty() { ".".into() } else { PathBuf::from_iter(parts).display().to_string() };
        Ok(())
    }
}
