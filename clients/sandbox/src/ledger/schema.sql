CREATE TABLE timeline (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    genesis BLOB NOT NULL,
    started INTEGER NOT NULL,
    now     INTEGER NOT NULL,
    lead    INTEGER,
    slot    INTEGER NOT NULL
) STRICT;

CREATE TABLE accounts (
    address    BLOB PRIMARY KEY,
    owner      BLOB NOT NULL,
    lamports   INTEGER NOT NULL, -- the bits of a u64
    executable INTEGER NOT NULL,
    feed       BLOB,             -- set on a price account whose publish time follows the clock
    data       BLOB NOT NULL
) STRICT;

CREATE TABLE tokens (
    mint       BLOB PRIMARY KEY,
    program    BLOB NOT NULL,
    decimals   INTEGER NOT NULL,
    feed       BLOB NOT NULL,
    mid        INTEGER NOT NULL,
    confidence INTEGER NOT NULL,
    exponent   INTEGER NOT NULL
) STRICT;

CREATE TABLE transactions (
    slot      INTEGER PRIMARY KEY,
    signature BLOB NOT NULL UNIQUE,
    time      INTEGER NOT NULL,
    error     TEXT,         -- JSON; null if it succeeded
    trace     BLOB NOT NULL -- Borsh: fee payer, instructions, logs
) STRICT;

-- Successful transactions only.
CREATE TABLE mentions (
    address BLOB NOT NULL,
    slot    INTEGER NOT NULL,
    PRIMARY KEY (address, slot)
) STRICT, WITHOUT ROWID;
