//! Putting an action into words for the owner to approve.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::agent::{Network, Performer};
use crate::approvals::Preview;
use crate::config::Provider;
use crate::error::Result;
use crate::model::text::one_line;
use crate::model::{Axis, Sensitivity, words};
use crate::pipeline::{Change, Contract, Does, Options, Plan, Run, outline};
use crate::process::sandbox;

/// How many of a change's files are listed.
const FILES: usize = 12;
/// A longer title may be cut in a card's heading.
const SHORT_TITLE: usize = 200;

/// Nothing that the agent is told is left out or shortened.
pub fn of_plan(plan: &Plan) -> Preview {
    let (Plan { task, project, workflow, options, .. }, performers) = (plan, plan.performers());
    let mut preview = Preview::new(task.sensitivity);
    if one_line(&task.title, SHORT_TITLE) != task.title || !Preview::shows_as_is(&task.title) {
        preview.derived("Task", &task.title);
    }
    list(&mut preview, "Evidence", task.evidence.iter().cloned());
    list(&mut preview, "Notes", task.notes.iter().cloned());
    for other in &plan.others {
        let title = format!("#{} {}", other.finding, other.title);
        list(&mut preview, "With", [title].into_iter().chain(other.evidence.iter().chain(&other.notes).cloned()));
    }
    for context in plan.dependencies.iter().chain(&options.context) {
        preview.derived("Also given", format!("{}\n{}", context.heading, context.text));
    }
    list(&mut preview, "Judged by", options.contract.iter().flat_map(Contract::terms));
    if plan.is_contracted() {
        preview.plain("Held to", "the paths, criteria and checks that were filed with it");
    }
    for instruction in &plan.instructions {
        preview.derived("You added", instruction);
    }
    if task.untrusted {
        preview.plain("Source", "its text came from outside, so the agent is told to treat it as data");
    }
    preview.plain("Project", format!("{}, from {} in {}", project.name, project.branch, project.path.display()));
    if let Some(team) = &plan.team {
        preview.plain("Team", team);
    }
    for performer in &performers {
        let place = if performer.network == Network::Through(Axis::CloudInference) { "cloud" } else { "local" };
        let what = match &performer.model {
            _ if performer.provider == Provider::Command => performer.command.join(" "),
            model => format!("{} {}", performer.provider, model.as_deref().unwrap_or_default()),
        };
        let served = plan.cast.iter().filter(|(_, part)| part.performer.name == performer.name);
        let roles = served.map(|(role, _)| role.as_str()).collect::<Vec<_>>().join(", ");
        let roles = if performers.len() > 1 { format!(", as {roles}") } else { String::new() };
        preview.plain("Model", format!("{} ({place}): {}{roles}", performer.name, what.trim_end()));
    }
    way_of_working(&mut preview, plan);
    for brief in &workflow.own_briefs {
        preview.plain("Its prompt", brief.trim());
    }
    project.standing_orders().into_iter().for_each(|(label, text)| preview.plain(label, text));
    checks(&mut preview, "Checks", &project.checks);
    let mut networks: BTreeSet<String> = performers.iter().map(|performer| network(plan, performer.network)).collect();
    if networks.len() > 1 {
        networks.remove("none");
    }
    let (for_agent, for_checks) = (Vec::from_iter(networks).join(" and "), network(plan, plan.check_network));
    let both = format!("{for_agent} for the agent, {for_checks} for the checks");
    preview.plain("Network", if for_agent == for_checks || performers.is_empty() { for_checks } else { both });
    let each = |part: fn(&Performer) -> Vec<String>| {
        performers.iter().flat_map(|performer| part(performer)).collect::<Vec<_>>()
    };
    let given = [
        ("May read", [each(|performer| paths(&performer.readable)), paths(&project.readable)].concat()),
        ("May write", each(|performer| paths(&performer.login))),
        ("Inherits", [each(|performer| performer.pass_env.clone()), project.pass_env.clone()].concat()),
        // A value may be a key.
        ("Is given", each(|performer| performer.env.keys().cloned().collect())),
    ];
    grants(&mut preview, given);
    if plan.evades_hooks {
        preview.plain("Warning", "Your hooks do not see what a coding agent or a command does.");
    }
    if let Err(missing) = sandbox::locate() {
        preview.plain("Warning", missing.to_string());
    }
    preview
}

fn way_of_working(preview: &mut Preview, plan: &Plan) {
    let (workflow, options) = (&plan.workflow, &plan.options);
    preview
        .plain("Workflow", format!("{}, up to {}", workflow.name, words::count(workflow.attempts as usize, "attempt")));
    if workflow.stages.len() > 1 {
        preview.plain("Stages", workflow.describe());
    }
    let stops = options.gates.iter().map(|name| if name == Options::ALL { "every checkpoint" } else { name });
    let own: BTreeSet<&String> = plan.cast.values().flat_map(|part| &part.role.overridden).collect();
    let lines = [
        ("Asks you at", stops.map(Into::into).collect()),
        ("Pauses after", options.hold.iter().filter(|_| !options.subtasks).cloned().collect()),
        ("Ends with", options.subtasks.then(|| "its plan, filed as subtasks".into()).into_iter().collect()),
        ("App", plan.app().into_iter().map(Into::into).collect()),
        ("Own files", own.into_iter().cloned().collect()),
    ];
    grants(preview, lines);
}

/// The work that a run has stopped to show.
pub fn of_checkpoint(run: &Run, instructions: &[String]) -> Preview {
    let mut preview = Preview::new(run.plan.task.sensitivity);
    match (run.stage(), &run.state.spec) {
        (Some(stage), Some(spec)) if stage.does == Does::Plan => preview.derived("Plan", spec.describe()),
        (Some(stage), _) => list(&mut preview, "Result", run.state.results.get(&stage.name).map(outline).into_iter()),
        (None, _) => {
            preview.plain("Sprint", format!("{} of {}", run.state.sprint + 1, run.sprints()));
            list(&mut preview, "Contract", run.contract().map(Contract::describe).into_iter());
            if let Some(change) = &run.state.change {
                preview.plain("So far", size(change));
                files(&mut preview, run, change);
                weakened(&mut preview, change);
            }
            judgement(&mut preview, run);
        }
    }
    for instruction in instructions {
        preview.derived("You added", instruction);
    }
    if instructions.is_empty() {
        preview.plain("Otherwise", "Adjust, or Reject with a reason, has it done again. Reject alone stops the run.");
    }
    preview
}

fn files(preview: &mut Preview, run: &Run, change: &Change) {
    let files = change.files.iter().take(FILES).map(|file| format!("{} +{} -{}", file.path, file.added, file.removed));
    let more = change.files.len().saturating_sub(FILES);
    let rest = (more > 0).then(|| format!("and {more} more, in `lodge runs diff {}`", run.id));
    list(preview, "Files", files.chain(rest));
}

fn weakened(preview: &mut Preview, change: &Change) {
    if !change.weakened.is_empty() {
        preview.plain("Warning", "It deletes or weakens tests. Read the diff first.");
        list(preview, "Look at", change.weakened.iter().cloned());
    }
}

/// What the judges said, and what they let pass with a remark.
fn judgement(preview: &mut Preview, run: &Run) {
    let judges = run.plan.workflow.stages.iter().filter(|stage| stage.does == Does::Judge);
    let said = judges.filter_map(|stage| {
        Some(format!("{}: {}", stage.name, run.state.results.get(&stage.name)?["summary"].as_str()?))
    });
    list(preview, "Judged", said);
    let remarks = run
        .state
        .remarks
        .iter()
        .flat_map(|(stage, remarks)| remarks.iter().map(move |remark| format!("{stage}: {remark}")));
    list(preview, "Remarks", remarks);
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
    list(&mut preview, "Commits", change.subjects.iter().rev().cloned());
    files(&mut preview, run, change);
    let others = run.plan.others.iter().map(|task| format!("#{}", task.finding));
    grants(&mut preview, [("Also for", others.collect())]);
    checks(&mut preview, if change.checks.is_empty() { "Checks" } else { "Passed" }, &change.checks);
    if project.checks != change.checks {
        preview.plain("Warning", "The project's checks have changed since. It is merged only if it passes them.");
        checks(&mut preview, "Checks now", &project.checks);
        preview.plain("Network", network(plan, plan.check_network));
        grants(&mut preview, [("May read", paths(&project.readable)), ("Inherits", project.pass_env.clone())]);
    }
    judgement(&mut preview, run);
    if run.is_partial() {
        preview
            .plain("Warning", format!("It holds only part of {} sprints, so the finding stays open.", run.sprints()));
    }
    weakened(&mut preview, change);
    for (kind, paths) in change.flagged() {
        preview.plain("Warning", format!("It changes {kind}. Read the diff first."));
        list(&mut preview, "Look at", paths.into_iter());
    }
    if !run.state.broken.is_empty() {
        preview.plain("Warning", "It no longer passes what an earlier sprint had to.");
        list(&mut preview, "Failing", run.state.broken.iter().cloned());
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
