-- JPEGs that tasks and tests show, by the name that the requester gave each.
CREATE TABLE images (name TEXT PRIMARY KEY, jpeg BLOB NOT NULL);
