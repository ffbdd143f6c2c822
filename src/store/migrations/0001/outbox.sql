CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat INTEGER, -- NULL for the owner, where Lodge speaks first
    notice TEXT NOT NULL,
    placement TEXT NOT NULL,
    folds INTEGER NOT NULL,
    waits_out_quiet INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    parts_sent INTEGER NOT NULL DEFAULT 0,
    may_repeat INTEGER NOT NULL DEFAULT 0,
    lost_answers INTEGER NOT NULL DEFAULT 0,
    problem TEXT
);
CREATE INDEX outbox_unsent ON outbox (id) WHERE state IN ('waiting', 'sending');

CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    axis TEXT NOT NULL,
    host TEXT NOT NULL,
    purpose TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    allowed INTEGER NOT NULL
);
