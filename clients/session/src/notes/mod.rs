//! `notes.db`: what only this machine knows about its vaults. The chain has none of it.

mod contacts;
mod refusals;
mod vaults;

use std::path::PathBuf;

pub use contacts::Contact;
use fuin_io::{
    files,
    sqlite::{self, Migration, Schema},
};
use fuin_sdk::{Pubkey, Signature, Usd};
pub use refusals::RefusalNote;
use rusqlite::{Connection, OptionalExtension};

use crate::{Result, Session};

const SCHEMA: Schema = Schema::new(&[Migration::Sql(
    "CREATE TABLE contacts (name TEXT NOT NULL, address BLOB NOT NULL, removed INTEGER NOT NULL);
     CREATE UNIQUE INDEX contacts_by_name ON contacts (name) WHERE NOT removed;
     CREATE TABLE payees (
         signature BLOB NOT NULL, address BLOB NOT NULL, name TEXT NOT NULL,
         PRIMARY KEY (signature, address)
     ) WITHOUT ROWID;
     CREATE TABLE prices (
         signature BLOB NOT NULL, mint BLOB NOT NULL, micro_usd INTEGER NOT NULL,
         PRIMARY KEY (signature, mint)
     ) WITHOUT ROWID;
     CREATE TABLE refusals (
         id INTEGER PRIMARY KEY AUTOINCREMENT, genesis TEXT NOT NULL, vault BLOB NOT NULL,
         time INTEGER NOT NULL, agent BLOB NOT NULL, intent BLOB, rule TEXT NOT NULL,
         message TEXT NOT NULL
     );
     CREATE INDEX refusals_by_vault ON refusals (genesis, vault, id);
     CREATE INDEX refusals_by_agent ON refusals (agent, id);
     CREATE TABLE traded_vaults (
         genesis TEXT NOT NULL, user TEXT NOT NULL, vault BLOB NOT NULL,
         PRIMARY KEY (genesis, user, vault)
     ) WITHOUT ROWID;",
)])
.with_application_id(*b"FUIN");

/// The notes of one home, which every key and hosted user shares.
pub struct Notes(Connection);

impl Notes {
    pub fn open(session: &Session) -> Result<Self> {
        files::create_folder(session.home().path())?;
        Ok(Self(sqlite::open(&path(session), &SCHEMA)?.connection))
    }

    /// For reading. It makes no file.
    pub fn existing(session: &Session) -> Result<Option<Self>> {
        path(session).exists().then(|| Self::open(session)).transpose()
    }

    /// What one whole token cost when this transaction ran. The first note stands.
    pub fn note_price(&self, signature: &Signature, mint: &Pubkey, price: Usd) -> Result<()> {
        let values = (signature.as_array(), mint.as_array(), price.0.cast_signed());
        self.0.execute("INSERT OR IGNORE INTO prices VALUES (?, ?, ?)", values)?;
        Ok(())
    }

    pub fn price(&self, signature: &Signature, mint: &Pubkey) -> Result<Option<Usd>> {
        let mut query = self
            .0
            .prepare_cached("SELECT micro_usd FROM prices WHERE signature = ? AND mint = ?")?;
        let price = query.query_row((signature.as_array(), mint.as_array()), |row| row.get(0));
        Ok(price.optional()?.map(|price: i64| Usd(price.cast_unsigned())))
    }
}

impl Session {
    /// Notes the prices, and the contacts' names, that a transaction had when it landed. The money has
    /// moved by then, so a failure is only logged.
    pub fn note_spend(&self, signature: &str, prices: &[(Pubkey, Usd)], payees: &[Pubkey]) {
        let note = || -> Result<()> {
            let notes =
                if prices.is_empty() { Notes::existing(self)? } else { Some(Notes::open(self)?) };
            let Some((notes, signature)) = notes.zip(signature.parse().ok()) else { return Ok(()) };
            prices
                .iter()
                .try_for_each(|(mint, price)| notes.note_price(&signature, mint, *price))?;
            payees.iter().try_for_each(|payee| notes.note_payee(&signature, payee))
        };
        if let Err(cause) = note() {
            tracing::warn!("The price and payee of {signature} could not be noted: {cause}");
        }
    }
}

fn path(session: &Session) -> PathBuf {
    session.home().join("notes.db")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Code, Home};

    #[test]
    fn the_stored_format_opens() {
        let folder = tempfile::tempdir().unwrap();
        let session = Session::open(Home::at(folder.path()), Some("sandbox")).unwrap();
        let stored = include_str!("../../../../migrations/fixtures/notes-v1.sql");
        Connection::open(path(&session)).unwrap().execute_batch(stored).unwrap();

        let (notes, address, signature) =
            (Notes::open(&session).unwrap(), [7; 32].into(), [9; 64].into());
        assert_eq!(session.address("Acme").unwrap(), address);
        assert_eq!(notes.payee(&signature, &address).unwrap().unwrap(), "acme ltd");
        assert_eq!(notes.price(&signature, &address).unwrap(), Some(Usd(100_000_000)));
        assert_eq!(
            notes.refusals("devnet", &address, 0).unwrap()[0].rule,
            Code::named("VaultFrozen")
        );
    }
}
