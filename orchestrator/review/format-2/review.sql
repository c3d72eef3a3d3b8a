-- Draws and labels are only ever added, so a label that is corrected or undone stays on record.

CREATE TABLE questions (
    ref TEXT PRIMARY KEY,  -- its name in sheets and on the page: random, and nothing that Excel would rewrite
    frame TEXT NOT NULL,  -- the sampling frame: a digest of the settings that say what can be drawn
    key TEXT NOT NULL,
    seconds REAL NOT NULL,
    detail TEXT NOT NULL,
    seen TEXT NOT NULL,  -- a digest of what its card shows
    edition TEXT NOT NULL,  -- these three as in jobs/editions.py
    wording TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX questions_by_key ON questions (key);

CREATE TABLE wordings (wording TEXT PRIMARY KEY, classes TEXT NOT NULL);  -- JSON. The last row is the latest

CREATE TABLE populations (  -- the rows that there were when something was drawn
    edition TEXT PRIMARY KEY,
    contents BLOB NOT NULL  -- a line for each, compressed
);

CREATE TABLE draws (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL UNIQUE REFERENCES questions,
    run TEXT NOT NULL,  -- whose answers it was drawn on
    heard INTEGER NOT NULL,  -- how many of those there were
    chance REAL NOT NULL,  -- that one draw of its batch picks it
    batch INTEGER NOT NULL  -- the id after which its batch began
);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    ref TEXT NOT NULL REFERENCES questions,
    value TEXT,  -- JSON; NULL takes the label back
    after_draw INTEGER NOT NULL,
    at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
