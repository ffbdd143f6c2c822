//! A Todoist project as CSV.

mod table;
mod timing;

pub use table::header;

use self::table::{Row, Table, level};
use self::timing::{order_shown_by, read_dates, read_duration, written_date};
use super::{Items, plain};
use crate::dates::{Context, DateOrder};
use crate::error::{Error, Result};
use crate::model::{Finding, Note, text};
use crate::transfer::Item;

/// The columns that are read or that only say how Todoist draws a task. Any other is kept as evidence.
const KNOWN: &str = "TYPE CONTENT DESCRIPTION PRIORITY INDENT DATE DATE_LANG TIMEZONE DURATION DURATION_UNIT DEADLINE \
    DEADLINE_LANG IS_COLLAPSED";

pub fn read<'a>(text: &'a str, domain: &'a str, context: Context) -> Items<'a> {
    let Some(mut table) = Table::new(text) else {
        let fault = Error::invalid("There is no header with the columns TYPE and CONTENT.")
            .hint("In Todoist, choose \"Export as CSV\" in the project's menu.");
        return Box::new(std::iter::once(Err(fault)));
    };
    let order = order_shown_by(&dates_of(text));
    let mut project =
        Project { domain, context, order, section: None, ancestors: Vec::new(), task: None, comments: Vec::new() };
    Box::new(std::iter::from_fn(move || {
        while let Some((line, row)) = table.next_row() {
            let finished = row.and_then(|row| project.add(&row));
            if let Some(item) = finished.map_err(|fault| fault.at(format!("line {line}"))).transpose() {
                return Some(item);
            }
        }
        project.task.take().map(Ok)
    }))
}

/// The cells that hold dates, since a number in a title says nothing of how those are written.
fn dates_of(text: &str) -> String {
    let (mut table, mut dates) = (Table::new(text), String::new());
    while let Some((_, row)) = table.as_mut().and_then(Table::next_row) {
        let Ok(row) = row else { break };
        ["DATE", "DEADLINE"].into_iter().filter_map(|name| row.cell(name)).for_each(|cell| dates.extend([cell, " "]));
    }
    dates
}

/// What the rows so far mean for the next one.
struct Project<'a> {
    domain: &'a str,
    context: Context,
    order: Option<DateOrder>,
    section: Option<String>,
    /// The indent, name and title of each task that a deeper one would belong to.
    ancestors: Vec<(u8, String, String)>,
    /// The last task, which takes the comments below it.
    task: Option<Item>,
    /// Comments on the project itself, which go to its first task.
    comments: Vec<Note>,
}

impl Project<'_> {
    /// Takes a row in, and gives the task that it ends.
    fn add(&mut self, row: &Row<'_>) -> Result<Option<Item>> {
        let now = self.context.moment.now.whole_seconds();
        match (plain(row.cell("TYPE").unwrap_or_default()).as_str(), row.text("CONTENT")) {
            ("task", Some(content)) => {
                let task = self.read_task(row, &content);
                return Ok(self.task.replace(task));
            }
            ("task", None) if row.filled().count() > 1 => {
                return Err(Error::invalid("CONTENT is empty, so this task has no title."));
            }
            ("section", name) => {
                let description = row.text("DESCRIPTION").map(|text| format!(" ({text})")).unwrap_or_default();
                self.section = name.map(|name| name + &description);
                self.ancestors.clear();
            }
            ("note" | "comment", Some(text)) => {
                let at = row.cell("DATE").and_then(|date| written_date(date, self.context.moment.zone));
                let note = Note { at: at.map_or(now, |at| at.begins(self.context.moment.zone)), text };
                match &mut self.task {
                    Some(task) => task.finding.details.notes.push(note),
                    None => self.comments.push(Note { text: format!("On the project: {}", note.text), ..note }),
                }
            }
            ("meta" | "note" | "task" | "type", _) => {}
            _ if !row.filled().any(|(_, cell)| cell.contains(char::is_alphanumeric)) => {}
            // It may well be a task, which must not vanish into another's evidence.
            (kind, Some(_)) if kind != "reminder" && !kind.starts_with('#') => {
                let kind = text::one_line(kind, 40);
                return Err(Error::invalid(format!("TYPE must be task, section or note, not \"{kind}\".")));
            }
            _ => {
                let text = row.filled().map(|(_, cell)| cell).collect::<Vec<_>>().join(" ");
                match &mut self.task {
                    Some(task) => task.keep_unread(&format!("line {}", row.line), &text, "a task, section or note"),
                    None => self.comments.push(Note { at: now, text: format!("On the project: {text}") }),
                }
            }
        }
        Ok(None)
    }

    fn read_task(&mut self, row: &Row<'_>, content: &str) -> Item {
        let now = self.context.moment.now.whole_seconds();
        let mut item =
            Item::new(format!("line {}", row.line), Finding { domain: self.domain.into(), ..Finding::task("", now) });
        let (labels, words): (Vec<&str>, Vec<&str>) =
            content.split_whitespace().partition(|word| word.len() > 1 && word.starts_with('@'));
        labels.iter().for_each(|label| item.add_tag(&label[1..]));
        item.finding.title = if words.is_empty() { content.into() } else { words.join(" ") };
        if row.was_split {
            item.warnings.push("Its text had a separator outside quotes, and was put together again.".into());
        }
        item.finding.evidence.extend(self.section.iter().map(|section| format!("section: {section}")));
        item.finding.details.notes.extend(row.text("DESCRIPTION").map(|text| Note { at: now, text }));
        item.finding.details.notes.append(&mut self.comments);
        // In these files 1 is the highest, as in the app; only Todoist's API counts the other way.
        match row.cell("PRIORITY").map(|cell| (cell, level(cell))) {
            Some((_, Some(priority @ ..=4))) => item.finding.urgency = 6 - priority,
            Some((cell, _)) => item.keep_unread("PRIORITY", cell, "1, 2, 3 or 4"),
            None => {}
        }
        self.nest(&mut item, row);
        read_duration(&mut item, row);
        read_dates(&mut item, row, self.context, self.order);
        for (column, cell) in row.filled().filter(|(column, _)| KNOWN.split_whitespace().all(|known| known != *column))
        {
            item.keep(&column.to_lowercase(), cell);
        }
        let said = ["CONTENT", "DESCRIPTION", "DATE"].map(|name| row.cell(name).unwrap_or_default());
        let above = self.ancestors.iter().map(|(.., title)| title.as_str()).chain(self.section.as_deref());
        item.wording = above.chain(said).collect::<Vec<_>>().join("\n");
        item
    }

    fn nest(&mut self, item: &mut Item, row: &Row<'_>) {
        let cell = row.cell("INDENT").unwrap_or("1");
        let indent = level(cell).unwrap_or_else(|| {
            item.keep_unread("INDENT", cell, "a level such as 1 or 2");
            1
        });
        self.ancestors.retain(|(above, ..)| *above < indent);
        item.parent = self.ancestors.last().map(|(_, name, _)| name.clone());
        let name = item.place.clone();
        self.ancestors.push((indent, name.clone(), item.finding.title.clone()));
        item.names.push(name);
    }
}
