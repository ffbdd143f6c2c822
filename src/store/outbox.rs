//! Every outgoing message, from the transaction that causes it until it has been accepted.

use chrono::TimeDelta;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::{Sql, Tx};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{FindingId, Notice, id_type, sql_as_json, sql_as_text};

id_type!(MessageId);

/// Where a message goes in the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Placement {
    New,
    /// In place of the card about the same run or approval, or new if there is none.
    Live,
    /// In place of the card about the same run or approval, or nowhere.
    Refresh,
    /// In place of the message with this number.
    Replace(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Waiting,
    /// Its request is under way. Found at start-up, it means that the outcome is unknown.
    Sending,
    Sent,
    /// Nothing was left to say, or a summary said it.
    Spared,
    /// It went out twice without an answer, so it has most likely arrived.
    Uncertain,
    /// It will never be accepted, or a restore held it.
    SetAside,
}

sql_as_json!(Placement);
sql_as_text!(State);

#[derive(Clone, Debug)]
pub struct Message {
    pub id: MessageId,
    /// The chat that it answers; none where Lodge speaks first, to the owner.
    pub chat: Option<i64>,
    pub notice: Notice,
    pub placement: Placement,
    pub created_at: Timestamp,
    pub state: State,
    /// How many parts of a long message have been accepted.
    pub parts_sent: usize,
    /// Its next part may have arrived already.
    pub may_repeat: bool,
    /// How often that part went out and no answer came.
    pub lost_answers: u32,
    pub problem: Option<String>,
}

/// Tells the owner something. It waits for the end of quiet hours, and a twin that is still waiting stands for both.
pub fn tell(tx: Tx<'_>, notice: &Notice, placement: Placement, now: Timestamp) -> Result<()> {
    let twin = "SELECT EXISTS (SELECT 1 FROM outbox WHERE state IN ('waiting', 'sending') AND state = 'waiting' \
        AND chat IS NULL AND notice = ? AND placement = ?)";
    if !notice.folds() && tx.value(twin, params![notice, placement])? {
        return Ok(());
    }
    push(tx, None, notice, placement, placement != Placement::Refresh, now)
}

/// Tells the owner something that they asked to hear at this time, quiet hours or not.
pub fn tell_now(tx: Tx<'_>, notice: &Notice, now: Timestamp) -> Result<()> {
    push(tx, None, notice, Placement::New, false, now)
}

/// Updates the card of something that no longer needs the owner. If that card has not gone out yet, it never does.
pub fn conclude(tx: Tx<'_>, notice: &Notice, now: Timestamp) -> Result<()> {
    let sql = "UPDATE outbox SET state = 'spared' WHERE state IN ('waiting', 'sending') AND state = 'waiting' \
        AND chat IS NULL AND notice = ?";
    tx.run(sql, [notice])?;
    tell(tx, notice, Placement::Refresh, now)
}

/// Frees a waiting notice from quiet hours.
pub fn hasten(tx: Tx<'_>, notice: &Notice) -> Result<()> {
    let sql = "UPDATE outbox SET waits_out_quiet = 0 WHERE state IN ('waiting', 'sending') AND notice = ?";
    tx.run(sql, [notice])?;
    spare_refreshes(tx, notice, MessageId::default())
}

/// Withdraws the waiting refreshes of a card, other than the message that stands for them.
pub fn spare_refreshes(tx: Tx<'_>, notice: &Notice, except: MessageId) -> Result<()> {
    let sql = "UPDATE outbox SET state = 'spared' WHERE state IN ('waiting', 'sending') AND state = 'waiting' \
        AND notice = ? AND placement = ? AND id != ?";
    tx.run(sql, params![notice, Placement::Refresh, except]).map(drop)
}

/// Withdraws the reminders of a finding that are still waiting, because a newer one stands for them.
pub fn withdraw_reminders(tx: Tx<'_>, finding: FindingId) -> Result<()> {
    let sql = "UPDATE outbox SET state = 'spared' WHERE state IN ('waiting', 'sending') AND state = 'waiting' \
        AND notice ->> '$.reminder.finding' = ?";
    tx.run(sql, [finding]).map(drop)
}

pub fn reply(tx: Tx<'_>, chat: i64, notice: &Notice, placement: Placement, now: Timestamp) -> Result<()> {
    push(tx, Some(chat), notice, placement, false, now)
}

fn push(
    tx: Tx<'_>,
    chat: Option<i64>,
    notice: &Notice,
    placement: Placement,
    waits: bool,
    now: Timestamp,
) -> Result<()> {
    let sql =
        "INSERT INTO outbox (chat, notice, placement, folds, waits_out_quiet, created_at) VALUES (?, ?, ?, ?, ?, ?)";
    tx.run(sql, params![chat, notice, placement, notice.folds() && placement == Placement::New, waits, now]).map(drop)
}

const SELECT: &str =
    "SELECT id, chat, notice, placement, created_at, state, parts_sent, may_repeat, lost_answers, problem FROM outbox";
/// The messages that may go now. `?1` says whether it is quiet, and `?2` whether there is an owner to tell.
const READY: &str = "state IN ('waiting', 'sending') AND NOT (?1 AND waits_out_quiet) AND (?2 OR chat IS NOT NULL)";

fn read(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        id: row.get(0)?,
        chat: row.get(1)?,
        notice: row.get(2)?,
        placement: row.get(3)?,
        created_at: row.get(4)?,
        state: row.get(5)?,
        parts_sent: row.get(6)?,
        may_repeat: row.get(7)?,
        lost_answers: row.get(8)?,
        problem: row.get(9)?,
    })
}

/// Which of the waiting messages may go.
#[derive(Clone, Copy, Debug)]
pub struct Readiness {
    pub quiet: bool,
    pub has_owner: bool,
}

/// The message to send next: one that is half sent, then answers, then the rest, each in order.
pub fn next(db: &Connection, ready: Readiness) -> Result<Option<Message>> {
    let sql =
        format!("{SELECT} INDEXED BY outbox_unsent WHERE {READY} ORDER BY parts_sent = 0, chat IS NULL, id LIMIT 1");
    db.first(&sql, (ready.quiet, ready.has_owner), read)
}

/// The untried messages for a chat that a summary could stand for.
pub fn foldable(db: &Connection, chat: i64, owner: Option<i64>, ready: Readiness) -> Result<Vec<Message>> {
    let sql = format!("{SELECT} WHERE {READY} AND folds AND state = 'waiting' AND coalesce(chat, ?4) = ?3 ORDER BY id");
    db.all(&sql, (ready.quiet, ready.has_owner, chat, owner), read)
}

/// What Lodge has said on its own since a message, sent or not, with what is still waiting from before.
pub fn told_since(db: &Connection, after: MessageId, quiet: bool) -> Result<Vec<Message>> {
    let sql = format!("{SELECT} WHERE id > ? AND chat IS NULL AND NOT (? AND waits_out_quiet) ORDER BY id");
    db.all(&sql, (after, quiet), read)
}

pub fn last_id(db: &Connection) -> Result<MessageId> {
    db.value("SELECT coalesce(max(id), 0) FROM outbox", [])
}

pub fn count_waiting(db: &Connection) -> Result<usize> {
    db.value("SELECT count(*) FROM outbox WHERE state IN ('waiting', 'sending')", [])
}

/// The messages that have not been delivered for certain, oldest first.
pub fn undelivered(db: &Connection) -> Result<Vec<Message>> {
    db.all(&format!("{SELECT} WHERE state NOT IN ('sent', 'spared') ORDER BY id"), [], read)
}

/// Writes back how far a message has come.
pub fn save(tx: Tx<'_>, message: &Message) -> Result<()> {
    let Message { id, notice, placement, state, parts_sent, may_repeat, lost_answers, problem, .. } = message;
    let sql = "UPDATE outbox SET notice = ?, placement = ?, state = ?, parts_sent = ?, may_repeat = ?, lost_answers = ?, \
        problem = ?, folds = folds AND ? WHERE id = ?";
    tx.run(sql, params![notice, placement, state, parts_sent, may_repeat, lost_answers, problem, notice.folds(), id])
        .map(drop)
}

pub fn set_state(tx: Tx<'_>, id: MessageId, state: State) -> Result<()> {
    tx.run("UPDATE outbox SET state = ? WHERE id = ?", (state, id)).map(drop)
}

/// Sets aside everything unsent, giving the reason. Returns how many.
pub fn hold_all(tx: Tx<'_>, reason: &str) -> Result<usize> {
    tx.run("UPDATE outbox SET state = 'set-aside', problem = ? WHERE state IN ('waiting', 'sending')", [reason])
}

/// Queues again what was set aside or is uncertain. Returns how many.
pub fn retry_all(tx: Tx<'_>) -> Result<usize> {
    tx.run("UPDATE outbox SET state = 'waiting', lost_answers = 0 WHERE state IN ('set-aside', 'uncertain')", [])
}

/// Gives up on what was set aside or is uncertain. Returns how many.
pub fn dismiss_all(tx: Tx<'_>) -> Result<usize> {
    tx.run("UPDATE outbox SET state = 'spared' WHERE state IN ('set-aside', 'uncertain')", [])
}

/// Forgets the messages that were dealt with more than a day ago.
pub fn prune(tx: Tx<'_>, now: Timestamp) -> Result<()> {
    tx.run("DELETE FROM outbox WHERE state IN ('sent', 'spared') AND created_at < ?", [now - TimeDelta::days(1)])
        .map(drop)
}
