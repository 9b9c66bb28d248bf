//! Reading, writing and scanning accounts.

use fuin_common::pyth::Update;
use fuin_sdk::Pubkey;
use fuin_sdk::chain::{Account, Filter};
use rusqlite::{OptionalExtension, Row, params_from_iter};

use super::{Database, Ledger, key};
use crate::error::{Error, Result};
use crate::programs;

const COLUMNS: &str = "owner, lamports, executable, feed, data";

impl Ledger<'_> {
    /// Any account, the built-in programs and sysvars included.
    pub fn account(&self, address: &Pubkey) -> Result<Option<Account>> {
        match programs::built_in(address, &self.timeline) {
            Some(account) => Ok(Some(account)),
            None => self.stored(address),
        }
    }

    pub fn stored(&self, address: &Pubkey) -> Result<Option<Account>> {
        let text = format!("SELECT {COLUMNS} FROM accounts WHERE address = ?");
        let mut query = self.sql.prepare_cached(&text)?;
        Ok(query.query_row([address.as_array()], |row| self.decode(row)).optional()?)
    }

    /// As on any cluster, an account without lamports ceases to exist.
    pub fn put(&self, address: &Pubkey, account: &Account) -> Result<()> {
        if programs::is_built_in(address) {
            return Err(Error::BuiltIn(*address));
        }
        let address = address.as_array();
        if account.lamports == 0 {
            self.sql
                .prepare_cached("DELETE FROM accounts WHERE address = ?")?
                .execute([address])?;
            return Ok(());
        }
        let mut upsert = self.sql.prepare_cached(
            "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, NULL, ?5)
             ON CONFLICT DO UPDATE SET owner = ?2, lamports = ?3, executable = ?4, data = ?5",
        )?;
        let Account { owner, lamports, executable, data, .. } = account;
        upsert.execute((address, owner.as_array(), lamports.cast_signed(), executable, data))?;
        Ok(())
    }

    /// While an account has a feed, every read of it shows a price published just now.
    pub fn set_feed(&self, address: &Pubkey, feed_id: Option<&[u8; 32]>) -> Result<()> {
        let mut update =
            self.sql.prepare_cached("UPDATE accounts SET feed = ? WHERE address = ?")?;
        update.execute((feed_id, address.as_array()))?;
        Ok(())
    }

    fn decode(&self, row: &Row) -> rusqlite::Result<Account> {
        let owner = key(row, 0)?;
        let mut data: Vec<u8> = row.get(4)?;
        if let Some(feed_id) = row.get(3)?
            && let Ok(update) = Update::parse(&owner, &data, &feed_id)
        {
            let fresh = Update { published_at: self.timeline.now, ..update };
            data = fresh.to_account_data(&feed_id).to_vec();
        }
        let lamports = row.get::<_, i64>(1)?.cast_unsigned();
        Ok(Account { lamports, data, owner, executable: row.get(2)?, rent_epoch: u64::MAX })
    }
}

impl Database {
    /// The first scan with a given set of offsets builds an index for it. The sandbox thus needs to
    /// know no account's layout, and a scan costs only as much as it finds.
    pub fn scan(&self, program: &Pubkey, filters: &[Filter]) -> Result<Vec<(Pubkey, Account)>> {
        let mut name = String::from("scan");
        let mut terms = vec![String::from("owner")];
        let mut values = vec![program.as_ref()];
        for Filter { offset, bytes } in filters.iter().filter(|filter| !filter.bytes.is_empty()) {
            name += &format!("_{offset}_{}", bytes.len());
            terms.push(format!("substr(data, {offset} + 1, {})", bytes.len()));
            values.push(bytes);
        }
        let index = format!("CREATE INDEX IF NOT EXISTS {name} ON accounts ({})", terms.join(", "));
        self.connection().execute_batch(&index)?;

        let text = format!(
            "SELECT {COLUMNS}, address FROM accounts INDEXED BY {name} WHERE {} = ?",
            terms.join(" = ? AND ")
        );
        self.read(|ledger| {
            let mut query = ledger.sql.prepare(&text)?;
            let rows = query.query_map(params_from_iter(values), |row| {
                Ok((key(row, 5)?, ledger.decode(row)?))
            })?;
            Ok(rows.collect::<rusqlite::Result<_>>()?)
        })
    }
}
