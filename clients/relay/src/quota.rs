//! What the relay has signed for today. It is on disk, so that a restart grants no new quota.

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

use fuin_sdk::{Pubkey, Signature, Token, text::span};
use rusqlite::{Connection, TransactionBehavior, params};

use super::refuse;
use fuin_io::sqlite::{self, Migration, Schema};
use fuin_session::{Code, Result};

const SCHEMA: Schema = Schema::new(&[Migration::Sql(TABLES)]);
const TABLES: &str = "
    CREATE TABLE signed (signature TEXT PRIMARY KEY, day INTEGER NOT NULL);
    CREATE INDEX signed_by_day ON signed (day);
    CREATE TABLE totals (vault TEXT, day INTEGER, lamports INTEGER NOT NULL, PRIMARY KEY (vault, day))";
const DAY: i64 = 86_400;

pub struct Quota {
    database: Mutex<Connection>,
    lamports_a_day: u64,
}

impl Quota {
    pub fn open(path: &Path, lamports_a_day: u64) -> Result<Self> {
        Ok(Self { database: Mutex::new(sqlite::open(path, &SCHEMA)?.connection), lamports_a_day })
    }

    /// Counts a fee against the vault, whether or not the transaction is ever sent. Asking again for
    /// the same signature is free, since it can land only once.
    pub fn charge(&self, vault: &Pubkey, signature: &Signature, fee: u64, now: i64) -> Result<()> {
        let (vault, day) = (vault.to_string(), now.div_euclid(DAY));
        let mut database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        let book = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        book.execute("DELETE FROM signed WHERE day < ?", [day - 1])?;
        let note = "INSERT OR IGNORE INTO signed VALUES (?, ?)";
        if book.execute(note, params![signature.to_string(), day])? == 0 {
            return Ok(());
        }
        let add = "INSERT INTO totals VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET lamports = lamports + ?3 RETURNING lamports";
        let total: u64 = book.query_row(add, params![vault, day, fee], |row| row.get(0))?;
        if total > self.lamports_a_day {
            let quota = Token::SOL.units(self.lamports_a_day);
            let wait = span((DAY - now.rem_euclid(DAY)).unsigned_abs());
            let why = format!("the vault has used its {quota} of fees until 00:00 UTC (in {wait})");
            return Err(refuse(Code::RelayQuotaExceeded, why));
        }
        Ok(book.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_total_counts_for_its_own_vault_and_day() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("relay.db");
        let stored = include_str!("../../../migrations/fixtures/relay-v1.sql");
        Connection::open(&path).unwrap().execute_batch(stored).unwrap();
        let quota = Quota::open(&path, 25_000).unwrap();
        let charge = |vault: u8, signature: u8, now| {
            let charged = quota.charge(&[vault; 32].into(), &[signature; 64].into(), 10_000, now);
            charged.map_err(|error| error.code)
        };

        assert_eq!(charge(0, 1, 20_000 * DAY), Ok(()));
        assert_eq!(charge(0, 1, 20_000 * DAY), Ok(()));
        assert_eq!(charge(0, 2, 20_001 * DAY - 1), Err(Code::RelayQuotaExceeded));
        assert_eq!(charge(1, 3, 20_000 * DAY), Ok(()));
        assert_eq!(charge(0, 2, 20_001 * DAY), Ok(()));
    }
}
