//! The text of a PDF. Its parser can panic or run away on a damaged file, so it works in a child.

use std::time::Duration;

use super::child;
use crate::error::{Error, Result};

const TIME: Duration = Duration::from_secs(60);
const MEMORY: u64 = 2 << 30;

/// The text of each page. A scanned page has none.
pub fn pages(pdf: &[u8]) -> Result<Vec<String>> {
    let printed = child::run("Reading the PDF", &["pdf".as_ref()], pdf, TIME)?;
    // The parser prints remarks of its own before the answer.
    Ok(serde_json::from_slice(printed.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default())?)
}

/// The child's side of [`pages`].
pub fn extract(pdf: &[u8]) -> Result<Vec<String>> {
    child::confine(MEMORY, TIME * 2);
    pdf_extract::extract_text_from_mem_by_pages(pdf)
        .map_err(|error| Error::invalid(format!("The PDF is damaged or has a password: {error}.")))
}
