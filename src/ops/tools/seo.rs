//! The tool that checks one of the owner's sites.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Caller, Outcome, Risk};
use crate::error::Result;
use crate::model::SeoWorkflow;
use crate::ops::{App, seo};

const CITED: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    workflow: SeoWorkflow,
    /// Its name in the settings
    site: Option<String>,
}

impl Call for Check {
    const NAME: &str = "seo";
    const ABOUT: &str = "Check one of the owner's sites and update its findings.";
    const RISK: Risk = Risk::Changes;
    const GOES_ONLINE: bool = true;

    /// The caller chooses no address, path or text, so it can do no more than a job would.
    fn waits(&self, _: &Caller) -> bool {
        false
    }

    fn run(self, app: &App, _: &Caller) -> Result<Outcome> {
        let mut target = seo::configured(app, self.site.as_deref())?;
        // These cost money.
        target.site.buys_nothing = true;
        target.site.prompts.clear();
        let mut audited = seo::run(app, self.workflow, &target, &|_| {})?;
        let issues = audited.report.issues.drain(..).zip(audited.findings.drain(..));
        let shown =
            issues.filter(|(_, finding)| !finding.as_ref().is_some_and(|own| app.config.privacy.is_private(own)));
        (audited.report.issues, audited.findings) = shown.unzip();
        Ok(Outcome::of(audited.json(CITED)).untrusted())
    }
}
