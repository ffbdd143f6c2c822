//! `runs list`.

use std::io::{IsTerminal, Write};

use super::{Context, out};
use crate::error::{Error, Result};
use crate::model::{Card, text, words};
use crate::ops::{self, App};
use crate::pipeline::{Run, Status};

/// How many runs the console shows, besides older ones that are unfinished.
const WATCHED: u32 = 12;
const NONE: &str = "There has been no run yet. `lodge do ID` starts one.";

pub fn show(context: &Context, app: &App, limit: Option<u32>) -> Result<()> {
    ops::runs::launch(app)?;
    let runs = ops::runs::list(app, limit)?;
    let row = |run: &Run| {
        let started = words::instant(run.created_at, app.moment());
        [run.id.to_string(), run.status.to_string(), run.plan.project.name.clone(), started, task(run, 60)]
    };
    let value = runs.iter().map(|run| ops::runs::to_json(app, run)).collect::<Result<Vec<_>>>()?;
    context
        .out
        .show(&value, || Ok(out::table(["Run", "Status", "Project", "Started", "Finding"], runs.iter().map(row), NONE)))
}

/// Redraws on a terminal until it is interrupted. Elsewhere it prints each change, until no run is at work.
pub fn watch(context: &Context, app: &App, limit: Option<u32>) -> Result<()> {
    if context.out.json {
        return Err(Error::usage("--watch prints more than one value, so it cannot go with --json."));
    }
    let (is_live, mut drawn, mut seen) = (std::io::stdout().is_terminal(), String::new(), None);
    loop {
        ops::runs::launch(app)?;
        let version = Some(app.store.version()?);
        if std::mem::replace(&mut seen, version) != version {
            let runs = ops::runs::recent(app, limit.unwrap_or(WATCHED))?;
            let screen = context.out.paint(&console(app, &runs)?);
            if screen != drawn {
                writeln!(std::io::stdout(), "{}{screen}\n", if is_live { "\x1b[H\x1b[J" } else { "" })?;
            }
            if !is_live && runs.iter().all(|run| !run.status.is_active()) {
                return Ok(());
            }
            drawn = screen;
        }
        std::thread::sleep(super::runs::REFRESH);
    }
}

fn console(app: &App, runs: &[Run]) -> Result<Card> {
    let row = |run: &Run| {
        let now = match (run.activity(), ops::runs::awaited(app, run)?) {
            (Some(activity), _) => activity,
            (_, Some(approval)) => format!("needs approval {approval}"),
            _ if run.status == Status::Waiting => "needs your answer".into(),
            _ => run.state.reason.as_ref().map(|reason| text::one_line(&reason.summary, 50).into()).unwrap_or_default(),
        };
        let cost = ops::runs::cost(app, run)?.to_string();
        Ok([run.id.to_string(), run.status.to_string(), run.plan.project.name.clone(), cost, task(run, 32), now])
    };
    let rows = runs.iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(out::table(["Run", "Status", "Project", "Cost", "Finding", "Now"], rows, NONE))
}

fn task(run: &Run, width: usize) -> String {
    format!("#{} {}", run.finding(), text::one_line(&run.plan.task.title, width))
}
