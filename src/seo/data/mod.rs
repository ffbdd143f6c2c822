//! The rows that the workflows work on, from exported files.

mod search;
mod table;

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

pub use search::{Figures, Listing, Search, totals};

use self::table::{Kind, Row, Table, says_earlier};
use crate::error::{Error, Result};
use crate::files;
use crate::model::words;

/// For a file, and for all that a zip file unpacks to.
const MAX_BYTES: u64 = 50_000_000;
/// Where agent-bober keeps a project's exports.
const IMPORTS: &str = ".bober/seo/imports";
const NAMES: [&str; 7] =
    ["search-analytics", "url-inspection", "serp", "keywords", "backlinks", "ai-visibility", "link-graph"];

#[derive(Clone, Debug)]
pub struct Inspection {
    pub place: String,
    pub url: String,
    pub coverage: String,
    /// Those of indexing, robots.txt and fetching.
    pub states: [String; 3],
}

/// One result of a search.
#[derive(Clone, Debug)]
pub struct Hit {
    pub place: String,
    /// With its location, if it has one.
    pub search: (String, String),
    pub position: f64,
    pub url: String,
}

#[derive(Clone, Debug)]
pub struct Keyword {
    pub place: String,
    pub keyword: String,
    pub volume: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub place: String,
    pub from: String,
    pub to: String,
    pub anchor: String,
}

/// What a model answered to a prompt.
#[derive(Clone, Debug)]
pub struct Answer {
    pub place: String,
    pub prompt: String,
    pub provider: String,
    pub mentioned: bool,
    pub cited: Option<bool>,
    pub sources: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Exports {
    /// A line for each table.
    pub read: Vec<String>,
    /// The names of those without rows.
    pub empty: Vec<String>,
    pub search: Search,
    /// How many days the search figures cover, where the export says so.
    pub days: Option<usize>,
    pub earlier_days: Option<usize>,
    pub inspections: Vec<Inspection>,
    pub hits: Vec<Hit>,
    pub earlier_hits: Vec<Hit>,
    pub keywords: Vec<Keyword>,
    pub backlinks: Vec<Edge>,
    pub links: Vec<Edge>,
    pub answers: Vec<Answer>,
}

impl Exports {
    /// Reads files and folders of them. In a folder, what is no export is passed over.
    pub fn read(data: &[PathBuf], previous: &[PathBuf]) -> Result<Self> {
        let (mut tables, mut seen) = (Vec::new(), Vec::new());
        for (path, is_earlier) in previous.iter().map(|path| (path, true)).chain(data.iter().map(|path| (path, false)))
        {
            let is_named = !path.is_dir();
            for file in if is_named { vec![path.clone()] } else { files_in(path)? } {
                let real = file.canonicalize().unwrap_or_else(|_| file.clone());
                if seen.contains(&real) {
                    continue;
                }
                seen.push(real);
                let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let is_earlier = is_earlier || !is_named && says_earlier(&name);
                let found = tables_in(
                    &file,
                    &if is_earlier && !says_earlier(&name) { format!("earlier {name}") } else { name },
                )?;
                if found.is_empty() && (is_named || has_usual_name(&file)) {
                    return Err(Error::invalid(format!("{} has no header of an export that Lodge knows.", file.display())).hint(
                        "Search figures need the columns query or page, clicks and impressions. `lodge seo --help` lists the others.",
                    ));
                }
                tables.extend(found.into_iter().map(|table| (table, is_earlier)));
            }
        }
        tables.sort_by_key(|(_, is_earlier)| !is_earlier);
        let mut exports = Self::default();
        tables.iter().try_for_each(|(table, is_earlier)| exports.add(table, *is_earlier))?;
        Ok(exports)
    }

    fn add(&mut self, table: &Table, is_earlier: bool) -> Result<()> {
        let count = table.rows().count();
        if table.kind == Kind::Days {
            let days = if is_earlier { &mut self.earlier_days } else { &mut self.days };
            *days = Some(count).filter(|count| *count > 0);
            return Ok(());
        }
        self.read.push(format!("{} of {} in {}", words::count(count, "row"), table.kind, table.name));
        self.empty.extend((count == 0).then(|| table.name.clone()));
        if table.kind == Kind::SearchAnalytics {
            return if count == 0 { Ok(()) } else { self.search.add(table, is_earlier) };
        }
        for row in table.rows() {
            match table.kind {
                Kind::Serp if is_earlier => self.earlier_hits.push(hit(row)?),
                _ if is_earlier => {}
                Kind::Serp => self.hits.push(hit(row)?),
                Kind::UrlInspection => self.inspections.push(Inspection {
                    place: row.place.into(),
                    url: row.required("page")?,
                    coverage: row.text("coveragestate"),
                    states: ["indexingstate", "robotstxtstate", "pagefetchstate"].map(|column| row.text(column)),
                }),
                Kind::Keywords => self.keywords.push(Keyword {
                    place: row.place.into(),
                    keyword: query(row)?,
                    volume: row.count("searchvolume")?.or(row.count("volume")?),
                }),
                Kind::Backlinks => self.backlinks.push(edge(row, "sourceurl", "targeturl")?),
                Kind::LinkGraph if row.flag("internal")? == Some(false) => {}
                Kind::LinkGraph => self.links.push(edge(row, "fromurl", "tourl")?),
                Kind::AiVisibility => self.answers.push(Answer {
                    place: row.place.into(),
                    prompt: row.required("prompt")?,
                    provider: row.label("provider"),
                    mentioned: row.flag("mentioned")?.ok_or_else(|| row.fault("mentioned", "is empty"))?,
                    cited: row.flag("citationpresent")?,
                    sources: row.text("sourceurls").split_whitespace().map(Into::into).collect(),
                }),
                Kind::SearchAnalytics | Kind::Days => {}
            }
        }
        Ok(())
    }
}

fn query(row: Row<'_>) -> Result<String> {
    row.query().ok_or_else(|| row.fault("keyword", "is empty"))
}

/// A row with neither a position nor an address says that nothing was found.
fn hit(row: Row<'_>) -> Result<Hit> {
    let (place, search) = (row.place.into(), (query(row)?, row.label("location")));
    match (row.position("position")?, row.text("page")) {
        (None, url) if url.is_empty() => Ok(Hit { place, search, position: f64::INFINITY, url }),
        (None, _) => Err(row.fault("position", "is not a place in the results")),
        (Some(position), _) => Ok(Hit { place, search, position, url: row.required("page")? }),
    }
}

fn edge(row: Row<'_>, from: &str, to: &str) -> Result<Edge> {
    Ok(Edge { place: row.place.into(), from: row.required(from)?, to: row.required(to)?, anchor: row.text("anchor") })
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn has_usual_name(path: &Path) -> bool {
    NAMES.iter().any(|name| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name)))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in [folder.to_owned(), folder.join(IMPORTS)].iter().filter(|folder| folder.is_dir()) {
        found.extend(files::names_in(folder)?.into_iter().map(|name| folder.join(name)));
    }
    found.retain(|path| match ending(path).as_str() {
        _ if path.is_dir() || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.')) => false,
        "csv" | "tsv" | "zip" => true,
        "json" => {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            NAMES.iter().any(|name| stem.contains(name)) && !path.with_extension("csv").exists()
        }
        _ => false,
    });
    found.sort();
    Ok(found)
}

fn tables_in(path: &Path, name: &str) -> Result<Vec<Table>> {
    let bytes = files::read_bytes(path, MAX_BYTES)?;
    if !bytes.starts_with(b"PK\x03\x04") {
        return Ok(Table::read(name, &files::decode(bytes, name)?)?.into_iter().collect());
    }
    let damaged = || Error::invalid(format!("{name} is cut off or damaged.")).hint("Export it again.");
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    if archive.index_for_name("xl/workbook.xml").is_some() {
        return Err(
            Error::invalid(format!("{name} is an Excel workbook.")).hint("Choose \"Download CSV\" when you export.")
        );
    }
    let (mut tables, mut room) = (Vec::new(), MAX_BYTES);
    for index in 0..archive.len() {
        let inner = archive.name_for_index(index).and_then(Result::ok).map(|name| name.to_string()).unwrap_or_default();
        if ending(Path::new(&inner)) != "csv" || inner.starts_with("__MACOSX") {
            continue;
        }
        let mut bytes = Vec::new();
        archive
            .by_index(index)
            .map_err(|_| damaged())?
            .take(room + 1)
            .read_to_end(&mut bytes)
            .map_err(|_| damaged())?;
        room = room
            .checked_sub(bytes.len() as u64)
            .ok_or_else(|| Error::invalid(format!("{name} unpacks to more than {} MB.", MAX_BYTES / 1_000_000)))?;
        let name = format!("{name}/{inner}");
        tables.extend(Table::read(&name, &files::decode(bytes, &name)?)?);
    }
    Ok(tables)
}
