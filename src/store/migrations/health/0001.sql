CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    metric TEXT NOT NULL,
    source TEXT NOT NULL,
    unit TEXT NOT NULL,
    UNIQUE (metric, source)
);

-- The samples of one series that begin on one UTC day, packed and in order.
CREATE TABLE blocks (series INTEGER NOT NULL, day INTEGER NOT NULL, samples BLOB NOT NULL, UNIQUE (series, day));

-- What each record of a service has contributed, so that a later version can take its place.
CREATE TABLE origins (origin TEXT PRIMARY KEY, samples TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE workouts (
    start INTEGER,
    finish INTEGER,
    source TEXT,
    activity TEXT,
    minutes REAL NOT NULL,
    km REAL,
    kcal REAL,
    origin TEXT,
    PRIMARY KEY (start, finish, source, activity)
) WITHOUT ROWID;
CREATE INDEX workouts_by_origin ON workouts (origin) WHERE origin IS NOT NULL;

CREATE TABLE labs (identity TEXT NOT NULL UNIQUE, day TEXT NOT NULL, result TEXT NOT NULL);

CREATE TABLE doses (
    id INTEGER PRIMARY KEY,
    supplement TEXT NOT NULL, -- the name, folded
    name TEXT NOT NULL,
    dose TEXT,
    since INTEGER NOT NULL,
    until INTEGER
);

-- Which finding stands for what the review saw about a topic on a day.
CREATE TABLE raised (topic TEXT, day TEXT, finding_key TEXT NOT NULL, PRIMARY KEY (topic, day)) WITHOUT ROWID;

CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
