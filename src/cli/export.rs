//! `export`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Context, one_of};
use crate::error::Result;
use crate::model::{Surface, text, words};
use crate::ops::export::{self, Format};

#[derive(Debug, Args)]
pub struct Export {
    /// The format [default: by the file's extension, else json, which `lodge import lodge` reads again]
    #[arg(long, value_parser = one_of::<Format>(), ignore_case = true)]
    format: Option<Format>,
    /// Write this file instead of printing
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Replace the file if it is there already
    #[arg(long, requires = "to")]
    force: bool,
}

pub fn run(context: &Context, Export { format, to, force }: Export) -> Result<()> {
    let app = &context.open_to_read()?;
    crate::ops::labels::catch_up(app).unwrap_or_else(|error| super::out::complain("Warning", &error));
    let format = format.or_else(|| Format::of_file(to.as_ref()?)).unwrap_or_default();
    if let Some(path) = to.filter(|path| path.as_os_str() != "-") {
        let manner = if Format::of_file(&path) == Some(format) { String::new() } else { format!(", as {format}") };
        let (count, path) = (export::to_file(app, format, &path, force)?, path.display().to_string());
        let sentence = format!("Wrote {} to {path}{manner}.", words::count(count, "finding"));
        return context.out.say(&json!({"findings": count, "format": format, "path": path}), sentence);
    }
    let needs_wrapping = context.out.json && format != Format::Json;
    if !needs_wrapping && !io::stdout().is_terminal() {
        return export::to_writer(app, format, Surface::Terminal, &mut io::stdout().lock()).map(drop);
    }
    let mut bytes = Vec::new();
    let count = export::to_writer(app, format, Surface::Terminal, &mut bytes)?;
    let whole = String::from_utf8_lossy(&bytes);
    if needs_wrapping {
        return context.out.say(&json!({"findings": count, "format": format, "text": whole}), "");
    }
    Ok(io::stdout().write_all(text::for_terminal(&whole).as_bytes())?)
}
