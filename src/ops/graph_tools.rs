//! The code graph as tools for roles.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::checkouts::Checkout;
use super::{App, graph};
use crate::agent::{self, Context, Risk, Tool};
use crate::error::Result;

const LISTED: usize = 60;

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// A file, NAME, TYPE.NAME or FILE:NAME
    target: String,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

pub(super) fn all<'a>(app: &'a App, folder: &Path) -> Result<Vec<Box<dyn Tool + 'a>>> {
    let [for_impact, for_tour] = [folder; 2].map(Path::to_owned);
    let impact = move |Target { target }, _: &mut Context<'_>| {
        Ok(graph::impact(app, &Checkout::for_role(app, &for_impact)?, &target)?.card(LISTED).plain().into())
    };
    let tour = move |Nothing {}, _: &mut Context<'_>| {
        let checkout = &Checkout::for_role(app, &for_tour)?;
        Ok(graph::tour(checkout, &graph::current(app, checkout)?).into())
    };
    Ok(vec![
        agent::tool(
            "code_impact",
            "Where a symbol is defined, what depends on it or on a file, and which tests cover it.",
            Risk::Read,
            impact,
        )?,
        agent::tool("code_tour", "The repository's entry points, parts, most used files and tests.", Risk::Read, tour)?,
    ])
}
