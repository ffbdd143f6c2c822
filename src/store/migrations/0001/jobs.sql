CREATE TABLE jobs (
    name TEXT PRIMARY KEY,
    timetable TEXT NOT NULL, -- the cron expression and zone that `through` belongs to
    through INTEGER NOT NULL, -- occurrences up to here have been claimed
    paused INTEGER -- NULL leaves it to the job's file
) WITHOUT ROWID;

CREATE TABLE occurrences (
    id INTEGER PRIMARY KEY,
    job TEXT NOT NULL,
    slot INTEGER, -- NULL for one run by hand
    status TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    at INTEGER NOT NULL,
    note TEXT,
    UNIQUE (job, slot)
);
