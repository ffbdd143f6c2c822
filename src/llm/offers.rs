//! Looking for models that the user already has.

use std::time::Duration;

use super::model::variable;
use super::{Api, Llm, Model, Price, locality};
use crate::config;

/// The shorthand to offer for each provider's key.
const FOR_KEYS: [&str; 5] = ["sonnet", "gpt", "gemini-flash", "deepseek", "grok"];

#[derive(Clone, Debug)]
pub struct Offer {
    /// As `[roles]` can name it.
    pub name: String,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    Ollama {
        address: String,
        id: String,
    },
    /// The name of the variable that holds a key.
    Key(String),
}

impl Llm {
    /// The models of an Ollama on this machine, then one for each key in the environment. Nothing leaves the machine.
    pub fn offers(&self) -> Vec<Offer> {
        let ollama = Model::new("ollama", Api::Ollama, String::new(), Price::default(), config::Model::default());
        let mut offers = Vec::new();
        if let Some(ollama) = ollama.ok().filter(Model::seems_local) {
            let pulled = self.pulled(&ollama, Duration::from_secs(2)).ok().flatten().unwrap_or_default();
            for entry in pulled.iter().filter(|entry| !locality::is_remote(entry)) {
                let id = entry["name"].as_str().unwrap_or_default().trim_end_matches(":latest").to_owned();
                let embeds = id.contains("embed")
                    || entry["details"]["family"].as_str().is_some_and(|family| family.contains("bert"));
                if !id.is_empty() && !embeds && (Model { id: id.clone(), ..ollama.clone() }).seems_local() {
                    let address = ollama.base.as_str().trim_end_matches('/').into();
                    offers.push(Offer { name: format!("ollama/{id}"), source: Source::Ollama { address, id } });
                }
            }
        }
        for model in FOR_KEYS.iter().filter_map(|name| self.roster.named(name).ok()) {
            let set = model.key_variables().into_iter().find(|name| variable(name).is_some());
            offers.extend(set.map(|name| Offer { name: model.name.clone(), source: Source::Key(name.into()) }));
        }
        offers
    }
}
