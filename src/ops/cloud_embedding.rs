//! The approval that it takes to send a vault to a cloud embedder. An open axis is not enough for that.

use serde::{Deserialize, Serialize};

use super::approvals::{Action, Approval};
use super::books::Books;
use super::embedder::{self, Embedder};
use super::{App, vault};
use crate::approvals::Preview;
use crate::egress::{self, Passage};
use crate::error::{Error, Result};
use crate::llm::Model;
use crate::model::{Actor, Axis, Finding, FindingId, Kind, Sensitivity, Status};
use crate::store::{Journal, findings, marks};
use crate::tasks;

const GRANTED: &str = "cloud-embedding";
const FRESH: &str = "cloud-embedding-fresh";
const ASKED: &str = "cloud-embedding-asked";

/// What would be sent, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub model: String,
    identity: String,
    host: String,
    vaults: Vec<String>,
    private: bool,
}

impl Terms {
    fn of(app: &App, model: &Model) -> Result<Self> {
        Ok(Self {
            model: model.name.clone(),
            identity: model.identity(),
            host: model.host().into(),
            vaults: vault::named(app)?.iter().map(|vault| vault.display().to_string()).collect(),
            private: embedder::cloud_takes_private(app),
        })
    }

    /// By today's settings.
    pub(super) fn now(app: &App) -> Result<Self> {
        match Embedder::ready(app)? {
            Some(Embedder::Provider(_, model)) => Self::of(app, &model),
            _ => Err(Error::not_found("roles.embedding no longer names a model.")),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        self.identity == other.identity
            && (self.private || !other.private)
            && other.vaults.iter().all(|vault| self.vaults.contains(vault))
    }

    pub(super) fn preview(&self) -> Preview {
        let mut preview = Preview::new(Sensitivity::Ordinary);
        preview.plain("To", format!("{} at {}", self.model, self.host));
        preview.plain("Sends", "the text of every note, finding and fact, now and as they change, and of every search");
        preview.plain("Vault", self.vaults.join("\n"));
        preview.plain(
            "Private text",
            if self.private { "is sent too, as private-inference is open" } else { "is left out" },
        );
        preview.plain("To stop", "lodge vault embed --forget");
        preview
    }
}

pub(super) fn granted(app: &App) -> Result<Option<Terms>> {
    marks::get(&app.store, GRANTED)
}

pub(super) fn is_granted(app: &App, model: &Model) -> Result<bool> {
    let wanted = Terms::of(app, model)?;
    Ok(granted(app)?.is_some_and(|granted| granted.covers(&wanted)))
}

/// Puts the question, unless it is pending already. A closed axis refuses first.
pub(super) fn ask(app: &App, actor: &Actor, model: &Model) -> Result<Approval> {
    let (axis, sensitivity) = (Axis::CloudInference, Sensitivity::Ordinary);
    if !app.config.is_open(axis) {
        let passage = Passage { axis, sensitivity, host: model.host(), purpose: "embedding", bytes: 0 };
        let refusal = egress::admit(&app.store, &app.config, passage, app.now());
        refusal.map_err(|error| error.at(format!("Model {} is not local", model.name)))?;
    }
    let terms = Terms::of(app, model)?;
    Books::write(app, |books| {
        let earlier = asked(app)?.map(|(id, _)| findings::find(&books.tx, id)).transpose()?.flatten();
        let finding = match earlier.filter(|finding| !finding.status.is_closed()) {
            Some(finding) => finding.id,
            None => {
                let question = Finding {
                    domain: "lodge".into(),
                    kind: Kind::Question,
                    evidence: vec!["`lodge vault embed` asks for approval.".into()],
                    ..Finding::task("Decide whether a cloud model may embed the vault", app.now())
                };
                Journal::new(books.tx, books.config, &own_actor(), books.moment).add(question, "added")?.id
            }
        };
        marks::set(books.tx, ASKED, &(finding, &terms))?;
        books.ask(Action::Embed { finding, terms: terms.clone() }, actor)
    })
}

/// Sends the question to the owner, unless these terms have been put to them before.
pub(super) fn ask_once(app: &App, model: &Model) -> Result<()> {
    if asked(app)?.map(|(_, terms)| terms) == Some(Terms::of(app, model)?) {
        return Ok(());
    }
    // Nothing would send the card later, as the question is asked only once.
    super::approvals::keeping_refusals(app, |books| match ask(app, &own_actor(), model) {
        Ok(approval) => books.offer(approval.id).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    })
}

/// Records the decision: the terms if they were granted.
pub(super) fn decide(books: &Books<'_>, finding: FindingId, granted: Option<&Terms>) -> Result<()> {
    granted.map_or(Ok(()), |terms| marks::set(books.tx, GRANTED, terms).and(marks::set(books.tx, FRESH, &true)))?;
    let Some(finding) = findings::find(&books.tx, finding)?.filter(|finding| !finding.status.is_closed()) else {
        return Ok(());
    };
    let (status, note) = if granted.is_some() { (Status::Done, "approved") } else { (Status::Dropped, "rejected") };
    tasks::close(&Journal::new(books.tx, books.config, &own_actor(), books.moment), &finding, status, Some(note))
        .map(drop)
}

/// Says yes once after each grant.
pub(super) fn take_fresh_grant(app: &App) -> Result<bool> {
    let is_fresh = marks::get::<bool>(&app.store, FRESH)?.is_some();
    if is_fresh {
        app.store.write(|tx| marks::clear(tx, FRESH))?;
    }
    Ok(is_fresh)
}

pub(super) fn withdraw(app: &App) -> Result<()> {
    app.store.write(|tx| marks::clear(tx, GRANTED))
}

fn asked(app: &App) -> Result<Option<(FindingId, Terms)>> {
    marks::get(&app.store, ASKED)
}

fn own_actor() -> Actor {
    Actor::Producer("lodge".into())
}
