//! The queue behind `getUpdates`.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::state::{Failure, Reply, Shared};

/// The kinds of update that a bot gets unless it says otherwise.
const DEFAULT_KINDS: &str = "message edited_message channel_post edited_channel_post business_connection \
    business_message edited_business_message deleted_business_messages guest_message inline_query \
    chosen_inline_result callback_query shipping_query pre_checkout_query purchased_paid_media poll poll_answer \
    my_chat_member chat_join_request chat_boost removed_chat_boost managed_bot";
const OPT_IN_KINDS: [&str; 3] = ["chat_member", "message_reaction", "message_reaction_count"];
const THROTTLE: Duration = Duration::from_secs(3);

struct Queued {
    id: i64,
    expires: i64,
    update: Value,
}

pub(super) struct Updates {
    pub next_id: i64,
    pub webhook: String,
    /// Empty for the default kinds.
    pub allowed: Vec<String>,
    queue: VecDeque<Queued>,
    previous_poll: Option<(i64, DateTime<Utc>)>,
    /// The newest waiting poll holds the other end, which a closed connection drops.
    poller: Weak<()>,
    last_conflict: Option<DateTime<Utc>>,
}

impl Default for Updates {
    fn default() -> Self {
        Self {
            next_id: 100_000,
            webhook: String::new(),
            allowed: Vec::new(),
            queue: VecDeque::new(),
            previous_poll: None,
            poller: Weak::new(),
            last_conflict: None,
        }
    }
}

fn is_known(kind: &str) -> bool {
    DEFAULT_KINDS.split(' ').chain(OPT_IN_KINDS).any(|known| known == kind)
}

impl Updates {
    pub fn allow<'a>(&mut self, kinds: impl Iterator<Item = &'a str>) {
        self.allowed = kinds.filter(|kind| is_known(kind)).map(str::to_owned).collect();
    }

    /// Queues an update and gives its id, unless the bot has opted out of its kind. A kind from the future passes.
    pub fn push(&mut self, kind: &str, body: Value, now: DateTime<Utc>) -> Option<i64> {
        let wanted = match self.allowed.as_slice() {
            [] => !OPT_IN_KINDS.contains(&kind),
            allowed => allowed.iter().any(|allowed| allowed == kind) || !is_known(kind),
        };
        if !wanted {
            return None;
        }
        let date = body["edit_date"].as_i64().or(body["date"].as_i64()).unwrap_or(now.timestamp());
        let expires = date + if kind == "callback_query" { 150 } else { 24 * 3600 };
        let id = self.next_id;
        self.next_id += 1;
        self.queue.push_back(Queued { id, expires, update: json!({"update_id": id, kind: body}) });
        Some(id)
    }

    pub fn peek(&mut self, now: DateTime<Utc>, limit: usize) -> Vec<Value> {
        self.queue.retain(|queued| now.timestamp() <= queued.expires);
        self.queue.iter().take(limit).map(|queued| queued.update.clone()).collect()
    }

    pub fn keep_last(&mut self, count: usize) {
        self.queue.drain(..self.queue.len().saturating_sub(count));
    }

    pub fn has_poller(&self) -> bool {
        self.poller.strong_count() > 0
    }

    fn confirm(&mut self, offset: i64) {
        let stale = offset > self.next_id + 10;
        if !stale {
            self.queue.retain(|queued| queued.id >= offset);
        }
    }

    /// Applies what a poll does on arrival. Gives its limit and how long it may wait.
    fn begin_poll(&mut self, offset: i64, params: &Value, now: DateTime<Utc>) -> (usize, Duration) {
        if let Some(kinds) = params["allowed_updates"].as_array() {
            self.allow(kinds.iter().filter_map(Value::as_str));
        }
        if offset < 0 {
            self.keep_last(offset.unsigned_abs() as usize);
        }
        let mut limit = params["limit"].as_i64().unwrap_or(100).clamp(1, 100) as usize;
        let mut timeout = Duration::from_secs(params["timeout"].as_i64().unwrap_or(0).clamp(0, 50) as u64);
        if let Some((_, then)) = self.previous_poll.replace((offset, now)).filter(|(last, _)| *last == offset) {
            if is_within(THROTTLE, then, now) {
                timeout = timeout.max(THROTTLE);
            }
            if is_within(Duration::from_millis(500), then, now) {
                limit = 1;
            }
        }
        (limit, timeout)
    }
}

fn is_within(span: Duration, then: DateTime<Utc>, now: DateTime<Utc>) -> bool {
    TimeDelta::to_std(&(now - then)).is_ok_and(|elapsed| elapsed < span)
}

pub(super) async fn get_updates(shared: &Shared, params: &Value) -> Reply {
    const WEBHOOK: &str = "can't use getUpdates method while webhook is active; use deleteWebhook to delete the \
        webhook first";
    const OTHER_POLL: &str = "terminated by other getUpdates request; make sure that only one bot instance is running";

    if !shared.lock().updates.webhook.is_empty() {
        return conflict(shared, WEBHOOK).await;
    }
    let offset = params["offset"].as_i64().unwrap_or(0);
    let (limit, timeout) = {
        let mut state = shared.lock();
        let now = state.now();
        state.updates.begin_poll(offset, params, now)
    };
    let deadline = Instant::now() + timeout;
    let mut waiting: Option<Arc<()>> = None;
    let why = loop {
        let changed;
        {
            let mut state = shared.lock();
            if let Some(this) = &waiting {
                if !state.updates.poller.ptr_eq(&Arc::downgrade(this)) {
                    break OTHER_POLL;
                }
                if !state.updates.webhook.is_empty() {
                    break "terminated by setWebhook request";
                }
                if let Some(fault) = state.take_fault("getUpdates") {
                    return Err(Failure::Scripted(fault));
                }
            }
            let now = state.now();
            state.updates.confirm(offset);
            let batch = state.updates.peek(now, limit);
            if !batch.is_empty() || Instant::now() >= deadline {
                return Ok(batch.into());
            }
            if waiting.is_none() {
                state.updates.poller = Arc::downgrade(waiting.insert(Arc::new(())));
                shared.changed.notify_waiters();
            }
            // Made under the lock, so that no change is missed.
            changed = shared.changed.notified();
        }
        timeout_at(deadline, changed).await.ok();
    };
    conflict(shared, why).await
}

/// A 409, held back if another has just been sent.
async fn conflict(shared: &Shared, why: &str) -> Reply {
    let repeated = {
        let mut state = shared.lock();
        let now = state.now();
        let repeated = state.updates.last_conflict.is_some_and(|then| is_within(THROTTLE, then, now));
        if !repeated {
            state.updates.last_conflict = Some(now);
        }
        repeated
    };
    if repeated {
        sleep(THROTTLE).await;
    }
    Err(Failure::Api(409, format!("Conflict: {why}")))
}
