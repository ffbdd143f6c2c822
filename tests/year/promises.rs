//! The six promises, as things that can be observed.

use std::collections::BTreeSet;

use chrono::{NaiveTime, TimeDelta};
use lodge::clock::{Timestamp, When};
use lodge::model::Axis;
use lodge::ops;
use lodge::store::Sql;
use serde_json::Value;

use super::life::SECRET;
use super::world::World;

#[derive(Debug)]
pub struct Broken {
    pub promise: u8,
    #[expect(dead_code, reason = "It is only printed.")]
    how: String,
}

type Verdict = Result<(), Broken>;

pub fn hold(promise: u8, holds: bool, how: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(Broken { promise, how: how() }) }
}

impl World {
    pub fn check(&self) -> Verdict {
        self.needs_no_model()?;
        self.loses_and_doubles_nothing()?;
        self.ranks_with_reasons_and_reopens_nothing()?;
        self.does_only_what_was_approved()?;
        self.lets_nothing_out()?;
        self.traces_everything_back()
    }

    fn count(&self, from: &str, params: impl rusqlite::Params) -> i64 {
        self.app.store.value(&format!("SELECT count(*) FROM {from}"), params).unwrap()
    }

    fn needs_no_model(&self) -> Verdict {
        hold(1, self.model.requests() == self.record.research_calls, || "a model was called outside research".into())
    }

    fn loses_and_doubles_nothing(&self) -> Verdict {
        let titles: Vec<String> = self.app.store.all("SELECT title FROM findings", [], |row| row.get(0)).unwrap();
        for title in &self.record.captured {
            let count = titles.iter().filter(|own| *own == title).count();
            hold(2, count == 1, || format!("{title} is there {count} times"))?;
        }
        for title in &self.record.series {
            let open = self.count("findings WHERE title = ? AND closed_at IS NULL", [title]);
            hold(2, open == 1, || format!("{title} has {open} open occurrences"))?;
        }
        // A repeat after an unknown outcome begins by saying so.
        let mut confirmations = BTreeSet::new();
        for text in self.told.iter().filter(|text| text.starts_with("Added #")) {
            hold(2, confirmations.insert(text), || format!("{text:?} was sent twice without a word"))?;
        }
        Ok(())
    }

    fn ranks_with_reasons_and_reopens_nothing(&self) -> Verdict {
        let ranked = ops::hub::priority(&self.app, &Default::default(), 50).unwrap();
        hold(3, ranked.is_sorted_by(|a, b| a.score >= b.score), || "the ranking is out of order".into())?;
        for own in ranked {
            let sum: i32 = own.reasons.iter().map(|reason| reason.points).sum();
            hold(3, sum == own.score && !own.reasons.is_empty(), || format!("#{} lacks its reasons", own.finding.id))?;
        }
        let open = self.app.store.all("SELECT id FROM findings WHERE closed_at IS NULL", [], |row| row.get(0)).unwrap();
        let reopened = open.into_iter().find(|number: &i64| self.record.closed.contains(number));
        hold(3, reopened.is_none(), || format!("{reopened:?} is open again"))
    }

    fn does_only_what_was_approved(&self) -> Verdict {
        let (calendar, mut seen) = (self.text_of("lodge/calendar.ics"), BTreeSet::new());
        for uid in calendar.lines().filter_map(|line| line.strip_prefix("UID:")) {
            let is_sound = self.record.approved_blocks.contains(uid) && seen.insert(uid);
            hold(4, is_sound, || format!("the block {uid} is doubled or was never approved"))?;
        }
        hold(4, self.count("runs", []) == self.record.runs, || "there is a run too many".into())
    }

    fn lets_nothing_out(&self) -> Verdict {
        hold(5, self.web.visits().len() == self.record.visits, || "a request left outside research".into())?;
        let outside = [self.told.concat(), self.text_of("lodge/calendar.ics"), self.text_of("lodge/vault")];
        hold(5, !outside.concat().contains(SECRET), || "a private title got out".into())
    }

    fn traces_everything_back(&self) -> Verdict {
        let orphans = [
            "findings WHERE id NOT IN (SELECT finding FROM history WHERE changes IS NULL AND actor != '')",
            "findings WHERE closed_at IS NOT NULL AND id NOT IN (SELECT finding FROM history WHERE changes LIKE '%status%')",
            "runs WHERE finding NOT IN (SELECT id FROM findings)",
            "runs WHERE id NOT IN (SELECT run FROM approvals WHERE run IS NOT NULL AND decided_by IS NOT NULL)",
        ];
        orphans.into_iter().try_for_each(|from| hold(6, self.count(from, []) == 0, || format!("there are {from}")))
    }

    /// What a tick must and must not have done, given the requests and the calls to the model that it made.
    pub fn check_tick(&mut self, finished: bool, visits: usize, calls: usize) -> Verdict {
        hold(5, visits == 0 || !self.record.is_research_closed, || "a request left through a closed axis".into())?;
        let noted = self.count("ledger WHERE allowed AND axis = ?", [Axis::OnlineResearch.to_string()]);
        let new = noted - std::mem::replace(&mut self.record.noted, noted);
        hold(5, visits as i64 <= new, || format!("{visits} requests left, and the ledger has {new}"))?;
        self.record.visits += visits;
        self.record.research_calls += if visits > 0 { calls } else { 0 };

        let (now, zone) = (self.app.now(), self.app.config.zone);
        let slot = |day| When::Day(day).or_at(NaiveTime::from_hms_opt(2, 30, 0).unwrap(), zone);
        let night = now.day(zone) - TimeDelta::days((slot(now.day(zone)) > now).into());
        let sent = self.queued.values().filter(|notice| notice.contains("put the bins out")).count();
        let first = *self.record.first_night.get_or_insert(night);
        self.record.nights.extend((night > first).then_some(night));
        hold(2, sent <= self.record.nights.len(), || format!("the job ran twice by {}", now.rfc3339(zone)))?;
        // One that has not gone out yet stands for the next as well.
        let waiting = self.count("outbox WHERE state = 'waiting' AND notice LIKE '%put the bins out%'", []);
        if sent > std::mem::replace(&mut self.record.nightly_messages, sent) || waiting > 0 || night == first {
            self.record.served_night = self.record.served_night.max(night);
        }
        if !finished {
            return Ok(());
        }
        let cut_short = "occurrences WHERE job = 'bins' AND status = 'running' AND (attempts > 1 OR at > ?)";
        let is_backing_off = self.count(cut_short, [now]) > 0;
        hold(2, night <= self.record.served_night || is_backing_off, || format!("the job did not run for {night}"))?;
        self.record.alarms.iter().try_for_each(|(number, at)| self.rang_once(*number, *at))?;
        self.record.alarms.retain(|_, at| now - *at < TimeDelta::days(3));
        Ok(())
    }

    fn rang_once(&self, number: i64, at: Timestamp) -> Verdict {
        let is_its = |notice: &&String| {
            notice.starts_with("{\"reminder\"")
                && serde_json::from_str::<Value>(notice).unwrap()["reminder"]["finding"] == number
        };
        let rung = self.queued.values().filter(is_its).count();
        let is_right =
            rung <= 1 && (rung == 1 || self.app.now() < at) && (rung == 0 || self.latest >= at - TimeDelta::hours(1));
        hold(2, is_right, || format!("#{number} rang {rung} times"))
    }

    /// After a time without mishaps.
    pub fn check_nothing_is_left(&self) -> Verdict {
        let left = self.count("outbox WHERE state IN ('waiting', 'sending', 'set-aside') AND NOT waits_out_quiet", []);
        hold(2, left == 0, || format!("{left} messages were never sent"))?;
        let notes = self.text_of("lodge/vault");
        for title in &self.record.published {
            let listed = notes.matches(&format!("example.org/{title})")).count();
            hold(2, listed == 1, || format!("{title} is in the research notes {listed} times"))?;
        }
        let verdict: String = self.app.store.value("PRAGMA integrity_check", []).unwrap();
        hold(2, verdict == "ok", || verdict)
    }

    /// All the text of a file or a folder.
    fn text_of(&self, path: &str) -> String {
        let files = walkdir::WalkDir::new(self.shop.path(path)).into_iter().flatten();
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
    }
}
