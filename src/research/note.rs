//! Runs and saved items as Markdown notes, in which words from outside stay words.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use chrono_tz::Tz;

use super::answer::{Answer, Claim, Novelty};
use super::items::Item;
use super::runs::Run;
use super::sources::Failure;
use crate::clock::Timestamp;
use crate::config::{Config, Home};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::text::{self, for_markdown};
use crate::model::{Surface, Watch};
use crate::store::{Store, Tx, marks};

/// How many items have an excerpt. The rest have a line each.
const EXCERPTS: usize = 100;

/// The folder for research notes: in the vault, or in the home for private ones.
pub fn folder(home: &Home, config: &Config, private: bool) -> Result<PathBuf> {
    let hidden = private && !config.privacy.shows_in(Surface::Vault);
    if let Some(vault) = config.own_vault(home).filter(|vault| !hidden && !vault.is_dir()) {
        return Err(Error::not_found(format!(
            "The vault {} is not there, so no note can be written.",
            vault.display()
        ))
        .hint("Make or mount the folder, or change the `vault` setting. What was fetched is kept until then."));
    }
    let folder = if hidden { home.private() } else { config.vault(home) }.join("research");
    files::private_folder(&folder).map(|()| folder)
}

/// Writes a run's note as a draft, which the job's next note takes the place of unless it is kept or edited.
///
/// So a run that is cut short announces nothing twice, and runs that find nothing leave one note between them.
pub fn draft(store: &Store, job: &str, folder: &Path, name: &str, note: &str) -> Result<PathBuf> {
    if let Some((path, hash)) = marks::get::<(PathBuf, String)>(store, &mark(job))?
        && files::read_text(&path, files::NOTE).is_ok_and(|old| text::short_hash(&[&old]) == hash)
    {
        fs::remove_file(&path).on_path("replace", &path)?;
    }
    create(folder, name, note, |path| store.write(|tx| marks::set(tx, &mark(job), &(path, text::short_hash(&[note])))))
}

/// Makes a job's draft a note for good.
pub fn keep(tx: Tx<'_>, job: &str) -> Result<()> {
    marks::clear(tx, &mark(job))
}

fn mark(job: &str) -> String {
    format!("research-draft:{job}")
}

/// Writes a note under the first name that is free. `intend` hears of a path before it is written.
fn create(folder: &Path, name: &str, note: &str, intend: impl Fn(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(if number == 1 { format!("{name}.md") } else { format!("{name}-{number}.md") });
        if path.symlink_metadata().is_ok() {
            continue;
        }
        intend(&path)?;
        if files::create(&path, note.as_bytes())? {
            return Ok(path);
        }
    }
}

/// Writes an item as a note of its own.
pub fn save(folder: &Path, item: &Item, zone: Tz) -> Result<PathBuf> {
    let mut note = String::from("---\ntype: clipping\n");
    note.extend(item.url.iter().map(|url| format!("url: {}\n", quoted(&safe_address(url)))));
    let found = item.found_at.whole_seconds().rfc3339(zone);
    let _ = writeln!(note, "jobId: {}\nfoundAt: {found}\nuntrusted: true\n---\n", quoted(&item.job));
    let _ = writeln!(note, "# {}\n\nFrom {}", for_markdown(&item.title), link(&item.source, item.url.as_deref()));
    note.extend(item.excerpt(usize::MAX).map(|text| format!("\n> “{}”\n", for_markdown(&text))));
    let folder = folder.join("saved");
    files::private_folder(&folder)?;
    create(&folder, &slug(item.title.split_whitespace(), 8).unwrap_or(format!("item-{}", item.id)), &note, |_| Ok(()))
}

/// The first words as part of a file's name, if they have letters or digits.
pub fn slug(words: impl Iterator<Item: AsRef<str>>, count: usize) -> Option<String> {
    let text = words.take(count).map(|word| word.as_ref().to_lowercase()).collect::<Vec<_>>().join(" ");
    let parts: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let slug: String = parts.join("-").chars().take(48).collect();
    Some(slug.trim_end_matches('-').to_owned()).filter(|slug| !slug.is_empty())
}

/// A run's note. `items` are its own, best first, and `earlier` the time of the answer before.
pub fn of_run(run: &Run, watch: &Watch, items: &[Item], earlier: Option<Timestamp>, zone: Tz) -> String {
    let list = |values: Vec<String>| values.iter().map(|value| quoted(value)).collect::<Vec<_>>().join(", ");
    let models = run.answer.iter().flat_map(|answer| answer.models.clone()).collect();
    let mut note = format!(
        "---\ntitle: {}\njobId: {}\nquestion: {}\nmodels: [{}]\ngeneratedAt: {}\ndomain: {}\ntype: research\nstatus: open\n\
        sources: [{}]\nitems: {}\nuntrusted: true\n",
        quoted(&format!("Research — {}", text::one_line(&run.question, 200))),
        quoted(&run.job),
        quoted(&run.question),
        list(models),
        run.at.whole_seconds().rfc3339(zone),
        quoted(&run.domain),
        list(watch.sources.iter().map(|source| source.label()).collect()),
        run.items,
    );
    note.extend(watch.target_repo.iter().map(|repo| format!("targetRepo: {}\n", quoted(repo))));
    note.extend(run.private.then_some("tags: [private]\n"));
    let _ = writeln!(note, "---\n\n# {}\n\n{}", for_markdown(&run.question), run.outcome());
    section(&mut note, "Sources that failed", run.failures.iter().map(failure_line));
    if let Some(answer) = &run.answer {
        add_answer(&mut note, answer, run.sources > 0, earlier.map(|earlier| earlier.day(zone).to_string()));
    }
    section(&mut note, "New items", item_lines(items, zone));
    note
}

fn add_answer(note: &mut String, answer: &Answer, has_sources: bool, earlier: Option<String>) {
    let by = |claim: &Claim| format!("{} ({})", for_markdown(&claim.text), for_markdown(&claim.models.join(", ")));
    let cited = |claim: &Claim| match &claim.support {
        Some(own) => {
            format!("- {}\n  “{}” — {}", by(claim), for_markdown(&own.quote), link(&own.title, own.url.as_deref()))
        }
        None => format!("- Unsupported: {}", by(claim)),
    };
    let or = |lines: Vec<String>, none: &str| if lines.is_empty() { vec![none.to_owned()] } else { lines };
    if !answer.models.is_empty() {
        let claims = answer.standing(has_sources).map(cited).collect();
        section(note, "Answer", or(claims, "No model made a claim that a source supports."));
    }
    if let Some(disagreements) = &answer.disagreements {
        let lines = disagreements.iter().map(|own| {
            let sides: String = own.sides.iter().map(|side| format!("\n  - {}", by(side))).collect();
            format!("- On {}:{sides}", for_markdown(&own.about))
        });
        section(note, "Where the models disagree", or(lines.collect(), "Nowhere."));
    }
    if let Some(day) = earlier.filter(|_| !answer.models.is_empty()) {
        let changes = answer.standing(has_sources).filter_map(|claim| match &claim.novelty {
            Novelty::Known => None,
            Novelty::New => Some(format!("- New: {}", for_markdown(&claim.text))),
            Novelty::Replaces(old) => {
                Some(format!("- Now: {}\n  Before: {}", for_markdown(&claim.text), for_markdown(old)))
            }
        });
        section(note, &format!("What changed since {day}"), or(changes.collect(), "Nothing."));
    }
    let unsupported = answer.claims.iter().filter(|claim| has_sources && claim.support.is_none());
    section(note, "Claims whose quotes are not in their sources", unsupported.map(cited));
    section(
        note,
        "What could not be done",
        answer.remarks.iter().chain(&answer.unread).map(|remark| format!("- {}", for_markdown(remark))),
    );
}

/// Adds lines under a heading, if there are any.
fn section(note: &mut String, heading: &str, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        let _ = if index == 0 { writeln!(note, "\n## {heading}\n\n{line}") } else { writeln!(note, "{line}") };
    }
}

pub(super) fn failure_line(failure: &Failure) -> String {
    format!("- Could not read {}", for_markdown(&failure.to_string()))
}

pub(super) fn item_lines(items: &[Item], zone: Tz) -> impl Iterator<Item = String> {
    items.iter().enumerate().map(move |(index, item)| {
        let day = item.published.map(|at| format!(", {}", at.day(zone))).unwrap_or_default();
        let excerpt =
            (index < EXCERPTS).then(|| item.excerpt(if item.is_change() { usize::MAX } else { 300 })).flatten();
        let excerpt = excerpt.map(|text| format!("\n  “{}”", for_markdown(&text))).unwrap_or_default();
        let title = link(&item.title, item.url.as_deref());
        format!("- {title} — {}{day}{excerpt}", for_markdown(&item.source))
    })
}

fn link(title: &str, url: Option<&str>) -> String {
    let title = for_markdown(title);
    url.map_or_else(|| format!("“{title}”"), |url| format!("[{title}]({})", safe_address(url)))
}

/// An address without the characters that would end a link or begin another.
fn safe_address(url: &str) -> String {
    let path = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
    let escape = |(at, c): (usize, char)| match c {
        '[' | ']' if at < path => c.to_string(),
        '[' | ']' | '(' | ')' | '<' | '>' | '\\' | '`' | '"' | ' ' | '{' | '}' => format!("%{:02X}", c as u32),
        c => c.to_string(),
    };
    url.char_indices().map(escape).collect()
}

/// A YAML string on one line.
fn quoted(value: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        c if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') => {
            format!("\\u{:04x}", c as u32)
        }
        c => c.to_string(),
    };
    format!("\"{}\"", value.chars().map(escape).collect::<String>())
}
