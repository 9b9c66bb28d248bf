//! `x402.db`: the journal of payments, which is also what the daily ceiling is counted from.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

use fuin_sdk::{Usd, amount::format_usd, text::moment};
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior::Immediate, params};
use serde::de::DeserializeOwned;

use super::{entry::Entry, now};
use fuin_session::{Code, Error, Result, db, files};

const VERSION: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE payments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        -- Hashes: of the idempotency key if there is one and else of the call, and of the call.
        name BLOB NOT NULL,
        call BLOB NOT NULL,
        -- The cluster and agent whose draw it is. Empty on Base.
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

const COLUMNS: &str = "id, revision, name, call, touched_at, entry, answer";
const DAY: i64 = 86_400;

pub type Digest = [u8; 32];

/// What makes two calls the same call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub name: Digest,
    pub call: Digest,
}

pub struct Ledger {
    connection: Connection,
    locks: PathBuf,
}

/// Whether this user has ever tried to pay.
pub fn exists(folder: &Path) -> bool {
    folder.join("x402.db").exists()
}

impl Ledger {
    pub fn open(folder: &Path) -> Result<Self> {
        let connection = db::open(&folder.join("x402.db"), VERSION, SCHEMA)?;
        connection.pragma_update(None, "secure_delete", true)?;
        Ok(Self { connection, locks: folder.join("x402-locks") })
    }

    /// Waits until no other thread or process is at work on this call. Dying releases the lock,
    /// which is how a payment that was left is told from one that is under way.
    pub fn lock(&self, identity: &Identity) -> Result<File> {
        files::lock(&self.lock_path(identity))
    }

    pub fn try_lock(&self, identity: &Identity) -> Result<Option<File>> {
        let path = self.lock_path(identity);
        let file = files::touch(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io(&path, cause)),
        }
    }

    /// Calls share 256 files, since a lock file cannot be removed without a race.
    fn lock_path(&self, identity: &Identity) -> PathBuf {
        self.locks.join(format!("{:02x}", identity.name[0]))
    }

    pub fn latest(&self, identity: &Identity) -> Result<Option<(Identity, Entry)>> {
        Ok(self.select("name = ?1 ORDER BY id DESC LIMIT 1", [identity.name])?.pop())
    }

    /// The owner's entries, and those on Base, whose money is not at rest. Oldest first.
    pub fn unfinished(&self, owner: &str) -> Result<Vec<(Identity, Entry)>> {
        let stages = "stage IN ('drawing', 'sent', 'unspent', 'returning')";
        self.select(&format!("{stages} AND owner IN (?1, '') ORDER BY id"), [owner])
    }

    /// A few unfinished entries, at random so that a stuck one starves no other. Unspent money is
    /// among them only if it has lain since `unspent_before`.
    pub fn some_unfinished(
        &self,
        owner: &str,
        unspent_before: i64,
    ) -> Result<Vec<(Identity, Entry)>> {
        let due = "id IN (
            SELECT id FROM payments
            WHERE stage IN ('drawing', 'sent', 'unspent', 'returning') AND owner IN (?1, '')
              AND (stage != 'unspent' OR touched_at < ?2)
            ORDER BY random() LIMIT 3)";
        self.select(due, params![owner, unspent_before])
    }

    pub fn unspent(&self, owner: &str) -> Result<Vec<Entry>> {
        let found = self.select("stage = 'unspent' AND owner = ?1 ORDER BY id", [owner])?;
        Ok(found.into_iter().map(|(_, entry)| entry).collect())
    }

    /// Everything that was paid this UTC day, or may yet be.
    pub fn spent_today(&self) -> Result<Usd> {
        let sum = "SELECT coalesce(sum(micro_usd), 0) FROM payments
                   WHERE added_at >= ?1 AND +stage IN ('drawing', 'sent', 'settled', 'unknown')";
        Ok(Usd(self.connection.query_row(sum, [now() / DAY * DAY], |row| row.get(0))?))
    }

    pub fn require_room(&self, price: Usd, ceiling: Usd) -> Result<()> {
        let left = Usd(ceiling.0.saturating_sub(self.spent_today()?.0));
        if price <= left {
            return Ok(());
        }
        let [price, left, ceiling] = [price, left, ceiling].map(format_usd);
        let reset = moment((now() / DAY + 1) * DAY, now());
        let message = format!(
            "Refused: {price} is over the operator's daily ceiling for paid APIs. {left} of \
             {ceiling} is left until {reset}. Wait, or ask the operator to raise max_per_day \
             under [x402]."
        );
        Err(Error::new(Code::DailyCeilingExceeded, message))
    }

    /// Adds an entry if the ceiling has room, in one transaction, so that it holds across processes.
    /// `replaces` is saved in the same transaction. Returns false if that one has changed meanwhile.
    pub fn add(
        &self,
        entry: &mut Entry,
        (identity, owner): (&Identity, &str),
        ceiling: Usd,
        replaces: Option<&mut Entry>,
    ) -> Result<bool> {
        let transaction = Transaction::new_unchecked(&self.connection, Immediate)?;
        self.require_room(entry.price.usd(), ceiling)?;
        if !replaces.map_or(Ok(true), |old| self.try_save(old))? {
            return Ok(false);
        }
        self.forget_the_old()?;
        transaction.execute(
            "INSERT INTO payments (revision, name, call, owner, added_at, micro_usd, touched_at, entry)
             VALUES (0, ?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![
                identity.name,
                identity.call,
                owner,
                now(),
                entry.price.micro_usd,
                entry.touched_at,
                serde_json::to_string(entry).map_err(Error::internal)?,
            ],
        )?;
        entry.id = transaction.last_insert_rowid();
        transaction.commit()?;
        Ok(true)
    }

    /// Saves an entry. Returns false, changing nothing, if someone else has saved it since it was read.
    pub fn try_save(&self, entry: &mut Entry) -> Result<bool> {
        let changed = self.connection.execute(
            "UPDATE payments SET revision = ?2 + 1, touched_at = ?3, entry = ?4, answer = ?5
             WHERE id = ?1 AND revision = ?2",
            params![
                entry.id,
                entry.revision,
                entry.touched_at,
                serde_json::to_string(entry).map_err(Error::internal)?,
                entry.answer.as_ref().map(ToString::to_string),
            ],
        )?;
        entry.revision += changed as i64;
        Ok(changed == 1)
    }

    /// An answer is kept only as long as a retry may want it, and a keyed payment for good.
    fn forget_the_old(&self) -> Result<()> {
        self.connection.execute(
            "UPDATE payments SET answer = 'null'
             WHERE answer != 'null' AND added_at < ?1 AND (name = call OR added_at < ?2)",
            [now() - 600, now() - DAY],
        )?;
        self.connection.execute(
            "DELETE FROM payments
             WHERE name = call AND added_at < ?1 AND +stage IN ('settled', 'unknown', 'closed')",
            [now() - 2 * DAY],
        )?;
        Ok(())
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<(Identity, Entry)>> {
        let query = format!("SELECT {COLUMNS} FROM payments WHERE {condition}");
        self.connection.prepare(&query)?.query_and_then(values, read)?.collect()
    }
}

fn read(row: &Row) -> Result<(Identity, Entry)> {
    fn parse<T: DeserializeOwned>(json: String) -> Result<T> {
        serde_json::from_str(&json)
            .map_err(|cause| Error::new(Code::Database, format!("x402.db is damaged: {cause}.")))
    }
    let entry = Entry {
        id: row.get("id")?,
        revision: row.get("revision")?,
        touched_at: row.get("touched_at")?,
        answer: row.get::<_, Option<String>>("answer")?.map(parse).transpose()?,
        ..parse(row.get("entry")?)?
    };
    Ok((Identity { name: row.get("name")?, call: row.get("call")? }, entry))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PaymentStatus::*;

    #[test]
    fn a_stored_ledger_opens_and_a_newer_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let stored = include_bytes!("../../../migrations/fixtures/x402-1.sqlite");
        std::fs::write(folder.path().join("x402.db"), stored).unwrap();

        let ledger = Ledger::open(folder.path()).unwrap();
        let entries = ledger.select("true ORDER BY id", []).unwrap();

        let views: Vec<_> = entries.iter().map(|(_, entry)| entry.view()).collect();
        let found: Vec<_> = views.iter().map(|view| (view.status, &*view.network)).collect();
        let sandbox = "solana:sandbox";
        assert_eq!(
            found,
            [(Settled, sandbox), (Unpaid, sandbox), (Pending, sandbox), (Pending, "base")]
        );
        assert_eq!(entries[0].1.answer.as_ref().unwrap()["status"], 200);

        ledger.connection.pragma_update(None, "user_version", VERSION + 1).unwrap();
        assert_eq!(Ledger::open(folder.path()).err().unwrap().code, Code::NewerFormat);
    }
}
