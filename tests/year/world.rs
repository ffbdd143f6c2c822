//! A home, the services around it, and the passing of time.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use lodge::clock::{Clock, Timestamp};
use lodge::config::Home;
use lodge::egress::TelegramLine;
use lodge::error::{Error, Result};
use lodge::ops::{self, App};
use lodge::store::Sql;
use lodge::telegram::failure::{Failure, Kind};
use lodge::telegram::{markup, outgoing};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::crash;
use super::life::Record;
use super::promises::Broken;
use crate::support::telegram::{OWNER, TOKEN};
use crate::support::web::Reply;
use crate::support::workshop::Workshop;
use crate::support::{FakeModel, FakeWeb};

/// In the past, since a pretended time never prunes what the real one still needs.
const START: &str = "2025-01-06T06:00:00Z";
/// Their clocks change on different days, in both directions, and one of them by half an hour.
const ZONES: [&str; 4] = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago"];

pub struct World {
    pub shop: Workshop,
    pub app: App,
    pub web: FakeWeb,
    pub feed: String,
    pub model: FakeModel,
    pub record: Record,
    pub with_runs: bool,
    /// Each message that Telegram has shown.
    pub told: Vec<String>,
    /// Each message that was ever queued, by its number, since the outbox forgets.
    pub queued: BTreeMap<i64, String>,
    /// The latest time that there has been.
    pub latest: Timestamp,
    /// Whether crashes and failures happen.
    pub is_rough: bool,
    pub killed_workers: usize,
    line: TelegramLine,
    started: Timestamp,
    random: TestRng,
    crashes: usize,
}

impl World {
    pub fn new(seed: u64, with_runs: bool) -> Self {
        crash::install();
        let (shop, web, model) = (Workshop::new("echo more >> notes.txt"), FakeWeb::start(), FakeModel::start());
        shop.at(START);
        shop.checks(&["test -s notes.txt"]).model(&format!(
            "local = true\n[telegram]\nbot_token = '{TOKEN}'\nallowed_users = [{OWNER}]\napi_url = '{}'\n{}{}\
             [egress]\nonline-research = true",
            web.url("/telegram"),
            model.local("home"),
            web.settings(),
        ));
        shop.ok(["config", "set", "timezone", ZONES[seed as usize % ZONES.len()]]);
        shop.ok(["config", "set", "roles.default", "home"]);
        shop.write("lodge/jobs/bins.toml", "kind = 'message'\ncron = '30 2 * * *'\ntext = 'put the bins out'");
        model.answer_with(|call| call.any_answer());
        let feed = web.serve("/feed", Reply::rss([""; 0]));
        shop.ok(["research", "job", "add", "--cadence", "weekly", "--question", "what is new", "--source", &feed]);

        let now = Timestamp::parse(START).unwrap();
        let app = App::open(Home::at(shop.home()), Clock { fixed: Some(now) }).unwrap();
        let line = TelegramLine::new(&app.config.telegram).unwrap();
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let (record, told, queued) = Default::default();
        let mut world = Self {
            shop,
            app,
            web,
            feed,
            model,
            record,
            with_runs,
            told,
            queued,
            latest: now,
            is_rough: false,
            line,
            started: now,
            random,
            crashes: 0,
            killed_workers: 0,
        };
        world.tick().unwrap();
        world.is_rough = true;
        world
    }

    pub fn days(&self) -> i64 {
        (self.latest - Timestamp::parse(START).unwrap()).num_days()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.random.next_u64() % limit as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, list: &[T]) -> Option<T> {
        list.get(self.below(list.len().max(1))).cloned()
    }

    /// Whether a mishap with a chance of one in `odds` happens.
    pub fn mishap(&mut self, odds: usize) -> bool {
        self.below(odds) == 0 && self.is_rough
    }

    /// Does some work, which may crash. Then it gives nothing, and Lodge has been started again.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&App) -> T) -> Option<T> {
        let reach = [2, 6, 20][self.below(3)];
        let commits = self.mishap(3).then(|| self.below(reach) as i64);
        let outcome = crash::after(commits, || work(&self.app));
        if outcome.is_none() {
            self.crashes += 1;
            self.restart();
        }
        let new = self.queued.last_key_value().map_or(0, |(id, _)| *id);
        let rows = self.app.store.all("SELECT id, notice FROM outbox WHERE id > ?", [new], |row| row.try_into());
        self.queued.extend::<Vec<(i64, String)>>(rows.unwrap());
        outcome
    }

    /// Does it again after each crash, as Telegram or a person would.
    pub fn insist<T>(&mut self, work: impl Fn(&App) -> Result<T>) -> Result<T> {
        loop {
            if let Some(outcome) = self.attempt(&work) {
                return outcome;
            }
        }
    }

    fn restart(&mut self) {
        self.app = App::open(self.app.home.clone(), self.app.clock).unwrap();
        self.started = self.app.now();
    }

    fn set_clock(&mut self, now: Timestamp) {
        (self.app.clock.fixed, self.latest) = (Some(now), self.latest.max(now));
        self.shop.at(&now.rfc3339(self.app.config.zone));
    }

    /// Some hours pass, the owner does a few things, and Lodge does what is due.
    pub fn step(&mut self) -> Result<(), Broken> {
        let minutes = match self.below(60) as i64 {
            0 => 1440 * (2 + self.below(9) as i64),
            1 => -(self.below(1500) as i64),
            // Short steps land inside the hour that a clock change repeats.
            2..12 => 1 + self.below(40) as i64,
            _ => 60 + self.below(1300) as i64,
        };
        self.set_clock((self.app.now() + TimeDelta::minutes(minutes)).max(Timestamp::parse(START).unwrap()));
        if minutes > 2 * 1440 {
            self.restart();
        }
        for _ in 0..self.below(4) {
            self.act()?;
        }
        self.tick()?;
        self.send();
        if self.below(12) == 0 { self.check() } else { Ok(()) }
    }

    /// Gives Lodge a fortnight without mishaps, after which nothing may be left undone.
    pub fn recover(&mut self) -> Result<(), Broken> {
        self.is_rough = false;
        self.set_research_axis(true);
        for _ in 0..30 {
            self.set_clock(self.latest + TimeDelta::hours(13));
            self.tick()?;
            self.send();
        }
        self.check()?;
        self.check_nothing_is_left()
    }

    fn tick(&mut self) -> Result<(), Broken> {
        let item = |title: &String| format!("<title>{title}</title><link>https://example.org/{title}</link>");
        let feed = Reply::rss(self.record.published.iter().rev().map(item));
        let reply = if self.mishap(4) { Reply::status(404) } else { feed };
        self.web.serve("/feed", reply);
        let (visits, calls) = (self.web.visits().len(), self.model.requests());
        let finished =
            self.attempt(|app| ops::tick::tick(app, ops::tick::Lanes::Awaited)).map(Result::unwrap).is_some();
        self.check_tick(finished, self.web.visits().len() - visits, self.model.requests() - calls)
    }

    /// Drains the outbox into a Telegram that is sometimes out of reach, and sometimes loses its answer.
    fn send(&mut self) {
        loop {
            let (line, started) = (self.line.clone(), self.started);
            let Some(Some(piece)) = self.attempt(|app| outgoing::take(app, &line, started)).map(Result::unwrap) else {
                return;
            };
            let failure = [Kind::NotSent, Kind::AnswerLost].into_iter().find(|_| self.mishap(25));
            if failure != Some(Kind::NotSent) && piece.edits.is_none() {
                self.told.push(markup::as_plain(&piece.spans));
            }
            let failed = |kind| Err(Failure { kind, error: Error::failed("Telegram is down.") });
            let result = failure.map_or(Ok(self.told.len() as i32), failed);
            if self.attempt(|app| outgoing::settle(app, piece, &result)).map(Result::unwrap).is_none()
                || result.is_err()
            {
                return;
            }
        }
    }

    pub fn summary(&self) -> String {
        let count = |table: &str| self.app.store.value::<i64>(&format!("SELECT count(*) FROM {table}"), []).unwrap();
        let [findings, approvals, runs] = ["findings", "approvals", "runs"].map(count);
        let (crashes, killed, told) = (self.crashes, self.killed_workers, self.told.len());
        format!(
            "{crashes} crashes, {findings} findings, {approvals} approvals, {runs} runs, {killed} kills, {told} messages"
        )
    }
}
