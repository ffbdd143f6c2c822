CREATE TABLE findings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT,
    domain TEXT NOT NULL,
    title TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    severity INTEGER NOT NULL,
    tags TEXT NOT NULL,
    evidence TEXT NOT NULL,
    surfaced_at INTEGER NOT NULL,
    due INTEGER, -- a whole day is its midnight in UTC
    flags INTEGER NOT NULL,
    estimate INTEGER,
    closed_at INTEGER,
    reminded_through INTEGER NOT NULL,
    details TEXT,
    -- The rest is derived on every write, for the indexes.
    touched_at INTEGER NOT NULL,
    hidden_until INTEGER NOT NULL,
    alarm_at INTEGER,
    parent INTEGER,
    likeness INTEGER,
    tier INTEGER,
    blockers INTEGER NOT NULL,
    dependents INTEGER NOT NULL
);
CREATE UNIQUE INDEX findings_by_key ON findings (key) WHERE key IS NOT NULL;
CREATE INDEX findings_by_alarm ON findings (alarm_at) WHERE alarm_at IS NOT NULL;
CREATE INDEX findings_by_parent ON findings (parent) WHERE parent IS NOT NULL;
CREATE INDEX findings_by_likeness ON findings (likeness) WHERE likeness IS NOT NULL;
CREATE INDEX findings_by_series ON findings (details ->> 'series') WHERE details ->> 'series' IS NOT NULL;
CREATE INDEX findings_by_closing ON findings (closed_at, status) WHERE closed_at IS NOT NULL;
CREATE INDEX findings_by_tier
    ON findings (tier, due, flags, hidden_until, surfaced_at, estimate, blockers, dependents, domain, tags)
    WHERE tier IS NOT NULL;

CREATE TABLE blocks (blocker INTEGER, blocked INTEGER, PRIMARY KEY (blocker, blocked)) WITHOUT ROWID;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    finding INTEGER NOT NULL,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    verb TEXT NOT NULL,
    note TEXT,
    changes TEXT, -- {"field": [before, after]}, or NULL where the finding was made
    action INTEGER -- shared by the rows of one action of the owner's, for as long as it can be undone
);
CREATE INDEX history_by_finding ON history (finding);
CREATE INDEX history_by_action ON history (action) WHERE action IS NOT NULL;
