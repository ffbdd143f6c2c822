//! A project's principles and recorded decisions, which every role is held to.

use super::Run;
use crate::error::Result;
use crate::process::Transcript;
use crate::process::git::Repository;

const PRINCIPLES: [&str; 2] = [".lodge/principles.md", ".bober/principles.md"];
const DECISIONS: [&str; 5] = ["docs/decisions", "docs/adr", "doc/adr", "docs/architecture/decisions", "DECISIONS.md"];
const MAX_FILE_BYTES: usize = 1 << 20;
/// How much of one file, and of all decisions together, goes into a prompt.
const FILE_BYTES: usize = 6 << 10;
const DECISION_BYTES: usize = 24 << 10;

/// It is read from the base commit, so that no attempt can rewrite what it is judged by.
pub(super) fn of(repository: &Repository, run: &Run) -> Result<String> {
    let files = repository.files_at(&run.state.base, &[&PRINCIPLES[..], &DECISIONS].concat(), MAX_FILE_BYTES)?;
    let texts = files.iter().filter(|(path, _)| path.ends_with(".md"));
    let texts = texts
        .map(|(path, bytes)| (path.as_str(), Transcript::clip(encoding_rs::UTF_8.decode(bytes).0.trim(), FILE_BYTES)));
    let (principles, decisions): (Vec<_>, Vec<_>) = texts.partition(|(path, _)| PRINCIPLES.contains(path));
    let mut guidance: Vec<String> =
        principles.into_iter().map(|(path, text)| format!("# The project's principles ({path})\n\n{text}")).collect();
    if !decisions.is_empty() {
        guidance.push("# The project's recorded decisions\n\nThey bind you until a later one replaces them.".into());
    }
    let mut room = DECISION_BYTES;
    // The latest come first, as they are the likeliest to be in force.
    for (path, text) in decisions.into_iter().rev() {
        room = room.saturating_sub(text.len());
        let title = text.lines().find(|line| line.starts_with('#')).unwrap_or_default().trim_start_matches(['#', ' ']);
        guidance.push(if room > 0 { format!("## {path}\n\n{text}") } else { format!("Also in force: {path} {title}") });
    }
    Ok(guidance.join("\n\n"))
}
