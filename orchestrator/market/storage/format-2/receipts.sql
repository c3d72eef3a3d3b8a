-- What a requester leaves with a HIT, to rebuild its own records from. Workers never see it.
CREATE TABLE receipts (hit INTEGER PRIMARY KEY REFERENCES hits, receipt TEXT NOT NULL);
