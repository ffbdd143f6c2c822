//! From findings, calendars and settings to a proposal, by way of the planner.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::{Datelike, Days};

use super::blocks::{self, Record};
use super::planner::{self, Miss, Setting, Task};
use super::sources::Source;
use super::standing::{Own, Sight, Standing, Status};
use super::wishes::{self, TaskWish, Wish};
use super::{Candidate, Earlier, Entry, Event, Fate, Label, LeftOut, Name, Proposal, Reading, Reason, Request, Span};
use crate::clock::{Moment, Timestamp, When};
use crate::config::Config;
use crate::model::Finding;

/// How far beyond the days to plan a deadline is seen coming.
const LOOKAHEAD_DAYS: u16 = 14;
/// How many of the tasks that are left out a proposal names.
const NAMED: usize = 8;
/// No plan holds more, and sums of such lengths cannot overflow.
const MAX_MINUTES: i64 = 1 << 20;

/// Of one repeating task: every half hour for three weeks.
const MAX_OCCURRENCES: usize = 1_000;

/// The days of the calendars that planning has to see.
pub fn sight(request: &Request, moment: Moment) -> Span {
    Span::of_days(moment.today(), request.days + LOOKAHEAD_DAYS, moment.zone)
}

pub struct Input<'a> {
    pub config: &'a Config,
    pub moment: Moment,
    pub request: Request,
    /// Best first.
    pub candidates: Vec<Candidate>,
    pub outranked: usize,
    /// Of the days of [`sight`].
    pub reading: Reading,
    pub target: &'a Source,
    pub target_id: String,
    pub records: Vec<Record>,
    /// The calendars that plans went to before, with their records.
    pub earlier: Vec<(Earlier, Vec<Record>)>,
}

pub struct Plan {
    pub proposal: Proposal,
    pub candidates: Vec<Candidate>,
    /// How many more findings are open, which rank too low to have been weighed.
    pub outranked: usize,
    /// Each block with its candidate's place, in order.
    pub scheduled: Vec<(usize, Entry)>,
    pub unscheduled: Vec<(usize, Reason)>,
    /// The candidates that will not be done by their deadline as things stand, and why.
    pub at_risk: Vec<(usize, Reason)>,
}

/// A candidate on its way through the planner.
struct Part {
    own: Vec<Own>,
    /// It has no fixed time.
    is_movable: bool,
    /// Why it has no block, if that is known beforehand.
    reason: Option<Reason>,
}

pub fn make(input: Input<'_>) -> Plan {
    let Input { config, moment, request, mut candidates, outranked, reading, target, target_id, records, earlier } =
        input;
    let (calendars, earlier): (Vec<Earlier>, Vec<_>) = earlier.into_iter().unzip();
    let (earlier, problems) = (calendars.iter().zip(earlier).collect(), &reading.problems);
    let window = Span::of_days(moment.today(), request.days, moment.zone);
    let (read, plannable) = (sight(&request, moment), Span::new(moment.now, window.end));
    let mut standing = Standing::of(
        records,
        Sight { events: reading.events, problems, target: &target.name, earlier, read, plannable },
    );
    if !request.wishes.is_empty() {
        let is_preferred = |wish| matches!(wish, TaskWish::First | TaskWish::From(_) | TaskWish::Include);
        candidates.sort_by_cached_key(|candidate| !wishes_for(&request, candidate).any(is_preferred));
    }

    let mut hours_keys = Vec::new();
    let (mut tasks, mut parts): (Vec<Task>, Vec<Part>) = candidates
        .iter()
        .map(|candidate| {
            let own = if standing.by_task.is_empty() { None } else { standing.by_task.remove(&candidate.identity()) };
            let (task, part) = task_of(candidate, own.unwrap_or_default(), &request, config, moment);
            let key = config.calendar.hours_key(&candidate.finding.domain);
            let hours = hours_keys.iter().position(|known| *known == key).unwrap_or(hours_keys.len());
            hours_keys.extend((hours == hours_keys.len()).then_some(key));
            (Task { hours, ..task }, part)
        })
        .unzip();
    link(&candidates, &mut tasks, &mut parts);

    // Blocks of tasks that are not on this list stay, except that the hub's list is all there is of the hub.
    let mut strays: Vec<Own> = std::mem::take(&mut standing.by_task).into_values().flatten().collect();
    strays.sort_by(|a, b| a.uid.cmp(&b.uid));
    let is_orphan = |own: &Own| own.status == Status::Held && own.finding.is_some() && request.findings.is_none();
    let (orphans, strays): (Vec<Own>, Vec<Own>) =
        strays.into_iter().filter(|own| own.status != Status::Deleted).partition(is_orphan);
    let staying = parts.iter().flat_map(|part| &part.own).filter(|own| stays(own));
    let setting = Setting {
        now: moment.now,
        end: window.end,
        days: read.days(moment.zone).map(|(_, day)| day.start).chain([read.end]).collect(),
        hours: hours_keys.iter().map(|key| working_hours(config, *key, read)).collect(),
        busy: standing.events.iter().filter(|event| event.busy).filter_map(|event| event.span.clipped(read)).collect(),
        booked: staying.chain(&strays).map(|own| own.span).collect(),
        avoided: [wishes::avoided(&request.wishes, window, moment.zone), appointments(&candidates, config, read)]
            .concat(),
        buffer: config.calendar.buffer.0,
        daily_limit: daily_limit(&request, config),
        min_block: config.calendar.min_block.0,
        max_block: config.calendar.max_block.0,
    };

    let mut at_risk = lost_with_their_blocks(&setting, &tasks, &parts);
    let (mut scheduled, mut unscheduled, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (outcome, part)) in planner::plan(&setting, &tasks).into_iter().zip(parts).enumerate() {
        let (before, task) = (scheduled.len(), &tasks[index]);
        let deadline = task.deadline.filter(|deadline| *deadline > moment.now && !task.excluded);
        let is_late = |own: &Own| stays(own) && deadline.is_some_and(|deadline| own.span.end > deadline);
        let is_late = !candidates[index].finding.details.fixed && part.own.iter().any(is_late);
        if !outcome.blocks.is_empty() || !part.own.is_empty() {
            for entry in entries_of(&candidates[index], config, outcome.blocks, part.own, plannable, &mut standing) {
                scheduled.extend((entry.fate != Fate::Removed).then(|| (index, entry.clone())));
                entries.push(entry);
            }
        }
        let reason = match outcome.miss {
            Some(Miss::Deadline) => Some(Reason::Deadline),
            _ if is_late => Some(Reason::BlockAfterDeadline),
            Some(Miss::Clash) => Some(Reason::FixedTimeTaken),
            Some(Miss::Passed) => Some(Reason::FixedTimePassed),
            // What the owner has placed is placed, whatever it waits for.
            _ if scheduled.len() > before && task.minutes == 0 => None,
            Some(Miss::Blocked) => Some(Reason::Blocked),
            Some(Miss::NoRoom) => Some(Reason::DoesNotFit),
            Some(Miss::Later) => Some(Reason::Later),
            Some(Miss::Excluded) => part.reason,
            None => (scheduled.len() == before).then(|| part.reason.unwrap_or(Reason::Later)),
        };
        unscheduled.extend(reason.map(|reason| (index, reason)));
        if let Some(reason @ (Reason::Deadline | Reason::BlockAfterDeadline)) = reason {
            at_risk.insert(index, reason);
        }
    }
    entries.extend(orphans.into_iter().map(|Own { uid, span, title, finding, .. }| Entry {
        uid,
        span,
        label: Label { finding, title, private: false },
        fate: Fate::Removed,
    }));
    entries.sort_by_key(|entry| entry.span);
    scheduled.sort_by_key(|(_, entry)| entry.span);

    let mut events = standing.events;
    let stray = |own: Own| Event { title: "Planned earlier".into(), block: Some(own.uid), ..Event::busy(own.span) };
    events.extend(strays.into_iter().filter(|own| own.span.end > moment.now).map(stray));
    events.retain(|event| event.span.falls_in(window));
    events.sort_by_key(|event| event.span);
    let mut notable = gravest_first(&unscheduled);
    notable.retain(|(_, reason)| *reason < Reason::Later);
    let named = notable
        .iter()
        .take(NAMED)
        .map(|(index, reason)| LeftOut { label: candidates[*index].label(&config.privacy), reason: *reason });
    let steps = entries.iter().filter(|entry| entry.is_step());
    let left: BTreeSet<usize> = steps.filter_map(|entry| standing.left_behind.get(&entry.uid).copied()).collect();
    let proposal = Proposal {
        replaces: left.into_iter().map(|place| calendars[place].clone()).collect(),
        left_out: (named.collect(), notable.len() + outranked),
        unread: reading.problems.into_iter().map(|problem| problem.message).collect(),
        calendar: target.name.clone(),
        target: target_id,
        found: standing.found,
        request,
        window,
        entries,
        events,
    };
    Plan { proposal, candidates, outranked, scheduled, unscheduled, at_risk: at_risk.into_iter().collect() }
}

/// Missed deadlines come first, and the rank decides within a reason.
pub fn gravest_first(unscheduled: &[(usize, Reason)]) -> Vec<(usize, Reason)> {
    let mut sorted = unscheduled.to_vec();
    sorted.sort_by_key(|(_, reason)| *reason);
    sorted
}

/// The tasks for which no room is left between a block that the owner deleted and their deadline.
fn lost_with_their_blocks(setting: &Setting, tasks: &[Task], parts: &[Part]) -> BTreeMap<usize, Reason> {
    let deleted = |index: usize| parts[index].own.iter().filter(|own| own.status == Status::Deleted);
    let has_deadline = |task: &Task| task.deadline.is_some() && !task.excluded;
    let lost: Vec<usize> = (0..tasks.len())
        .filter(|index| parts[*index].is_movable && has_deadline(&tasks[*index]) && deleted(*index).next().is_some())
        .collect();
    if lost.is_empty() {
        return BTreeMap::new();
    }
    let mut tasks = tasks.to_vec();
    for index in &lost {
        for own in deleted(*index) {
            tasks[*index].minutes = tasks[*index].minutes.saturating_add(own.span.minutes());
        }
        // Deleted work is planned again once its time is over.
        let again = deleted(*index).map(|own| own.span.end).min().unwrap_or_default();
        tasks[*index].earliest = tasks[*index].earliest.max(again);
    }
    let outcomes = planner::plan(setting, &tasks);
    let is_missed = |index: &usize| outcomes[*index].miss == Some(Miss::Deadline);
    lost.into_iter().filter(is_missed).map(|index| (index, Reason::BlockDeleted)).collect()
}

/// The later occurrences of tasks that repeat at a fixed time. They get their blocks in turn, and nothing takes their time.
fn appointments(candidates: &[Candidate], config: &Config, days: Span) -> Vec<Span> {
    let mut spans = Vec::new();
    for finding in candidates.iter().map(|own| &own.finding).filter(|own| !own.status.is_closed()) {
        // Without a length it is a reminder, which takes no time.
        let (Some(repeat), Some(open), Some(_)) = (&finding.details.repeat, fixed_time(finding), finding.estimate)
        else {
            continue;
        };
        let next = |after: &Timestamp| repeat.next_after(*after, config.zone)?.instant();
        let starts = std::iter::successors(Some(open.max(days.start)), next).skip(1);
        let starts = starts.take_while(|start| *start < days.end && !repeat.counts_from_completion());
        spans.extend(starts.take(MAX_OCCURRENCES).map(|start| Span::lasting(start, estimate_of(finding, config))));
    }
    spans
}

pub(super) fn estimate_of(finding: &Finding, config: &Config) -> u32 {
    let estimate = finding.estimate.filter(|minutes| *minutes > 0);
    estimate.map_or(config.calendar.estimate.0, |minutes| minutes.min(MAX_MINUTES) as u32)
}

fn wishes_for<'a>(request: &'a Request, candidate: &'a Candidate) -> impl Iterator<Item = TaskWish> + 'a {
    request.wishes.iter().filter_map(|wish| match wish {
        Wish::Task(name, wish) if candidate.answers_to(name) => Some(*wish),
        _ => None,
    })
}

fn daily_limit(request: &Request, config: &Config) -> Option<u32> {
    let wished = request
        .wishes
        .iter()
        .rev()
        .find_map(|wish| if let Wish::AtMost(minutes) = wish { Some(*minutes) } else { None });
    wished.or(Some(config.calendar.daily_limit.0)).filter(|minutes| *minutes > 0)
}

fn total<'a>(blocks: impl Iterator<Item = &'a &'a Own>) -> u32 {
    blocks.map(|own| own.span.minutes()).fold(0, u32::saturating_add)
}

fn stays(own: &Own) -> bool {
    matches!(own.status, Status::Moved | Status::Ahead | Status::OutOfReach)
}

fn fixed_time(finding: &Finding) -> Option<Timestamp> {
    finding.due.and_then(When::instant).filter(|_| finding.details.fixed)
}

/// Whether a block keeps to its task's fixed time, or else to its start and to a deadline that can still be kept.
pub fn suits(span: Span, finding: &Finding, Moment { now, zone }: Moment) -> bool {
    if let Some(start) = fixed_time(finding) {
        return span.start == start;
    }
    finding.hidden_until(zone).is_none_or(|start| start <= span.start)
        && finding.due.map(|due| due.ends(zone)).is_none_or(|deadline| deadline <= now || span.end <= deadline)
}

/// The working hours of some days. Hours that cross midnight belong to the day on which they begin.
fn working_hours(config: &Config, key: Option<&str>, days: Span) -> Vec<Span> {
    let (week, zone) = (config.calendar.week(key), config.zone);
    let spans = days.widened(chrono::TimeDelta::hours(1)).days(zone).flat_map(|(day, _)| {
        week[day.weekday() as usize].iter().map(move |hours| {
            let last = day + Days::new((hours.to <= hours.from).into());
            Span::new(When::Day(day).or_at(hours.from, zone), When::Day(last).or_at(hours.to, zone))
        })
    });
    Span::merge(spans)
}

fn task_of(
    candidate: &Candidate,
    mut own: Vec<Own>,
    request: &Request,
    config: &Config,
    moment: Moment,
) -> (Task, Part) {
    let (finding, zone) = (&candidate.finding, moment.zone);
    let last_wish = wishes_for(request, candidate).last();
    if last_wish.is_some_and(|wish| wish != TaskWish::LeaveOut) {
        own.iter_mut().filter(|own| own.status == Status::Deleted).for_each(|own| own.status = Status::Elsewhere);
    }
    for own in own.iter_mut().filter(|own| own.status == Status::Ahead) {
        if !suits(own.span, finding, moment) || last_wish.is_some_and(|wish| wish != TaskWish::Include) {
            own.status = Status::Held;
        }
    }
    // A new fixed time is the owner's later word on a block that they had moved or deleted.
    let is_outdated = |written: Span| fixed_time(finding).is_some_and(|start| start != written.start);
    for own in own.iter_mut().filter(|own| own.span.start >= moment.now && own.written.is_some_and(is_outdated)) {
        own.status = match own.status {
            Status::Moved => Status::Held,
            Status::Deleted => Status::Elsewhere,
            other => other,
        };
    }
    let estimate = estimate_of(finding, config);
    let (over, coming): (Vec<&Own>, Vec<&Own>) = own.iter().partition(|own| own.span.end <= moment.now);
    let settled = || coming.iter().filter(|own| stays(own) || own.status == Status::Deleted);
    let minutes = match coming[..] {
        // The owner may have made its one block shorter.
        [_] if estimate <= config.calendar.max_block.0 && settled().count() == 1 => 0,
        _ if fixed_time(finding).is_some() && settled().count() > 0 => 0,
        // A task that is still open after all its blocks is planned afresh.
        _ => (estimate - total(over.iter()) % estimate).saturating_sub(total(settled())),
    };
    let excuse = match last_wish {
        _ if finding.status.is_closed() => Some(Reason::Closed),
        Some(TaskWish::LeaveOut) => Some(Reason::LeftOutByYou),
        Some(_) => None,
        None if finding.details.idea => Some(Reason::Parked),
        None if finding.details.waiting_on.is_some() && !finding.details.fixed => Some(Reason::Waiting),
        None => (candidate.is_held_up && !finding.details.fixed).then_some(Reason::Blocked),
    };
    let wished_start = if let Some(TaskWish::From(when)) = last_wish { Some(when.begins(zone)) } else { None };
    // Putting one task first moves the others along.
    let reshuffles =
        request.wishes.iter().any(|wish| matches!(wish, Wish::Task(_, TaskWish::First))) || wished_start.is_some();
    let movable = own.iter().filter(|own| matches!(own.status, Status::Held | Status::Elsewhere) && !reshuffles);
    let fixed = fixed_time(finding).filter(|_| settled().count() == 0);
    let task = Task {
        minutes: if fixed.is_some() { estimate } else { minutes },
        earliest: finding.hidden_until(zone).max(wished_start).unwrap_or_default(),
        deadline: finding.due.map(|due| due.ends(zone)),
        fixed,
        held: movable.map(|own| own.span).collect(),
        booked_until: settled().map(|own| own.span.end).max().unwrap_or_default(),
        excluded: excuse.is_some(),
        ..Task::default()
    };
    let reason = excuse.or_else(|| settled().any(|own| own.status == Status::Deleted).then_some(Reason::BlockDeleted));
    (task, Part { own, reason, is_movable: fixed_time(finding).is_none() })
}

/// Puts each task after its blockers and its subtasks. A parent with no estimate of its own is no more than those.
fn link(candidates: &[Candidate], tasks: &mut [Task], parts: &mut [Part]) {
    let open = || candidates.iter().enumerate().filter(|(_, candidate)| !candidate.finding.status.is_closed());
    let numbered =
        open().filter_map(
            |(index, candidate)| if let Name::Number(number) = candidate.name { Some((number, index)) } else { None },
        );
    let places: HashMap<_, _> = numbered.collect();
    for (index, Candidate { finding, .. }) in open() {
        let details = &finding.details;
        tasks[index].after.extend(details.blocked_by.iter().filter_map(|blocker| places.get(blocker)));
        let Some(parent) =
            details.parent.filter(|parent| !details.blocked_by.contains(parent)).and_then(|parent| places.get(&parent))
        else {
            continue;
        };
        tasks[*parent].after.push(index);
        if candidates[*parent].finding.estimate.is_none() && tasks[*parent].fixed.is_none() {
            tasks[*parent].minutes = 0;
            parts[*parent].reason.get_or_insert(Reason::HasSubtasks);
        }
    }
}

/// Matches a task's new blocks with those that it has, so that as few events change as can.
fn entries_of(
    candidate: &Candidate,
    config: &Config,
    mut spans: Vec<Span>,
    own: Vec<Own>,
    plannable: Span,
    standing: &mut Standing,
) -> Vec<Entry> {
    let label = candidate.label(&config.privacy);
    let entry = |uid: String, span: Span, fate: Fate| Entry { uid, span, label: label.clone(), fate };
    let placed = |own: Own, span: Span| match own.status {
        Status::Elsewhere => entry(own.uid, span, Fate::Added),
        _ if own.span == span && own.title == label.title => entry(own.uid, span, Fate::Kept),
        _ => entry(own.uid, span, Fate::Changed(own.span)),
    };
    let (mut entries, mut spare) = (Vec::new(), Vec::new());
    for own in own {
        match (own.status, spans.iter().position(|span| *span == own.span)) {
            (Status::Held | Status::Elsewhere, Some(place)) => entries.push(placed(own, spans.remove(place))),
            (Status::Held | Status::Elsewhere, None) => spare.push(own),
            (Status::Moved, _) if own.span.overlaps(plannable) => entries.push(entry(own.uid, own.span, Fate::Yours)),
            (Status::OutOfReach, _) if own.span.overlaps(plannable) => {
                entries.push(entry(own.uid, own.span, Fate::Kept))
            }
            _ => {}
        }
    }
    let (identity, mut spare) = (candidate.identity(), spare.into_iter());
    let mut unused =
        (0..=u16::MAX).map(|number| blocks::uid(&identity, number)).filter(|uid| standing.used.insert(uid.clone()));
    for span in spans {
        entries.extend(
            spare.next().map(|own| placed(own, span)).or_else(|| Some(entry(unused.next()?, span, Fate::Added))),
        );
    }
    let is_lodges = |own: &Own| own.status == Status::Held || standing.left_behind.contains_key(&own.uid);
    entries.extend(spare.filter(is_lodges).map(|own| entry(own.uid, own.span, Fate::Removed)));
    entries
}
