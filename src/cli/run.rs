//! `run`.

use clap::Args;

use super::Context;
use super::ordering::{self, Manner, Setting};
use crate::error::Result;
use crate::ops::orders::Work;

#[derive(Debug, Args)]
pub struct Run {
    /// What is to be done; it becomes a finding
    #[arg(required = true)]
    request: Vec<String>,
    #[command(flatten)]
    manner: Manner,
    #[command(flatten)]
    setting: Setting,
}

pub fn run(context: &Context, args: &Run) -> Result<()> {
    ordering::start(context, &context.open()?, args.manner.order(Work::Request(args.request.join(" "))), &args.setting)
}
