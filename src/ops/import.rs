//! Bringing findings in from producers and other programs.

use std::fs;
use std::path::Path;

use super::App;
use crate::config::{self, edit};
use crate::error::{Error, OnPath, Result};
use crate::model::{Actor, Finding, Privacy};
use crate::transfer::read::Items;
use crate::transfer::read::bober::Project;
use crate::transfer::{self, Progress, Report, Survey};
use crate::{capture, files};

pub use crate::model::ImportFormat as Format;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Counts what would happen, and writes nothing.
    pub dry_run: bool,
    /// The domain of tasks that name none.
    pub domain: Option<String>,
    /// Every task is private.
    pub private: bool,
}

/// A file to import. Its name tells one list from another, and is a Todoist project's name.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// Stores findings given as JSON, or none if any of them has a fault.
pub fn ingest(app: &App, text: &str, progress: Progress<'_>) -> Result<Report> {
    let documents = [Document { name: "", text }];
    read_in(app, "ingest", Format::Lodge, &documents, &Options::default(), progress)
}

/// Imports a file's text. [`Format::guess`] tells its format.
pub fn from_text(
    app: &App,
    format: Format,
    document: Document<'_>,
    options: &Options,
    progress: Progress<'_>,
) -> Result<Report> {
    read_in(app, &format!("import:{format}"), format, &[document], options, progress)
}

/// Imports a file (`-` for standard input), a folder of Todoist projects, or an agent-bober project.
pub fn from_path(app: &App, format: Format, path: &Path, options: &Options, progress: Progress<'_>) -> Result<Report> {
    if format == Format::Bober {
        return from_bober(app, path, options, progress);
    }
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        paths = fs::read_dir(path).on_path("read", path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.retain(|path| {
            format == Format::Todoist && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv"))
        });
        paths.sort();
    }
    if paths.is_empty() {
        return Err(Error::invalid(format!("{} is a folder.", path.display())).hint(match format {
            Format::Taskwarrior => "Run `task export | lodge import taskwarrior -`.",
            _ => "Name the file to import.",
        }));
    }
    let read = |path: &Path| {
        Ok((
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            files::read_text(path, format.max_bytes())?,
        ))
    };
    let mut texts: Vec<(String, String)> = paths.iter().map(|path| read(path)).collect::<Result<_>>()?;
    if let (Format::Todotxt, [(name, text)], Ok(mut real)) = (format, &mut texts[..], fs::canonicalize(path)) {
        // The archive of finished tasks is the rest of the list beside it.
        if name.eq_ignore_ascii_case("done.txt") && real.with_file_name("todo.txt").is_file() {
            real.set_file_name("todo.txt");
            *text = format!("{}\n{text}", files::read_text(&real, format.max_bytes())?);
        }
        // Nearly every such file has the same name, so its place tells one list from another.
        *name = real.display().to_string();
    }
    let documents: Vec<Document<'_>> = texts.iter().map(|(name, text)| Document { name, text }).collect();
    if format.has_ids() && documents.iter().any(|document| document.text.trim().is_empty()) {
        return Err(
            Error::invalid("There is nothing to import: the input is empty.").hint("Check that the export worked.")
        );
    }
    read_in(app, &format!("import:{format}"), format, &documents, options, progress)
}

fn read_in(
    app: &App,
    producer: &str,
    format: Format,
    documents: &[Document<'_>],
    options: &Options,
    progress: Progress<'_>,
) -> Result<Report> {
    let (context, mut report, mut checked) = (app.dates(), Report::default(), Vec::new());
    for &Document { name, text } in documents {
        if let Some(other) = Format::shown_by(text).filter(|other| *other != format) {
            return Err(Error::invalid(format!("This is in the format {other}, not {format}."))
                .hint(format!("Use `lodge import {other}`.")));
        }
        let mut domain = options.domain.clone().unwrap_or_else(|| format.domain_of(name));
        let survey = Survey::of(format.read(text, &domain, context));
        let mut survey = survey.map_err(|fault| if documents.len() > 1 { fault.at(name) } else { fault })?;
        let mut keys = Vec::new();
        if !format.has_ids() {
            let list = options.domain.as_ref().filter(|_| documents.len() == 1).map_or(name, String::as_str);
            let items = format.read(text, &domain, context).flatten();
            let names = transfer::name_items(&app.store, (&format.to_string(), list), options.domain.is_none(), items)?;
            if let Some(former) =
                names.renamed_from.clone().filter(|former| format == Format::Todoist && *former != domain)
            {
                report.warn(format!(
                    "{name} has the tasks of the project {former}, so it was taken for that one. `--domain NAME` imports it as another."
                ));
                domain = former;
            }
            keys = survey.named(names);
        }
        checked.push((text, domain, survey, keys));
    }
    let (sources, surveys): (Vec<_>, Vec<_>) =
        checked.into_iter().map(|(text, domain, survey, keys)| ((text, domain), (survey, keys))).unzip();
    let readings = sources.iter().zip(surveys).map(|((text, domain), (survey, keys))| {
        let mut keys = keys.into_iter();
        let keyed = format.read(text, domain, context).map(move |item| {
            let mut item = item?;
            item.finding.key = keys.next().or(item.finding.key);
            item.private |=
                options.private || !item.exported && was_meant_private(&item.finding, format, &app.config.privacy);
            Ok(item)
        });
        (survey, Box::new(keyed) as Items<'_>)
    });
    store(app, producer, readings, options, report, progress)
}

/// Other programs have no private domains, so their users name a project or a tag after one.
fn was_meant_private(finding: &Finding, format: Format, privacy: &Privacy) -> bool {
    let mut texts = finding.details.notes.iter().map(|note| &note.text).chain([&finding.title]);
    let mut names = finding.tags.iter().chain([&finding.domain]).flat_map(|name| name.split(['.', '/']));
    texts.any(|text| text.contains(['#', '+']) && capture::asks_for_privacy(text, privacy))
        || format != Format::Lodge && names.any(|name| privacy.named_by(name).is_some())
}

fn from_bober(app: &App, path: &Path, options: &Options, progress: Progress<'_>) -> Result<Report> {
    let (context, mut report) = (app.dates(), Report::default());
    let project = Project::open(path, &context, &mut report)?;
    let survey = Survey::of(project.items(context))?;
    let mut report = store(app, "import:bober", [(survey, project.items(context))], options, report, progress)?;
    super::import_knowledge::bring(app, &project, &mut report)?;
    super::projects::import(app, &project.code, &mut report)?;
    super::memory::bober::bring(app, &project.health.0, project.code.name.as_deref(), &mut report)?;
    super::health::bober::import(app, &project.health.0, project.health.1.as_deref(), &mut report)?;
    if !edit::is_set(&app.home, "timezone")? {
        match project.timezone.as_deref().map(config::parse_zone) {
            Some(Ok(zone)) => {
                if !options.dry_run {
                    edit::change(&app.home, [("timezone", Some(zone.name().into()))])?;
                }
                report.settings.insert("timezone".into(), zone.name().into());
            }
            Some(Err(fault)) => report.warn(format!("calendar.timezone: {}", fault.message)),
            None => {}
        }
    }
    // Their times are written on the wall of the zone that has just been set.
    super::research::jobs::import(&App::open(app.home.clone(), app.clock)?, &project.jobs, &mut report)?;
    Ok(report)
}

fn store<'a>(
    app: &App,
    producer: &str,
    readings: impl IntoIterator<Item = (Survey, Items<'a>)>,
    options: &Options,
    mut report: Report,
    progress: Progress<'_>,
) -> Result<Report> {
    // A real import into a copy gives true counts, and holds up no other writer.
    let scratch = options.dry_run.then(|| app.store.scratch_copy()).transpose()?;
    let target = (scratch.as_ref().unwrap_or(&app.store), &*app.config, app.moment());
    for (survey, items) in readings {
        transfer::take_in(target, &Actor::Producer(producer.into()), survey, items, &mut report, progress)?;
    }
    if !options.dry_run {
        super::index::after_changing(app, report.added + report.updated);
        if report.updated > 0 {
            super::hub::hide_in_note(app);
        }
    }
    super::closing::follow(app)?;
    Ok(Report { dry_run: options.dry_run, ..report })
}
