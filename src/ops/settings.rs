//! Checking the settings as a whole.

use std::collections::BTreeMap;

use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::hub::Filter;
use crate::schedule;

/// What is wrong in settings that load, and in the job files.
pub fn faults(home: &Home) -> Result<Vec<Error>> {
    let config = Config::load(home)?;
    let mut faults: Vec<Error> = schedule::load(home)?.into_values().filter_map(Result::err).collect();
    for (name, query) in &config.filters {
        faults.extend(
            Filter::default().refine(query, &BTreeMap::new()).err().map(|error| error.at(format!("filters.{name}"))),
        );
    }
    for (role, model) in config.roles.iter().filter(|(_, model)| !config.models.contains_key(*model)) {
        faults.push(
            Error::invalid(format!("roles.{role} names the model {model}, which does not exist."))
                .hint(format!("Add [models.{model}].")),
        );
    }
    for (name, _) in config.models.iter().filter(|(_, model)| model.provider.is_none()) {
        faults.push(Error::invalid(format!("models.{name} has no provider.")).hint("Set one, such as \"command\"."));
    }
    Ok(faults)
}
