//! Bringing agent-bober's lessons over.

use std::path::Path;

use walkdir::WalkDir;

use super::{Kind, Memory, Scope, Status, database, read};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::files;
use crate::memory::{MAX_CHARS, Origin, Source, shelf};
use crate::model::{Sensitivity, text};
use crate::ops::App;
use crate::pipeline::projects;
use crate::transfer::Report;
use crate::vault::frontmatter;

const MAX_BYTES: u64 = 1_000_000;

/// Each lesson comes once: what the owner then does with it is theirs.
pub fn bring(app: &App, root: &Path, name: Option<&str>, report: &mut Report) -> Result<()> {
    let registered = projects::all(&app.store)?.into_iter().find(|project| project.path == root);
    let project = registered.map(|project| project.name).or(name.map(Into::into));
    let project = project.unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string());
    let (top, place) = (root.join(".bober/memory"), root.to_string_lossy());
    let mut lessons = Vec::new();
    for entry in WalkDir::new(&top).min_depth(1).max_depth(2).sort_by_file_name().into_iter().flatten() {
        let file = entry.file_name().to_string_lossy().to_lowercase();
        if !entry.file_type().is_file() || !file.ends_with(".md") || ["index.md", "quarantine.md"].contains(&&*file) {
            continue;
        }
        let namespace = entry.path().parent().filter(|_| entry.depth() == 2).and_then(Path::file_name);
        let scope = match namespace.map(|name| name.to_string_lossy()) {
            Some(name) if name != "programming" => Scope::Team(name.into()),
            _ => Scope::Project(project.clone()),
        };
        match lesson(app, entry.path(), scope) {
            Ok(lesson) => lessons.push((entry.path().strip_prefix(&top).unwrap_or(&top).display().to_string(), lesson)),
            Err(fault) => {
                report.leave("unreadable lessons", 1);
                report.warn(fault.at(entry.path().display()).message);
            }
        }
    }
    if report.dry_run || lessons.is_empty() {
        for (file, _) in &lessons {
            report.lessons += usize::from(!read(app, |db| shelf::has_digested(db, &[&place, file]))?);
        }
        return Ok(());
    }
    database(app)?.write(|tx| {
        for (file, lesson) in lessons {
            if shelf::digest(tx, &[&place, &file])? {
                shelf::add(tx, lesson)?;
                report.lessons += 1;
            }
        }
        Ok(())
    })
}

fn lesson(app: &App, path: &Path, scope: Scope) -> Result<Memory> {
    let read = |path: &Path| files::decode(files::read_bytes(path, MAX_BYTES)?, "It").map(|own| text::line_feeds(&own));
    let content = read(path)?;
    let entries = frontmatter::entries(frontmatter::split(&content).0);
    // Its values are not quoted, so YAML would cut them at a `#` and stumble over a colon.
    let field = |name: &str| {
        let mut pairs = entries.iter().filter_map(|entry| entry.split_once(':'));
        pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    };
    let summary = field("summary").filter(|it| !it.is_empty()).ok_or_else(|| Error::invalid("It has no summary."))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let id = field("lessonId").filter(|id| !id.is_empty()).unwrap_or(&stem);
    let at = field("createdAt").and_then(Timestamp::parse).unwrap_or(app.now());
    let is_private = super::is_private(app, &scope);
    let origin = Origin { source: Source::Import(format!("lesson {id}")), at: app.now() };
    let mut lesson = Memory::new(Kind::Lesson, scope, &text::one_line(summary, MAX_CHARS), origin)?;
    let references = field("sourceEntryRefs").unwrap_or_default().lines().filter_map(|it| it.trim().strip_prefix("- "));
    lesson.origins.extend(references.take(10).map(|place| Origin { source: Source::Import(place.into()), at }));
    lesson.confirmed = at;
    lesson.occurrences = field("occurrences").and_then(|count| count.parse().ok()).unwrap_or(1);
    lesson.sensitivity = if is_private { Sensitivity::Private } else { Sensitivity::Ordinary };
    let lists = |file: &str| {
        let index = read(&path.with_file_name(file)).unwrap_or_default();
        index.lines().any(|line| line.split_whitespace().nth(1) == Some(id))
    };
    if lists("QUARANTINE.md") && !lists("INDEX.md") {
        (lesson.status, lesson.reason) = (Status::Retired, Some("agent-bober had pruned it.".into()));
    }
    Ok(lesson)
}
