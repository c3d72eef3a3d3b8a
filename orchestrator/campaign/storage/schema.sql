-- A campaign's database, format 1. Money is in cents, and times are on the marketplace's clock.

CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);  -- small JSON values, such as the state

-- The ledger. The triggers keep the totals, so the CHECK holds the budget against every writer.

CREATE TABLE account (
    budget INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    reserved INTEGER NOT NULL,
    CONSTRAINT within_budget CHECK (spent + reserved <= budget)
);
INSERT INTO account VALUES (0, 0, 0);

CREATE TABLE holds (name TEXT PRIMARY KEY, amount INTEGER NOT NULL CHECK (amount > 0));
CREATE TRIGGER hold_made AFTER INSERT ON holds
    BEGIN UPDATE account SET reserved = reserved + new.amount; END;
CREATE TRIGGER hold_released AFTER DELETE ON holds
    BEGIN UPDATE account SET reserved = reserved - old.amount; END;

CREATE TABLE payments (
    ref TEXT PRIMARY KEY,  -- names what is paid for, so nothing is paid for twice
    assignment_id TEXT NOT NULL,
    worker TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('reward', 'bonus')),
    amount INTEGER NOT NULL CHECK (amount >= 0),
    fee INTEGER NOT NULL CHECK (fee >= 0),
    state TEXT NOT NULL CHECK (state IN ('owed', 'due', 'sent', 'paid', 'void')),
    spent INTEGER GENERATED ALWAYS AS ((amount + fee) * (state = 'paid')),
    reserved INTEGER GENERATED ALWAYS AS ((amount + fee) * (state IN ('due', 'sent')))
);
CREATE INDEX payments_by_state ON payments (state);
CREATE INDEX payments_by_assignment ON payments (assignment_id);
CREATE TRIGGER payment_made AFTER INSERT ON payments
    BEGIN UPDATE account SET spent = spent + new.spent, reserved = reserved + new.reserved; END;
CREATE TRIGGER payment_moved AFTER UPDATE ON payments BEGIN
    UPDATE account SET spent = spent + new.spent - old.spent, reserved = reserved + new.reserved - old.reserved;
END;

-- The work.

CREATE TABLE questions (
    field TEXT PRIMARY KEY,  -- the key, made opaque: its name in a form, and its exclusion key
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    seconds REAL NOT NULL,
    detail TEXT NOT NULL,
    reward INTEGER,
    unanswerable INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX unanswerable_questions ON questions (key) WHERE unanswerable;

CREATE TABLE hits (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    hit_id TEXT UNIQUE,  -- the marketplace's
    state TEXT NOT NULL CHECK (state IN ('intended', 'open', 'closed', 'settled', 'lost')),
    round INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    fields TEXT NOT NULL,  -- separated by spaces
    kind TEXT NOT NULL,  -- of the questions that take most of its time
    seconds REAL NOT NULL,  -- nominal: the sum of its questions'
    expected_seconds REAL NOT NULL,
    slots INTEGER NOT NULL,
    submitted INTEGER NOT NULL,
    reward INTEGER NOT NULL,
    fee INTEGER NOT NULL,
    timed INTEGER NOT NULL,  -- priced by time, and so open to a top-up
    created_at REAL NOT NULL,
    expires_at REAL
);
CREATE INDEX hits_by_state ON hits (state);
CREATE INDEX hits_by_round ON hits (round);

CREATE TABLE pages (hit INTEGER PRIMARY KEY REFERENCES hits, page TEXT NOT NULL);  -- until published

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    assignment_id TEXT NOT NULL UNIQUE,
    hit INTEGER NOT NULL REFERENCES hits,
    worker TEXT NOT NULL,
    kind TEXT NOT NULL,
    seconds REAL NOT NULL,
    pace REAL NOT NULL,  -- measured over nominal time
    rejected INTEGER NOT NULL DEFAULT 0,
    malformed TEXT  -- what was submitted, when part of it could not be read
);
CREATE INDEX assignments_by_hit ON assignments (hit);
CREATE INDEX assignments_by_kind ON assignments (kind);

CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    assignment INTEGER NOT NULL REFERENCES assignments,
    field TEXT NOT NULL REFERENCES questions,
    worker TEXT NOT NULL,
    value TEXT,  -- JSON; NULL if malformed
    vote INTEGER NOT NULL  -- 0 if malformed, or this worker's second answer to the question
);
CREATE INDEX answers_by_field ON answers (field, worker);

CREATE TABLE shortfalls (  -- answers that a closed HIT did not bring, waiting to be reposted
    field TEXT PRIMARY KEY REFERENCES questions,
    answers INTEGER NOT NULL,
    attempt INTEGER NOT NULL
);

CREATE TABLE workers (
    worker TEXT PRIMARY KEY,
    answers INTEGER NOT NULL DEFAULT 0,
    standing TEXT,  -- the owner's word: trusted, blocked or left out
    flagged INTEGER NOT NULL DEFAULT 0,
    barred INTEGER NOT NULL DEFAULT 0  -- as the marketplace has it
);

-- Prolific's side of the work. In marketplaces/prolific, studies.py and submissions.py explain the columns.

CREATE TABLE studies (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'current' CHECK (state IN ('current', 'stopped', 'settled')),
    code TEXT NOT NULL,
    minutes INTEGER NOT NULL,
    reward INTEGER NOT NULL,
    fee INTEGER NOT NULL,
    places INTEGER NOT NULL DEFAULT 0,
    taken INTEGER NOT NULL DEFAULT 0,
    paused INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE submissions (
    id TEXT PRIMARY KEY,
    study INTEGER NOT NULL REFERENCES studies,
    worker TEXT NOT NULL,
    status TEXT NOT NULL,
    stage TEXT NOT NULL CHECK (stage IN ('watched', 'undecided', 'settled')),
    work TEXT CHECK (work IN ('answers', 'no work', 'nothing')),
    assignment_id TEXT NOT NULL UNIQUE,
    asked_to_return INTEGER NOT NULL
);
CREATE INDEX submissions_by_stage ON submissions (stage, study);
CREATE INDEX submissions_by_status ON submissions (study, status);
CREATE INDEX submissions_without_work ON submissions (study, work) WHERE work = 'no work';

-- The record.

CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL,
    answers INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    summary TEXT NOT NULL
);

CREATE TABLE amendments (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL,
    at REAL NOT NULL,
    setting TEXT NOT NULL,
    old TEXT,
    new TEXT
);

CREATE TABLE alerts (  -- what someone should look at
    name TEXT PRIMARY KEY,
    event TEXT NOT NULL,
    message TEXT NOT NULL,
    printed INTEGER NOT NULL DEFAULT 0,
    delivered INTEGER NOT NULL DEFAULT 0
);
