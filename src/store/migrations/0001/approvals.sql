CREATE TABLE approvals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding INTEGER, -- NULL for a plan, which is about many
    run INTEGER, -- the one that it is about, or that it started
    action TEXT NOT NULL,
    hash TEXT NOT NULL,
    preview TEXT NOT NULL,
    asked_by TEXT NOT NULL,
    asked_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    decided_by TEXT,
    decided_at INTEGER,
    feedback TEXT,
    successor INTEGER
);
CREATE INDEX approvals_undecided ON approvals (id) WHERE status = 'pending';
