//! `mcp`.

use clap::Args;

use super::Context;
use crate::error::Result;
use crate::mcp;

#[derive(Debug, Args)]
pub struct Mcp {}

pub fn run(context: &Context, _: Mcp) -> Result<()> {
    // Faulty settings are told now, where the editor shows why its server did not start.
    context.open()?;
    mcp::serve(context.home.clone(), context.clock)
}
