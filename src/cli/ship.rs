//! `ship`.

use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use super::{Context, approvals, out};
use crate::error::{Error, Result};
use crate::model::{Actor, RunId, text};
use crate::ops::{self, App};
use crate::pipeline::shipping::{Shipment, Stage};

const GLANCE: Duration = Duration::from_millis(200);

#[derive(Debug, Args)]
pub struct Ship {
    /// A run that has passed [default: the project's latest]
    run: Option<RunId>,
    /// The project [default: the one that you are in, or the only one]
    #[arg(long, value_name = "NAME", conflicts_with = "run")]
    project: Option<String>,
    /// Approve it at once
    #[arg(long, short)]
    yes: bool,
    /// Stay until it is merged or has halted; without --yes, follow the shipment that was approved last
    #[arg(long)]
    wait: bool,
    /// Call off the shipment that is under way
    #[arg(long, conflicts_with_all = ["yes", "wait"])]
    cancel: bool,
    #[arg(long, hide = true, requires = "run")]
    work: bool,
}

pub fn run(context: &Context, args: &Ship) -> Result<()> {
    let app = &mut context.open()?;
    let run = match args.run {
        Some(run) => run,
        None => {
            let project = ops::projects::choose_here(app, args.project.as_deref())?;
            match ops::shipping::latest_under_way(app, &project)? {
                Some(run) if args.cancel || args.wait && !args.yes => run,
                _ => ops::shipping::latest_passed(app, &project)?,
            }
        }
    };
    if args.work {
        return ops::shipping::work(app, run);
    }
    if args.cancel {
        let shipment = ops::shipping::cancel(app, &Actor::Cli, run)?;
        return context.out.say(&to_json(&shipment), shipment.report());
    }
    let stands = |shipment: Shipment| shipment.stage != Stage::Halted || args.wait && !args.yes;
    if !ops::shipping::find(app, run)?.is_some_and(stands) {
        let approval = ops::shipping::ask(app, &Actor::Cli, run)?;
        if !approvals::put(context, app, &approval, args.yes, "Ship it?")? {
            return context
                .out
                .say(&json!({"run": run, "approval": approval.id}), approvals::how_to_decide(approval.id));
        }
        ops::approvals::approve(app, &Actor::Cli, approval.id, None)?;
    }
    let shipment = follow(app, run, args.wait)?;
    let closing =
        if shipment.is_under_way() { format!("\nFollow it with `lodge ship {run} --wait`.") } else { String::new() };
    context.out.say(&to_json(&shipment), shipment.report() + &closing)?;
    match shipment.stage {
        Stage::Halted => {
            Err(Error::failed(format!("Run {run} was not shipped.")).hint(format!("`lodge ship {run}` asks again.")))
        }
        _ => Ok(()),
    }
}

fn follow(app: &App, run: RunId, to_the_end: bool) -> Result<Shipment> {
    let spinner = out::spinner();
    loop {
        ops::runs::launch(app)?;
        let shipment = ops::shipping::find(app, run)?.ok_or_else(|| Error::not_found(format!("Run {run} is gone.")))?;
        if !(to_the_end && shipment.is_under_way()) {
            spinner.finish_and_clear();
            return Ok(shipment);
        }
        spinner.set_message(text::one_line(&shipment.report(), 120).into_owned());
        std::thread::sleep(GLANCE);
    }
}

fn to_json(shipment: &Shipment) -> Value {
    let Shipment { approval, terms, stage, pull, remark, .. } = shipment;
    json!({"run": terms.run, "approval": approval, "commit": terms.commit, "status": stage, "pull": pull, "remark": remark})
}
