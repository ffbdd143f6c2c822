//! The running commentary of long-lived processes, on standard error.

use std::fmt::Display;
use std::io::Write;

/// Writes one line. Titles, message text and secrets stay out of it.
pub fn note(message: impl Display) {
    // A log that nobody reads any more must not stop the work.
    let _ = writeln!(std::io::stderr(), "{} {message}", chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ"));
}
