//! `status` and `doctor`.

use serde_json::json;

use super::Context;
use crate::chat::upkeep;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Surface, words};
use crate::ops;
use crate::ops::doctor::Verdict;

pub fn status(context: &Context) -> Result<()> {
    let app = &context.open()?;
    let status = ops::status::get(app)?;
    let time = |at: Timestamp| at.whole_seconds().rfc3339(app.config.zone);
    let value = json!({
        "running": status.running,
        "bot": {"state": status.bot, "lastPoll": status.presence.last_poll.map(time), "problem": status.presence.problem},
        "findings": status.findings,
        "messages": status.messages,
        "pendingApprovals": status.approvals,
        "activeRuns": status.runs,
        "nextJob": status.next_job.as_ref().map(|(at, name)| json!({"name": name, "nextAt": time(*at)})),
        "nextReminder": status.next_reminder.map(time),
        "home": app.home.root().display().to_string(),
    });
    context.out.show(&value, || Ok(upkeep::status_card(&status, app.moment())))
}

pub fn doctor(context: &Context, is_thorough: bool) -> Result<()> {
    let spinner = super::out::spinner().with_message("Checking");
    let checks = ops::doctor::examine(&context.home, context.clock, is_thorough);
    spinner.finish_and_clear();
    let faults: Vec<&str> = checks.iter().filter(|own| own.status == Verdict::Fault).map(|own| own.name).collect();
    let value = json!({"ok": faults.is_empty(), "checks": checks});
    let shown = context.out.show(&value, || Ok(upkeep::doctor_card(&checks, Surface::Terminal)));
    if faults.is_empty() {
        return shown;
    }
    Err(Error::failed(format!("Found {}: {}.", words::count(faults.len(), "fault"), faults.join(", ")))
        .hint("The report says how to fix each."))
}
