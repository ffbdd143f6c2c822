//! Lessons: drawn from the setbacks of runs, and handed to later ones.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::memory::{self, Kind, Memory, Scope, Status};
use crate::error::{Error, Result};
use crate::llm::{self, Request};
use crate::memory::lessons::{Setback, What};
use crate::memory::{Item, Origin, Source, recall, shelf};
use crate::model::{RunId, Sensitivity};
use crate::pipeline::events::{self, Event};
use crate::pipeline::{Run, projects, runs};
use crate::store::marks;

/// How much of a role's prompt lessons may take.
const PROMPT_BYTES: usize = 2000;
/// The last setback that has been learned from.
const DISTILLED: &str = "distilled";
/// A retrospective reads the latest setbacks of a project, this many.
const SETBACKS_AT_ONCE: usize = 40;

/// A look back on runs.
#[derive(Clone, Debug, Default)]
pub struct Retro {
    /// The latest first, each with its setbacks.
    pub runs: Vec<(Run, Vec<Setback>)>,
    /// What a model has drawn from them.
    pub lessons: Vec<Memory>,
    pub notes: Vec<Error>,
}

#[derive(Deserialize, JsonSchema)]
struct Drawn {
    lessons: Vec<DrawnLesson>,
}

#[derive(Deserialize, JsonSchema)]
struct DrawnLesson {
    setbacks: Vec<i64>,
    text: String,
}

/// What a run should know. A private lesson goes only to a private run.
/// Lessons are no part of the plan, so a new one outdates no approval.
pub(super) fn for_run(app: &App, run: &Run) -> Result<Vec<String>> {
    distill(app)?;
    let mut known = memory::in_use(app, &scopes_of(run), run.plan.task.sensitivity)?;
    // What the owner prefers in general is the assistant's business.
    known.retain(|memory| memory.kind == Kind::Lesson || memory.scope != Scope::Everywhere);
    // The roles that need the run's own setbacks have them, and the others are to judge without.
    known.retain(|memory| memory.origins.iter().any(|origin| origin.source != Source::Run(run.id)));
    let mut seen = BTreeSet::new();
    known.retain(|memory| seen.insert(memory.key.clone()));
    let task = format!("{}\n{}", run.plan.task.title, run.plan.instructions.join("\n"));
    Ok(recall::best(known, &task, PROMPT_BYTES, |_| true).into_iter().map(|memory| memory.text).collect())
}

fn scopes_of(run: &Run) -> Vec<Scope> {
    Scope::within(Some(&run.plan.project.name), run.plan.memory.as_deref().or(run.plan.team.as_deref()))
}

/// The memory namespace of a team.
pub(super) fn namespace(app: &App, team: &str) -> Result<String> {
    Ok(app.config.team(team)?.memory.clone().unwrap_or_else(|| team.into()))
}

/// Learns from the setbacks that are new, and gives the lessons that this added or confirmed.
pub fn distill(app: &App) -> Result<Vec<Memory>> {
    let seen = memory::read(app, |db| marks::get(db, DISTILLED))?.unwrap_or_default();
    let news = events::setbacks_after(&app.store, seen)?;
    let Some(last) = news.last().map(|(_, event)| (event.id, event.at)) else { return Ok(Vec::new()) };
    let mut lessons = Vec::new();
    for (run, event) in news {
        let run = runs::get(&app.store, run)?;
        let setback = setback(app, &run, event)?;
        let scopes = scopes_of(&run).into_iter().filter(|scope| *scope != Scope::Everywhere);
        let drawn = scopes.filter_map(|scope| setback.lesson(scope)).collect::<Vec<_>>();
        lessons.push((setback.mark, drawn));
    }
    memory::database(app)?.write(|tx| {
        let mut learned = BTreeMap::new();
        for (mark, drawn) in lessons {
            if shelf::digest(tx, &[&mark])? {
                for lesson in drawn {
                    let (lesson, _) = shelf::add(tx, lesson)?;
                    learned.insert(lesson.id, lesson);
                }
            }
        }
        marks::set(tx, DISTILLED, &last).map(|()| learned.into_values().collect())
    })
}

fn setbacks(app: &App, run: &Run) -> Result<Vec<Setback>> {
    let all = events::of(&app.store, run.id)?.into_iter().filter(|event| event.kind.is_setback());
    all.map(|event| setback(app, run, event)).collect()
}

fn setback(app: &App, run: &Run, Event { id, at, kind, text, output }: Event) -> Result<Setback> {
    let between = |start: &str, end: &str| Some(text.strip_prefix(start)?.rsplit_once(end)?.0.to_owned());
    let what = match (kind, between("The check `", "` "), between("The stage ", " turned the work down")) {
        (events::Kind::Feedback, ..) => What::Owner { words: output },
        (events::Kind::Told, ..) => What::Aside { words: format!("The owner said: {output}") },
        (_, Some(command), _) => What::Check { command, output },
        (_, _, Some(stage)) => What::Objection { by: format!("{stage} stage"), words: output },
        _ => What::Aside { words: format!("{text} {output}") },
    };
    Ok(Setback {
        run: run.id,
        mark: format!("{} {id} {}", run.id, at.0),
        at,
        task: run.plan.task.title.clone(),
        what,
        sensitivity: super::runs::sensitivity(app, run)?,
        basis: run.findings().into_iter().map(Item::Finding).collect(),
        untrusted: run.plan.task.untrusted || run.state.untrusted,
    })
}

/// Looks back on one run, or on those of the last days. With a model, it draws general lessons from their setbacks.
pub fn retro(app: &App, run: Option<RunId>, project: Option<&str>, days: u16) -> Result<Retro> {
    distill(app)?;
    let project = project.map(|name| projects::choose(&app.store, Some(name))).transpose()?;
    let mut chosen = match run {
        Some(id) => vec![runs::get(&app.store, id)?],
        None => runs::latest(&app.store, Some(500))?,
    };
    chosen.retain(|own| run.is_some() || app.now() - own.updated_at <= TimeDelta::days(days.into()));
    chosen.retain(|own| project.as_ref().is_none_or(|project| project.name == own.plan.project.name));
    let runs = chosen.into_iter().map(|run| setbacks(app, &run).map(|all| (run, all))).collect::<Result<Vec<_>>>()?;
    // Kept apart, so that one private run or outside page does not pass its label to every lesson.
    let mut groups: BTreeMap<(&str, Sensitivity, bool), Vec<&Setback>> = BTreeMap::new();
    for (run, setback) in runs.iter().flat_map(|(run, all)| all.iter().map(move |setback| (run, setback))) {
        groups.entry((&run.plan.project.name, setback.sensitivity, setback.untrusted)).or_default().push(setback);
    }
    let (mut lessons, mut notes) = (Vec::new(), Vec::new());
    for ((project, ..), setbacks) in groups {
        match draw(app, Scope::Project(project.into()), &setbacks[..setbacks.len().min(SETBACKS_AT_ONCE)]) {
            Ok(drawn) => lessons.extend(drawn),
            Err(fault) => notes.push(fault),
        }
    }
    notes.dedup();
    Ok(Retro { runs, lessons, notes })
}

/// Has a model generalise from setbacks with the same labels, unless it has done so from these very ones.
fn draw(app: &App, scope: Scope, setbacks: &[&Setback]) -> Result<Vec<Memory>> {
    let (db, Some(first)) = (memory::database(app)?, setbacks.first()) else { return Ok(Vec::new()) };
    let mut is_news = false;
    for setback in setbacks {
        is_news |= !shelf::has_digested(&db, &["retro", &setback.mark])?;
    }
    if !is_news {
        return Ok(Vec::new());
    }
    let llm = app.llm()?;
    let model = llm.roster.require("memory", None)?;
    let mut known = memory::in_use(app, std::slice::from_ref(&scope), first.sensitivity)?;
    known.retain(|memory| setbacks.iter().all(|setback| setback.sentence() != memory.text));
    let known = recall::best(known, "", PROMPT_BYTES, |_| true);
    let line = |(number, it): (usize, &&Setback)| json!({"setback": number + 1, "text": it.sentence()}).to_string();
    let text = format!(
        "Known lessons: {}\n\n{}",
        json!(known.iter().map(|memory| &memory.text).collect::<Vec<_>>()),
        setbacks.iter().enumerate().map(line).collect::<Vec<_>>().join("\n")
    );
    let request = Request::new("retro", first.sensitivity, llm::prompt(&app.home, "retro", &[])?, text);
    let (drawn, _) = llm.ask_for::<Drawn>(&model, &request)?;
    let grounded = |lesson: DrawnLesson| {
        let cited =
            lesson.setbacks.iter().filter_map(|number| setbacks.get(usize::try_from(*number).ok()?.checked_sub(1)?));
        let mut origins: Vec<Origin> = cited.map(|it| Origin { source: Source::Run(it.run), at: it.at }).collect();
        origins.dedup_by(|one, other| one.source == other.source);
        let memory = Memory::new(Kind::Lesson, scope.clone(), &lesson.text, origins.first()?.clone()).ok()?;
        let basis = setbacks.iter().flat_map(|setback| setback.basis.clone()).collect();
        Some(Memory { origins, basis, confirmed: app.now(), ..memory }.labelled(first.sensitivity, first.untrusted))
    };
    db.write(|tx| {
        setbacks.iter().try_for_each(|setback| shelf::digest(tx, &["retro", &setback.mark]).map(drop))?;
        let added = drawn.lessons.into_iter().filter_map(grounded).take(5).map(|lesson| shelf::add(tx, lesson));
        let added = added.collect::<Result<Vec<_>>>()?.into_iter().map(|(lesson, _)| lesson);
        Ok(added.filter(|lesson| lesson.status != Status::Retired).collect())
    })
}
