CREATE TABLE projects (name TEXT PRIMARY KEY COLLATE NOCASE, project TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding INTEGER NOT NULL,
    status TEXT NOT NULL,
    plan TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    has_work INTEGER NOT NULL, -- derived, like the next
    unfinished INTEGER NOT NULL
);
CREATE INDEX runs_by_finding ON runs (finding);
CREATE INDEX runs_unfinished ON runs (finding) WHERE unfinished;
CREATE INDEX runs_shared ON runs (id) WHERE json_array_length(plan, '$.others') > 0;
CREATE INDEX runs_with_work ON runs (id) WHERE has_work;

CREATE TABLE run_events (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    output TEXT NOT NULL
);
CREATE INDEX run_events_by_run ON run_events (run);
