//! Doing a shipment's stages.

use std::time::{Duration, Instant};

use chrono::TimeDelta;

use super::forge::{self, Forge, PullRequest};
use super::{Pull, Shipment, Stage, Terms, terms};
use crate::clock::Timestamp;
use crate::config::{Config, Home};
use crate::egress::http::Gate;
use crate::egress::{self, Passage, Permit};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::model::{Axis, Sensitivity};
use crate::pipeline::{Run, Status};
use crate::process::git::{Advance, Repository};
use crate::store::Store;

/// The git of a worker that was killed may still hold the remote's branch for a moment.
const PUSH_PATIENCE: TimeDelta = TimeDelta::seconds(3);

/// One try at a shipment's stage.
pub struct Voyage<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub store: &'a Store,
    pub gate: &'a Gate,
    /// As it is now.
    pub run: &'a Run,
    pub sensitivity: Sensitivity,
    /// Since when CI has been green, with this many jobs. A new worker counts afresh.
    pub green: &'a mut Option<(Instant, usize)>,
}

impl Voyage<'_> {
    /// Gives the shipment as the try leaves it, which is unchanged if it has to wait.
    pub fn go_on(&mut self, shipment: &Shipment) -> Result<Shipment> {
        let (mut next, waited) = (shipment.clone(), Timestamp::now() - shipment.since);
        let patience = match shipment.stage {
            Stage::Pushing => PUSH_PATIENCE,
            _ => TimeDelta::minutes(self.config.ship.wait_minutes.into()),
        };
        match self.stage(&mut next, waited > patience) {
            Ok(stage) if stage == shipment.stage => Ok(next),
            Ok(stage) => Ok(Shipment { stage, since: Timestamp::now(), ..next }),
            Err(error) if error.kind == ErrorKind::Store => Err(error),
            Err(error) if error.kind == ErrorKind::Failed && waited <= patience => Ok(next),
            Err(error) => Ok(next.halted(error.to_string())),
        }
    }

    fn stage(&mut self, shipment: &mut Shipment, is_late: bool) -> Result<Stage> {
        let terms = &shipment.terms.clone();
        let (gate, settings, sensitivity) = (self.gate, &self.config.ship, self.sensitivity);
        let forge = || forge::token(settings, &terms.api).map(|token| Forge { gate, terms, token, sensitivity });
        match (shipment.stage, &shipment.pull) {
            (Stage::Pushing, _) => {
                self.require_as_approved(terms)?;
                self.checkout(terms)?.push(&terms.remote, &terms.commit, &terms.head, self.permit(terms, "push")?)?;
                Ok(Stage::Opening)
            }
            (Stage::Following | Stage::Merged, _) => {
                if let Err(error) = self.follow(terms) {
                    shipment.remark = format!("Your own {} is as it was, so pull it. {}", terms.base, error.message);
                }
                Ok(Stage::Merged)
            }
            (Stage::Halted, _) => Ok(Stage::Halted),
            (Stage::Opening, _) | (_, None) => {
                let pull = self.open(&forge()?, shipment)?;
                shipment.pull = Some(Pull { number: pull.number, url: pull.html_url });
                Ok(Stage::Waiting)
            }
            (stage @ (Stage::Waiting | Stage::Merging), Some(Pull { number, .. })) => {
                let forge = forge()?;
                if self.is_merged(&forge.pull(*number)?, shipment)? {
                    return Ok(Stage::Following);
                }
                // CI is asked again before the merge itself, which may come long after its intent was recorded.
                match self.is_green(&forge, is_late)? {
                    true if stage == Stage::Merging => forge.merge(*number).map(|()| Stage::Following),
                    true => Ok(Stage::Merging),
                    false => Ok(stage),
                }
            }
        }
    }

    fn open(&self, forge: &Forge<'_>, shipment: &Shipment) -> Result<PullRequest> {
        let terms = &shipment.terms;
        // By this it knows its own pull request, even if the answer was lost and someone has closed it since.
        let mark = format!("<!-- Lodge approval {}, commit {} -->", shipment.approval, terms.commit);
        let fits = |pull: &PullRequest| {
            pull.state == "open" && pull.base.branch == terms.base
                || pull.merged_at.is_some() && pull.head.sha == terms.commit
                || pull.body.as_ref().is_some_and(|body| body.contains(&mark))
        };
        if let Some(pull) = forge.pulls()?.into_iter().find(fits) {
            return Ok(pull);
        }
        self.require_as_approved(terms)?;
        forge.open(format!("{}\n\n{mark}", terms.body).trim_start())
    }

    /// Refuses a pull request that is no longer the one that was approved.
    fn is_merged(&self, pull: &PullRequest, shipment: &Shipment) -> Result<bool> {
        let Terms { commit, base, .. } = &shipment.terms;
        if pull.base.branch != *base {
            return Err(Error::refused(format!("The pull request no longer leads into {base}.")));
        }
        if pull.merged_at.is_some() {
            return Ok(true);
        }
        if pull.state != "open" {
            return Err(Error::refused("The pull request was closed."));
        }
        if pull.head.sha != *commit {
            let message = format!("The pull request holds {:.10}, and you approved {commit:.10}.", pull.head.sha);
            // The forge takes a moment to notice a push to a pull request that was open already.
            let is_fresh =
                Timestamp::now() - shipment.since < TimeDelta::seconds(self.config.ship.settle_seconds.into());
            return Err(if is_fresh { Error::failed(message) } else { Error::refused(message) });
        }
        self.require_as_approved(&shipment.terms).map(|()| false)
    }

    fn is_green(&mut self, forge: &Forge<'_>, is_late: bool) -> Result<bool> {
        let (tally, settings) = (forge.tally()?, &self.config.ship);
        let again = format!("The pull request stays open, and `lodge ship {}` asks again.", forge.terms.run);
        if !tally.failed.is_empty() {
            return Err(Error::refused(format!("Its CI failed: {}.", tally.failed.join(", "))).hint(again));
        }
        if tally.pending > 0 || tally.passed == 0 && forge.terms.expects_ci {
            *self.green = None;
            let verb = if tally.pending > 0 { "finish" } else { "report" };
            let late =
                Error::refused(format!("Its CI did not {verb} within {} min.", settings.wait_minutes)).hint(again);
            return if is_late { Err(late) } else { Ok(false) };
        }
        let (since, _) = *self.green.insert(
            self.green.filter(|(_, jobs)| *jobs == tally.passed).unwrap_or_else(|| (Instant::now(), tally.passed)),
        );
        Ok(since.elapsed() >= Duration::from_secs(settings.settle_seconds.into()))
    }

    /// Brings the local base branch up to the remote's, so that the next run starts from the merge.
    fn follow(&self, terms: &Terms) -> Result<()> {
        let checkout = self.checkout(terms)?;
        checkout.fetch(&terms.remote, &terms.base, self.permit(terms, "fetch")?)?;
        let _one_at_a_time = Lock::wait_for(&self.home.lock("merge"))?;
        let (own, theirs) = (self.run.plan.project.base(&checkout)?, checkout.remote_tip(&terms.remote, &terms.base)?);
        match theirs {
            Some(theirs) if checkout.contains(&theirs, &own)? => {
                match checkout.advance(&terms.base, Some(&own), &theirs)? {
                    Advance::Done => Ok(()),
                    _ => Err(Error::refused("Work in your checkout is in the way.")),
                }
            }
            _ => Err(Error::refused("It has commits that the remote lacks.")),
        }
    }

    fn require_as_approved(&self, terms: &Terms) -> Result<()> {
        match &self.run.state.change {
            Some(change) if self.run.status == Status::Passed && change.commit == terms.commit => Ok(()),
            _ if self.run.status == Status::Passed => Err(Error::refused("The run has another commit now.")),
            _ => Err(Error::refused(format!("The run is {} now.", self.run.status))),
        }
    }

    fn checkout(&self, terms: &Terms) -> Result<Repository> {
        let checkout = Repository::open(&self.run.plan.project.path)?;
        if terms::address_of(&checkout, &terms.remote)? != terms.address {
            return Err(Error::refused(format!("The remote {} has another address now.", terms.remote)));
        }
        Ok(checkout)
    }

    fn permit(&self, terms: &Terms, purpose: &str) -> Result<Permit> {
        let host = &terms.host();
        let passage = Passage { axis: Axis::RunNetwork, sensitivity: self.sensitivity, host, purpose, bytes: 0 };
        egress::admit(self.store, self.config, passage, Timestamp::now())
    }
}
