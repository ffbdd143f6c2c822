//! What is around every page.

use maud::{DOCTYPE, Markup, html};

use super::{assets, parts};
use crate::error::{Error, Result};
use crate::ops::{self, App};

pub struct Page {
    pub section: Section,
    pub title: String,
    pub body: Markup,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Today,
    Needs,
    List,
    Week,
    Search,
    Notes,
    Digests,
    Runs,
    Health,
    Jobs,
    Spending,
    Ledger,
    /// An answer or a failure, which has no place in the menu.
    Answer,
}

/// In groups: each section with its path, its label, and the key that goes there after `g`.
const MENU: [&[(Section, &str, &str, char)]; 3] = [
    &[
        (Section::Today, "./", "Today", 't'),
        (Section::Needs, "needs", "Needs you", 'y'),
        (Section::List, "list", "Priority", 'p'),
        (Section::Week, "week", "Week", 'w'),
        (Section::Runs, "runs", "Runs", 'r'),
    ],
    &[
        (Section::Search, "search", "Search", 's'),
        (Section::Notes, "notes", "Notes", 'n'),
        (Section::Digests, "digests", "Digests", 'd'),
        (Section::Health, "health", "Health", 'h'),
    ],
    &[
        (Section::Jobs, "jobs", "Jobs", 'j'),
        (Section::Spending, "spending", "Spending", 'm'),
        (Section::Ledger, "ledger", "Ledger", 'l'),
    ],
];

const KEYS: [(&str, &str); 8] = [
    ("c", "Capture"),
    ("/", "Search"),
    ("j", "Next item"),
    ("k", "Previous item"),
    ("x", "Finish the item"),
    ("s", "Snooze it until tomorrow"),
    ("u", "Undo what the answer shows"),
    ("Esc", "Leave the box, close the answer"),
];

impl Section {
    pub fn label(self) -> &'static str {
        MENU.into_iter().flatten().find(|entry| entry.0 == self).map_or("Answer", |entry| entry.2)
    }

    /// Its own page.
    pub fn page(self, body: Markup) -> Page {
        Page { section: self, title: self.label().into(), body }
    }
}

/// A page with a `stamp` keeps itself up to date.
pub fn around(app: &App, page: &Page, base: &str, stamp: Option<&str>) -> Result<Markup> {
    let waiting = ops::attention::get(app)?.count();
    let title = if waiting > 0 { format!("({waiting}) {}", page.title) } else { page.title.clone() };
    Ok(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                (head(&title))
                base href=(base);
                script type="module" src=(assets::address("page.js")) {}
            }
            body data-stamp=[stamp] {
                button.skip type="button" { "Skip to the content" }
                nav #menu aria-label="Sections" {
                    a.brand href="./" { (mark()) span { "Lodge" } }
                    @for group in MENU {
                        ul { @for (section, path, label, key) in group {
                            @let current = (*section == page.section).then_some("page");
                            li { a href=(path) data-go=(key) aria-current=[current] {
                                (label)
                                @if *section == Section::Needs && waiting > 0 { " " span.badge { (waiting) } }
                            } }
                        } }
                    }
                    button.keys type="button" popovertarget="keys" { kbd { "?" } " Keys" }
                }
                main #main tabindex="-1" { (page.body) }
                p #offline role="status" hidden {}
                aside #tray aria-label="Answer" aria-live="polite" {}
                (keys())
            }
        }
    })
}

/// For someone who was not let in. It tells nothing about the home.
pub fn outside(error: &Error) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head { (head("Not open")) script src=(assets::address("door.js")) {} }
            body.outside { main { p.brand { (mark()) span { "Lodge" } } (parts::failure(error).body) } }
        }
    }
}

fn head(title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        meta name="color-scheme" content="light dark";
        title { (title) " · Lodge" }
        link rel="icon" href=(assets::address("icon.svg"));
        link rel="stylesheet" href=(assets::address("page.css"));
    }
}

/// A cabin with a lit window.
fn mark() -> Markup {
    html! {
        svg.mark viewBox="0 0 32 32" aria-hidden="true" {
            path.window d="M12.5 16h7v7h-7z" {}
            path d="M2 18L16 4l14 14M6 14.5V28h20V14.5M23 10.5V5" {}
        }
    }
}

fn keys() -> Markup {
    html! {
        div #keys popover {
            h2 { "Keys" }
            div.columns {
                dl { @for (key, does) in KEYS { dt { kbd { (key) } } dd { (does) } } }
                dl {
                    @for (_, _, label, key) in MENU.into_iter().flatten() {
                        dt { kbd { "g" } kbd { (key) } } dd { (label) }
                    }
                }
            }
        }
    }
}
