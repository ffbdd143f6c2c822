//! Tying an incident's commands to the variables with which they were asked for. Any process may come to run them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::without_secrets;
use crate::audit::secrets::HIDDEN;
use crate::error::{Error, Result};
use crate::incident::{Instruction, Step};
use crate::process::shell::{self, Overrides};
use crate::sheet::spelling::pattern;

/// What points common tools at one system or another, although no command names it.
const SELECTORS: &str = "KUBECONFIG AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION CLOUDSDK_CORE_PROJECT \
    CLOUDSDK_ACTIVE_CONFIG_NAME DOCKER_HOST DOCKER_CONTEXT COMPOSE_PROJECT_NAME COMPOSE_FILE PGHOST PGPORT PGDATABASE \
    PGUSER PGSERVICE MYSQL_HOST DATABASE_URL REDIS_URL TF_WORKSPACE VAULT_ADDR NOMAD_ADDR HEROKU_APP FLY_APP RAILS_ENV";

/// The parameters, and this process's variables that the steps depend on, without their secrets.
pub fn pinned(steps: &[Step], parameters: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let instructions = steps.iter().flat_map(|step| {
        [&step.preconditions, &step.execute, &step.postconditions].into_iter().chain(&step.inverse).flatten()
    });
    let names = instructions.filter_map(Instruction::command).flat_map(depends_on);
    names.filter_map(|name| Some((name.to_owned(), shown(name)?))).chain(parameters).collect()
}

/// What makes this process's variables those that were pinned. A secret was not stored, so it must be here.
pub fn overrides(command: &str, pinned: &BTreeMap<String, String>) -> Result<Overrides> {
    let mut overrides: Overrides = depends_on(command).map(|name| (name.to_owned(), None)).collect();
    for (name, value) in pinned {
        if !value.contains(HIDDEN) {
            overrides.insert(name.clone(), Some(value.clone()));
        } else if overrides.remove(name).is_some() && shown(name).as_ref() != Some(value) {
            return Err(Error::refused(format!("${name} is not what it was when the command was asked for."))
                .hint("It holds a secret, which Lodge does not store. Ask and approve in a terminal that has it."));
        }
    }
    Ok(overrides)
}

fn depends_on(command: &str) -> impl Iterator<Item = &str> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?#?([A-Za-z_][A-Za-z0-9_]*)"));
    let named = NAMED.captures_iter(command).map(|found| found.extract::<1>().1[0]);
    // The shell sets these itself.
    named.filter(|name| !["PWD", "OLDPWD", "_"].contains(name)).chain(SELECTORS.split_whitespace())
}

fn shown(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let whole = without_secrets(&format!("{name}={value}"));
    let is_secret = shell::is_named_like_secret(name) || whole.starts_with(&format!("{name}={HIDDEN}"));
    Some(if is_secret { HIDDEN.into() } else { without_secrets(&value) })
}
