//! The times at which a finding needs the scheduler.

use chrono::{NaiveTime, TimeDelta};
use chrono_tz::Tz;

use super::{Finding, Reminder};
use crate::clock::{Timestamp, When};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alarm {
    pub at: Timestamp,
    pub kind: AlarmKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlarmKind {
    /// The user chose this very time, so quiet hours do not hold it.
    Chosen,
    /// Lodge or a producer chose the time.
    Implied,
    /// Nothing is said; the finding only wakes or moves on to its next occurrence.
    Silent,
}

impl Finding {
    /// The first alarm that has not been dealt with. `day_start` is when a whole day's reminder comes.
    pub fn next_alarm(&self, zone: Tz, day_start: NaiveTime) -> Option<Alarm> {
        if self.status.is_closed() || self.details.idea {
            return None;
        }
        let details = &self.details;
        let alarm = |when: When, chosen: bool| Alarm {
            at: when.or_at(day_start, zone),
            kind: if chosen && when.instant().is_some() { AlarmKind::Chosen } else { AlarmKind::Implied },
        };
        let own = |field: &str| self.key.is_none() || details.edited.contains(field);
        let silent = |when: When| Alarm { at: when.begins(zone), kind: AlarmKind::Silent };

        // A snooze holds back everything else, and is never dealt with until it has ended.
        if let Some(until) = details.snoozed_until {
            return Some(if until.instant().is_some() { alarm(until, own("status")) } else { silent(until) });
        }

        let mut alarms = Vec::new();
        let reminds = |due: &When| due.instant().is_some() || details.repeat.is_some() || details.nag.is_some();
        alarms.extend(self.due.filter(reminds).map(|due| alarm(due, details.fixed || own("due"))));
        let next = self.following_occurrence(zone);
        for reminder in &details.reminders {
            match *reminder {
                Reminder::At(when) => alarms.push(alarm(when, true)),
                Reminder::Before(minutes) => alarms.extend([self.due, next].into_iter().flatten().map(|due| {
                    let due = alarm(due, true);
                    Alarm { at: due.at - TimeDelta::minutes(minutes.into()), ..due }
                })),
            }
        }
        if let Some(interval) = self.nag_interval() {
            // Nagging begins at the due time, so that an early warning does not set it off.
            let begins = self.due.map(|due| due.or_at(day_start, zone)).or_else(|| alarms.iter().map(|a| a.at).min());
            let at = begins.max(self.hidden_until(zone)).unwrap_or_default().max(self.reminded_through) + interval;
            alarms.push(Alarm { at, kind: AlarmKind::Implied });
        }
        alarms.retain(|alarm| alarm.at > self.reminded_through);
        alarms.extend(self.moves_on_at(zone, day_start).map(|at| silent(When::At(at))));
        alarms.into_iter().min()
    }

    /// When a scheduled repeat that is left open comes to stand for its next occurrence: as that begins, or at its
    /// first reminder.
    pub fn moves_on_at(&self, zone: Tz, day_start: NaiveTime) -> Option<Timestamp> {
        let (next, own_end) = (self.following_occurrence(zone)?, self.occurrence_ends(zone)?);
        let days = next.day(zone) - self.slot()?.day(zone);
        let reminders = self.details.reminders.iter().filter_map(|reminder| match *reminder {
            Reminder::At(when) => Some(when.shifted(days, zone)?.or_at(day_start, zone)),
            Reminder::Before(minutes) => Some(next.or_at(day_start, zone) - TimeDelta::minutes(minutes.into())),
        });
        reminders.filter(|at| *at > own_end).chain([next.begins(zone)]).min()
    }

    /// The occurrence of a scheduled repeat that comes after the one that this finding stands for.
    pub fn following_occurrence(&self, zone: Tz) -> Option<When> {
        let repeat = self.details.repeat.as_ref().filter(|repeat| !repeat.counts_from_completion())?;
        repeat.next_after(self.occurrence_ends(zone)?, zone)
    }

    /// The last instant that belongs to this occurrence, wherever its due date was moved.
    pub fn occurrence_ends(&self, zone: Tz) -> Option<Timestamp> {
        let last = |when: When| when.instant().unwrap_or_else(|| when.ends(zone) - TimeDelta::milliseconds(1));
        [self.due, self.details.occurrence].into_iter().flatten().map(last).max()
    }
}
