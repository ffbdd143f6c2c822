//! Importing Apple Health exports and lab results.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{database, writer};
use crate::error::{Error, OnPath, Result};
use crate::health::apple::{self, Counts, Progress};
use crate::health::labs::{self, LabResult, Read, Spelling, Written};
use crate::llm::{self, Cause, Request};
use crate::model::Sensitivity;
use crate::ops::App;
use crate::{files, health, process};

const MAX_LAB_BYTES: u64 = 30 << 20;
const MAX_FOR_MODEL: usize = 40_000;

pub fn apple(app: &App, export: impl std::io::Read + Seek, progress: Progress<'_>) -> Result<Counts> {
    let _writer = writer(app)?;
    apple::import(&database(app)?, export, progress)
}

/// Imports a zip, an XML file, or the folder that the zip unpacks to.
pub fn apple_from(app: &App, path: &Path, progress: Progress<'_>) -> Result<Counts> {
    let mut path = path.to_owned();
    if path.is_dir() {
        let entries = walkdir::WalkDir::new(&path).max_depth(2).sort_by_file_name().into_iter().flatten();
        let mut exports = entries.filter(|entry| apple::is_xml_name(&entry.file_name().to_string_lossy()));
        path = exports
            .find(|entry| File::open(entry.path()).is_ok_and(apple::names_health_data))
            .ok_or_else(apple::not_an_export)?
            .into_path();
    }
    apple(app, File::open(&path).on_path("read", &path)?, progress)
}

/// What a lab file says. Nothing of it is stored yet.
#[derive(Clone, Debug)]
pub struct LabFile {
    pub read: Read<LabResult>,
    /// The model that helped, if one did.
    pub model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Copied {
    results: Vec<Written>,
}

/// Reads a table or a PDF. A model is asked about a PDF only if the rules find nothing, or if `with_model` says so.
pub fn read_labs(app: &App, path: &Path, spelling: Spelling, with_model: bool) -> Result<LabFile> {
    let bytes = files::read_bytes(path, MAX_LAB_BYTES)?;
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(
            Error::invalid("This is a workbook or a zip file.").hint("Save the sheet as CSV, then import that.")
        );
    }
    let (read, model) = if bytes[..bytes.len().min(1024)].windows(5).any(|window| window == b"%PDF-") {
        read_pdf(app, &bytes, with_model)?
    } else {
        (labs::table::read(&files::decode(bytes, &path.display().to_string())?)?, None)
    };
    let sex = super::person::profile(app).ok().and_then(|profile| profile.sex);
    Ok(LabFile { read: labs::interpret(read, spelling, sex.as_deref())?, model })
}

/// Gives at least one result, and the model that helped.
fn read_pdf(app: &App, bytes: &[u8], with_model: bool) -> Result<(Read<Written>, Option<String>)> {
    const BY_HAND: &str = "type the results into a CSV file with the columns date, marker, value, unit and range.";
    let text = process::pdf::pages(bytes)?.join("\n");
    if text.trim().is_empty() {
        return Err(Error::invalid("No lab result was found: the PDF has no text, as is usual for a scan.")
            .hint(format!("Run it through OCR, or {BY_HAND}")));
    }
    let (mut read, mut model) = (labs::printed::read(&text), None);
    if with_model || read.results.is_empty() {
        match ask_model(app, &text) {
            Ok((copied, name)) => (read, model) = (copied, Some(name)),
            Err(failure) if with_model || ![Cause::Withheld, Cause::Internal].contains(&failure.cause) => {
                return Err(failure.into());
            }
            Err(_) => {}
        }
    }
    if read.results.is_empty() {
        let hint = match model {
            Some(model) => format!("The model {model} found none either, so {BY_HAND}"),
            None => format!("A local model may read it (`lodge models setup`). Else {BY_HAND}"),
        };
        return Err(Error::invalid("No lab result was found in the PDF.").hint(hint));
    }
    Ok((read, model))
}

fn ask_model(app: &App, text: &str) -> Result<(Read<Written>, String), llm::Failure> {
    if text.len() > MAX_FOR_MODEL {
        return Err(Error::invalid("The PDF has too much text for a model.")
            .hint("Save only the pages with results.")
            .into());
    }
    let llm = app.llm()?;
    let model = llm.roster.for_role("health", None)?.ok_or_else(llm::no_model)?;
    let request = Request::new("lab report", Sensitivity::Private, llm::prompt(&app.home, "health-labs", &[])?, text);
    let (Copied { results }, reply) = llm.ask_for(&model, &request)?;
    Ok((labs::printed::verified(results, text), reply.model))
}

/// Stores results that the owner has confirmed, as rows and as private notes, and counts the new ones.
pub fn store_labs(app: &App, results: &[LabResult]) -> Result<usize> {
    let (_writer, db) = (writer(app)?, database(app)?);
    let added = db.write(|tx| results.iter().map(|result| labs::add(tx, result).map(usize::from)).sum())?;
    labs::write_notes(&db, &health::folder(&app.home))?;
    Ok(added)
}
