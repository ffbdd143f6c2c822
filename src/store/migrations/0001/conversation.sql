CREATE TABLE updates (bot INTEGER, id INTEGER, print TEXT, at INTEGER NOT NULL, PRIMARY KEY (bot, id, print)) WITHOUT ROWID;

CREATE TABLE keyboards (token TEXT PRIMARY KEY, taps TEXT NOT NULL, subject TEXT, at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE messages (
    bot INTEGER,
    chat INTEGER,
    id INTEGER,
    subject TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (bot, chat, id)
) WITHOUT ROWID;
CREATE INDEX messages_by_subject ON messages (subject, role) WHERE role = 'live';

CREATE TABLE strangers (bot INTEGER, user INTEGER, at INTEGER NOT NULL, PRIMARY KEY (bot, user)) WITHOUT ROWID;

CREATE TABLE errands (id INTEGER PRIMARY KEY, chat INTEGER NOT NULL, errand TEXT NOT NULL, attempts INTEGER NOT NULL);
