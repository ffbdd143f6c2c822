//! Putting an action into words for the owner to approve.

use std::path::PathBuf;

use crate::approvals::Preview;
use crate::error::Result;
use crate::model::text::one_line;
use crate::model::{Axis, Sensitivity, words};
use crate::pipeline::{Change, Network, Plan, Run};
use crate::process::sandbox;

/// How many of a change's files are listed.
const FILES: usize = 12;
/// A longer title may be cut in a card's heading.
const SHORT_TITLE: usize = 200;

/// Nothing that the agent is told is left out or shortened.
pub fn of_plan(plan: &Plan) -> Preview {
    let Plan { task, project, workflow, agent, .. } = plan;
    let mut preview = Preview::new(task.sensitivity);
    if one_line(&task.title, SHORT_TITLE) != task.title || !Preview::shows_as_is(&task.title) {
        preview.derived("Task", &task.title);
    }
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
    preview.plain("Model", format!("{} ({place}): {}", agent.name, agent.command.join(" ")));
    preview
        .plain("Workflow", format!("{}, up to {}", workflow.name, words::count(workflow.attempts as usize, "attempt")));
    if let Some(prompt) = workflow.own_prompt() {
        preview.plain("Its prompt", prompt);
    }
    checks(&mut preview, "Checks", &project.checks);
    let (for_agent, for_checks) = (network(plan, agent.network), network(plan, plan.check_network));
    let both = format!("{for_agent} for the agent, {for_checks} for the checks");
    preview.plain("Network", if for_agent == for_checks { for_agent } else { both });
    let given = [
        ("May read", [paths(&agent.readable), paths(&project.readable)].concat()),
        ("May write", paths(&agent.login)),
        ("Inherits", [&agent.pass_env[..], &project.pass_env].concat()),
        // A value may be a key.
        ("Is given", agent.env.keys().cloned().collect()),
    ];
    grants(&mut preview, given);
    if let Err(missing) = sandbox::locate() {
        preview.plain("Warning", missing.to_string());
    }
    preview
}

/// `plan` is the one that the merge would follow.
pub fn of_merge(run: &Run, plan: &Plan) -> Result<Preview> {
    let (change, project) = (run.change()?, &plan.project);
    let mut preview = Preview::new(run.plan.task.sensitivity);
    if let Some(reason) = &run.state.reason {
        preview.plain("Not merged", &reason.summary);
        list(&mut preview, "Because of", reason.detail.lines().map(Into::into));
    }
    preview.plain("Into", format!("{} of {}", project.branch, project.name));
    preview.derived("Branch", &run.state.branch);
    preview.plain("Change", format!("{}, commit {:.10}", size(change), change.commit));
    let files = change.files.iter().take(FILES).map(|file| format!("{} +{} -{}", file.path, file.added, file.removed));
    let more = change.files.len().saturating_sub(FILES);
    let rest = (more > 0).then(|| format!("and {more} more, in `lodge runs diff {}`", run.id));
    list(&mut preview, "Files", files.chain(rest));
    checks(&mut preview, if change.checks.is_empty() { "Checks" } else { "Passed" }, &change.checks);
    if project.checks != change.checks {
        preview.plain("Warning", "The project's checks have changed since. It is merged only if it passes them.");
        checks(&mut preview, "Checks now", &project.checks);
        preview.plain("Network", network(plan, plan.check_network));
        grants(&mut preview, [("May read", paths(&project.readable)), ("Inherits", project.pass_env.clone())]);
    }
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

fn checks(preview: &mut Preview, label: &str, checks: &[String]) {
    match checks {
        [] => preview.plain(label, "none, so any change passes"),
        checks => preview.plain(label, checks.join("\n")),
    }
}

fn network(plan: &Plan, network: Network) -> String {
    match network {
        Network::None => "none".into(),
        Network::Withheld if plan.task.sensitivity == Sensitivity::Private => "none (the work is private)".into(),
        Network::Withheld => "none (run-network is closed)".into(),
        Network::Through(axis) => format!("open ({axis})"),
    }
}

fn paths(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

fn grants<const N: usize>(preview: &mut Preview, grants: [(&str, Vec<String>); N]) {
    for (label, items) in grants.into_iter().filter(|(_, items)| !items.is_empty()) {
        preview.plain(label, items.join(", "));
    }
}

fn list(preview: &mut Preview, label: &str, items: impl Iterator<Item = String>) {
    let lines: Vec<String> = items.collect();
    if !lines.is_empty() {
        preview.derived(label, lines.join("\n"));
    }
}
