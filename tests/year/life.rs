//! What the owner does, and a record of it that owes nothing to the store.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use chrono::TimeDelta;
use lodge::calendar::sources::Reach;
use lodge::calendar::{Request, Span};
use lodge::clock::Timestamp;
use lodge::model::{Actor, ApprovalId, Axis};
use lodge::ops;
use lodge::ops::tasks::Manner;
use lodge::store::Sql;
use lodge::tasks::Change;
use lodge::telegram::inbound;
use lodge::telegram::update::Update;
use serde_json::json;

use super::promises::{Broken, hold};
use super::world::World;
use crate::support::telegram::OWNER;

/// In the title of each private task.
pub const SECRET: &str = "zq7secret";

#[derive(Default)]
pub struct Record {
    /// Titles, each of which must be there once.
    pub captured: Vec<String>,
    /// The titles of repeating tasks.
    pub series: Vec<String>,
    pub closed: BTreeSet<i64>,
    /// The findings that have to ring once, and when.
    pub alarms: BTreeMap<i64, Timestamp>,
    /// The titles in the feed.
    pub published: Vec<String>,
    pub is_research_closed: bool,
    /// The checkboxes that are not ticked, each in a note of its name.
    pub boxes: Vec<String>,
    pub plan: Option<Asked>,
    pub approved_blocks: BTreeSet<String>,
    pub runs: i64,
    /// The days whose nightly message a tick has had the chance to queue, after the one before the start.
    pub nights: BTreeSet<chrono::NaiveDate>,
    pub first_night: Option<chrono::NaiveDate>,
    /// The latest day that one was queued for, and how many there have been.
    pub served_night: chrono::NaiveDate,
    pub nightly_messages: usize,
    pub research_calls: usize,
    /// How many requests ticks have made, and how many the ledger has.
    pub visits: usize,
    pub noted: i64,
    names: usize,
}

/// The plan that waits, with when it was asked and the blocks that it showed.
type Asked = (ApprovalId, Timestamp, Vec<(String, Span)>);
type Outcome = Result<(), Broken>;

impl World {
    pub fn act(&mut self) -> Outcome {
        match self.below(100) {
            0..22 => self.capture_in_telegram(),
            22..26 => self.capture_privately(),
            26..56 => self.close(),
            56..61 => self.snooze(),
            61..68 => self.ingest(),
            68..76 => return self.edit_the_vault(),
            76..81 => self.publish(),
            81..83 => self.set_research_axis(self.record.is_research_closed),
            83..90 => self.ask_for_a_plan(),
            90..99 => return self.decide_on_the_plan(),
            _ if self.with_runs => return self.run(),
            _ => {}
        }
        Ok(())
    }

    fn name(&mut self, kind: &str) -> String {
        self.record.names += 1;
        format!("{kind}{}x", self.record.names)
    }

    fn number_of(&self, title: &str) -> Option<i64> {
        self.app.store.first("SELECT max(id) FROM findings WHERE title = ?", [title], |row| row.get(0)).unwrap()?
    }

    fn an_open_finding(&mut self) -> Option<i64> {
        let sql = "SELECT id FROM findings WHERE closed_at IS NULL";
        self.pick(&self.app.store.all(sql, [], |row| row.get(0)).unwrap())
    }

    fn capture_in_telegram(&mut self) {
        const ENDINGS: [&str; 6] = ["", "in 5 hours", "by friday p1 ~2h", "#errand ~45m", "in 5 hours", "next month"];
        let repeats = self.record.series.len() < 4 && self.below(8) == 0;
        let ending =
            self.pick(if repeats { &["every day at 2:30", "every! 3 days", "every monday"] } else { &ENDINGS });
        let (title, ending, now) =
            (self.name(if repeats { "series" } else { "item" }), ending.unwrap(), self.app.now());
        let message = json!({
            "message_id": self.record.names, "date": now.0 / 1000, "text": format!("{title} {ending}"),
            "chat": {"id": OWNER, "type": "private"}, "from": {"id": OWNER, "is_bot": false, "first_name": "Owner"},
        });
        let updates = [Update::read(&json!({"update_id": self.record.names, "message": message})).unwrap()];
        // A crash before the next poll has it delivered once more.
        for _ in 0..1 + usize::from(self.mishap(5)) {
            self.insist(|app| inbound::handle(app, 1, &updates)).unwrap();
        }
        let rings = self.number_of(&title).filter(|_| ending == "in 5 hours");
        self.record.alarms.extend(rings.map(|number| (number, now + TimeDelta::hours(5))));
        if repeats { &mut self.record.series } else { &mut self.record.captured }.push(title);
    }

    fn capture_privately(&mut self) {
        let title = format!("{} {SECRET}", self.name("item"));
        let text = format!("{title} {} tomorrow 10:00", self.pick(&["#private", "+health"]).unwrap());
        while self.number_of(&title).is_none() {
            let (manner, edit) = (Manner::Understood, Default::default());
            self.attempt(|app| ops::tasks::capture(app, &app.request(Actor::Cli), &text, &manner, &edit))
                .map(Result::unwrap);
        }
        self.record.captured.push(title);
    }

    /// Says whether it happened. After a crash the owner has to look.
    fn change(&mut self, number: i64, change: &Change) -> bool {
        let names = [number.to_string()];
        self.record.alarms.remove(&number);
        self.attempt(|app| ops::tasks::apply(app, &app.request(Actor::Cli), &names, change)).map(Result::unwrap);
        ops::tasks::get(&self.app, &names[0]).unwrap().status.is_closed()
    }

    fn close(&mut self) {
        let Some(number) = self.an_open_finding() else { return };
        let finding = ops::tasks::get(&self.app, &number.to_string()).unwrap();
        let drops = self.below(5) == 0 && finding.details.repeat.is_none();
        if self.change(number, if drops { &Change::Drop } else { &Change::Done }) {
            self.record.closed.insert(number);
            self.record.boxes.retain(|title| *title != finding.title);
        }
    }

    fn snooze(&mut self) {
        if let Some(number) = self.an_open_finding() {
            self.change(number, &Change::Snooze("in 3 days".into()));
        }
    }

    /// A producer reports a key, which it may have reported before.
    fn ingest(&mut self) {
        let key = format!("key{}x", self.below(20));
        let finding = json!({
            "id": key, "domain": "home", "title": key, "kind": "risk", "urgency": 1 + self.below(5), "severity": 2,
            "evidence": [self.name("evidence")], "tags": [], "status": "open",
        });
        self.insist(|app| ops::import::ingest(app, &finding.to_string(), &mut |_, _| {})).unwrap();
        if !self.record.captured.contains(&key) {
            self.record.captured.push(key);
        }
    }

    fn edit_the_vault(&mut self) -> Outcome {
        let ticked = self.pick(&self.record.boxes.clone()).filter(|_| self.below(3) == 0);
        let title = ticked.clone().unwrap_or_else(|| self.name("box"));
        let mark = if ticked.is_some() { 'x' } else { ' ' };
        self.shop.write(format!("lodge/vault/{title}.md"), format!("# Errands\n\n- [{mark}] {title} 📅 2026-06-01\n"));
        self.insist(|app| ops::vault::reindex(app, None, &mut |_, _| {})).unwrap();
        let number = self.number_of(&title);
        if ticked.is_some() {
            self.record.boxes.retain(|own| *own != title);
            self.record.closed.extend(number);
        } else {
            self.record.boxes.push(title.clone());
            self.record.captured.push(title.clone());
        }
        for title in self.record.captured.iter().filter(|title| title.starts_with("box")) {
            let is_open = self.shop.read(format!("lodge/vault/{title}.md")).contains("[ ]");
            hold(2, is_open == self.record.boxes.contains(title), || format!("{title} differs from its checkbox"))?;
        }
        Ok(())
    }

    fn publish(&mut self) {
        let title = self.name("story");
        self.record.published.push(title);
    }

    pub fn set_research_axis(&mut self, open: bool) {
        ops::egress::set_axes(&mut self.app, &Actor::Cli, &[Axis::OnlineResearch], open).unwrap();
        self.record.is_research_closed = !open;
    }

    fn ask_for_a_plan(&mut self) {
        let asked = self.insist(|app| {
            let plan = ops::calendar::plan(app, Request::default(), Vec::new(), Reach::Copies)?;
            let blocks = plan.proposal.planned().filter(|entry| entry.is_step());
            let blocks = blocks.map(|entry| (entry.uid.clone(), entry.span)).collect::<Vec<_>>();
            Ok(ops::calendar::propose(app, &Actor::Cli, &plan, true)?.map(|approval| (approval.id, app.now(), blocks)))
        });
        self.record.plan = asked.unwrap();
    }

    fn decide_on_the_plan(&mut self) -> Outcome {
        let Some((id, asked, blocks)) = self.record.plan.take() else { return Ok(()) };
        let approve = |app: &ops::App| ops::approvals::approve(app, &Actor::Cli, id, None);
        if self.insist(approve).is_err() {
            return Ok(());
        }
        hold(4, self.app.now() - asked <= TimeDelta::days(7), || format!("approval {id} had expired"))?;
        hold(4, approve(&self.app).is_err(), || format!("approval {id} was granted twice"))?;
        self.record.approved_blocks.extend(blocks.iter().map(|(uid, _)| uid.clone()));
        // It is refused, or taken back after a crash, if the plan no longer holds.
        let written = self.insist(|app| ops::calendar::apply(app, &mut |_, _| {})).is_ok();
        if !written || ops::approvals::get(&self.app, id).unwrap().status != lodge::approvals::Status::Approved {
            return Ok(());
        }
        let events = ops::calendar::read(&self.app, Span::lasting(asked - TimeDelta::days(2), 20 * 1440), &[]).events;
        for (uid, span) in blocks {
            let found: Vec<Span> =
                events.iter().filter(|own| own.block == Some(uid.clone())).map(|own| own.span).collect();
            hold(4, found == [span], || format!("approval {id} showed {uid} at {span:?}, and wrote {found:?}"))?;
        }
        Ok(())
    }

    /// A run goes through the binary, since its worker is a process.
    fn run(&mut self) -> Outcome {
        let title = self.name("fix");
        let number = self.shop.json(["task", "add", &title])["id"].to_string();
        let approval = self.shop.json(["do", &number])["approval"].clone();
        let run = (self.record.runs + 1).to_string();
        self.carry_out(&run, &approval.get("id").unwrap_or(&approval).to_string())?;
        let sql = "SELECT id FROM approvals WHERE status = 'pending' AND run = ?";
        let merge = self.app.store.first(sql, [&run], |row| row.get::<_, i64>(0)).unwrap();
        hold(2, merge.is_some(), || self.shop.ok(["runs", "log", &run]))?;
        self.carry_out(&run, &merge.unwrap().to_string())?;
        crate::support::wait_for("the worker to end", || (!ops::runs::any_has_work(&self.app).unwrap()).then_some(()));
        self.record.runs += 1;
        self.record.closed.insert(number.parse().unwrap());
        let lines = self.shop.read("repo/notes.txt").matches("more").count() as i64;
        hold(2, lines == self.record.runs, || format!("run {run} left {lines} changes"))
    }

    /// Gives an approval twice at once, perhaps kills the worker at some point, and waits for the run.
    fn carry_out(&mut self, run: &str, id: &str) -> Outcome {
        let both = std::thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| self.shop.run(["approve", id]))).map(|own| own.join().unwrap().code)
        });
        let granted = both.iter().filter(|code| **code == Some(0)).count();
        hold(4, granted == 1, || format!("approval {id} gave {both:?}"))?;
        if self.mishap(2) {
            std::thread::sleep(Duration::from_millis(self.below(120) as u64));
            self.killed_workers += usize::from(self.shop.kill_any_holder_of(&format!("run-{run}")).is_some());
        }
        self.shop.ok(["runs", "wait", run]);
        Ok(())
    }
}
