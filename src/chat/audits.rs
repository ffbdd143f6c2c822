//! `/audit`, `/security` and `/impact`, which are about a project's code.

use super::errands::{Finish, answering};
use super::{Answer, Chat};
use crate::agent::Unobserved;
use crate::audit::{readiness, security};
use crate::error::{Error, Result};
use crate::model::{Card, Tap, text, words};
use crate::ops;
use crate::ops::checkouts::Checkout;
use crate::ops::producing::Reconciled;

/// How many of a gap's places a card shows.
const PLACES: usize = 5;

impl Chat<'_> {
    pub(super) fn audit(&self, project: &str) -> Result<Finish<'_>> {
        let checkout = Checkout::registered(self.app, Some(project))?;
        let report = ops::audit::run(self.app, &checkout, &[])?;
        let filed = ops::audit::file(self.app, &checkout, &report)?;
        with_findings(readiness_card(&checkout, &report), &filed, "#audit")
    }

    pub(super) fn audit_security(&self, project: &str) -> Result<Finish<'_>> {
        let checkout = Checkout::registered(self.app, Some(project))?;
        let report = ops::security::run(self.app, &checkout, &[], &mut Unobserved)?;
        let filed = ops::security::file(self.app, &checkout, &report)?;
        let mut card = security_card(&checkout, &report);
        report.unfinished.iter().for_each(|cause| _ = card.gap().text(cause));
        with_findings(card, &filed, "#security")
    }

    pub(super) fn impact(&self, said: &str) -> Result<Finish<'_>> {
        let (target, project) = said.split_once(char::is_whitespace).unwrap_or((said, ""));
        if target.is_empty() {
            return Err(Error::invalid("/impact needs a symbol or a file.").hint("For example: /impact parse_price"));
        }
        let impact = ops::graph::impact(self.app, &Checkout::registered(self.app, Some(project))?, target)?;
        answering(Answer::reply(impact.card(2 * PLACES)))
    }
}

fn with_findings<'c>(mut card: Card, filed: &Reconciled, tag: &str) -> Result<Finish<'c>> {
    card.gap().text(format!("{}.", filed.summary()));
    card.row(filed.open.first().map(|_| ("Findings", Tap::Command(format!("/priority {tag}")))));
    answering(Answer::reply(card))
}

pub fn security_card(checkout: &Checkout, report: &security::Report) -> Card {
    let (mut card, state) = (Card::default(), if report.unfinished.is_empty() { "" } else { "not finished, " });
    card.bold(format!("{}: {state}{}", checkout.name, words::count(report.findings.len(), "finding")));
    card.faint(if report.leads > 0 { format!(" ({})", words::count(report.leads, "lead")) } else { String::new() });
    for weakness in &report.findings {
        card.gap()
            .bold(format!("{}: {}", weakness.severity, weakness.title))
            .faint(format!(" ({})", weakness.category));
        card.line().text("  ").code(weakness.place()).text(format!("\n  {}\n  {}", weakness.attack, weakness.fix));
    }
    for claim in &report.set_aside {
        card.gap().faint(format!(
            "Set aside, as {} does not exist or is misquoted: {} ({})",
            claim.place(),
            claim.title,
            claim.severity
        ));
    }
    card
}

pub fn readiness_card(checkout: &Checkout, report: &readiness::Report) -> Card {
    let mut card = Card::default();
    card.bold(format!("{}: {} of 100", checkout.name, report.score));
    card.faint(format!(" ({}, {})", report.pack, words::count(report.files, "file")));
    let areas: Vec<String> = report.areas.iter().map(|(area, score)| format!("{area} {score}")).collect();
    card.line().text(areas.join(", "));
    for gap in &report.gaps {
        card.gap().bold(format!("{}: {}", gap.severity, gap.title)).faint(format!(" ({})", gap.check));
        gap.evidence.iter().take(PLACES).for_each(|place| _ = card.line().text("  ").code(text::one_line(place, 300)));
        if gap.evidence.len() > PLACES {
            card.line().faint("  and more, which --json and the finding list");
        }
        card.line().text(format!("  {}", gap.fix));
    }
    let counts = [report.passed.len(), report.gaps.len(), report.skipped.len()];
    card.gap().faint(format!("Checks: {} passed, {} failed, {} skipped.", counts[0], counts[1], counts[2]));
    report.unread.iter().for_each(|unread| _ = card.line().text(format!("Not read: {}", unread.cause)));
    card
}
