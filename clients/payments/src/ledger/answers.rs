//! Which answers are saved, and until when. Each is an encrypted file in `x402-answers`.

use std::path::PathBuf;

use fuin_io::files;
use fuin_session::Result;
use fuin_store::{MasterKey, Secret};
use rusqlite::params;

use super::{CallId, Ledger};
use crate::{
    DAY,
    answer::{Head, SealedReader, SealedWriter},
    wall_clock,
};

pub const FOLDER: &str = "x402-answers";
/// How many answers that cost nothing are kept. Without a bound, they could fill the disk for free.
const FREE_ANSWERS: u32 = 4;

impl Ledger {
    /// What answers are encrypted under. Rotating the master key leaves it as it is.
    pub fn answer_secret(&self) -> Result<Secret> {
        Ok(MasterKey::open(self.session.folder())?.payer_secret())
    }

    /// Starts saving an answer, to be kept for a day.
    pub fn save_answer(&self, name: &CallId, head: &Head, paid: bool) -> Result<SealedWriter> {
        self.save_answer_until(name, head, paid, [self.now()? + DAY, wall_clock() + DAY])
    }

    pub fn delete_answer(&self, name: &CallId) -> Result<()> {
        self.delete_answers("name = ?1", params![name])
    }

    /// The row comes first, so that a file that a crash cuts short expires too.
    pub(super) fn save_answer_until(
        &self,
        name: &CallId,
        head: &Head,
        paid: bool,
        [expires_at, wall_expires_at]: [i64; 2],
    ) -> Result<SealedWriter> {
        self.connection.execute(
            "INSERT OR REPLACE INTO answers VALUES (?1, ?2, ?3, ?4, ?5)",
            params![name, self.cluster, expires_at, wall_expires_at, paid],
        )?;
        if !paid {
            let surplus =
                "NOT paid AND name != ?1 ORDER BY wall_expires_at DESC LIMIT -1 OFFSET ?2";
            self.delete_answers(surplus, params![name, FREE_ANSWERS - 1])?;
        }
        SealedWriter::create(self.answer_path(name), &*self.answer_secret()?, head)
    }

    /// `None` if it was never saved whole, or has expired.
    pub fn saved_answer(&self, name: &CallId) -> Result<Option<SealedReader>> {
        self.expire_answers()?;
        let path = self.answer_path(name);
        if path.exists() { SealedReader::open(path, &*self.answer_secret()?) } else { Ok(None) }
    }

    pub fn expire_answers(&self) -> Result<()> {
        let due = "(cluster = ?1 AND expires_at <= ?2) OR wall_expires_at <= ?3";
        self.delete_answers(due, params![self.cluster, self.now()?, wall_clock()])
    }

    pub fn has_answers(&self) -> Result<bool> {
        Ok(self
            .connection
            .query_row("SELECT EXISTS (SELECT 1 FROM answers)", [], |row| row.get(0))?)
    }

    fn delete_answers(&self, condition: &str, values: impl rusqlite::Params) -> Result<()> {
        let query = format!("SELECT name FROM answers WHERE {condition}");
        let names: Vec<CallId> = (self.connection.prepare(&query)?)
            .query_map(values, |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        if names.is_empty() {
            return Ok(());
        }
        names.iter().try_for_each(|name| files::remove(&self.answer_path(name)))?;
        self.atomically(|| {
            let mut delete = self.connection.prepare("DELETE FROM answers WHERE name = ?1")?;
            Ok(names.iter().try_for_each(|name| delete.execute([name]).map(drop))?)
        })
    }

    fn answer_path(&self, name: &CallId) -> PathBuf {
        self.session.folder().join(FOLDER).join(hex::encode(name))
    }
}
