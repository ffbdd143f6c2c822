//! Checking the settings as a whole.

use std::collections::BTreeMap;

use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::hub::Filter;
use crate::{llm, schedule};

/// What is wrong in settings that load, and in the job files.
pub fn faults(home: &Home) -> Result<Vec<Error>> {
    let config = Config::load(home)?;
    let mut faults: Vec<Error> = schedule::load(home)?.into_values().filter_map(Result::err).collect();
    for (name, query) in &config.filters {
        faults.extend(
            Filter::default().refine(query, &BTreeMap::new()).err().map(|error| error.at(format!("filters.{name}"))),
        );
    }
    faults.extend(crate::vault::Patterns::of_setting(&config.vault(home), &config.vault_ignore).err());
    faults.extend(config.calendar.fault());
    faults.extend(llm::faults(home, &config));
    Ok(faults)
}
