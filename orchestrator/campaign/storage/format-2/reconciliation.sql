-- What holds a campaign's books against the marketplace's record.

-- Room in `budget` beyond the owner's, so that the ledger can record what the marketplace has already sold.
ALTER TABLE account ADD overdraft INTEGER NOT NULL DEFAULT 0;

CREATE TABLE lost_assignments (assignment_id TEXT PRIMARY KEY);  -- in our books, and no longer in the marketplace's
