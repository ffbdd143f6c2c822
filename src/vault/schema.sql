CREATE TABLE notes (
    vault TEXT,
    path TEXT,
    stamp INTEGER NOT NULL,
    digest INTEGER, -- of its bytes, or NULL if it is not indexed
    problem TEXT,
    PRIMARY KEY (vault, path)
) WITHOUT ROWID;

CREATE TABLE outlines (vault TEXT, path TEXT, outline TEXT NOT NULL, tasks TEXT NOT NULL, PRIMARY KEY (vault, path));

CREATE TABLE scans (vault TEXT PRIMARY KEY, scan TEXT NOT NULL);

CREATE TABLE attachments (vault TEXT PRIMARY KEY, paths TEXT NOT NULL);
