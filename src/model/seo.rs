//! The SEO workflows, which the command line, jobs and the conversation all name.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum SeoWorkflow {
    TechnicalAudit,
    SchemaAudit,
    InternalLinking,
    RankTrack,
    ContentDecay,
    TopicalMap,
    AiVisibility,
    ParasiteWatch,
}
