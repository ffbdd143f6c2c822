//! Writing a research job's file, keeping what its owner wrote in it.

use chrono::NaiveDateTime;
use toml_edit::{Array, DocumentMut, value};

use super::{note, terms};
use crate::clock::{Moment, When};
use crate::dates::{self, Context, Repeat};
use crate::error::{Error, Result};
use crate::model::{Source, text};

/// When a job runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Timing {
    Cron(String),
    /// A repeat in words, with its first occurrence on the wall.
    Repeat {
        every: String,
        from: String,
    },
}

impl Timing {
    /// Reads a cadence. `daily`, `weekly` and `monthly` begin at once, and any other repeat when it says.
    pub fn cadence(text: &str, context: &Context) -> Result<Self> {
        let word = text.trim().to_lowercase();
        if ["daily", "weekly", "monthly"].contains(&word.as_str()) {
            return Ok(Self::starting(&word, context.moment.local().naive_local()));
        }
        let (repeat, first) = dates::parse_repeat(text, None, context).map_err(|error| {
            Error::usage(error.message).hint("Use daily, weekly, monthly, or words such as \"every monday at 7\".")
        })?;
        Ok(Self::of(&repeat, first, context.moment))
    }

    pub fn starting(every: &str, from: NaiveDateTime) -> Self {
        Self::Repeat { every: every.into(), from: from.format("%Y-%m-%d %H:%M").to_string() }
    }

    pub fn of(repeat: &Repeat, first: When, moment: Moment) -> Self {
        match first {
            When::Day(day) => Self::Repeat { every: repeat.to_string(), from: day.to_string() },
            When::At(time) => Self::starting(&repeat.to_string(), time.local(moment.zone).naive_local()),
        }
    }
}

/// What to set in a job's file. An empty text takes its key out.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub question: Option<String>,
    pub timing: Option<Timing>,
    pub sources: Option<Vec<Source>>,
    pub domain: Option<String>,
    pub tier: Option<String>,
    pub models: Option<Vec<String>>,
    pub target_repo: Option<String>,
}

impl Changes {
    /// The text of a job file, new if `text` is empty, with these changes.
    pub fn applied_to(&self, text: &str) -> Result<String> {
        let mut file: DocumentMut = text.parse().map_err(|_| Error::invalid("The job's file is not TOML."))?;
        file.entry("kind").or_insert(value("research"));
        if let Some(question) = &self.question {
            file["question"] = value(question.trim());
        }
        if let Some(timing) = &self.timing {
            ["cron", "cadence", "from"].into_iter().for_each(|key| drop(file.remove(key)));
            match timing {
                Timing::Cron(cron) => file["cron"] = value(cron),
                Timing::Repeat { every, from } => (file["cadence"], file["from"]) = (value(every), value(from)),
            }
        }
        for (key, text) in [("domain", &self.domain), ("tier", &self.tier), ("target_repo", &self.target_repo)] {
            match text.as_deref().map(str::trim) {
                Some("") => drop(file.remove(key)),
                Some(text) => file[key] = value(text),
                None => {}
            }
        }
        let sources = self.sources.as_ref().map(|sources| sources.iter().map(ToString::to_string).collect());
        for (key, list) in [("models", &self.models), ("sources", &sources)] {
            match list.as_deref() {
                Some([]) => drop(file.remove(key)),
                Some(list) => file[key] = value(one_a_line(list)),
                None => {}
            }
        }
        Ok(file.to_string())
    }
}

fn one_a_line(values: &[String]) -> Array {
    let mut seen = std::collections::HashSet::new();
    let mut array: Array = values.iter().filter(|value| seen.insert(*value)).collect();
    if array.len() > 1 {
        array.iter_mut().for_each(|value| value.decor_mut().set_prefix("\n    "));
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    array
}

/// A name for a new job. Names appear in messages, so that of a private one says nothing.
pub fn name_for(question: &str, private: bool) -> String {
    if private {
        return format!("private-{}", text::random_token(2));
    }
    note::slug(terms::subject(question), 4).unwrap_or_else(|| "research".into())
}
