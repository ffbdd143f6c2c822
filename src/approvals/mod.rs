//! The one gate before an action: an approval means exactly what it showed, once.
//!
//! `A` is the action. What it means is the business of `ops`, which queues it in the transaction that decides it.

mod preview;

use chrono::TimeDelta;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use sha2::{Digest, Sha256};
use strum::{Display, EnumString};

pub use preview::{Line, Preview, visible};

use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Actor, ApprovalId, FindingId, Notice, RunId, sql_as_text};
use crate::store::{Sql, Tx, outbox};

const LIFETIME: TimeDelta = TimeDelta::days(7);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Pending,
    Approved,
    Rejected,
    /// The owner asked for something else, which has an approval of its own.
    Adjusted,
    /// What would happen is no longer what it showed.
    Outdated,
    Expired,
    /// It came back from a backup, so it may have been decided since.
    Void,
}

sql_as_text!(Status);

#[derive(Clone, Debug)]
pub struct Approval<A> {
    pub id: ApprovalId,
    /// None for a plan of the calendar, which is about many.
    pub finding: Option<FindingId>,
    /// The run that it is about, or that it started.
    pub run: Option<RunId>,
    pub action: A,
    hash: String,
    pub preview: Preview,
    pub expires_at: Timestamp,
    /// As stored: see [`Approval::status_at`].
    pub status: Status,
    /// What the owner said in rejecting it.
    pub feedback: Option<String>,
    /// The approval that took its place.
    pub successor: Option<ApprovalId>,
}

/// An action to put to the owner.
#[derive(Clone, Debug)]
pub struct Question<A> {
    pub finding: Option<FindingId>,
    pub run: Option<RunId>,
    pub action: A,
    pub preview: Preview,
}

impl<A: Serialize> Approval<A> {
    /// An approval expires when its time comes, whether or not anything was running then.
    pub fn status_at(&self, now: Timestamp) -> Status {
        if self.status == Status::Pending && now >= self.expires_at { Status::Expired } else { self.status }
    }

    /// Whether this is the very action that it showed.
    pub fn covers(&self, action: &A) -> Result<bool> {
        Ok(self.hash == hash(&serde_json::to_string(action)?))
    }

    /// Refuses an approval that can no longer act, saying why.
    pub fn require_pending(&self, now: Timestamp) -> Result<()> {
        let why = match self.status_at(now) {
            Status::Pending => return Ok(()),
            status @ (Status::Approved | Status::Rejected | Status::Adjusted) => {
                format!("is already decided: it was {status}")
            }
            Status::Outdated => "is outdated, so nothing was done".into(),
            Status::Expired => "has expired, so nothing was done".into(),
            Status::Void => "is void, as it came back from a backup".into(),
        };
        let hint = match (self.successor, self.run, self.status) {
            (Some(next), ..) => format!("Approval {next} took its place."),
            (_, Some(run), Status::Approved | Status::Rejected) => format!("`lodge runs show {run}` shows its run."),
            (_, Some(run), _) => format!("`lodge runs merge {run}` asks again."),
            _ => self
                .finding
                .map_or("Repeat the command that asked for it.".into(), |id| format!("`lodge do {id}` asks again.")),
        };
        Err(Error::refused(format!("Approval {} {why}.", self.id)).hint(hint))
    }

    /// Records the one decision that it can have, along with its run, feedback and successor, and updates its card.
    pub fn decide(&mut self, tx: Tx<'_>, status: Status, by: &Actor, now: Timestamp) -> Result<()> {
        if matches!(status, Status::Approved | Status::Rejected | Status::Adjusted) {
            by.require_owner("decide an approval")?;
            self.require_pending(now)?;
        }
        let sql = "UPDATE approvals SET status = ?, decided_by = ?, decided_at = ?, run = ?, feedback = ?, successor = ? \
            WHERE id = ? AND status = 'pending'";
        if tx.run(sql, params![status, by.to_string(), now, self.run, self.feedback, self.successor, self.id])? == 0 {
            return Err(Error::refused(format!("Approval {} is already decided.", self.id)));
        }
        self.status = status;
        outbox::conclude(tx, &Notice::Approval(self.id), now)
    }
}

fn hash(action: &str) -> String {
    hex::encode(Sha256::digest(action))
}

/// Stores a question. Showing it is up to the caller, who knows whether the owner is already looking.
pub fn request<A: Serialize + FromSql>(
    tx: Tx<'_>,
    question: &Question<A>,
    by: &Actor,
    now: Timestamp,
) -> Result<Approval<A>> {
    let Question { finding, run, action, preview } = question;
    let action = serde_json::to_string(action)?;
    let expires_at = (now + LIFETIME).whole_seconds();
    let sql = "INSERT INTO approvals (finding, run, action, hash, preview, asked_by, asked_at, expires_at) \
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    tx.run(sql, params![finding, run, action, hash(&action), preview, by.to_string(), now, expires_at])?;
    get(&tx, ApprovalId(tx.last_insert_rowid()))
}

const SELECT: &str =
    "SELECT id, finding, run, action, hash, preview, expires_at, status, feedback, successor FROM approvals";

fn read<A: FromSql>(row: &Row) -> rusqlite::Result<Approval<A>> {
    Ok(Approval {
        id: row.get(0)?,
        finding: row.get(1)?,
        run: row.get(2)?,
        action: row.get(3)?,
        hash: row.get(4)?,
        preview: row.get(5)?,
        expires_at: row.get(6)?,
        status: row.get(7)?,
        feedback: row.get(8)?,
        successor: row.get(9)?,
    })
}

pub fn get<A: FromSql>(db: &Connection, id: ApprovalId) -> Result<Approval<A>> {
    db.first(&format!("{SELECT} WHERE id = ?"), [id], read)?.ok_or_else(|| {
        Error::not_found(format!("There is no approval {id}.")).hint("`lodge list-approvals` shows the pending ones.")
    })
}

/// Those without a stored decision, oldest first: about one finding, or all. Some may have expired.
pub fn undecided<A: FromSql>(db: &Connection, finding: Option<FindingId>) -> Result<Vec<Approval<A>>> {
    let sql = format!("{SELECT} WHERE status = 'pending' AND (?1 IS NULL OR finding = ?1) ORDER BY id");
    db.all(&sql, [finding], read)
}

/// All whose action is this variant, whatever became of them.
pub fn of_variant<A: FromSql>(db: &Connection, variant: &str) -> Result<Vec<Approval<A>>> {
    db.all(&format!("{SELECT} WHERE (SELECT key FROM json_each(action)) = ? COLLATE NOCASE"), [variant], read)
}

/// Who asked for an approval and who decided it.
#[derive(Clone, Debug)]
pub struct Decision {
    pub id: ApprovalId,
    /// The name of its action's variant.
    pub action: String,
    pub asked_by: String,
    pub asked_at: Timestamp,
    pub status: Status,
    pub decided_by: Option<String>,
    pub feedback: Option<String>,
}

/// Those that started a run or are about it, and those that they took the place of. Oldest first.
pub fn of_run(db: &Connection, run: RunId) -> Result<Vec<Decision>> {
    let sql = "WITH RECURSIVE chain (id) AS (SELECT id FROM approvals WHERE run = ? \
            UNION SELECT a.id FROM approvals a JOIN chain ON a.successor = chain.id) \
        SELECT id, (SELECT key FROM json_each(action)), asked_by, asked_at, status, decided_by, feedback \
        FROM approvals WHERE id IN chain ORDER BY id";
    db.all(sql, [run], |row| {
        let (id, action, asked_by, asked_at, status, decided_by, feedback) = row.try_into()?;
        Ok(Decision { id, action, asked_by, asked_at, status, decided_by, feedback })
    })
}

/// The findings of those without a stored decision.
pub fn findings(db: &Connection) -> Result<Vec<FindingId>> {
    db.all("SELECT finding FROM approvals WHERE status = 'pending' AND finding IS NOT NULL", [], |row| row.get(0))
}

/// Those whose time has passed and whose expiry has not been stored.
pub fn overdue<A: FromSql>(db: &Connection, now: Timestamp) -> Result<Vec<Approval<A>>> {
    db.all(&format!("{SELECT} WHERE status = 'pending' AND expires_at <= ? ORDER BY id"), [now], read)
}

/// Marks a granted approval as outdated, where the last check before acting has found it so.
pub fn retract(tx: Tx<'_>, id: ApprovalId, successor: Option<ApprovalId>, now: Timestamp) -> Result<()> {
    tx.run(
        "UPDATE approvals SET status = 'outdated', successor = ? WHERE id = ? AND status = 'approved'",
        (successor, id),
    )?;
    outbox::conclude(tx, &Notice::Approval(id), now)
}

/// Makes every undecided approval void. Returns how many.
pub fn void_all(tx: Tx<'_>, now: Timestamp) -> Result<usize> {
    tx.run("UPDATE approvals SET status = 'void', decided_at = ? WHERE status = 'pending'", [now])
}
