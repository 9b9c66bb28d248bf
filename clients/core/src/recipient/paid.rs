//! The addresses that this home has paid, indexed by their ends.

use std::path::Path;

use fuin_io::sqlite::{self, Migration::Sql, Schema};
use fuin_sdk::Pubkey;
use fuin_session::{Error, Result};
use rusqlite::Connection;

const FILE: &str = "recipients.db";

const SCHEMA: Schema = Schema::new(&[Sql("
    CREATE TABLE paid (address TEXT PRIMARY KEY) STRICT;
    CREATE INDEX paid_by_start ON paid (lower(substr(address, 1, 3)));
    CREATE INDEX paid_by_end ON paid (lower(substr(address, -3)));")]);

pub(super) struct Paid(Connection);

impl Paid {
    pub fn create(folder: &Path) -> Result<Self> {
        let opened = sqlite::open(&folder.join(FILE), &SCHEMA).map_err(|cause| {
            let cause = Error::from(cause);
            let message = format!(
                "{cause} Without it, a lookalike of an earlier recipient cannot be noticed. Restore it \
                 from a backup, or delete it to start the list anew."
            );
            Error { message, ..cause }
        })?;
        Ok(Self(opened.connection))
    }

    pub fn existing(folder: &Path) -> Result<Option<Self>> {
        folder.join(FILE).exists().then(|| Self::create(folder)).transpose()
    }

    pub fn add(&self, address: &Pubkey) -> Result<()> {
        self.0.execute("INSERT OR IGNORE INTO paid VALUES (?)", [address.to_string()])?;
        Ok(())
    }

    /// Every address that could resemble this one, and itself if it was paid.
    pub fn sharing_an_end(&self, address: &Pubkey) -> Result<Vec<Pubkey>> {
        let mut statement = self.0.prepare_cached(
            "SELECT address FROM paid WHERE lower(substr(address, 1, 3)) = lower(substr(?1, 1, 3))
             OR lower(substr(address, -3)) = lower(substr(?1, -3))",
        )?;
        let rows = statement.query_map([address.to_string()], |row| row.get(0))?;
        let texts: Vec<String> = rows.collect::<rusqlite::Result<_>>()?;
        Ok(texts.iter().filter_map(|text| text.parse().ok()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_opens() {
        let folder = tempfile::tempdir().unwrap();
        let stored = include_str!("../../../../migrations/fixtures/recipients-v1.sql");
        Connection::open(folder.path().join(FILE)).unwrap().execute_batch(stored).unwrap();

        let address = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU".parse().unwrap();
        let paid = Paid::existing(folder.path()).unwrap().unwrap();
        assert_eq!(paid.sharing_an_end(&address).unwrap(), [address]);
    }
}
