//! The four lenses, and what a model's score through one is worth.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Home;
use crate::error::Result;
use crate::hub::score::{Factor, Reason};
use crate::llm;
use crate::model::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Lens {
    #[serde(rename = "lens-urgency")]
    Urgency,
    #[serde(rename = "lens-impact")]
    Impact,
    #[serde(rename = "lens-effort")]
    Effort,
    #[serde(rename = "lens-deadline-risk")]
    DeadlineRisk,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub(super) struct Score(#[schemars(range(max = 10))] u8);

impl Lens {
    pub(super) fn prompt(self, home: &Home) -> Result<String> {
        llm::prompt(home, &format!("lens-{self}"), &[])
    }

    /// A 5 gives nothing, so a finding that no model saw is neither helped nor harmed. 0 and 10 give the bound.
    pub(super) fn reason(self, Score(score): Score, why: &str, bound: u16) -> Reason {
        let lean = i32::from(score.min(10)) - 5;
        let name = match self {
            Self::Urgency => "urgency",
            Self::Impact => "impact",
            Self::Effort => "ease",
            Self::DeadlineRisk => "deadline risk",
        };
        let why = text::one_line(why.trim().trim_end_matches('.'), 120);
        Reason {
            factor: Factor::Lens(self),
            points: (f64::from(lean) * f64::from(bound) / 5.0).round() as i32,
            text: format!("{name} {score}/10{}", if why.is_empty() { String::new() } else { format!(" ({why})") }),
            telling: false,
        }
    }
}
