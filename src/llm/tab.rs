//! The spending of a coding agent, which calls its models by itself and says afterwards what that cost.

use super::{Cause, Failure, Llm, RunBudget, Tokens, spend};
use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::model::Usd;

/// One line in the record of calls, kept up to date while the agent works.
pub struct Tab<'a> {
    llm: &'a Llm,
    call: i64,
}

impl Llm {
    pub fn open_tab(&self, model: &str, purpose: &str, run: &RunBudget) -> Result<Tab<'_>> {
        let call = self.store().write(|tx| spend::open(tx, model, purpose, run, Usd(0), self.clock.now()))?;
        Ok(Tab { llm: self, call })
    }

    /// What is left under the tightest cap, if anything is.
    pub fn allowance(&self, run: &RunBudget) -> Result<Usd, Failure> {
        let config = Config::load(&self.home)?;
        let caps =
            spend::caps(&self.store(), &config.budget, run, Moment { now: self.clock.now(), zone: config.zone })?;
        if let Some((what, key, cap, spent)) = caps.iter().find(|(.., cap, spent)| spent >= cap) {
            let error = Error::refused(format!("The {what} budget is {cap}, and {spent} is spent."));
            return Err(Cause::Budget.of(error.hint(format!("Raise it with `lodge config set budget.{key} DOLLARS`."))));
        }
        Ok(caps.iter().map(|(.., cap, spent)| Usd(cap.0 - spent.0)).min().unwrap_or_default())
    }
}

impl Tab<'_> {
    /// Takes the totals so far.
    pub fn set(&self, tokens: Tokens, cost: Usd, estimated: bool) -> Result<()> {
        self.llm.store().write(|tx| spend::settle(tx, self.call, tokens, cost, estimated))
    }
}
