CREATE TABLE calendar_blocks (
    target TEXT,
    uid TEXT,
    task INTEGER, -- a finding; the row outlives its purge, so that the event can still be removed
    block TEXT NOT NULL, -- as Lodge last wrote it
    state TEXT NOT NULL,
    PRIMARY KEY (target, uid)
) WITHOUT ROWID;
