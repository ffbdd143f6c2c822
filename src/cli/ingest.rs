//! `task ingest`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Context, import};
use crate::error::{Error, Result};
use crate::files;
use crate::ops::{self, App};

#[derive(Debug, Args)]
pub struct Ingest {
    /// One finding, an array or JSON Lines [default: standard input]
    file: Option<PathBuf>,
}

pub fn run(context: &Context, app: &App, Ingest { file }: Ingest) -> Result<()> {
    if file.is_none() && io::stdin().is_terminal() {
        return Err(Error::usage("There is nothing to ingest.").hint("Name a file, or pipe the findings in."));
    }
    let text = files::read_text(file.as_deref().unwrap_or(Path::new("-")), files::EXPORT)?;
    let report = import::with_progress(|progress| ops::import::ingest(app, &text, progress))?;
    context.out.say(&report, report.to_string())
}
