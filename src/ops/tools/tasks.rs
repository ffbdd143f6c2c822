//! The tools that add and change findings.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::caller::TITLE;
use super::{Call, Caller, Outcome, Risk, hub};
use crate::capture::{self, Reading};
use crate::clock::{Moment, When};
use crate::error::{Error, Result};
use crate::model::{Finding, Status, text, words};
use crate::ops::tasks::Manner;
use crate::ops::{self, App};
use crate::pipeline::{Run, runs};
use crate::store::{Journal, findings};
use crate::tasks::{self, Change, Edit};

/// As many as the longest page of a list.
const MOST_IDS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Add {
    /// Such as: call Bo friday 3pm #tag +domain p1 ~30m every week
    text: String,
    parent: Option<i64>,
}

impl Call for Add {
    const NAME: &str = "task_add";
    const ABOUT: &str = "Add one task or reminder. Dates are read from the text.";
    const RISK: Risk = Risk::Changes;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let done = app.act(&caller.actor, |journal| journal.add(self.read(app, caller, journal)?, "added"))?;
        let mut outcome = Outcome { action: done.action, findings: vec![done.what.id], ..Outcome::default() };
        outcome.value = hub::row(app, caller, &done.what, &mut outcome.labels);
        let shown = caller.shown(app, &done.what, &mut outcome.labels);
        outcome.changed.push(format!("Added #{} {}", shown.id, whole(&shown, caller.moment(app))));
        Ok(outcome)
    }

    fn preview(&self, app: &App, caller: &Caller) -> Result<Outcome> {
        let finding = app.change(&caller.actor, |journal| self.read(app, caller, journal))?;
        let mut outcome = Outcome::default();
        outcome.labels.sensitivity = app.config.privacy.sensitivity(&finding);
        let parent = finding.details.parent.map(|parent| format!(", under #{parent}")).unwrap_or_default();
        outcome.changed.push(format!("Add {}{parent}", whole(&finding, caller.moment(app))));
        outcome.changed.extend(finding.evidence);
        Ok(outcome)
    }
}

impl Add {
    fn read(&self, app: &App, caller: &Caller, journal: &Journal<'_>) -> Result<Finding> {
        let parent = self.parent.map(|id| caller.changeable(app, id)).transpose()?;
        let edit = Edit { parent: parent.map(|parent| parent.id.to_string()), ..Edit::default() };
        let mut finding = ops::tasks::read(journal, &self.text, &Manner::Understood, &edit, &app.dates_at(caller.at))?;
        caller.label(app, &mut finding);
        Ok(finding)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    ids: Vec<i64>,
    status: Option<NewStatus>,
    /// Plain English, or none
    due: Option<String>,
    /// Hide until then
    snooze: Option<String>,
    /// Such as: #tag -#tag +domain p1 ~30m every week
    set: Option<String>,
    title: Option<String>,
    note: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum NewStatus {
    Done,
    Dropped,
    // As lists spell it.
    #[serde(alias = "in-progress")]
    Started,
    Open,
}

impl Call for Update {
    const NAME: &str = "task_update";
    const ABOUT: &str = "Change up to 100 findings at once.";
    const RISK: Risk = Risk::Changes;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let done = app.act(&caller.actor, |journal| self.apply(app, caller, journal))?;
        Ok(Outcome { action: done.action, ..done.what })
    }

    fn preview(&self, app: &App, caller: &Caller) -> Result<Outcome> {
        let mut foreseen = Ok(Outcome::default());
        // Ending in an error takes the rehearsal back.
        let _ = app.store.write(|tx| -> Result<()> {
            foreseen = self.apply(app, caller, &Journal::new(tx, &app.config, &caller.actor, app.moment()));
            Err(Error::refused("It was a rehearsal."))
        });
        foreseen
    }
}

impl Update {
    fn apply(&self, app: &App, caller: &Caller, journal: &Journal<'_>) -> Result<Outcome> {
        let context = app.dates_at(caller.at);
        if !(1..=MOST_IDS).contains(&self.ids.len()) {
            return Err(Error::invalid(format!("Give from 1 to {MOST_IDS} ids.")).hint("hub_priority lists them."));
        }
        let given = [&self.due, &self.snooze, &self.set, &self.title, &self.note];
        if self.status.is_none() && given.iter().all(|field| field.is_none()) {
            return Err(
                Error::invalid("Nothing to change was given.").hint("Give status, due, snooze, set, title or note.")
            );
        }
        given.into_iter().flatten().try_for_each(|text| capture::checked(text).map(drop))?;
        let (untags, marks): (Vec<&str>, Vec<&str>) =
            self.set.iter().flat_map(|set| set.split_whitespace()).partition(|word| word.starts_with("-#"));
        let set = Reading::of(&marks.join(" "), &context);
        if !set.title.is_empty() {
            return Err(Error::invalid(format!("set does not understand \"{}\".", text::one_line(&set.title, 80)))
                .hint("It takes #tag, -#tag, +domain, p1 to p4, ~30m and a repeat."));
        }
        // Read as in a capture, a day alone keeps the time that a task has.
        let due = self.due.as_ref().map(|due| Reading::of(due, &context)).filter(|due| due.title.is_empty());
        let edit = Edit {
            due: self.due.clone().filter(|_| due.is_none()),
            untags: untags.iter().map(|word| word[2..].into()).collect(),
            title: self.title.clone(),
            note: self.note.clone(),
            ..Edit::default()
        };
        let changes = self.status.map(NewStatus::change).into_iter().chain(self.snooze.clone().map(Change::Snooze));
        let changes: Vec<Change> = changes.collect();

        // They are read first, since changing one may close or label another.
        let mut named: Vec<Finding> = self.ids.iter().map(|id| caller.changeable(app, *id)).collect::<Result<_>>()?;
        named.sort_by_key(|finding| finding.id);
        named.dedup_by_key(|finding| finding.id);
        if matches!(self.status, Some(NewStatus::Done | NewStatus::Dropped)) {
            named.iter().try_for_each(|finding| require_closable(app, caller, finding))?;
        }
        let mut outcome = Outcome::default();
        for before in &named {
            let stored = journal.get(before.id)?;
            let mut after = stored.clone();
            due.iter().chain([&set]).for_each(|reading| reading.apply_to(&mut after, context.moment));
            edit.apply_to(&mut after, journal, &context).map_err(|error| error.at(format!("#{}", before.id)))?;
            for text in [&self.title, &self.note].into_iter().flatten() {
                capture::keep_private(text, &mut after, &app.config.privacy);
            }
            let has_marks = after.domain != stored.domain || after.tags.iter().any(|tag| !stored.has_tag(tag));
            if has_marks || self.title.is_some() || self.note.is_some() {
                caller.label(app, &mut after);
            }
            // Only the owner takes a label off.
            app.config.privacy.inherit(&stored, &mut after);
            after = journal.save(&stored, after, "edited", None)?;
            let mut consequences = Vec::new();
            for change in &changes {
                ops::incidents::guard(app, after.id, change)?;
                let changed = tasks::apply(journal, &after, change, &context)?;
                let next = changed.next.and_then(|next| next.due).map(|due| day(due, context.moment));
                consequences.extend(next.map(|due| format!("comes again {due}")));
                consequences
                    .extend((changed.subtasks > 0).then(|| words::count(changed.subtasks, "subtask") + " with it"));
                after = changed.finding;
            }
            let said = [differences(before, &after, context.moment), consequences].concat().join(", ");
            let title = text::one_line(&caller.shown(app, before, &mut outcome.labels).title, TITLE).into_owned();
            outcome.changed.push(format!(
                "#{} {title}: {}",
                before.id,
                if said.is_empty() { "unchanged" } else { &said }
            ));
            outcome.findings.push(before.id);
        }
        outcome.value = json!({"changed": outcome.changed});
        Ok(outcome)
    }
}

/// Closing a finding closes its subtasks and stops their runs, and none of that may go beyond what the caller can do.
fn require_closable(app: &App, caller: &Caller, finding: &Finding) -> Result<()> {
    let id = finding.id;
    ops::incidents::guard(app, id, &Change::Done)?;
    if let Some(run) = runs::of_finding(&app.store, id)?.into_iter().find(Run::is_unfinished) {
        return Err(Error::refused(format!("Closing #{id} would stop run {}, so nothing was changed.", run.id))
            .hint("First have it merged, stopped or discarded, with run_control."));
    }
    let open = findings::subtasks(&app.store, id)?.into_iter().filter(|subtask| !subtask.status.is_closed());
    for subtask in open {
        let subtask = caller.changeable(app, subtask.id.0).map_err(|error| error.at(format!("Under #{id}")))?;
        require_closable(app, caller, &subtask)?;
    }
    Ok(())
}

impl NewStatus {
    fn change(self) -> Change {
        match self {
            Self::Done => Change::Done,
            Self::Dropped => Change::Drop,
            Self::Started => Change::Start,
            Self::Open => Change::Reopen,
        }
    }
}

/// A new finding's title, with all that was read out of its text.
fn whole(finding: &Finding, moment: Moment) -> String {
    let fields = differences(&Finding::task(&finding.title, moment.now), finding, moment);
    if fields.is_empty() { finding.title.clone() } else { format!("{}: {}", finding.title, fields.join(", ")) }
}

/// What is new in `after`. It never says "tomorrow", since an approval may be read days later.
fn differences(before: &Finding, after: &Finding, moment: Moment) -> Vec<String> {
    let mut said = Vec::new();
    let mut say = |differs: bool, text: String| said.extend(differs.then_some(text));
    let (was, is) = (&before.details, &after.details);
    let date = |name: &str, when: Option<When>| {
        when.map_or_else(|| format!("no {name} date"), |when| format!("{name} {}", day(when, moment)))
    };
    say(before.title != after.title, format!("now \"{}\"", after.title));
    say(before.status != after.status && after.status != Status::Snoozed, after.status.to_string());
    say(is.snoozed_until.is_some() && was.snoozed_until != is.snoozed_until, date("snoozed until", is.snoozed_until));
    say(before.due != after.due, date("due", after.due));
    say(was.start != is.start, date("start", is.start));
    say(is.repeat.is_some() && was.repeat != is.repeat, is.repeat.iter().map(ToString::to_string).collect());
    say(before.domain != after.domain, format!("+{}", after.domain));
    after.tags.iter().for_each(|tag| say(!before.has_tag(tag), format!("#{tag}")));
    before.tags.iter().for_each(|tag| say(!after.has_tag(tag), format!("no #{tag}")));
    say(before.urgency != after.urgency, words::priority(after.urgency));
    say(before.estimate != after.estimate, format!("~{}", words::minutes(after.estimate.unwrap_or_default())));
    is.notes.iter().skip(was.notes.len()).for_each(|note| say(true, format!("note \"{}\"", note.text)));
    said
}

fn day(when: When, moment: Moment) -> String {
    let date = words::date(when.day(moment.zone), moment.today());
    when.instant().map_or_else(|| date.clone(), |time| format!("{date} {}", words::clock(time, moment)))
}
