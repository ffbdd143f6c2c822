//! `sprint`.

use clap::Args;

use super::{Context, runs};
use crate::error::Result;
use crate::model::{Actor, RunId};
use crate::ops;

#[derive(Debug, Args)]
pub struct Sprint {
    /// The run's number [default: the latest that is paused with a plan]
    run: Option<RunId>,
    /// Do all the sprints that are left
    #[arg(long = "continue")]
    all: bool,
}

pub fn run(context: &Context, args: &Sprint) -> Result<()> {
    let app = &context.open()?;
    runs::wait(context, app, ops::steering::sprint(app, &Actor::Cli, args.run, args.all)?.id)
}
