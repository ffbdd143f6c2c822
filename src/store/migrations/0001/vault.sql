-- The checkboxes that are tasks, as they were last seen.
CREATE TABLE checkboxes (
    id INTEGER PRIMARY KEY,
    vault TEXT NOT NULL,
    path TEXT NOT NULL,
    checkbox TEXT NOT NULL,
    finding INTEGER UNIQUE,
    gone INTEGER NOT NULL,
    owed TEXT, -- 'now' or 'later', while the note has yet to get the finding's status
    problem TEXT -- until the owner has been told
);
CREATE INDEX checkboxes_by_note ON checkboxes (path, vault, gone);
CREATE INDEX checkboxes_unsettled ON checkboxes (id) WHERE coalesce(owed, problem) IS NOT NULL;
