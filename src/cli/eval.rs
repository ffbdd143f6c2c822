//! `eval`.

use clap::Args;

use super::Context;
use super::ordering::{self, Setting};
use crate::error::Result;
use crate::model::RunId;
use crate::ops;

#[derive(Debug, Args)]
pub struct Eval {
    /// The run whose work to judge [default: the project's branch]
    run: Option<RunId>,
    /// What has to hold, in place of the run's criteria; repeat it for several
    #[arg(long, value_name = "TEXT")]
    criterion: Vec<String>,
    #[command(flatten)]
    setting: Setting,
}

pub fn run(context: &Context, args: &Eval) -> Result<()> {
    let app = &context.open()?;
    ordering::see_through(context, app, ops::orders::evaluation(app, args.run, &args.criterion)?, &args.setting)
}
