//! The readiness audit and the code graph, for registered projects.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Caller, Outcome, Risk};
use crate::error::Result;
use crate::ops::checkouts::Checkout;
use crate::ops::{App, audit, graph};

const LISTED: usize = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    project: Option<String>,
    /// saas-starter or revenue
    pack: Option<String>,
}

impl Call for Audit {
    const NAME: &str = "audit";
    const ABOUT: &str = "Score a project's production readiness and list its gaps.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, _: &Caller) -> Result<Outcome> {
        let report = audit::run(app, &Checkout::registered(app, self.project.as_deref())?, self.pack.as_slice())?;
        Ok(Outcome::of(json!({"score": report.score, "gaps": report.gaps})))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impact {
    /// A file, NAME or TYPE.NAME
    target: String,
    project: Option<String>,
}

impl Call for Impact {
    const NAME: &str = "code_impact";
    const ABOUT: &str = "What in a project depends on a symbol or file, and which tests cover it.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, _: &Caller) -> Result<Outcome> {
        let impact = graph::impact(app, &Checkout::registered(app, self.project.as_deref())?, &self.target)?;
        Ok(Outcome::of(json!({"impact": impact.card(LISTED).plain()})))
    }
}
