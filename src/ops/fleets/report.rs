//! A fleet as it stands, with its children's runs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::error::Result;
use crate::model::{ApprovalId, FindingId, FleetId, RunId, Sensitivity};
use crate::ops::{self, App};
use crate::pipeline::Status;
use crate::pipeline::fleets::board::Note;
use crate::pipeline::fleets::{Fleet, Tier, Turn};
use crate::pipeline::runs;
use crate::process::Transcript;
use crate::store::findings;

const SUMMARY_BYTES: usize = 1500;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub id: FleetId,
    pub finding: FindingId,
    pub status: &'static str,
    pub goal: Option<String>,
    pub round: u32,
    pub children: Vec<ChildReport>,
    pub blackboard: Vec<Note>,
    /// The files that several unmerged changes touch.
    pub overlaps: Vec<String>,
    pub synthesis: String,
    pub remark: String,
    /// The highest label of anything in it.
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ChildReport {
    pub name: String,
    pub task: String,
    pub tier: Tier,
    /// Its run's, or `pending` or `skipped` while it has none.
    pub status: String,
    pub run: Option<RunId>,
    pub runs: Vec<RunId>,
    pub approval: Option<ApprovalId>,
    pub change: Option<String>,
    /// Why it failed or could not start.
    pub reason: Option<String>,
    /// In its roles' words.
    pub summary: String,
}

pub fn report(app: &App, fleet: &Fleet) -> Result<Report> {
    let (proposal, progress) = (&fleet.proposal, &fleet.progress);
    let label = |id| {
        Ok::<_, crate::error::Error>(findings::find(&app.store, id)?.map(|own| app.config.privacy.sensitivity(&own)))
    };
    let ending = progress.ending.clone().unwrap_or_default();
    let mut labels = vec![label(proposal.finding)?, Some(ending.sensitivity)];
    labels.extend(proposal.members.iter().map(|member| Some(member.sensitivity)));
    let blackboard = super::board_of(app, fleet)?;
    labels.extend(blackboard.iter().map(|note| Some(note.sensitivity)));
    let mut touched: BTreeMap<(PathBuf, String), Vec<&str>> = BTreeMap::new();
    let mut children = Vec::new();
    for ((member, child), berth) in proposal.members.iter().zip(&proposal.manifest.children).zip(&progress.berths) {
        let is_pending = berth.turn == Turn::Due && progress.ending.is_none();
        let mut report = ChildReport {
            name: member.name.clone(),
            task: child.task.clone(),
            tier: child.tier,
            status: if is_pending { "pending" } else { "skipped" }.into(),
            runs: berth.runs.clone(),
            reason: berth.fault.clone(),
            ..ChildReport::default()
        };
        if let Some(run) = berth.working().or(berth.best).map(|id| runs::find(&app.store, id)).transpose()?.flatten() {
            labels.extend([label(run.finding())?, Some(run.plan.task.sensitivity)]);
            for file in
                run.state.change.iter().filter(|_| run.status == Status::Passed).flat_map(|change| &change.files)
            {
                touched.entry((run.plan.project.path.clone(), file.path.clone())).or_default().push(&member.name);
            }
            (report.status, report.run, report.approval) =
                (run.status.to_string(), Some(run.id), ops::runs::awaited(app, &run)?);
            report.change = run.state.change.as_ref().map(ops::runs::size);
            report.summary = Transcript::clip(&run.summary(), SUMMARY_BYTES);
            report.reason = report.reason.or(run.state.reason.map(|reason| reason.summary));
        }
        children.push(report);
    }
    let shared = touched.into_iter().filter(|(_, names)| names.len() > 1);
    Ok(Report {
        id: fleet.id,
        finding: proposal.finding,
        status: fleet.status(),
        goal: proposal.manifest.goal.clone(),
        round: progress.round,
        children,
        blackboard,
        overlaps: shared.map(|((_, file), names)| format!("{file} ({})", names.join(", "))).collect(),
        synthesis: ending.synthesis,
        remark: ending.remark,
        sensitivity: labels.into_iter().flatten().max().unwrap_or_default(),
    })
}
