-- Rows are only ever added, so a label that is corrected or undone stays on record.

CREATE TABLE questions (
    ref TEXT PRIMARY KEY,  -- its name in sheets and on the page: random, and nothing that Excel would rewrite
    frame TEXT NOT NULL,  -- the sampling frame: a digest of the data, and of what is asked about it
    key TEXT NOT NULL,
    seconds REAL NOT NULL,
    detail TEXT NOT NULL,
    seen TEXT NOT NULL,  -- a digest of what its card shows
    UNIQUE (frame, key)
);

CREATE TABLE draws (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL UNIQUE REFERENCES questions,
    run TEXT NOT NULL,  -- whose answers it was drawn on
    heard INTEGER NOT NULL,  -- how many of those there were
    numbers TEXT NOT NULL  -- JSON: its chance, and the rest of the Draw
);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL REFERENCES questions,
    value TEXT,  -- JSON; NULL takes the label back
    after_draw INTEGER NOT NULL,
    at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
