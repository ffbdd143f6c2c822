CREATE TABLE calendar_blocks (
    target TEXT,
    uid TEXT,
    finding INTEGER,
    block TEXT NOT NULL, -- as Lodge last wrote it
    state TEXT NOT NULL,
    PRIMARY KEY (target, uid)
) WITHOUT ROWID;
