//! Reading and writing the journal's rows.

use fuin_sdk::chain::{Hash, RecentBlockhash};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior::Immediate, params};

use super::{Table, identity::Digest, witness::Witness};
use crate::Result;

/// How long a delivered call without an idempotency key is kept. Any other is kept for good.
const KEEP_SECONDS: i64 = 86_400;

/// How long a habit of casting doubt is remembered. It outlasts the pause of a monthly job.
const HABIT_SECONDS: i64 = 40 * 86_400;

const SELECT: &str = "SELECT * FROM calls LEFT JOIN pending USING (signature)";

pub type Id = [u8; 16];

/// One call. The schema says what each field holds.
#[derive(Clone, Default)]
pub struct Entry {
    pub id: Id,
    pub call: Digest,
    pub key: Option<Digest>,
    pub signer: Option<Digest>,
    pub intent: Option<Digest>,
    pub subject: Option<Digest>,
    pub direction: Option<Digest>,
    pub again: bool,
    pub sent: Option<Sent>,
    pub delivered: bool,
    pub at: i64,
}

#[derive(Clone)]
pub struct Sent {
    pub signature: [u8; 64],
    pub receipt: Vec<u8>,
    /// The signed bytes, until they land.
    pub pending: Option<(Vec<u8>, RecentBlockhash)>,
}

/// Every signer's entries with this key.
pub fn with_key(db: &Connection, key: &Digest) -> Result<Vec<Entry>> {
    let mut query = db.prepare_cached(&format!("{SELECT} WHERE key = ?1 ORDER BY number"))?;
    Ok(query.query_map([key], read)?.collect::<Result<_, _>>()?)
}

/// Every signer's entries for this call that are keyless and undelivered, or later than `since`.
/// The undelivered come first, and then the newest.
pub fn like(db: &Connection, call: &Digest, since: i64) -> Result<Vec<Entry>> {
    let mut query = db.prepare_cached(&format!(
        "{SELECT} WHERE number IN (
            SELECT number FROM calls WHERE call = ?1 AND key ISNULL AND NOT delivered
            UNION SELECT number FROM calls WHERE call = ?1 AND at > ?2
        ) ORDER BY key NOTNULL OR delivered, number DESC"
    ))?;
    Ok(query.query_map(params![call, since], read)?.collect::<Result<_, _>>()?)
}

/// Whether any entries are of format 1. They come before all others.
pub fn has_format_1(db: &Connection) -> Result<bool> {
    let mut first = db.prepare_cached("SELECT signer ISNULL FROM calls ORDER BY number LIMIT 1")?;
    Ok(first.query_row([], |row| row.get(0)).optional()?.unwrap_or(false))
}

/// Whether a later call has taken the entry's subject in another direction.
pub fn is_reversed(db: &Connection, entry: &Entry) -> Result<bool> {
    let mut later = db.prepare_cached(
        "SELECT 1 FROM calls WHERE subject = ?1 AND direction != ?2
         AND number > (SELECT number FROM calls WHERE id = ?3)",
    )?;
    Ok(later.exists(params![entry.subject, entry.direction, entry.id])?)
}

impl Table {
    pub(crate) fn entry(&self, id: &Id) -> Result<Option<Entry>> {
        let sql = format!("{SELECT} WHERE id = ?1");
        Ok(self.connection().query_row(&sql, [id], read).optional()?)
    }

    /// Records `entry`, unless `rival` finds that another process has just recorded the same call.
    /// Then it returns that one's entry, and ours must never be sent.
    pub(crate) fn insert(
        &self,
        cluster: &Digest,
        entry: &Entry,
        rival: impl FnOnce(&Connection) -> Result<Option<Entry>>,
    ) -> Result<Option<Entry>> {
        self.leave_mark()?;
        let mut connection = self.connection();
        let db = connection.transaction_with_behavior(Immediate)?;
        if let Some(rival) = rival(&db)? {
            return Ok(Some(rival));
        }
        // A sandbox's clock may be far ahead, so each cluster forgets only its own.
        db.execute(
            "DELETE FROM calls WHERE key ISNULL AND delivered AND at < ?1 AND cluster = ?2",
            params![entry.at - KEEP_SECONDS, cluster],
        )?;
        let Entry { id, call, key, signer, intent, subject, direction, again, at, .. } = entry;
        let (signature, receipt) =
            entry.sent.as_ref().map(|it| (it.signature, &it.receipt)).unzip();
        db.execute(
            "INSERT INTO calls
             VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, FALSE, ?12, FALSE)",
            params![
                id, call, key, cluster, signer, intent, subject, direction, again, signature,
                receipt, at
            ],
        )?;
        let count = db.last_insert_rowid();
        if let Some(Sent { pending: Some((signed, recent)), .. }) = &entry.sent {
            db.execute(
                "INSERT OR IGNORE INTO pending VALUES (?1, ?2, ?3, ?4)",
                params![signature, signed, recent.blockhash.to_bytes(), recent.last_valid_height],
            )?;
        }
        db.commit()?;
        // A count that lags refuses nothing, and the next entry corrects it.
        if let Err(cause) = Witness::write_count(&self.folder, count) {
            tracing::warn!("The journal could not record its length: {cause}");
        }
        Ok(None)
    }

    pub(crate) fn mark_landed(&self, signature: &[u8; 64], now: i64) -> Result<()> {
        let mut connection = self.connection();
        let db = connection.transaction_with_behavior(Immediate)?;
        if db.execute("DELETE FROM pending WHERE signature = ?1", [signature])? > 0 {
            db.execute("UPDATE calls SET at = ?2 WHERE signature = ?1", params![signature, now])?;
        }
        Ok(db.commit()?)
    }

    pub(crate) fn mark_delivered(&self, id: &Id, now: i64) -> Result<()> {
        let sql = "UPDATE calls SET delivered = delivered + 1, at = iif(delivered, at, ?2)
                   WHERE id = ?1";
        self.connection().execute(sql, params![id, now])?;
        Ok(())
    }

    /// Takes back one delivery. That is too late once the signer has made the call anew: if that was
    /// the retry, this outcome would answer a third call that never asked for it.
    pub(crate) fn unmark_delivered(&self, id: &Id, is_doubt: bool) -> Result<()> {
        let sql = "UPDATE calls SET delivered = delivered - 1, doubted = ?2
            WHERE id = ?1 AND key ISNULL AND delivered AND NOT EXISTS (
                SELECT 1 FROM calls AS later
                WHERE later.call = calls.call AND later.number > calls.number
                  AND later.signer IS calls.signer AND later.key ISNULL)";
        self.connection().execute(sql, params![id, is_doubt])?;
        Ok(())
    }

    /// Records a doubt about the entry's reply, and says whether its signer casts them by habit. A
    /// second doubt about one outcome shows that, and what earlier ones reopened is closed again.
    pub(crate) fn is_habit_to_doubt(&self, id: &Id, now: i64) -> Result<bool> {
        let mut connection = self.connection();
        let db = connection.transaction_with_behavior(Immediate)?;
        let is_habit = db.execute(
            "REPLACE INTO habits SELECT signer, ?2 FROM calls LEFT JOIN habits USING (signer)
             WHERE id = ?1 AND (doubted OR habits.at > ?3)",
            params![id, now, now - HABIT_SECONDS],
        )? > 0;
        if is_habit {
            db.execute(
                "UPDATE calls SET delivered = TRUE WHERE key ISNULL AND NOT delivered AND doubted
                 AND signer = (SELECT signer FROM calls WHERE id = ?1)",
                [id],
            )?;
        }
        db.commit()?;
        Ok(is_habit)
    }

    /// Drops a transaction that can never land, which frees its calls to be signed again. Returns
    /// false, keeping them, if another process has seen it land.
    pub(crate) fn forget_transaction(&self, signature: &[u8; 64]) -> Result<bool> {
        let mut connection = self.connection();
        let db = connection.transaction_with_behavior(Immediate)?;
        if db.execute("DELETE FROM pending WHERE signature = ?1", [signature])? > 0 {
            db.execute("DELETE FROM calls WHERE signature = ?1", [signature])?;
        }
        let kept = db.prepare("SELECT 1 FROM calls WHERE signature = ?1")?.exists([signature])?;
        db.commit()?;
        Ok(!kept)
    }

    pub(crate) fn forget_ticket(&self, id: &Id) -> Result<()> {
        self.connection().execute("DELETE FROM calls WHERE id = ?1", [id])?;
        Ok(())
    }
}

fn read(row: &Row) -> rusqlite::Result<Entry> {
    let pending = |signed| -> rusqlite::Result<_> {
        let blockhash = Hash::new_from_array(row.get("blockhash")?);
        let last_valid_height = row.get("last_valid_height")?;
        Ok((signed, RecentBlockhash { blockhash, last_valid_height }))
    };
    let sent = |signature| -> rusqlite::Result<_> {
        let pending = row.get::<_, Option<_>>("signed")?.map(pending).transpose()?;
        Ok(Sent { signature, receipt: row.get("receipt")?, pending })
    };
    Ok(Entry {
        id: row.get("id")?,
        call: row.get("call")?,
        key: row.get("key")?,
        signer: row.get("signer")?,
        intent: row.get("intent")?,
        subject: row.get("subject")?,
        direction: row.get("direction")?,
        again: row.get("again")?,
        sent: row.get::<_, Option<_>>("signature")?.map(sent).transpose()?,
        delivered: row.get("delivered")?,
        at: row.get("at")?,
    })
}
