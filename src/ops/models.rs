//! Models as the owner meets them: which there are, choosing one, and what they cost.

use chrono::NaiveDate;
use serde::Serialize;

use super::App;
use crate::agent::Performer;
use crate::clock::Timestamp;
use crate::config::{self, Config};
use crate::egress;
use crate::error::{Error, Result};
use crate::llm::{self, Model, Offer, Source, spend};
use crate::model::{Actor, Axis, Sensitivity, Usd};

/// A name in the settings.
pub struct Entry {
    pub name: String,
    /// None for a coding agent, and for settings with a fault.
    pub model: Option<Model>,
    pub provider: Option<String>,
    pub local: bool,
    pub roles: Vec<String>,
    /// What keeps it from being used.
    pub problem: Option<Error>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub today: Spent,
    pub month: Spent,
    pub per_run_cap: Usd,
    /// The first day that the lines cover.
    pub since: NaiveDate,
    pub lines: Vec<spend::Line>,
}

#[derive(Debug, Serialize)]
pub struct Spent {
    pub spent: Usd,
    pub cap: Usd,
}

/// Only servers on this machine are asked anything, and no model is called.
pub fn list(app: &App) -> Result<Vec<Entry>> {
    let llm = app.llm()?;
    let entry = |name: &str| {
        let (settings, found) = (llm.roster.entry(name).ok().map(|(_, settings)| settings), llm.roster.find(name));
        let agent = || Performer::named(&app.home, &app.config, name, Sensitivity::Ordinary)?.require_reachable(&[]);
        let model = found.ok().flatten();
        let (local, fault) = match &model {
            Some(model) => match llm.is_local(model, Sensitivity::Private) {
                Ok(local) => (local, model.require_key().err()),
                Err(failure) => (model.seems_local(), Some(failure.error)),
            },
            None => (settings.as_ref().is_some_and(|settings| settings.local == Some(true)), agent().err()),
        };
        let closed =
            || egress::check(&app.config, Axis::CloudInference, Sensitivity::Ordinary).err().filter(|_| !local);
        let closed = || {
            closed().map(|error| Error { message: format!("The {} axis is closed.", Axis::CloudInference), ..error })
        };
        Entry {
            name: name.into(),
            provider: model
                .as_ref()
                .map(|model| model.api.to_string())
                .or_else(|| Some(settings?.provider?.to_string())),
            roles: llm.roster.roles_of(name).into_iter().map(Into::into).collect(),
            problem: fault.or_else(closed),
            model,
            local,
        }
    };
    Ok(llm.roster.names().into_iter().map(entry).collect())
}

/// Makes a model the default one. It opens no axis.
pub fn adopt(app: &mut App, actor: &Actor, name: &str, offers: &[Offer]) -> Result<Model> {
    actor.require_owner("choose a model")?;
    let roster = |app: &App| llm::Roster::load(&app.home, app.config.clone());
    let before = roster(app)?;
    let mut name = before.named(name)?.name;
    let mut changes = Vec::new();
    // A service does not see this terminal's OLLAMA_HOST, so the address is written down.
    if let Some(Source::Ollama { address, id }) =
        offers.iter().find(|offer| offer.name == name).map(|offer| &offer.source)
    {
        name = id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        while app
            .config
            .models
            .get(&name)
            .is_some_and(|taken| taken.model.as_ref() != Some(id) || taken.base_url.as_ref() != Some(address))
        {
            name += "-ollama";
        }
        let settings = [("provider", "ollama"), ("model", id), ("base_url", address)];
        changes.extend(settings.map(|(key, value)| (format!("models.{name}.{key}"), value.to_owned())));
    }
    // A coding agent that had the runs by default keeps them.
    let Config { roles, models, .. } = &*app.config;
    let former = roles.get("default").or(models.keys().next().filter(|_| models.len() == 1));
    if let Some(agent) =
        former.filter(|former| !roles.contains_key("generator") && matches!(before.find(former), Ok(None)))
    {
        changes.push(("roles.generator".into(), agent.clone()));
    }
    changes.push(("roles.default".into(), name.clone()));
    config::edit::change(&app.home, changes.iter().map(|(key, value)| (key.as_str(), Some(value.into()))))?;
    app.reload()?;
    roster(app)?.named(&name)
}

/// The lines cover this month, unless another first day is given.
pub fn usage(app: &App, since: Option<NaiveDate>) -> Result<Usage> {
    let (moment, budget) = (app.moment(), &app.config.budget);
    let (day, month) = (spend::day_of(moment), spend::month_of(moment));
    let start = since.map_or(month.0, |day| Timestamp::start_of(day, moment.zone));
    app.store.read(|db| {
        Ok(Usage {
            today: Spent { spent: spend::during(db, day)?, cap: budget.daily },
            month: Spent { spent: spend::during(db, month)?, cap: budget.monthly },
            per_run_cap: budget.per_run,
            since: start.day(moment.zone),
            lines: spend::lines(db, (start, month.1))?,
        })
    })
}
