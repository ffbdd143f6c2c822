CREATE TABLE research_sources (job TEXT, source TEXT, state TEXT NOT NULL, PRIMARY KEY (job, source));

CREATE TABLE research_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    story INTEGER NOT NULL, -- the same in every job that has it
    source TEXT NOT NULL,
    title TEXT NOT NULL,
    url TEXT,
    text TEXT NOT NULL,
    published INTEGER,
    found_at INTEGER NOT NULL,
    liked INTEGER,
    saved TEXT,
    task INTEGER
);
CREATE INDEX research_items_by_job ON research_items (job);
CREATE INDEX research_items_by_story ON research_items (story);

CREATE TABLE research_seen (key INTEGER PRIMARY KEY, item INTEGER NOT NULL);

CREATE TABLE research_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    at INTEGER NOT NULL,
    through INTEGER NOT NULL, -- the job's items up to this one belong to this run or an earlier one
    news INTEGER NOT NULL,
    digested INTEGER NOT NULL,
    report TEXT NOT NULL
);

CREATE TABLE research_digests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    shown INTEGER NOT NULL,
    sections TEXT NOT NULL,
    items TEXT NOT NULL
);
