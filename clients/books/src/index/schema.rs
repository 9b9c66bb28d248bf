//! The index's tables, and how values are stored in them.

use borsh::{BorshDeserialize, BorshSerialize};
use fuin_io::sqlite::{Migration, Schema};
use fuin_sdk::chain::Record;
use rusqlite::{Connection, Row, TransactionBehavior, types::Type};

/// Raise it whenever a transaction would be posted differently. Entries are then made again from the
/// stored transactions, and none is fetched again.
const POSTING_RULES: u32 = 1;

pub const SCHEMA: Schema = Schema::new(&[FORMAT_1]).with_application_id(*b"FUIH");

const FORMAT_1: Migration = Migration::Sql(
    "CREATE TABLE addresses (address BLOB PRIMARY KEY, mint BLOB, newest BLOB, units INTEGER);
     CREATE TABLE transactions (
         id INTEGER PRIMARY KEY, signature BLOB NOT NULL UNIQUE, slot INTEGER NOT NULL,
         posted INTEGER NOT NULL
     );
     CREATE INDEX transactions_in_order ON transactions (slot, id);
     CREATE INDEX transactions_to_post ON transactions (slot, id) WHERE NOT posted;
     CREATE TABLE records (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
     CREATE TABLE requests (request BLOB, id INTEGER, PRIMARY KEY (request, id)) WITHOUT ROWID;

     CREATE TABLE rules (version INTEGER NOT NULL);
     INSERT INTO rules VALUES (0);
     CREATE TABLE entries (
         slot INTEGER, id INTEGER, number INTEGER, posting BLOB NOT NULL,
         PRIMARY KEY (slot, id, number)
     ) WITHOUT ROWID;
     CREATE TABLE details (
         id INTEGER, number INTEGER, reference TEXT, details BLOB NOT NULL, PRIMARY KEY (id, number)
     ) WITHOUT ROWID;
     CREATE INDEX details_by_reference ON details (reference) WHERE reference IS NOT NULL;
     CREATE TABLE intents (
         address BLOB, slot INTEGER, intent BLOB NOT NULL, PRIMARY KEY (address, slot)
     ) WITHOUT ROWID;
     CREATE TABLE drawers (
         agent BLOB, mint BLOB, intent BLOB, slot INTEGER NOT NULL, PRIMARY KEY (agent, mint, intent)
     ) WITHOUT ROWID;
     CREATE TABLE fixed_prices (
         mint BLOB, slot INTEGER, id INTEGER, micro_usd INTEGER, PRIMARY KEY (mint, slot, id)
     ) WITHOUT ROWID;
     CREATE TABLE advances (id INTEGER PRIMARY KEY, count INTEGER NOT NULL);
     CREATE TABLE escrow_steps (
         slot INTEGER, id INTEGER, place INTEGER, zap BLOB NOT NULL, step BLOB NOT NULL,
         PRIMARY KEY (slot, id, place)
     ) WITHOUT ROWID;",
);

/// Drops entries that were made by other rules.
pub fn require_current_rules(connection: &mut Connection) -> rusqlite::Result<()> {
    let version: u32 = connection.query_row("SELECT version FROM rules", [], |row| row.get(0))?;
    if version == POSTING_RULES {
        return Ok(());
    }
    let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if sql.execute("UPDATE rules SET version = ?1 WHERE version != ?1", [POSTING_RULES])? > 0 {
        sql.execute_batch(
            "DELETE FROM entries; DELETE FROM details; DELETE FROM intents; DELETE FROM drawers;
             DELETE FROM fixed_prices; DELETE FROM advances; DELETE FROM escrow_steps;
             UPDATE transactions SET posted = 0;",
        )?;
    }
    sql.commit()
}

pub fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("writing to memory cannot fail")
}

pub fn decode<T: BorshDeserialize>(row: &Row, column: usize) -> rusqlite::Result<T> {
    borsh::from_slice(row.get_ref(column)?.as_blob()?).map_err(|cause| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Blob, cause.into())
    })
}

/// Without the programs' free text, which is most of a transaction's size and is never believed.
pub fn encode_record(record: &Record) -> Vec<u8> {
    let mut record = record.clone();
    record
        .logs
        .retain(|line| !line.starts_with("Program log:") && !line.ends_with("compute units"));
    encode(&record)
}
