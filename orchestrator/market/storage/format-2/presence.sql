-- When each worker last had a page open, or was given a new link.
ALTER TABLE workers ADD COLUMN seen_at REAL NOT NULL DEFAULT 0;
