-- What lets the data change under a campaign.

CREATE TABLE origins (  -- see jobs/editions.py
    field TEXT PRIMARY KEY REFERENCES questions,
    edition TEXT NOT NULL,
    wording TEXT NOT NULL,
    content TEXT NOT NULL
);

CREATE TABLE inventories (  -- each data table as the last tick saw it. The blobs hold 8 bytes for each row
    setting TEXT PRIMARY KEY,
    columns TEXT NOT NULL,  -- JSON: those that `digests` cover
    ids BLOB NOT NULL,
    digests BLOB NOT NULL,
    former_ids BLOB NOT NULL
);

-- Format 1 kept no origins. They are filled in when the campaign is next opened on its own data.
INSERT INTO notes SELECT 'lacks_origins', 'true' FROM notes WHERE name = 'round' AND value != '0';
