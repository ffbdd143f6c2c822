//! The eight workflows. All analysis is code.

mod answers;
mod indexing;
mod linking;
mod parasites;
mod schema;
mod technical;
mod topics;
mod trends;

pub use trends::Positions;

use super::{Report, Sources};
use crate::error::Result;
use crate::model::SeoWorkflow;

/// Runs a workflow. It fails if there was no data for any of its checks.
pub fn run(workflow: SeoWorkflow, sources: &Sources<'_>, positions: &mut Positions) -> Result<Report> {
    let mut report = Report { read: sources.exports.read.clone(), ..Report::default() };
    sources.exports.empty.iter().for_each(|name| report.lacks(name, "It has a header and no rows."));
    match workflow {
        SeoWorkflow::TechnicalAudit => technical::audit(sources, &mut report),
        SeoWorkflow::SchemaAudit => schema::audit(sources, &mut report),
        SeoWorkflow::InternalLinking => linking::audit(sources, &mut report),
        SeoWorkflow::RankTrack => trends::ranks(sources, positions, &mut report),
        SeoWorkflow::ContentDecay => trends::decay(sources, &mut report),
        SeoWorkflow::TopicalMap => topics::map(sources, &mut report),
        SeoWorkflow::AiVisibility => answers::visibility(sources, &mut report),
        SeoWorkflow::ParasiteWatch => parasites::watch(sources, &mut report),
    }
    report.or_nothing_checked()
}
