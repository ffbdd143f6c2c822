CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL,
    name TEXT NOT NULL,
    private INTEGER NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (kind, name)
);

-- It is given terms between spaces, so its own tokenizer has nothing left to decide.
CREATE VIRTUAL TABLE terms USING fts5(title, text, facets, content = '', contentless_delete = 1, tokenize = 'ascii');
-- A bulk load that fits in memory is written once instead of merged again and again.
INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000);

-- The words that are longer than their terms, so that `insuran*` finds `insur`.
CREATE TABLE stems (word TEXT PRIMARY KEY, term TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE totals (kind INTEGER PRIMARY KEY, documents INTEGER NOT NULL, words REAL NOT NULL, serial INTEGER NOT NULL);
