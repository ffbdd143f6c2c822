//! How much an audit's finding matters.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Gravity {
    Low,
    Medium,
    High,
    Critical,
}

impl Gravity {
    /// On a finding's scale of 1 to 5.
    pub fn level(self) -> u8 {
        self as u8 + 2
    }
}
