//! Making one task of each line of a pasted list.

use super::App;
use super::tasks::{Done, FORWARDED, Manner, Request, read};
use crate::capture;
use crate::dates::Context;
use crate::error::{Error, Result};
use crate::model::{Actor, Finding, Status};
use crate::store::history::Changes;
use crate::store::{Journal, findings};
use crate::tasks::Edit;

/// Captures each item of a list, as one action.
pub fn capture_list(
    app: &App,
    request: &Request,
    text: &str,
    manner: &Manner,
    edit: &Edit,
) -> Result<Done<Vec<Finding>>> {
    let context = app.dates_at(request.at);
    app.act(&request.actor, |journal| {
        let items = read_items(journal, capture::checked(text)?, manner, edit, &context)?;
        items.into_iter().map(|item| journal.add(item, "added")).collect()
    })
}

/// How many tasks a captured text would split into, if it is a list.
pub fn list_length(finding: &Finding) -> Option<usize> {
    Some(capture::list_items(capture::typed_text(finding)).len()).filter(|items| *items > 1)
}

/// Makes one task of each item of a captured list. They replace it, unless something hangs on it: then they are its subtasks.
pub fn split(app: &App, actor: &Actor, name: &str) -> Result<Done<Vec<Finding>>> {
    app.act(actor, |journal| {
        let list = findings::resolve(&journal.tx, name)?;
        let (id, text, context) = (list.id, capture::typed_text(&list), app.dates_at(list.surfaced_at));
        if list.status.is_closed() || list_length(&list).is_none() {
            return Err(Error::refused(format!(
                "#{id} is not an open list of several lines; it may have been split already."
            )));
        }
        let source = list.evidence.iter().find_map(|line| line.strip_prefix(FORWARDED)).unwrap_or("someone");
        let manner = if list.details.untrusted { Manner::Forwarded(source.into()) } else { Manner::Understood };
        // What flags and later edits set was meant for the whole list; what its first line says was not.
        let as_read = read(journal, text, &manner, &Edit::default(), &context)?;
        let mut common = Changes::between(&as_read, &list)?.applied_to(&Finding::task("", list.surfaced_at))?;
        common.tags.retain(|tag| !as_read.has_tag(tag));

        let stays = !list.details.notes.is_empty()
            || !findings::subtasks(&journal.tx, id)?.is_empty()
            || !findings::dependents(&journal.tx, id)?.is_empty();
        let mut emptied = list.clone();
        if stays {
            emptied.title = text.split_whitespace().collect::<Vec<_>>().join(" ");
            emptied.details.original = None;
        } else {
            emptied.set_status(Status::Dropped, journal.moment.now);
        }
        journal.save(&list, emptied, "split", None)?;
        let add = |mut item: Finding| {
            capture::fill_in(&mut item, &common);
            app.config.privacy.inherit(if stays { &list } else { &common }, &mut item);
            item.details.parent = if stays { Some(id) } else { list.details.parent };
            journal.add(item, "added")
        };
        read_items(journal, text, &manner, &Edit::default(), &context)?.into_iter().map(add).collect()
    })
}

fn read_items(
    journal: &Journal<'_>,
    text: &str,
    manner: &Manner,
    edit: &Edit,
    context: &Context,
) -> Result<Vec<Finding>> {
    let read_item = |item: capture::Item<'_>| {
        let mut finding = read(journal, item.text, manner, edit, context)?;
        if let Some(heading) = item.heading {
            let common = read(journal, heading, manner, &Edit::default(), context)?;
            capture::fill_in(&mut finding, &common);
            journal.config.privacy.inherit(&common, &mut finding);
        }
        item.within.iter().for_each(|line| capture::keep_private(line, &mut finding, &journal.config.privacy));
        if item.ticked {
            finding.set_status(Status::Done, journal.moment.now);
        }
        Ok(finding)
    };
    capture::list_items(text).into_iter().map(read_item).collect()
}
