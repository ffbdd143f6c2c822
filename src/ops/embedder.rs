//! The model that embeds: a provider's if `roles.embedding` names one, else the local one.

use std::time::Duration;

use super::App;
use crate::egress;
use crate::error::{Error, Result};
use crate::llm::{Llm, Model};
use crate::local_models::{self, Purpose, Weights};
use crate::model::{Axis, Sensitivity};

pub(super) enum Embedder {
    Local(Weights),
    Provider(Box<Llm>, Box<Model>),
}

impl Embedder {
    /// The one that can work now, without a download. With none set up, this opens nothing.
    pub fn ready(app: &App) -> Result<Option<Self>> {
        if app.config.roles.contains_key("embedding") {
            let llm = app.llm()?;
            return Ok(llm.roster.for_role("embedding", None)?.map(|model| Self::Provider(llm.into(), model.into())));
        }
        Ok(Weights::of(&app.home, &app.config, Purpose::Embedding).filter(Weights::is_ready).map(Self::Local))
    }

    pub fn none() -> Error {
        let locally = match local_models::BUILT_IN {
            true => "Or name a model in local_models.embedding.".into(),
            false => local_models::not_built_in().to_string(),
        };
        Error::not_found("No model is set up to embed.")
            .hint(format!("Name a provider's: `lodge config set roles.embedding ollama/nomic-embed-text`. {locally}"))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Local(weights) => &weights.name,
            Self::Provider(_, model) => &model.name,
        }
    }

    /// Vectors compare only under the same one.
    pub fn identity(&self) -> String {
        match self {
            Self::Local(weights) => weights.name.clone(),
            Self::Provider(_, model) => model.identity(),
        }
    }

    /// Its model, if text leaves the machine for it.
    pub fn in_cloud(&self) -> Result<Option<&Model>> {
        let Self::Provider(llm, model) = self else { return Ok(None) };
        Ok((!llm.is_local(model, Sensitivity::Private)?).then_some(model))
    }

    pub fn embed(&self, texts: &[&str], sensitivity: Sensitivity, limit: Duration) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::Local(weights) => local_models::embed(weights, texts, limit),
            Self::Provider(llm, model) => Ok(llm.embed(&model.within(limit), "embedding", sensitivity, texts)?),
        }
    }
}

pub(super) fn cloud_takes_private(app: &App) -> bool {
    egress::check(&app.config, Axis::CloudInference, Sensitivity::Private).is_ok()
}
