//! Dreaming: merging and retiring memories, with a model's judgement if there is one.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Memory, MemoryId, Status, database, read, relabel};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::llm::{self, Cause, Llm, Model, Request};
use crate::memory::dream::{self, Step};
use crate::memory::shelf;
use crate::model::words;
use crate::ops::{App, lessons};

/// A model is shown the latest memories of a set, up to this much text.
const BYTES_AT_ONCE: usize = 16_000;

#[derive(Clone, Debug, Default)]
pub struct Dreamt {
    pub merged: Vec<Memory>,
    /// Other than the parts of a merge.
    pub retired: Vec<Memory>,
    /// What could not be looked at.
    pub notes: Vec<Error>,
}

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    merge: Vec<Merge>,
    retire: Vec<Retire>,
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    ids: Vec<i64>,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Retire {
    id: i64,
    /// The later memory that contradicts or replaces it.
    replaced_by: i64,
}

pub fn run(app: &App) -> Result<Dreamt> {
    lessons::distill(app)?;
    read(app, |db| {
        let _only_dreamer = Lock::wait_for(&app.home.lock("dream"))?;
        relabel::memories(app)?;
        let (memories, llm) = (shelf::all(db)?, app.llm()?);
        let model = llm.roster.for_role("memory", Some("cheap"))?;
        let (mut steps, mut notes, mut complete) = (Vec::new(), Vec::new(), true);
        for circle in dream::circles(&memories).iter().filter(|circle| circle.len() > 1) {
            match model.as_ref().map(|model| judge(app, &llm, model, circle)) {
                Some(Ok(judged)) => steps.extend(judged),
                Some(Err(failure)) => {
                    // Asking again tomorrow helps only where the model was out of reach.
                    complete &= failure.cause != Cause::Unavailable;
                    notes.push(failure.error);
                }
                None => {}
            }
            steps.extend(dream::plain_steps(circle));
        }
        notes.dedup();
        let dream = db.write(|tx| dream::apply(tx, steps, complete, app.now()))?;
        let merged: Vec<Memory> = dream.added.iter().map(|id| shelf::get(db, *id)).collect::<Result<_>>()?;
        let alone = dream.retired.iter().filter(|(id, _)| merged.iter().all(|it| !it.merged_from.contains(id)));
        Ok(Dreamt { retired: alone.map(|(id, _)| shelf::get(db, *id)).collect::<Result<_>>()?, merged, notes })
    })
}

/// The steps that a model suggests, less those that name what it was not shown.
fn judge(app: &App, llm: &Llm, model: &Model, circle: &[&Memory]) -> Result<Vec<Step>, llm::Failure> {
    let mut shown = circle.to_vec();
    shown.sort_by_key(|memory| std::cmp::Reverse((memory.confirmed, memory.id)));
    let mut bytes = 0;
    shown.retain(|memory| {
        bytes += memory.text.len() + 50;
        bytes <= BYTES_AT_ONCE
    });
    let line =
        |it: &&Memory| json!({"id": it.id, "date": it.confirmed.day(app.config.zone), "text": it.text}).to_string();
    let lines = shown.iter().rev().map(line).collect::<Vec<_>>().join("\n");
    let label = shown.iter().map(|memory| memory.sensitivity).max().unwrap_or_default();
    let request = Request::new("dream", label, llm::prompt(&app.home, "dream", &[])?, lines);
    let (judgement, _) = llm.ask_for::<Judgement>(model, &request)?;
    let age = |id: i64| shown.iter().position(|memory| memory.id.0 == id);
    let merges = judgement.merge.into_iter().filter(|merge| merge.ids.iter().all(|id| age(*id).is_some()));
    let merges = merges.map(|it| Step::Merge { parts: it.ids.into_iter().map(MemoryId).collect(), text: it.text });
    let replaced =
        judgement.retire.into_iter().filter(|it| age(it.replaced_by).is_some_and(|new| Some(new) < age(it.id)));
    let find = |id: i64| shown.iter().find(|memory| memory.id.0 == id);
    let retired = replaced.filter_map(|it| {
        let (old, new) = (find(it.id)?, find(it.replaced_by)?);
        // A merge passes `always` on, without which a changed rule would no longer be recalled.
        Some(if old.always && !new.always {
            Step::Merge { parts: vec![old.id, new.id], text: new.text.clone() }
        } else {
            Step::Retire { id: old.id, reason: format!("Memory {} took its place.", new.id) }
        })
    });
    Ok(retired.chain(merges).collect())
}

/// The nightly dream, which asks no model unless there is something new.
pub(in crate::ops) fn on_schedule(app: &App) -> Result<String> {
    lessons::distill(app)?;
    if !read(app, |db| dream::has_news(db))? {
        return Ok("nothing new".into());
    }
    let Dreamt { merged, retired, notes } = run(app)?;
    let trouble = notes.first().map(|note| format!("; {}", note.message)).unwrap_or_default();
    Ok(format!("{}, {} retired{trouble}", words::count(merged.len(), "merge"), retired.len()))
}

/// Takes the last dream back, and gives the memories that are in use again.
pub fn undo(app: &App) -> Result<Vec<Memory>> {
    relabel::memories(app)?;
    let returned = database(app)?.write(|tx| dream::undo(tx, app.now()))?;
    Ok(returned.into_iter().filter(|memory| memory.status == Status::Active).collect())
}
