//! Importing Apple Health's export, as a zip or as its XML, in constant memory.

mod intake;
mod stream;

use std::cell::Cell;
use std::io::{self, Read, Seek};

use encoding_rs_io::DecodeReaderBytes;
pub use intake::{Counts, Intake, Record, instant};

use crate::error::{Error, Result};
use crate::store::{Store, marks};

/// Set while an import is under way, so that one that was killed is noticed.
const UNFINISHED: &str = "import-unfinished";
const MAX_ENTRIES: usize = 200_000;
const MAX_BYTES: u64 = 64 << 30;

/// Is told how many of how many bytes are read, and may stop the import with an error.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

/// Whether the last import stopped before the end of its file.
pub fn is_unfinished(store: &Store) -> Result<bool> {
    Ok(marks::get(store, UNFINISHED)?.unwrap_or(false))
}

/// Stores what is new in an export. What was read before a fault stays stored, and the error says so.
pub fn import(store: &Store, mut file: impl Read + Seek, progress: Progress<'_>) -> Result<Counts> {
    let is_zip = start_of(&mut file)?.starts_with(b"PK");
    let size = file.seek(io::SeekFrom::End(0))?;
    file.rewind()?;
    if !is_zip {
        return import_xml(store, file, size, progress);
    }
    let damaged = |_| {
        Error::invalid("The zip file is cut off or damaged, so nothing was imported.")
            .hint("Copy or export it again, then repeat the import.")
    };
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    for index in 0..archive.len().min(MAX_ENTRIES) {
        let is_xml = archive.name_for_index(index).and_then(Result::ok).is_some_and(|name| is_xml_name(&name));
        if is_xml && names_health_data(archive.by_index(index).map_err(damaged)?) {
            let entry = archive.by_index(index).map_err(damaged)?;
            let size = entry.size();
            return import_xml(store, entry, size, progress);
        }
    }
    Err(not_an_export())
}

pub fn is_xml_name(name: &str) -> bool {
    name.to_lowercase().ends_with(".xml")
}

/// The export's file has a name in the phone's language, so it is known by how it begins.
pub fn names_health_data(file: impl Read) -> bool {
    let start = start_of(DecodeReaderBytes::new(file)).unwrap_or_default();
    ["DOCTYPE HealthData", "<HealthData"].iter().any(|sign| String::from_utf8_lossy(&start).contains(sign))
}

fn start_of(file: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(4096).read_to_end(&mut start)?;
    Ok(start)
}

fn import_xml(store: &Store, xml: impl Read, size: u64, progress: Progress<'_>) -> Result<Counts> {
    if size > MAX_BYTES {
        return Err(Error::invalid("The export is larger than 64 GiB."));
    }
    let read = Cell::new(0);
    let body = stream::from_root(DecodeReaderBytes::new(Counted(xml.take(size), &read)))?.ok_or_else(not_an_export)?;
    let resumed = is_unfinished(store)?;
    store.write(|tx| marks::set(tx, UNFINISHED, &true))?;
    let mut intake = Intake::new(store);
    let outcome = stream::read(body, &mut intake, &mut || progress(read.get(), size));
    let counts = intake.finish(outcome.is_ok())?;
    if let Err(mut fault) = outcome {
        let records: usize = counts.records.values().sum();
        fault.message += &format!(" The {records} records before that are stored ({} new).", counts.added);
        return Err(fault);
    }
    store.write(|tx| marks::clear(tx, UNFINISHED))?;
    Ok(Counts { resumed, ..counts })
}

pub fn not_an_export() -> Error {
    Error::invalid("This is not an Apple Health export: it has no HealthData.")
        .hint("In the Health app, tap your picture, then Export All Health Data. Lab results go to `lodge medical import-labs`.")
}

struct Counted<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1.set(self.1.get() + *length as u64))
    }
}
