//! The journal's tables, one step for each format.

use fuin_io::sqlite::{Migration::Sql, Schema};

pub const SCHEMA: Schema = Schema::new(&[Sql(FORMAT_1), Sql(FORMAT_2)]);

const FORMAT_1: &str = "
    CREATE TABLE entries (
        signature BLOB PRIMARY KEY,
        call BLOB NOT NULL,
        key BLOB UNIQUE,
        signed BLOB,
        blockhash BLOB NOT NULL,
        last_valid_height INTEGER NOT NULL,
        receipt BLOB NOT NULL,
        landed_at INTEGER
    );
    CREATE INDEX by_call ON entries (call, landed_at);
    CREATE INDEX forgettable ON entries (landed_at) WHERE key IS NULL";

/// Calls are kept apart from transactions, so that several calls can share one.
const FORMAT_2: &str = "
    DROP INDEX by_call;
    DROP INDEX forgettable;

    CREATE TABLE calls (
        -- Never reused, so the highest so far shows whether entries have been lost.
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id BLOB NOT NULL UNIQUE,
        -- Keyed hashes. An entry of format 1 has only `call` and `key`.
        call BLOB NOT NULL,
        key BLOB,
        cluster BLOB,
        signer BLOB,
        intent BLOB,
        subject BLOB,
        direction BLOB,
        -- A repeat that was made on purpose.
        again INTEGER NOT NULL DEFAULT FALSE,
        -- A ticket has neither. The receipt is sealed.
        signature BLOB,
        receipt BLOB,
        -- How many replies with its outcome have reached a caller.
        delivered INTEGER NOT NULL DEFAULT FALSE,
        -- When it was made, then when it landed, then when it was delivered.
        at INTEGER NOT NULL,
        -- A delivery was last taken back on a doubt, and not on proof.
        doubted INTEGER NOT NULL DEFAULT FALSE
    );
    CREATE INDEX by_key ON calls (key) WHERE key NOTNULL;
    CREATE INDEX by_call ON calls (call, at);
    CREATE INDEX undelivered ON calls (call) WHERE key ISNULL AND NOT delivered;
    CREATE INDEX forgettable ON calls (at) WHERE key ISNULL AND delivered;
    CREATE INDEX by_subject ON calls (subject, number) WHERE subject NOTNULL;
    CREATE INDEX by_signature ON calls (signature);

    -- Signed bytes, until their fate is known.
    CREATE TABLE pending (
        signature BLOB PRIMARY KEY,
        signed BLOB NOT NULL,
        blockhash BLOB NOT NULL,
        last_valid_height INTEGER NOT NULL
    );

    -- Signers whose clients cast doubt on replies that they have read, and when they last did.
    CREATE TABLE habits (signer BLOB PRIMARY KEY, at INTEGER NOT NULL);

    -- The id in the witness file that belongs to this database.
    CREATE TABLE witness (id BLOB);
    INSERT INTO witness VALUES (NULL);

    INSERT INTO calls (id, call, key, signature, receipt, delivered, at)
        SELECT randomblob(16), call, key, signature, receipt, landed_at NOTNULL, ifnull(landed_at, 0)
        FROM entries;
    INSERT INTO pending
        SELECT signature, signed, blockhash, last_valid_height FROM entries WHERE signed NOTNULL;
    DROP TABLE entries;";
