CREATE TABLE model_calls (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    run TEXT NOT NULL,
    input INTEGER NOT NULL DEFAULT 0,
    cached INTEGER NOT NULL DEFAULT 0,
    output INTEGER NOT NULL DEFAULT 0,
    cost INTEGER NOT NULL, -- millionths of a dollar; the worst case until the call is settled
    estimated INTEGER NOT NULL
);
CREATE INDEX model_calls_by_time ON model_calls (at, cost);
CREATE INDEX model_calls_by_run ON model_calls (run);
