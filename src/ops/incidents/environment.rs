//! Tying an incident's commands to the variables with which they were asked for. Any process may come to run them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, Result};
use crate::incident::{Instruction, Line, Step};
use crate::model::text;
use crate::process::shell::Overrides;
use crate::sheet::spelling::pattern;

/// What points common tools at one system or another, although no command names it. None holds a secret.
const SELECTORS: &str = "KUBECONFIG AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION CLOUDSDK_CORE_PROJECT \
    CLOUDSDK_ACTIVE_CONFIG_NAME DOCKER_HOST DOCKER_CONTEXT COMPOSE_PROJECT_NAME COMPOSE_FILE PGHOST PGPORT PGDATABASE \
    PGUSER PGSERVICE MYSQL_HOST TF_WORKSPACE VAULT_ADDR NOMAD_ADDR HEROKU_APP FLY_APP RAILS_ENV";
/// Selectors that may hold a password, so they count as named by every command.
const ADDRESSES: [&str; 2] = ["DATABASE_URL", "REDIS_URL"];
/// These belong to each process.
const OWN: [&str; 8] = ["PATH", "PWD", "OLDPWD", "SHLVL", "TERM", "SHELL", "LANG", "_"];

/// The parameters and the selectors, and under `$NAME` a print of each other variable that a command names.
pub fn pinned(steps: &[Step], parameters: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let selectors = SELECTORS.split_whitespace().filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
    let mut pinned: BTreeMap<_, _> = selectors.chain(parameters).collect();
    let instructions = steps.iter().flat_map(|step| {
        [&step.preconditions, &step.execute, &step.postconditions].into_iter().chain(&step.inverse).flatten()
    });
    for name in instructions.filter_map(Instruction::command).flat_map(named_in) {
        if !pinned.contains_key(name) {
            pinned.extend(print_of(name).map(|print| (format!("${name}"), print)));
        }
    }
    pinned
}

/// What makes this process's variables those that were pinned, unless one that was not stored differs.
pub fn overrides(line: &Line) -> Result<Overrides> {
    let stored = line.variables.iter().filter(|(name, _)| !name.starts_with('$'));
    let mut overrides: Overrides = SELECTORS.split_whitespace().map(|name| (name.to_owned(), None)).collect();
    overrides.extend(stored.map(|(name, value)| (name.clone(), Some(value.clone()))));
    for name in line.instruction.command().into_iter().flat_map(named_in) {
        match line.variables.get(&format!("${name}")) {
            None => _ = overrides.entry(name.into()).or_default(),
            print if print == print_of(name).as_ref() => {}
            _ => {
                return Err(Error::refused(format!("${name} is not what it was when the command was asked for."))
                    .hint("Lodge does not store its value. Approve in a terminal where it is the same."));
            }
        }
    }
    Ok(overrides)
}

fn named_in(command: &str) -> impl Iterator<Item = &str> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?#?([A-Za-z_][A-Za-z0-9_]*)"));
    let named = NAMED.captures_iter(command).map(|found| found.extract::<1>().1[0]);
    named.filter(|name| !OWN.contains(name)).chain(ADDRESSES)
}

/// Too short for a password to be worked out from it.
fn print_of(name: &str) -> Option<String> {
    Some(text::short_hash(&[name, &std::env::var_os(name)?.to_string_lossy()])[..4].into())
}
