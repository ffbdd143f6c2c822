//! `/metrics`, in Prometheus's text format. It holds counts alone, and no name that the owner chose.

use std::fmt::Write;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use strum::VariantArray;

use crate::error::Result;
use crate::hub::Filter;
use crate::model::Axis;
use crate::ops::{self, App};

#[derive(Default)]
struct Gauges(String);

impl Gauges {
    fn head(&mut self, name: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP lodge_{name} {help}\n# TYPE lodge_{name} gauge");
    }

    fn one(&mut self, name: &str, help: &str, value: f64) {
        self.head(name, help);
        let _ = writeln!(self.0, "lodge_{name} {value}");
    }

    fn by(&mut self, name: &str, help: &str, label: &str, values: &[(impl std::fmt::Display, f64)]) {
        self.head(name, help);
        values.iter().for_each(|(which, value)| _ = writeln!(self.0, "lodge_{name}{{{label}=\"{which}\"}} {value}"));
    }
}

pub fn text(app: &App) -> Result<Response> {
    let (status, usage) = (ops::status::get(app)?, ops::models::usage(app, None)?);
    let overdue = ops::hub::count(app, &Filter { due_within: Some(-1), ..Filter::default() })?;
    let failing = ops::jobs::list(app)?.iter().filter(|own| own.job.is_err() || own.failure().is_some()).count();
    let (findings, messages) = (status.findings, status.messages);
    let numbers = |counts: [(&'static str, usize); 3]| counts.map(|(name, count)| (name, count as f64));

    let mut gauges = Gauges::default();
    gauges.one("daemon_up", "Whether the scheduler is running.", u8::from(status.running).into());
    let states = numbers([("open", findings.open), ("done", findings.done), ("dropped", findings.dropped)]);
    gauges.by("findings", "Findings by state.", "state", &states);
    gauges.one("findings_overdue", "Current findings that were due before today.", overdue as f64);
    gauges.one("approvals_pending", "Approvals that wait for the owner.", status.approvals as f64);
    gauges.one("runs_active", "Runs that are under way.", status.runs as f64);
    gauges.one("jobs_failing", "Jobs that cannot be read, or that failed last and are not paused.", failing as f64);
    let states = [("waiting", messages.waiting), ("uncertain", messages.uncertain), ("set-aside", messages.set_aside)];
    gauges.by("outbox_messages", "Messages that have not been delivered.", "state", &numbers(states));
    if let Some(last) = status.presence.last_poll {
        gauges.one("telegram_last_poll_timestamp_seconds", "When a poll last finished well.", (last.0 / 1000) as f64);
    }
    let spent = [("day", usage.today.spent.into()), ("month", usage.month.spent.into())];
    gauges.by("model_spend_dollars", "What models have cost in the current period.", "period", &spent);
    let caps = [("day", usage.today.cap.into()), ("month", usage.month.cap.into())];
    gauges.by("model_budget_dollars", "The most that models may cost.", "period", &caps);
    let axes: Vec<_> = Axis::VARIANTS.iter().map(|axis| (axis, u8::from(app.config.is_open(*axis)).into())).collect();
    gauges.by("egress_open", "Whether an axis is open.", "axis", &axes);
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], gauges.0).into_response())
}
