//! `security-audit`.

use std::path::PathBuf;

use clap::Args;

use super::{Context, audit, one_of, out};
use crate::agent::{Event, Observer};
use crate::audit::secrets;
use crate::audit::security::Report;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Gravity, text, words};
use crate::ops::checkouts::Checkout;
use crate::{chat, ops};

#[derive(Debug, Args)]
pub struct SecurityAudit {
    /// A folder or a project's name [default: the project around the working directory]
    path: Option<PathBuf>,
    /// Exit 2 at this severity or worse [default: security.threshold, which is high]
    #[arg(long, value_name = "SEVERITY", ignore_case = true, value_parser = one_of::<Gravity>())]
    threshold: Option<Gravity>,
    /// A report in SARIF or Semgrep's JSON to take leads from
    #[arg(long, value_name = "FILE")]
    leads: Vec<PathBuf>,
    /// Make each weakness a finding, and close those that are fixed
    #[arg(long)]
    tickets: bool,
}

struct Progress(indicatif::ProgressBar);

impl Observer for Progress {
    fn event(&mut self, event: &Event) {
        if let Event::Call { summary, .. } = event {
            self.0.set_message(text::for_terminal(&secrets::redact(summary, &[])).into_owned());
        }
    }
}

/// Whatever keeps the audit from passing blocks, so that no script takes trouble for a pass.
pub fn run(context: &Context, args: &SecurityAudit) -> Result<()> {
    audit(context, args).map_err(|error| match error.kind {
        ErrorKind::ClosedPipe => error,
        _ => Error { kind: ErrorKind::Blocked, ..error },
    })
}

fn audit(context: &Context, args: &SecurityAudit) -> Result<()> {
    let app = &context.open()?;
    let (checkout, mut progress) = (&Checkout::at(app, args.path.as_deref())?, Progress(out::spinner()));
    let report = ops::security::run(app, checkout, &args.leads, &mut progress)
        .unwrap_or_else(|error| Report { unfinished: vec![error.to_string()], ..Report::default() });
    progress.0.finish_and_clear();
    let filed = args.tickets.then(|| ops::security::file(app, checkout, &report)).transpose()?;
    let threshold = args.threshold.unwrap_or(app.config.security.threshold);
    let (blocking, mut value) = (report.blocking(threshold).count(), serde_json::to_value(&report)?);
    value["threshold"] = threshold.to_string().into();
    value["passed"] = (blocking == 0 && report.unfinished.is_empty()).into();
    let shown = audit::show_with_tickets(context, value, chat::security_card(checkout, &report), filed.as_ref());
    ops::security::unfinished(&report)?;
    if blocking > 0 {
        return Err(Error::blocked(format!(
            "The audit blocks, with {} at {threshold} or worse.",
            words::count(blocking, "finding")
        ))
        .hint("With --tickets they go to the hub, where `lodge do` can take them on."));
    }
    shown
}
