//! The format of `x402.db`.

use fuin_io::sqlite::{Migration::Sql, Schema};

pub const SCHEMA: Schema = Schema::new(&[Sql(PAYMENTS), Sql(DRAWS_AND_ANSWERS), Sql(CHANNELS)]);

const PAYMENTS: &str = "
    CREATE TABLE payments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        name BLOB NOT NULL,
        call BLOB NOT NULL,
        -- The cluster and the key that pays. Empty on Base.
        owner TEXT NOT NULL,
        added_at INTEGER NOT NULL,
        micro_usd INTEGER NOT NULL,
        touched_at INTEGER NOT NULL,
        entry TEXT NOT NULL,
        stage TEXT AS (entry ->> '$.stage.name') STORED,
        answer TEXT
    );
    CREATE INDEX by_name ON payments (name);
    CREATE INDEX by_age ON payments (added_at, stage, micro_usd);
    CREATE INDEX by_stage ON payments (stage, owner);
    CREATE INDEX with_answer ON payments (added_at) WHERE answer != 'null';
    CREATE INDEX unkeyed ON payments (added_at) WHERE name = call";

/// A draw becomes a row of its own, since one may now pay for many calls. `name` becomes the id that
/// the journal gives a call. `call` and `answer` serve only the rows of version 1.
const DRAWS_AND_ANSWERS: &str = "
    PRAGMA secure_delete = ON;
    CREATE TABLE draws (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        owner TEXT NOT NULL,
        -- The base units that no payment has taken.
        unspent INTEGER NOT NULL CHECK (unspent >= 0),
        touched_at INTEGER NOT NULL,
        draw TEXT NOT NULL,
        stage TEXT AS (draw ->> '$.stage.name') STORED
    );
    CREATE INDEX open_draws ON draws (owner)
        WHERE stage = 'sending' OR stage = 'returning' OR (stage = 'held' AND unspent > 0);

    CREATE TABLE answers (
        name BLOB PRIMARY KEY,
        -- It expires by that cluster's clock or by the wall clock, whichever is first.
        cluster TEXT NOT NULL,
        expires_at INTEGER NOT NULL,
        wall_expires_at INTEGER NOT NULL,
        paid INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX by_expiry ON answers (cluster, expires_at);
    CREATE INDEX by_wall_expiry ON answers (wall_expires_at);

    INSERT INTO draws (id, revision, owner, unspent, touched_at, draw)
    SELECT id, 0, owner, iif(stage IN ('unspent', 'returning'), entry ->> '$.price.units', 0),
        touched_at,
        json_set(entry -> '$.draw',
            '$.price', entry -> '$.price',
            '$.payer', entry -> '$.payer',
            '$.ahead', json('false'),
            '$.stage', CASE stage
                WHEN 'drawing' THEN json_set(entry -> '$.stage', '$.name', 'sending')
                WHEN 'returning' THEN json_object(
                    'name', 'returning', 'sent', entry -> '$.stage', 'units', entry -> '$.price.units')
                ELSE json_object('name', 'held') END)
    FROM payments WHERE entry ->> '$.draw' IS NOT NULL;

    UPDATE payments SET entry = json_set(entry, '$.draw.id', id)
        WHERE entry ->> '$.draw' IS NOT NULL;
    UPDATE payments
        SET entry = json_set(entry, '$.stage',
            json_object('name', iif(stage = 'drawing', 'drawing', 'closed')))
        WHERE stage IN ('drawing', 'unspent', 'returning');
    UPDATE payments SET entry = json_set(entry, '$.answered', json('true')),
            answer = iif(name = call OR answer = 'null', NULL, answer)
        WHERE answer IS NOT NULL;

    -- Whose daily ceiling it counts against: the owner, or the agent whose sub-agent that is.
    ALTER TABLE payments ADD COLUMN agent TEXT NOT NULL DEFAULT '';
    UPDATE payments SET agent = owner;
    DROP INDEX by_age;
    DROP INDEX unkeyed;
    CREATE INDEX by_agent ON payments (agent, added_at, stage, micro_usd)";

const CHANNELS: &str = "
    CREATE TABLE channels (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        owner TEXT NOT NULL,
        touched_at INTEGER NOT NULL,
        channel TEXT NOT NULL,
        stage TEXT AS (channel ->> '$.stage.name') STORED
    );
    CREATE INDEX open_channels ON channels (owner) WHERE stage != 'closed'";
