//! `/seo`.

use strum::VariantNames;

use super::errands::{Finish, answering};
use super::{Answer, Chat, add_hint};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, SeoWorkflow, Tap, text, words};
use crate::ops::seo::{self, Audited};

pub(super) fn command(rest: &str) -> Result<Answer> {
    let (name, target) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let workflow = name.parse().map_err(|_| {
        Error::invalid("Say which workflow to run, such as: /seo technical-audit example.org")
            .hint(format!("There are {}.", SeoWorkflow::VARIANTS.join(", ")))
    })?;
    Ok(Answer::errand(Errand::Seo(workflow, Some(target.trim().to_owned()).filter(|target| !target.is_empty()))))
}

impl Chat<'_> {
    pub(super) fn seo(&self, workflow: SeoWorkflow, target: Option<&str>) -> Result<Finish<'_>> {
        let audited = seo::run(self.app, workflow, &seo::target(self.app, target, self.app.home.root())?, &|_| {})?;
        answering(Answer::reply(self.seo_card(&audited, 1)))
    }

    /// With at most `cited` lines of evidence for each issue.
    pub fn seo_card(&self, audited: &Audited, cited: usize) -> Card {
        let (report, mut card, mut buttons) = (&audited.report, Card::default(), Vec::new());
        card.bold(format!("{} of {}", audited.workflow, audited.site));
        report.read.iter().for_each(|read| _ = card.line().faint(format!("Read {read}.")));
        report.overview.iter().for_each(|line| _ = card.line().text(text::one_line(line, 300)));
        for (issue, finding) in report.issues.iter().zip(&audited.findings) {
            let Some(finding) = finding else { continue };
            if self.app.config.privacy.hides(finding, self.surface) {
                card.gap().text(format!("#{} {}", finding.id, self.shown(finding).title));
                continue;
            }
            card.gap().bold(format!("#{} {}", self.shown(finding).id, issue.title));
            if finding.status.is_closed() {
                card.faint(format!(" — you marked it {}", finding.status));
                continue;
            }
            issue.evidence().take(cited).for_each(|line| _ = card.line().text(format!("  {line}")));
            if issue.places.len() > cited {
                card.line().faint(format!("  and {} more", issue.places.len() - cited));
            }
            card.line().faint(format!("  Fix: {}", issue.fix));
            buttons.push((format!("#{}", finding.id), Tap::Show(finding.id)));
        }
        buttons.chunks(5).for_each(|row| _ = card.row(row.to_vec()));
        if !report.missing.is_empty() {
            card.gap().bold("Not checked");
        }
        for missing in &report.missing {
            add_hint(card.line().text(format!("  {}: ", missing.what)), &missing.why);
        }
        let checks = words::count(report.ran.len(), "check");
        card.gap().text(match (report.issues.len(), report.missing.is_empty()) {
            (0, true) => format!("Passed {checks}."),
            (0, false) => format!("Incomplete: {checks} found nothing, and the rest could not run."),
            (faults, _) => format!("{checks} found {}.", words::count(faults, "fault")),
        });
        if audited.reconciled.added + audited.reconciled.closed > 0 {
            card.text(format!(" Findings: {} new, {} closed.", audited.reconciled.added, audited.reconciled.closed));
        }
        card
    }
}
