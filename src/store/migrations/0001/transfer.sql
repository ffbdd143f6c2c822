-- Which finding here stands for one without a key from another home, so that it arrives only once.
CREATE TABLE arrivals (
    number INTEGER,
    surfaced_at INTEGER,
    finding INTEGER,
    PRIMARY KEY (number, surfaced_at, finding)
) WITHOUT ROWID;
