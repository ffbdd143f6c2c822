//! The latest notes, and one note to read.

use std::path::Path;

use maud::html;

use crate::error::Result;
use crate::model::{text, words};
use crate::ops::reading;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, markdown, parts};

const LATEST: usize = 40;

pub fn latest(visit: &Visit<'_>) -> Result<Page> {
    let (notes, warnings) = reading::latest(visit.app, LATEST)?;
    Ok(Section::Notes.page(html! {
        (parts::heading("Your vault", "Notes", html! {}))
        (parts::composer("note", "notes", ("lead", ""), "Add to today's daily note", "Note"))
        @for warning in &warnings { (parts::warning(warning)) }
        @if notes.is_empty() {
            (parts::empty(
                "No notes yet",
                "Write one above, or name your own folder with `lodge config set vault FOLDER`.",
            ))
        } @else {
            section data-key="latest" {
                h2 { "Changed last" a href="search" { "Search all" } }
                ul.rows { @for note in &notes {
                    li.row.plain data-key=(note.file().display()) {
                        div.what {
                            a.title href=(parts::note_address(&note.file())) dir="auto" {
                                (text::one_line(&note.outline.title, 200))
                            }
                            p.facts {
                                span { (note.path) } @for tag in note.outline.tags.iter().take(6) {
                                    " " span { "#" (tag) }
                                }
                            }
                        }
                        time { (words::instant(note.modified, visit.app.moment())) }
                    }
                } }
            }
        }
    }))
}

/// The note at `path`, or the one that its `link` leads to.
pub fn one(visit: &Visit<'_>) -> Result<Page> {
    let mut note = reading::note(visit.app, Path::new(visit.field("path")))?;
    if !visit.field("link").is_empty() {
        note = reading::follow(visit.app, &note, visit.field("link"))?;
    }
    let (file, whole, title) = (note.file(), note.text()?, &note.outline.title);
    let to_note = |target: &str| parts::address("note", &[("path", &file.to_string_lossy()), ("link", target)]);
    let (first, rest) = whole.trim_start().split_once('\n').unwrap_or((whole.trim_start(), ""));
    let repeats_title = first.strip_prefix("# ").is_some_and(|heading| heading.trim() == title.as_str());
    let body = html! {
        div.subject {
            (parts::heading("Note", title, html! {}))
            p.facts {
                span { (note.path) } " " span { (words::instant(note.modified, visit.app.moment())) }
                @for tag in &note.outline.tags {
                    " " a href=(parts::address("search", &[("q", &format!("#{tag}"))])) { "#" (tag) }
                }
            }
        }
        article.prose dir="auto" { (markdown::render(if repeats_title { rest } else { &whole }, to_note)) }
    };
    Ok(Page { section: Section::Notes, title: text::one_line(title, 80).into(), body })
}
