//! Putting an action into words for the owner to approve.

use std::path::PathBuf;

use crate::approvals::Preview;
use crate::error::Result;
use crate::model::text::one_line;
use crate::model::{Axis, Sensitivity, words};
use crate::pipeline::{Change, Network, Plan, Run};
use crate::process::sandbox;

/// How many items of a list are shown.
const ITEMS: usize = 12;
const LINE: usize = 300;

pub fn of_plan(plan: &Plan) -> Preview {
    let Plan { task, project, workflow, agent, .. } = plan;
    let mut preview = Preview::new(task.sensitivity);
    list(&mut preview, "Evidence", task.evidence.iter().cloned());
    list(&mut preview, "Notes", task.notes.iter().cloned());
    for instruction in &plan.instructions {
        preview.derived("You added", instruction);
    }
    if task.untrusted {
        preview.plain("Source", "its text came from outside, so the agent is told to treat it as data");
    }
    preview.plain("Project", format!("{}, from {} in {}", project.name, project.branch, project.path.display()));
    let place = if agent.network == Network::Through(Axis::CloudInference) { "cloud" } else { "local" };
    preview.plain("Model", format!("{} ({place}): {}", agent.name, one_line(&agent.command.join(" "), LINE)));
    preview
        .plain("Workflow", format!("{}, up to {}", workflow.name, words::count(workflow.attempts as usize, "attempt")));
    checks(&mut preview, "Checks", plan);
    let network = |network| match network {
        Network::None => "none".into(),
        Network::Withheld if task.sensitivity == Sensitivity::Private => "none (the work is private)".into(),
        Network::Withheld => "none (run-network is closed)".into(),
        Network::Through(axis) => format!("open ({axis})"),
    };
    let (for_agent, for_checks): (String, String) = (network(agent.network), network(plan.check_network));
    let both = format!("{for_agent} for the agent, {for_checks} for the checks");
    preview.plain("Network", if for_agent == for_checks { for_agent } else { both });
    let paths = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>();
    for (label, items) in [
        ("May read", [paths(&agent.readable), paths(&project.readable)].concat()),
        ("May write", paths(&agent.login)),
        ("Inherits", [&agent.pass_env[..], &project.pass_env].concat()),
    ] {
        if !items.is_empty() {
            preview.plain(label, items.join(", "));
        }
    }
    if let Err(missing) = sandbox::locate() {
        preview.plain("Warning", missing.to_string());
    }
    preview
}

pub fn of_merge(run: &Run) -> Result<Preview> {
    let (change, project) = (run.change()?, &run.plan.project);
    let mut preview = Preview::new(run.plan.task.sensitivity);
    if let Some(reason) = &run.state.reason {
        preview.plain("Not merged", &reason.summary);
        list(&mut preview, "Because of", reason.detail.lines().map(Into::into));
    }
    preview.plain("Into", format!("{} of {}", project.branch, project.name));
    preview.derived("Branch", &run.state.branch);
    preview.plain("Change", format!("{}, commit {:.10}", size(change), change.commit));
    list(
        &mut preview,
        "Files",
        change.files.iter().map(|file| format!("{} +{} -{}", file.path, file.added, file.removed)),
    );
    checks(&mut preview, "Passed", &run.plan);
    for (kind, paths) in change.flagged() {
        preview.plain("Warning", format!("It changes {kind}. Read the diff first."));
        list(&mut preview, "Look at", paths.into_iter());
    }
    if !run.state.rewritten.is_empty() {
        let files = words::count(run.state.rewritten.len(), "file");
        preview.plain("Warning", format!("The checks rewrote {files}. That is not part of the change."));
        list(&mut preview, "Look at", run.state.rewritten.iter().cloned());
    }
    Ok(preview)
}

/// "2 files, +10 -3".
pub fn size(change: &Change) -> String {
    let (added, removed) = change.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    format!("{}, +{added} -{removed}", words::count(change.files.len(), "file"))
}

fn checks(preview: &mut Preview, label: &str, plan: &Plan) {
    match &plan.project.checks[..] {
        [] => preview.plain("Checks", "none, so any change passes"),
        checks => preview.plain(label, checks.join("\n")),
    }
}

fn list(preview: &mut Preview, label: &str, mut items: impl Iterator<Item = String>) {
    let mut lines: Vec<String> = items.by_ref().take(ITEMS).map(|item| one_line(&item, LINE).into_owned()).collect();
    lines.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    if !lines.is_empty() {
        preview.derived(label, lines.join("\n"));
    }
}
