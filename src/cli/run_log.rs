//! `runs log`.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};

use super::Context;
use crate::error::Result;
use crate::model::{Card, RunId, words};
use crate::ops::{self, App};
use crate::pipeline::events::{Event, EventId};

/// How many of the latest events may still get output, as when a panel is at work.
const OPEN: usize = 24;

pub fn show(context: &Context, app: &App, id: RunId, follow: bool) -> Result<()> {
    if follow && !context.out.json {
        return keep_up(context, app, id);
    }
    // One JSON value cannot be printed before it is whole.
    if follow {
        ops::runs::wait(app, id, None, |_| {})?;
    }
    let mut list = context.out.list();
    for event in ops::runs::log(app, id)? {
        list.item(|| to_json(app, &event), || lines(app, Some(&event), &event.output))?;
    }
    list.finish("Nothing has happened yet.")
}

pub fn to_json(app: &App, event: &Event) -> Value {
    json!({"at": event.at.rfc3339(app.config.zone), "kind": event.kind, "text": event.text, "output": event.output})
}

fn lines(app: &App, heading: Option<&Event>, output: &str) -> Card {
    let mut card = Card::default();
    if let Some(event) = heading {
        card.faint(words::clock(event.at, app.moment())).text(format!(" {}", event.text));
    }
    for line in output.lines() {
        card.line().faint(format!("      {line}").trim_end());
    }
    card
}

/// Prints the log as it grows, until the run comes to rest.
fn keep_up(context: &Context, app: &App, id: RunId) -> Result<()> {
    let mut printed: BTreeMap<EventId, String> = BTreeMap::new();
    loop {
        let is_at_rest = ops::runs::wait(app, id, Some(super::runs::REFRESH), |_| {})?.next_step().is_none();
        for event in ops::runs::log_since(app, id, printed.keys().next().copied().unwrap_or_default())? {
            let before = printed.get(&event.id);
            let card = lines(
                app,
                Some(&event).filter(|_| before.is_none()),
                news(before.map_or("", String::as_str), &event.output),
            );
            if !card.spans.is_empty() {
                writeln!(std::io::stdout(), "{}", context.out.paint(&card))?;
            }
            printed.insert(event.id, event.output);
        }
        while printed.len() > OPEN {
            printed.pop_first();
        }
        if is_at_rest {
            return Ok(());
        }
    }
}

/// What an output has gained. A long one loses its middle, so then the way it used to end is looked for.
fn news<'a>(before: &str, now: &'a str) -> &'a str {
    let ending = &before[before.floor_char_boundary(before.len().saturating_sub(200))..];
    now.strip_prefix(before).or_else(|| Some(now.rsplit_once(ending)?.1)).unwrap_or(now)
}
