-- The very text that a recruiter's worker agreed to on this visit, and when.
ALTER TABLE visits ADD COLUMN consent TEXT;
ALTER TABLE visits ADD COLUMN consented_at REAL;
