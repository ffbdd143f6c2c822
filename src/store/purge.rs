//! Erasing for good: the one exception to history being append-only.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::outbox::MessageId;
use super::{Journal, Sql, Store, Tx, findings};
use crate::error::{Error, Result};
use crate::model::{FindingId, Notice, Sensitivity, Subject};

/// The findings with all their subtasks.
pub fn with_subtasks(db: &Connection, mut open: Vec<FindingId>) -> Result<BTreeSet<FindingId>> {
    let mut all = BTreeSet::new();
    while let Some(id) = open.pop() {
        if all.insert(id) {
            open.extend(findings::subtasks(db, id)?.iter().map(|subtask| subtask.id));
        }
    }
    Ok(all)
}

/// Deletes findings with all that may quote them. A table that has a `finding` column loses its rows about them.
pub fn findings(journal: &Journal<'_>, ids: &BTreeSet<FindingId>) -> Result<()> {
    let (tx, list) = (journal.tx, serde_json::to_string(ids)?);
    let among = "IN (SELECT value FROM json_each(?))";
    let linked = format!(
        "SELECT blocked FROM blocks WHERE blocker {among} UNION SELECT blocker FROM blocks WHERE blocked {among}"
    );
    let neighbours: Vec<FindingId> = tx.all(&linked, [&list, &list], |row| row.get(0))?;
    tx.run(&format!("DELETE FROM blocks WHERE blocker {among} OR blocked {among}"), [&list, &list])?;
    for id in neighbours.into_iter().filter(|id| !ids.contains(id)) {
        journal.without_undo().change(id, "unblocked", |finding| {
            finding.details.blocked_by.retain(|blocker| !ids.contains(blocker));
            Ok(())
        })?;
        journal.refresh(id)?;
    }

    // A run on several findings quotes them all, so it goes with any of them.
    let shared = "UPDATE runs SET finding = other.value ->> 'finding' FROM runs r, json_each(r.plan, '$.others') other \
        WHERE r.id = runs.id AND other.value ->> 'finding'";
    tx.run(&format!("{shared} {among}"), [&list])?;
    let mut subjects: Vec<Subject> = ids.iter().copied().map(Subject::Finding).collect();
    let of = |table: &str| format!("SELECT id FROM {table} WHERE finding {among}");
    subjects.extend(tx.all(&of("approvals"), [&list], |row| row.get(0).map(Subject::Approval))?);
    subjects.extend(tx.all(&of("runs"), [&list], |row| row.get(0).map(Subject::Run))?);
    // A fleet and its approvals quote the tasks of its children.
    let fleets = format!(
        "SELECT finding FROM fleets, json_tree(progress) WHERE path LIKE '%.runs' AND atom IN ({})",
        of("runs")
    );
    let quoting = format!("DELETE FROM approvals WHERE finding IN ({fleets}) RETURNING id");
    subjects.extend(tx.all(&quoting, [&list], |row| row.get(0).map(Subject::Approval))?);
    tx.run(&format!("DELETE FROM fleets WHERE finding IN ({fleets})"), [&list])?;
    let in_plan = format!(
        "EXISTS (SELECT 1 FROM json_tree(action) WHERE (key = 'finding' OR path = '$.call.findings') AND atom {among})"
    );
    let plans = format!("DELETE FROM approvals WHERE {in_plan} RETURNING id");
    subjects.extend(tx.all(&plans, [&list], |row| row.get(0).map(Subject::Approval))?);
    tx.run(&format!("UPDATE calendar_blocks SET block = json_set(block, '$.title', '') WHERE task {among}"), [&list])?;
    messages(tx, &subjects)?;

    tx.run(&format!("DELETE FROM run_events WHERE run IN ({})", of("runs")), [&list])?;
    let tables = "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c \
        WHERE t.type = 'table' AND c.name = 'finding'";
    for table in tx.all(tables, [], |row| row.get::<_, String>(0))? {
        tx.run(&format!("DELETE FROM \"{table}\" WHERE finding {among}"), [&list])?;
    }
    tx.run(&format!("DELETE FROM findings WHERE id {among}"), [&list]).map(drop)
}

/// Deletes every message that has gone out, since any may echo what the owner typed. Says whether there were any.
pub fn sent_messages(db: &Connection) -> Result<bool> {
    Ok(db.run("DELETE FROM outbox WHERE state IN ('sent', 'spared')", [])? > 0)
}

/// Deletes those, and the unsent ones about these subjects.
fn messages(tx: Tx<'_>, subjects: &[Subject]) -> Result<()> {
    sent_messages(&tx)?;
    for (id, notice) in tx.all("SELECT id, notice FROM outbox", [], |row| <(MessageId, Notice)>::try_from(row))? {
        let (subject, private) = match &notice {
            Notice::Card(card) | Notice::Answer(_, card) => (card.subject, card.sensitivity == Sensitivity::Private),
            Notice::Captured { finding, .. } | Notice::Reminder { finding, .. } | Notice::Trouble(finding) => {
                (Some(Subject::Finding(*finding)), false)
            }
            Notice::PrivateMessage(_) => (None, true),
            Notice::Asked(run) => (Some(Subject::Run(*run)), false),
            Notice::Plan(approval) => (Some(Subject::Approval(*approval)), false),
            other => (other.live_subject(), false),
        };
        if private || subject.is_some_and(|subject| subjects.contains(&subject)) {
            tx.run("DELETE FROM outbox WHERE id = ?", [id])?;
        }
    }
    subjects.iter().try_for_each(|subject| tx.run("DELETE FROM messages WHERE subject = ?", [subject]).map(drop))
}

/// Deletes the buttons and the queued errands that carry an errand of one of these kinds.
pub fn errands(tx: Tx<'_>, kinds: &[&str]) -> Result<()> {
    for kind in kinds.iter().map(|kind| format!("{{\"{kind}\":")) {
        tx.run("DELETE FROM keyboards WHERE instr(taps, ?)", [&kind])?;
        tx.run("DELETE FROM errands WHERE instr(errand, ?)", [&kind])?;
        tx.run("DELETE FROM outbox WHERE instr(notice, ?)", [&kind])?;
    }
    Ok(())
}

/// Deletes the messages that hold these words, by themselves or also `among_others`. Says whether there were any.
pub fn messages_quoting(db: &Connection, words: &str, among_others: bool) -> Result<bool> {
    let quoted = serde_json::to_string(words)?;
    let wanted = if among_others { &quoted[1..quoted.len() - 1] } else { &quoted };
    Ok(db.run("DELETE FROM outbox WHERE instr(notice, ?)", [wanted])? > 0)
}

/// Deletes every row of a database.
pub fn everything(store: &Store) -> Result<()> {
    store.write(|tx| {
        let tables =
            tx.all("SELECT name FROM sqlite_schema WHERE type = 'table'", [], |row| row.get::<_, String>(0))?;
        tables.iter().try_for_each(|table| tx.run(&format!("DELETE FROM \"{table}\""), []).map(drop))
    })
}

/// Writes a database anew and empties its log, so that no free page keeps what was deleted.
pub fn scrub(store: &Store) -> Result<()> {
    store.execute_batch("VACUUM")?;
    if store.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", [])? {
        return Err(Error::failed("Another program is reading the database, so its log still holds what was erased.")
            .hint("Close that program, then run the command again."));
    }
    Ok(())
}
