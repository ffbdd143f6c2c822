//! What tokens cost.

use serde::{Deserialize, Serialize};

use super::Tokens;
use crate::model::Usd;

/// For a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Usd,
    /// Without one, cached tokens cost as much as others.
    pub cached: Option<Usd>,
    pub output: Usd,
    /// Nobody has said what the model costs.
    #[serde(skip_deserializing)]
    pub assumed: bool,
}

impl Price {
    pub fn of(self, tokens: Tokens) -> Usd {
        let cached = tokens.cached.min(tokens.input);
        // Writing to a cache costs a quarter more than reading the prompt.
        let fresh = tokens.input - cached + tokens.newly_cached.div_ceil(4);
        let parts = [(fresh, self.input), (cached, self.cached.unwrap_or(self.input)), (tokens.output, self.output)];
        let total: u128 = parts.into_iter().map(|(count, price)| u128::from(count) * u128::from(price.0)).sum();
        // The ceiling is above every cap, and keeps the database's sums in range whatever a server claims.
        Usd(total.div_ceil(1_000_000).min(2_000_000_000_000) as u64)
    }
}
