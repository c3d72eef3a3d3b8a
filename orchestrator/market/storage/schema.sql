-- Times are seconds since the epoch, and amounts are cents. A `number` gives order; an `id` is public.

CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE tokens (
    operation TEXT, token TEXT, hit_id TEXT, used_at REAL NOT NULL, PRIMARY KEY (operation, token)
) WITHOUT ROWID;

CREATE TABLE hit_types (
    type_id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    keywords TEXT NOT NULL,
    reward INTEGER NOT NULL,
    duration INTEGER NOT NULL,
    approval_delay INTEGER NOT NULL,
    requirements TEXT NOT NULL  -- JSON, as the API spells them
);

CREATE TABLE hits (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type_id TEXT NOT NULL REFERENCES hit_types,
    slots INTEGER NOT NULL,
    fee INTEGER NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    annotation TEXT,
    external_url TEXT,
    frame_height INTEGER NOT NULL,
    expected_seconds REAL,
    paid_elsewhere INTEGER NOT NULL,
    pool TEXT NOT NULL,  -- empty: for the market's own workers
    allowance TEXT,
    allowance_uses INTEGER,
    allowance_limit INTEGER,
    held INTEGER NOT NULL DEFAULT 0,
    submitted INTEGER NOT NULL DEFAULT 0,  -- and not yet reviewed
    reviewed INTEGER NOT NULL DEFAULT 0,
    expired INTEGER NOT NULL DEFAULT 0,
    parked INTEGER NOT NULL DEFAULT 0,
    disposed INTEGER NOT NULL DEFAULT 0,
    free INTEGER AS (slots - held - submitted - reviewed) CHECK (free >= 0),
    payable INTEGER AS (held + submitted + IIF(expired, 0, free)),  -- slots that may yet cost money
    status TEXT AS (CASE
        WHEN disposed THEN 'Disposed'
        WHEN free AND NOT expired THEN 'Assignable'
        WHEN held THEN 'Unassignable'
        WHEN parked THEN 'Reviewing'
        ELSE 'Reviewable' END)
);
CREATE INDEX hits_on_offer ON hits (pool, type_id, number) WHERE status = 'Assignable';
CREATE INDEX hits_to_expire ON hits (expires_at) WHERE expired = 0;
CREATE INDEX hits_payable ON hits (number) WHERE payable > 0;

CREATE VIEW typed_hits AS SELECT * FROM hits JOIN hit_types USING (type_id);

CREATE TABLE questions (hit INTEGER PRIMARY KEY REFERENCES hits, deflated_xml BLOB NOT NULL);

CREATE TABLE exclusion_keys (hit INTEGER REFERENCES hits, key TEXT, PRIMARY KEY (hit, key)) WITHOUT ROWID;

CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,  -- the name without regard to letter case
    self_named INTEGER NOT NULL DEFAULT 0,  -- joined by the open link, so the name is only their claim
    token TEXT UNIQUE,  -- the secret in their link; NULL once revoked, and for a recruiter's workers
    locale TEXT,  -- such as US or US-NY
    consent TEXT,  -- a digest of the text that they agreed to
    consented_at REAL,
    last_hit INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX workers_by_name ON workers (name_key);

CREATE TABLE blocks (number INTEGER PRIMARY KEY, worker TEXT NOT NULL UNIQUE, reason TEXT NOT NULL);

CREATE TABLE assignments (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    hit INTEGER NOT NULL REFERENCES hits,
    worker TEXT NOT NULL REFERENCES workers,
    status TEXT NOT NULL,  -- Held; then Returned, Abandoned or Submitted; then Approved or Rejected
    accepted_at REAL NOT NULL,
    deadline REAL NOT NULL,
    submitted_at REAL,
    auto_approval_at REAL,
    reviewed_at REAL,
    feedback TEXT,
    live INTEGER AS (status NOT IN ('Returned', 'Abandoned')),
    answer TEXT
);
CREATE INDEX assignments_of_hit ON assignments (hit, worker);
CREATE INDEX assignments_of_worker ON assignments (worker, status);
CREATE INDEX assignments_to_lapse ON assignments (deadline) WHERE status = 'Held';
CREATE INDEX assignments_to_approve ON assignments (auto_approval_at) WHERE status = 'Submitted';

CREATE VIEW work AS
SELECT assignments.*, hits.id AS hit_id, title, reward, fee, approval_delay, paid_elsewhere, pool, disposed
FROM assignments JOIN hits ON hits.number = hit JOIN hit_types USING (type_id);

-- What each worker's live assignments have used up. These, and the counts in `hits`, follow by trigger.
CREATE TABLE used_keys (worker TEXT, key TEXT, PRIMARY KEY (worker, key)) WITHOUT ROWID;
CREATE TABLE used_allowances (
    worker TEXT, name TEXT, uses INTEGER NOT NULL, PRIMARY KEY (worker, name)
) WITHOUT ROWID;

CREATE TRIGGER take_slot AFTER INSERT ON assignments BEGIN
    UPDATE hits SET held = held + 1 WHERE number = NEW.hit;
    UPDATE workers SET last_hit = NEW.hit WHERE id = NEW.worker;
    INSERT INTO used_keys SELECT NEW.worker, key FROM exclusion_keys WHERE hit = NEW.hit;
    INSERT INTO used_allowances
    SELECT NEW.worker, allowance, allowance_uses FROM hits WHERE number = NEW.hit AND allowance NOTNULL
    ON CONFLICT DO UPDATE SET uses = uses + excluded.uses;
END;

CREATE TRIGGER recount_slots AFTER UPDATE OF status ON assignments BEGIN
    UPDATE hits SET
        held = held - (OLD.status = 'Held'),
        submitted = submitted + (NEW.status = 'Submitted') - (OLD.status = 'Submitted'),
        reviewed = reviewed + (OLD.status = 'Submitted')
    WHERE number = NEW.hit;
END;

CREATE TRIGGER give_back AFTER UPDATE OF status ON assignments WHEN NOT NEW.live BEGIN
    DELETE FROM used_keys
    WHERE worker = NEW.worker AND key IN (SELECT key FROM exclusion_keys WHERE hit = NEW.hit);
    UPDATE used_allowances SET uses = uses - (SELECT allowance_uses FROM hits WHERE number = NEW.hit)
    WHERE worker = NEW.worker AND name = (SELECT allowance FROM hits WHERE number = NEW.hit);
END;

CREATE TABLE payments (
    number INTEGER PRIMARY KEY,
    assignment_id TEXT NOT NULL REFERENCES assignments (id),
    worker TEXT NOT NULL REFERENCES workers,
    kind TEXT NOT NULL,  -- reward or bonus
    amount INTEGER NOT NULL,
    fee INTEGER NOT NULL,
    reason TEXT,
    granted_at REAL NOT NULL,
    on_payroll INTEGER NOT NULL,
    paid_at REAL  -- when the owner said that the money had reached the worker
);
CREATE INDEX payments_of_assignment ON payments (assignment_id);
CREATE INDEX payments_of_worker ON payments (worker);

CREATE TABLE qualification_types (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT UNIQUE,  -- NULL once deleted
    description TEXT NOT NULL,
    keywords TEXT,
    status TEXT NOT NULL,
    created_at REAL NOT NULL,
    retry_delay INTEGER,
    test TEXT,
    answer_key TEXT,
    test_duration INTEGER,
    auto_value INTEGER  -- granted to whoever asks
);

CREATE TABLE qualifications (
    number INTEGER PRIMARY KEY,
    type_id TEXT NOT NULL,
    worker TEXT NOT NULL,
    value INTEGER NOT NULL,
    status TEXT NOT NULL,  -- Granted or Revoked
    granted_at REAL NOT NULL,
    UNIQUE (type_id, worker)
);

-- Each worker's latest go at a qualification test.
CREATE TABLE attempts (
    type_id TEXT, worker TEXT, started_at REAL NOT NULL, finished INTEGER NOT NULL, PRIMARY KEY (type_id, worker)
) WITHOUT ROWID;

CREATE TABLE visits (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    pool TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE,
    worker TEXT NOT NULL REFERENCES workers,
    arrived_at REAL NOT NULL,
    deadline REAL NOT NULL,
    finish_url TEXT NOT NULL,
    assignment_id TEXT REFERENCES assignments (id),
    outcome TEXT,  -- for one that gets no assignment: NoWork or Released
    UNIQUE (pool, id)
);
CREATE INDEX visits_by_assignment ON visits (assignment_id, outcome, pool);
CREATE INDEX visits_of_pool ON visits (pool, number);
