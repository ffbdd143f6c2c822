//! The cards about Lodge itself, which the command line prints too.

use super::{Chat, add_hint};
use crate::clock::Moment;
use crate::error::Result;
use crate::model::{Attachment, Card, Surface, Tap, words};
use crate::ops;
use crate::ops::doctor::{Check, Verdict};
use crate::ops::stats::{Period, Stats};
use crate::ops::status::{Bot, Status};

impl Chat<'_> {
    pub(super) fn stats_card(&self, period: &str) -> Result<Card> {
        let stats = ops::stats::get(self.app, Period::parse(period)?)?;
        let mut card = stats_summary(&stats);
        card.attachment = Some(Attachment { name: "stats.png".into(), bytes: stats.png()? });
        let others = ["14 days", "30 days", "12 weeks", "52 weeks"].into_iter();
        let others = others.filter(|other| Period::parse(other) != Ok(stats.period));
        card.row(others.map(|other| (other, Tap::Command(format!("/stats {other}")))));
        Ok(card)
    }

    pub(super) fn doctor_card(&self) -> Card {
        doctor_card(&ops::doctor::examine(&self.app.home, self.app.clock, false), self.surface)
    }
}

pub fn stats_summary(stats: &Stats) -> Card {
    let mut card = Card::default();
    card.bold(stats.period.title()).text(format!(": {} done, {} added. ", stats.total.done, stats.total.added));
    card.text(stats.outcome());
    card
}

pub fn status_card(status: &Status, moment: Moment) -> Card {
    let last_poll = match status.presence.last_poll {
        Some(last) => format!("last poll {}", words::instant(last, moment)),
        None => "no poll has finished yet".into(),
    };
    let bot = match status.bot {
        Bot::None => "none. Set one up with: `lodge init`".into(),
        Bot::Closed => "off. Open its axis with: `lodge egress allow telegram`".into(),
        Bot::Stopped => format!("not polling; {last_poll}"),
        Bot::Starting => last_poll,
        Bot::Polling => format!("polling; {last_poll}"),
        Bot::Failing => format!("failing; {last_poll}. Find out why with: `lodge doctor`"),
    };
    let findings = status.findings;
    let job = status.next_job.as_ref().map(|(at, name)| match words::instant(*at, moment) {
        due if *at <= moment.now => format!("{name}, due since {due}"),
        due => format!("{name}, {due}"),
    });
    let rows = [
        ("Daemon", if status.running { "running" } else { "not running. Start it with: `lodge serve`" }.into()),
        ("Bot", bot),
        ("Findings", format!("{} open, {} done, {} dropped", findings.open, findings.done, findings.dropped)),
        ("Messages", status.messages.in_words()),
        ("Approvals", format!("{} pending", status.approvals)),
        ("Runs", format!("{} under way", status.runs)),
        ("Next job", job.unwrap_or("none".into())),
        ("Next reminder", status.next_reminder.map_or("none".into(), |at| words::instant(at, moment))),
    ];
    let mut card = Card::default();
    for (name, words) in rows {
        card.line().bold(format!("{name}: "));
        add_hint(&mut card, &words);
    }
    card
}

/// Columns in a terminal; a phone has no room for them.
pub fn doctor_card(checks: &[Check], surface: Surface) -> Card {
    let mut card = Card::default();
    for Check { name, status, detail, fix } in checks {
        let (word, sign) = match status {
            Verdict::Ok => ("ok", "✅"),
            Verdict::Note => ("note", "ℹ️"),
            Verdict::Fault => ("FAULT", "❌"),
        };
        if surface == Surface::Terminal {
            card.line().text(format!("{word:6}")).bold(format!("{name:13}")).text(detail);
            fix.iter().for_each(|fix| _ = card.line().text(format!("{:19}{fix}", "")));
        } else {
            card.line().text(format!("{sign} ")).bold(format!("{name}: ")).text(detail);
            fix.iter().for_each(|fix| add_hint(card.line(), fix));
        }
    }
    card
}
