CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL COLLATE NOCASE,
    key TEXT NOT NULL,
    memory TEXT NOT NULL
);
CREATE INDEX memories_by_key ON memories (scope, key);

-- Hashes of what has been distilled or imported, so that an erased lesson stays erased.
CREATE TABLE digested (source TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    updated_at INTEGER NOT NULL,
    heading TEXT NOT NULL,
    state TEXT NOT NULL
);

CREATE TABLE answers (
    key INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE
);

CREATE TABLE deeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    deed TEXT NOT NULL
);

CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
