//! The ranking as `priority.md` in the vault.

use std::fmt::Write;
use std::path::PathBuf;

use super::Ranked;
use crate::clock::Moment;
use crate::config::{Config, Home};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::model::{Surface, text};

pub const LENGTH: usize = 20;
const TEMPLATE: &str = include_str!("../../vault/templates/priority.md");
const HEAD: &str = "---\ngeneratedAt: ";

pub fn path(home: &Home, config: &Config) -> PathBuf {
    config.vault(home).join("priority.md")
}

/// Writes the note, unless it already says the same: a synced vault should not see a change every minute.
pub fn write(home: &Home, config: &Config, ranking: &[Ranked], moment: Moment) -> Result<()> {
    let vault = config.vault(home);
    if !vault.is_dir() {
        if config.own_vault(home).is_some() {
            return Err(Error::not_found(format!(
                "The vault {} is not there, so priority.md was not written.",
                vault.display()
            ))
            .hint("Make or mount the folder, or change the `vault` setting."));
        }
        files::private_folder(&vault)?;
    }
    let own_template = home.default_vault().join("templates/priority.md");
    let template = files::read_own(&own_template)?.unwrap_or_else(|| TEMPLATE.into());
    let rest = format!("scope: general\ncount: {}\n---\n\n{}", ranking.len(), body(&template, config, ranking, moment));

    let path = path(home, config);
    if path.exists() {
        let old = String::from_utf8_lossy(&files::read_bytes(&path, files::NOTE)?).replace("\r\n", "\n");
        match old.strip_prefix(HEAD).and_then(|old| old.split_once('\n')) {
            Some((_, old_rest)) if old_rest == rest => return Ok(()),
            Some(_) => {}
            None if old.is_empty() => {}
            None => {
                return Err(Error::refused(format!("{} is a note of your own, so it was left alone.", path.display()))
                    .hint("Rename it, and Lodge will keep the ranking there."));
            }
        }
    }
    let note = format!("{HEAD}{}\n{rest}", moment.now.whole_seconds().rfc3339(moment.zone));
    files::replace(&path, note.as_bytes(), Durability::Rebuildable)
}

/// Whether a file's content is a ranking that Lodge wrote.
pub fn is_lodges(content: &[u8]) -> bool {
    String::from_utf8_lossy(content).replace("\r\n", "\n").starts_with(HEAD)
}

fn body(template: &str, config: &Config, ranking: &[Ranked], moment: Moment) -> String {
    let mut table =
        String::from("| rank | title | domain | kind | urgency | severity | dueBy |\n|---|---|---|---|---|---|---|\n");
    let mut details = String::new();
    for (rank, ranked) in (1..).zip(ranking) {
        let finding = config.privacy.shown(&ranked.finding, Surface::Vault);
        let (title, domain) = (text::for_markdown(&finding.title), text::for_markdown(&finding.domain));
        let due = finding.due.map(|due| due.iso(moment.zone)).unwrap_or_default();
        let _ = writeln!(
            table,
            "| {rank} | {title} | {domain} | {} | {} | {} | {due} |",
            finding.kind, finding.urgency, finding.severity
        );
        let _ = write!(details, "### {rank}. {title}\n\n");
        for evidence in &finding.evidence {
            let _ = writeln!(details, "- {}", text::for_markdown(evidence));
        }
        let _ = write!(details, "{}Finding {}\n\n", if finding.evidence.is_empty() { "" } else { "\n" }, finding.id);
    }
    // One pass, so that a title which looks like a placeholder stays a title.
    template
        .split("{{table}}")
        .map(|part| part.replace("{{details}}", details.trim_end()))
        .collect::<Vec<_>>()
        .join(&table)
}
