CREATE TABLE incidents (finding INTEGER PRIMARY KEY, is_open INTEGER NOT NULL, has_work INTEGER NOT NULL, incident TEXT NOT NULL);
CREATE TABLE incident_entries (finding INTEGER, number INTEGER, entry TEXT NOT NULL, PRIMARY KEY (finding, number)) WITHOUT ROWID;
