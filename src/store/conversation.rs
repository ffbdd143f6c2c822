//! What a bot has to remember across restarts: handled updates, buttons, and what each message is about.

use chrono::TimeDelta;
use rusqlite::Connection;
use strum::{Display, EnumString};

use super::{Sql, Tx};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Subject, Tap, sql_as_text, text};

/// How many strangers are answered in a day. Anyone can write to a bot.
const STRANGERS_A_DAY: u32 = 100;

/// One bot's chat with one person.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub bot: i64,
    pub chat: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// The owner's message that a finding was captured from.
    Source,
    /// A card that is edited as its subject changes.
    Live,
    Card,
}

sql_as_text!(Role);

/// Records that an update is being handled, and says whether it is new. Numbers start again after a quiet week,
/// so `print` tells two updates with one number apart.
pub fn first_sight(tx: Tx<'_>, bot: i64, update: i64, print: &str, now: Timestamp) -> Result<bool> {
    Ok(tx.run("INSERT OR IGNORE INTO updates VALUES (?, ?, ?, ?)", (bot, update, print, now))? == 1)
}

/// Whether a stranger should get their one reply now.
pub fn greet_stranger(tx: Tx<'_>, bot: i64, user: i64, now: Timestamp) -> Result<bool> {
    let sql =
        "INSERT OR IGNORE INTO strangers SELECT ?1, ?2, ?3 WHERE (SELECT count(*) FROM strangers WHERE at > ?4) < ?5";
    Ok(tx.run(sql, (bot, user, now, now - TimeDelta::days(1), STRANGERS_A_DAY))? == 1)
}

/// Stores what a message's buttons do, and gives the data for each. It is random, so it cannot come to mean something else.
pub fn add_keyboard(tx: Tx<'_>, taps: &[&Tap], subject: Option<Subject>, now: Timestamp) -> Result<Vec<String>> {
    let token = text::random_token(8);
    if !taps.is_empty() {
        tx.run("INSERT INTO keyboards VALUES (?, ?, ?, ?)", (&token, serde_json::to_string(taps)?, subject, now))?;
    }
    Ok((0..taps.len()).map(|index| format!("{token}:{index}")).collect())
}

pub fn tap(db: &Connection, data: &str) -> Result<Option<Tap>> {
    let Some((token, Ok(index))) = data.split_once(':').map(|(token, index)| (token, index.parse::<u8>())) else {
        return Ok(None);
    };
    let tap = db.first("SELECT taps -> ? FROM keyboards WHERE token = ?", (index, token), |row| {
        row.get::<_, Option<String>>(0)
    })?;
    Ok(tap.flatten().and_then(|json| serde_json::from_str(&json).ok()))
}

/// What the card with this button is about. It is known even where the answer to sending the card was lost.
pub fn subject_of_button(db: &Connection, data: &str) -> Result<Option<Subject>> {
    let token = data.split(':').next().unwrap_or_default();
    Ok(db.first("SELECT subject FROM keyboards WHERE token = ?", [token], |row| row.get(0))?.flatten())
}

/// Records what a message is about now, which may be nothing.
pub fn set_subject(tx: Tx<'_>, room: Room, message: i32, subject: Option<Subject>, role: Role) -> Result<()> {
    match subject {
        Some(subject) => {
            tx.run("REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", (room.bot, room.chat, message, subject, role))
        }
        None => tx.run("DELETE FROM messages WHERE bot = ? AND chat = ? AND id = ?", (room.bot, room.chat, message)),
    }
    .map(drop)
}

pub fn subject(db: &Connection, room: Room, message: i32) -> Result<Option<(Subject, Role)>> {
    let sql = "SELECT subject, role FROM messages WHERE bot = ? AND chat = ? AND id = ?";
    db.first(sql, (room.bot, room.chat, message), |row| row.try_into())
}

/// The newest live card about something, as its chat and number, preferring this room's.
pub fn live_card(db: &Connection, room: Room, subject: Subject) -> Result<Option<(i64, i32)>> {
    let sql = "SELECT chat, id FROM messages INDEXED BY messages_by_subject WHERE subject = ? AND role = 'live' AND bot = ? \
        ORDER BY chat = ? DESC, id DESC LIMIT 1";
    db.first(sql, (subject, room.bot, room.chat), |row| row.try_into())
}

/// Forgets updates long after Telegram has, and buttons after a year.
pub fn prune(tx: Tx<'_>, now: Timestamp) -> Result<()> {
    tx.run("DELETE FROM updates WHERE at < ?", [now - TimeDelta::days(7)])?;
    tx.run("DELETE FROM keyboards WHERE at < ?", [now - TimeDelta::days(365)]).map(drop)
}
