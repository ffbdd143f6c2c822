//! `run`.

use clap::Args;

use super::Context;
use super::ordering::{self, Manner, Setting};
use crate::error::Result;

#[derive(Debug, Args)]
pub struct Run {
    /// What is to be done; it becomes a finding
    #[arg(required_unless_present = "approve_gates")]
    request: Vec<String>,
    #[command(flatten)]
    manner: Manner,
    #[command(flatten)]
    setting: Setting,
}

pub fn run(context: &Context, args: &Run) -> Result<()> {
    ordering::start(context, &context.open()?, args.manner.order(&args.request, ordering::request)?, &args.setting)
}
