//! The transactions that have run, and which addresses each one mentions.

use anchor_lang::prelude::borsh::{self, BorshDeserialize};
use fuin_sdk::chain::{
    Balance, Executed, Listed, Page, Record, TransactionError, TransactionStatus,
};
use fuin_sdk::{Pubkey, Signature};
use rusqlite::types::Type;
use rusqlite::{OptionalExtension, Row};

use super::Ledger;
use crate::error::Result;

/// Stored after the fee payer, in this order. The oldest traces end before the fee.
#[derive(Default)]
pub struct Trace {
    pub instructions: Vec<Executed>,
    pub logs: Vec<String>,
    pub fee: u64,
    pub balances: Vec<Balance>,
}

const COLUMNS: &str = "signature, slot, time, trace";

impl Ledger<'_> {
    /// Files a transaction under the current slot. `keys` starts with the fee payer.
    pub fn file(
        &self,
        signature: &Signature,
        keys: &[Pubkey],
        Trace { instructions, logs, fee, balances }: Trace,
        error: Option<&TransactionError>,
    ) -> Result<()> {
        let trace = (keys[0], instructions, logs, fee, balances);
        let error = error.map(serde_json::to_string).transpose().map_err(std::io::Error::from)?;
        let (slot, time) = (self.timeline.slot, self.timeline.now);
        let mut insert =
            self.sql.prepare_cached("INSERT INTO transactions VALUES (?, ?, ?, ?, ?)")?;
        insert.execute((slot, signature.as_array(), time, &error, borsh::to_vec(&trace)?))?;
        if error.is_none() {
            let mut mention = self.sql.prepare_cached("INSERT INTO mentions VALUES (?, ?)")?;
            for address in keys {
                mention.execute((address.as_array(), slot))?;
            }
        }
        Ok(())
    }

    /// `None` for a transaction that has not run.
    pub fn status(&self, signature: &Signature) -> Result<Option<TransactionStatus>> {
        let text = format!("SELECT {COLUMNS}, error FROM transactions WHERE signature = ?");
        let status = |row: &Row| {
            Ok(match row.get::<_, Option<String>>(4)? {
                None => TransactionStatus::Landed { slot: row.get(1)? },
                Some(json) => TransactionStatus::Failed {
                    error: serde_json::from_str(&json).map_err(|cause| damaged(4, cause))?,
                    logs: decode(row)?.logs,
                },
            })
        };
        Ok(self.sql.prepare_cached(&text)?.query_row([signature.as_array()], status).optional()?)
    }

    pub fn record(&self, signature: &Signature) -> Result<Option<Record>> {
        let text =
            format!("SELECT {COLUMNS} FROM transactions WHERE signature = ? AND error IS NULL");
        Ok(self.sql.prepare_cached(&text)?.query_row([signature.as_array()], decode).optional()?)
    }

    /// As over RPC, an unknown `before` gives nothing, and an unknown `until` is never reached.
    pub fn signatures(&self, address: &Pubkey, page: &Page) -> Result<Vec<Listed>> {
        let before = page.before.map_or(Ok(i64::MAX), |signature| self.slot_or_zero(&signature))?;
        let until = page.until.map_or(Ok(0), |signature| self.slot_or_zero(&signature))?;
        let limit = i64::try_from(page.limit).unwrap_or(i64::MAX);
        let mut query = self.sql.prepare_cached(
            "SELECT signature, slot FROM mentions JOIN transactions USING (slot)
             WHERE address = ? AND slot < ? AND slot > ? ORDER BY slot DESC LIMIT ?",
        )?;
        let rows = query.query_map((address.as_array(), before, until, limit), |row| {
            Ok(Listed { signature: row.get::<_, [u8; 64]>(0)?.into(), slot: row.get(1)? })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    fn slot_or_zero(&self, signature: &Signature) -> Result<i64> {
        let mut query =
            self.sql.prepare_cached("SELECT slot FROM transactions WHERE signature = ?")?;
        Ok(query.query_row([signature.as_array()], |row| row.get(0)).optional()?.unwrap_or(0))
    }
}

fn decode(row: &Row) -> rusqlite::Result<Record> {
    let (mut bytes, malformed) = (row.get_ref(3)?.as_blob()?, |cause| damaged(3, cause));
    let (fee_payer, instructions, logs) =
        BorshDeserialize::deserialize(&mut bytes).map_err(malformed)?;
    let (fee, balances) = if bytes.is_empty() {
        Default::default()
    } else {
        borsh::from_slice(bytes).map_err(malformed)?
    };
    Ok(Record {
        signature: row.get::<_, [u8; 64]>(0)?.into(),
        slot: row.get(1)?,
        time: row.get(2)?,
        fee_payer,
        instructions,
        logs,
        fee,
        balances,
    })
}

fn damaged(
    column: usize,
    cause: impl std::error::Error + Send + Sync + 'static,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Blob, Box::new(cause))
}
