ALTER TABLE answers ADD COLUMN note TEXT NOT NULL DEFAULT '';  -- what the worker wrote beside the answer
