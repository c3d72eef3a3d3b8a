-- Calls to language models. Costs are exact, in 10^-10 of a cent; the account carries their sum, rounded up to a cent.

CREATE TABLE token_account (spent INTEGER NOT NULL, reserved INTEGER NOT NULL);
INSERT INTO token_account VALUES (0, 0);
CREATE TRIGGER tokens_moved AFTER UPDATE ON token_account BEGIN
    UPDATE account SET
        spent = spent + (new.spent + 9999999999) / 10000000000 - (old.spent + 9999999999) / 10000000000,
        reserved = reserved
            + (new.spent + new.reserved + 9999999999) / 10000000000 - (new.spent + 9999999999) / 10000000000
            - (old.spent + old.reserved + 9999999999) / 10000000000 + (old.spent + 9999999999) / 10000000000;
END;

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    machine TEXT NOT NULL,
    key TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('sent', 'answered', 'lost', 'unbilled')),
    cost INTEGER NOT NULL CHECK (cost >= 0),  -- the most that it can cost, until the server says
    input_tokens INTEGER,
    output_tokens INTEGER,
    spent INTEGER GENERATED ALWAYS AS (cost * (state != 'sent')),
    reserved INTEGER GENERATED ALWAYS AS (cost * (state = 'sent'))
);
CREATE INDEX calls_by_question ON calls (machine, key);
CREATE INDEX calls_in_flight ON calls (state) WHERE state = 'sent';
CREATE TRIGGER call_made AFTER INSERT ON calls
    BEGIN UPDATE token_account SET spent = spent + new.spent, reserved = reserved + new.reserved; END;
CREATE TRIGGER call_settled AFTER UPDATE ON calls BEGIN
    UPDATE token_account SET spent = spent + new.spent - old.spent, reserved = reserved + new.reserved - old.reserved;
END;

CREATE TABLE replies (
    machine TEXT NOT NULL,
    key TEXT NOT NULL,
    seconds REAL NOT NULL,
    detail TEXT NOT NULL,
    edition TEXT NOT NULL,  -- these three as in `origins`
    wording TEXT NOT NULL,
    content TEXT NOT NULL,
    digest TEXT,  -- of the card that was sent
    reply TEXT,  -- NULL: still to be asked
    value TEXT,  -- JSON. NULL: the reply is no class
    probability REAL,
    PRIMARY KEY (machine, key, edition, wording)
);
