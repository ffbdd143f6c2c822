CREATE TABLE judgements (id INTEGER PRIMARY KEY, question TEXT NOT NULL, model TEXT NOT NULL, answer TEXT NOT NULL);
-- Only erasing a finding shortens history. A model's words about any other finding may quote it.
CREATE TRIGGER judgements_forget AFTER DELETE ON history BEGIN DELETE FROM judgements; END;
