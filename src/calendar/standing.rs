//! What has become of Lodge's blocks, told from its record and from what the calendars hold now.

use std::collections::{HashMap, HashSet};

use super::blocks::{self, Record, State};
use super::{Earlier, Event, Problem, Span};
use crate::model::FindingId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is where Lodge put it, and a plan may move it.
    Held,
    /// It is in another calendar than the target, as after importing an export or choosing another target.
    Elsewhere,
    /// The owner has moved it, perhaps to another calendar.
    Moved,
    /// It is where Lodge put it, after the days to plan, and stays for as long as it suits its task.
    Ahead,
    /// It has begun, lies in another calendar after the days to plan, or is in one that could not be read.
    OutOfReach,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Own {
    pub uid: String,
    pub span: Span,
    pub status: Status,
    /// As Lodge wrote it.
    pub title: String,
    pub finding: Option<FindingId>,
    /// Where Lodge put it in the target.
    pub written: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Standing {
    /// Each task's blocks in order.
    pub by_task: HashMap<String, Vec<Own>>,
    /// The ids that a new block cannot have.
    pub used: HashSet<String>,
    /// The blocks still to come that the target holds.
    pub found: Vec<(String, Span)>,
    /// The blocks that lie unmoved in an earlier target, each with that calendar's place in `Sight::earlier`.
    pub left_behind: HashMap<String, usize>,
    /// Everything else that the calendars hold.
    pub events: Vec<Event>,
}

/// What was read, and when.
pub struct Sight<'a> {
    pub events: Vec<Event>,
    pub problems: &'a [Problem],
    /// The name of the calendar that plans are written to.
    pub target: &'a str,
    /// The calendars that plans went to before, with their records.
    pub earlier: Vec<(&'a Earlier, Vec<Record>)>,
    pub read: Span,
    /// From now to the end of the days to plan.
    pub plannable: Span,
}

impl Standing {
    pub fn of(records: Vec<Record>, sight: Sight<'_>) -> Self {
        let (mut standing, now) = (Self::default(), sight.plannable.start);
        let mut seen: HashMap<String, Event> = HashMap::new();
        for event in sight.events {
            match event.block.clone() {
                // The owner's copy of a block takes time of its own.
                Some(uid) if seen.get(&uid).is_some_and(|first| first.calendar == event.calendar) => {
                    standing.events.push(event);
                }
                // A second calendar may mirror the target, and lag behind it.
                Some(uid) if event.calendar == sight.target || !seen.contains_key(&uid) => _ = seen.insert(uid, event),
                Some(_) => {}
                None => standing.events.push(event),
            }
        }
        let within_reach = |span: Span, status| match span.start {
            start if (now..sight.plannable.end).contains(&start) => status,
            start if start >= now && status == Status::Held => Status::Ahead,
            _ => Status::OutOfReach,
        };
        let live: HashSet<&String> =
            records.iter().filter(|own| own.state == State::Written).map(|own| &own.block.uid).collect();
        // A block that is missing has been deleted only if it would have been seen.
        let is_unseen = |calendar: &str, span: Span| {
            !sight.read.covers(span) || sight.problems.iter().any(|problem| problem.may_hide(calendar, span))
        };
        let earlier = sight.earlier.into_iter().enumerate();
        let earlier =
            earlier.flat_map(|(place, (calendar, all))| all.into_iter().map(move |own| (place, calendar, own)));
        for (place, calendar, Record { block, finding, state }) in earlier {
            let is_in_target = seen.get(&block.uid).is_some_and(|event| event.calendar == sight.target);
            if state != State::Written
                || is_in_target
                || live.contains(&block.uid)
                || standing.used.contains(&block.uid)
            {
                continue;
            }
            let (span, status) = match seen.remove(&block.uid).map(|event| event.span) {
                Some(span) if span == block.span => (span, within_reach(span, Status::Elsewhere)),
                Some(span) => (span, Status::Moved),
                None if is_unseen(&calendar.name, block.span) => (block.span, Status::OutOfReach),
                None if block.span.end > now => (block.span, Status::Deleted),
                None => continue,
            };
            standing.left_behind.extend((status == Status::Elsewhere).then(|| (block.uid.clone(), place)));
            standing.add(Own { uid: block.uid, span, status, title: block.title, finding, written: None });
        }
        for Record { block, finding, state } in records {
            let event = seen.remove(&block.uid);
            let present = event.as_ref().filter(|event| event.calendar == sight.target).map(|event| event.span);
            standing.found.extend(present.filter(|span| span.end > now).map(|span| (block.uid.clone(), span)));
            standing.used.extend((state != State::Intended).then(|| block.uid.clone()));
            let (span, status) = match present {
                Some(span) if span == block.span && !matches!(state, State::Retired | State::Past) => {
                    (span, within_reach(span, Status::Held))
                }
                Some(span) => (span, Status::Moved),
                None if state != State::Written => continue,
                None => match event {
                    Some(elsewhere) => (elsewhere.span, Status::Moved),
                    None if block.span.start >= sight.read.end => (block.span, Status::Ahead),
                    None if is_unseen(sight.target, block.span) => (block.span, Status::OutOfReach),
                    None if block.span.end > now => (block.span, Status::Deleted),
                    None => continue,
                },
            };
            let written =
                (state == State::Written && (present.is_some() || status == Status::Deleted)).then_some(block.span);
            standing.add(Own { uid: block.uid, span, status, title: block.title, finding, written });
        }
        for (uid, Event { span, title, calendar, .. }) in seen {
            // Without a record there is no telling whether the owner moved it, so it is left alone.
            let status = if calendar == sight.target { Status::Moved } else { within_reach(span, Status::Elsewhere) };
            standing.found.extend((calendar == sight.target && span.end > now).then(|| (uid.clone(), span)));
            standing.add(Own { uid, span, status, title, finding: None, written: None });
        }
        standing.by_task.values_mut().for_each(|own| own.sort_by(|a, b| (a.span, &a.uid).cmp(&(b.span, &b.uid))));
        standing.found.sort();
        standing
    }

    fn add(&mut self, own: Own) {
        self.used.insert(own.uid.clone());
        self.by_task.entry(blocks::task_of(&own.uid).unwrap_or_default().into()).or_default().push(own);
    }
}
