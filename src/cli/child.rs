//! `child`, by which Lodge starts a copy of itself for one piece of work: input on stdin, JSON on stdout.

use std::io::{self, Read, Write};
#[cfg(feature = "local-models")]
use std::path::PathBuf;

use clap::Subcommand;

use crate::error::Result;
#[cfg(feature = "local-models")]
use crate::local_models::engine;
use crate::process::pdf;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print the text of a PDF
    Pdf,
    /// Print a vector for each text
    #[cfg(feature = "local-models")]
    Embed { folder: PathBuf },
    /// Print the words of a recording
    #[cfg(feature = "local-models")]
    Transcribe { folder: PathBuf },
}

pub fn run(command: &Command) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let answer = match command {
        Command::Pdf => serde_json::to_string(&pdf::extract(&input)?),
        #[cfg(feature = "local-models")]
        Command::Embed { folder } => {
            serde_json::to_string(&engine::embed(folder, &serde_json::from_slice::<Vec<String>>(&input)?)?)
        }
        #[cfg(feature = "local-models")]
        Command::Transcribe { folder } => serde_json::to_string(&engine::transcribe(folder, &input)?),
    }?;
    Ok(writeln!(io::stdout(), "\n{answer}")?)
}
