-- A row is one version of a statement. `revision` is above all others' whenever the row changes.
CREATE TABLE facts (
    id TEXT PRIMARY KEY, scope TEXT NOT NULL, subject TEXT NOT NULL, predicate TEXT NOT NULL, value TEXT NOT NULL,
    confidence REAL NOT NULL, source_run_id TEXT, note TEXT, private INTEGER NOT NULL,
    t_valid INTEGER NOT NULL, t_invalid INTEGER, t_created INTEGER NOT NULL, t_invalidated INTEGER,
    revision INTEGER NOT NULL UNIQUE
);
CREATE INDEX facts_by_key ON facts (scope, subject, predicate, t_created);
