//! The table of payments, which is also what the daily ceiling is counted from.

use fuin_sdk::{Usd, amount::format_usd, text::moment};
use fuin_session::{Code, Error, Result};
use rusqlite::{Params, Row, params};

use super::{CallId, Entry, Ledger, Stage, from_json, to_json};
use crate::{DAY, wall_clock};

impl Ledger {
    pub fn latest(&self, call: &CallId) -> Result<Option<Entry>> {
        Ok(self.select("name = ?1 ORDER BY id DESC LIMIT 1", [call])?.pop())
    }

    pub fn all_payments(&self) -> Result<Vec<Entry>> {
        self.select("TRUE", [])
    }

    /// The owner's payments, and those on Base, that may still settle. Oldest first.
    pub fn unfinished(&self) -> Result<Vec<Entry>> {
        let unfinished = "stage IN ('drawing', 'sent') AND owner IN (?1, '') ORDER BY id";
        self.select(unfinished, [&self.owner])
    }

    /// A few of those, at random so that a stuck one starves no other.
    pub fn some_unfinished(&self) -> Result<Vec<Entry>> {
        let some = "id IN (
            SELECT id FROM payments WHERE stage IN ('drawing', 'sent') AND owner IN (?1, '')
            ORDER BY random() LIMIT 3)";
        self.select(some, [&self.owner])
    }

    /// How many payments the owner has made to a seller in the last `seconds`.
    pub fn recent_payments(&self, pay_to: &str, seconds: i64) -> Result<u64> {
        let count = "SELECT count(*) FROM (
            SELECT 1 FROM payments
            WHERE agent = ?1 AND added_at > ?2 AND +owner = ?3 AND +stage = 'settled'
              AND entry ->> '$.price.pay_to' = ?4
            LIMIT 1000)";
        let values = params![self.agent, self.now()? - seconds, self.owner, pay_to];
        Ok(self.connection.query_row(count, values, |row| row.get(0))?)
    }

    /// What the agent has paid this UTC day, or may yet pay. The Base key is every agent's, and its
    /// money is real on any cluster, so all of its payments count and the wall clock times them.
    pub fn spent_today(&self) -> Result<Usd> {
        let sum = "SELECT coalesce(sum(micro_usd), 0) FROM payments
                   WHERE agent = ?1 AND added_at >= ?2 AND +stage != 'closed'";
        let since = |agent: &str, now: i64| {
            self.connection.query_row(sum, params![agent, now / DAY * DAY], |row| row.get(0))
        };
        let (solana, base): (u64, u64) =
            (since(&self.agent, self.now()?)?, since("", wall_clock())?);
        Ok(Usd(solana.saturating_add(base)))
    }

    pub fn require_room(&self, price: Usd, ceiling: Usd) -> Result<()> {
        let left = Usd(ceiling.0.saturating_sub(self.spent_today()?.0));
        if price <= left {
            return Ok(());
        }
        let [price, left, ceiling] = [price, left, ceiling].map(format_usd);
        let now = self.now()?;
        let reset = moment((now / DAY + 1) * DAY, now);
        let message = format!(
            "Refused: {price} is over the operator's daily ceiling for paid APIs. {left} of \
             {ceiling} is left until {reset}. Wait, or ask the operator to raise max_per_day \
             under [x402]."
        );
        Err(Error::new(Code::DailyCeilingExceeded, message))
    }

    /// Adds a payment if the ceiling has room. Call it inside [`atomically`](Self::atomically), so
    /// that the ceiling holds across processes.
    pub fn add(&self, call: &CallId, entry: &mut Entry, ceiling: Usd) -> Result<()> {
        self.require_room(entry.price.usd(), ceiling)?;
        entry.touched_at = self.now()?;
        let (owner, agent, added_at) = match entry.is_on_solana() {
            true => (&*self.owner, &*self.agent, entry.touched_at),
            false => ("", "", wall_clock()),
        };
        let (micro_usd, json) = (entry.price.micro_usd, to_json(entry)?);
        self.connection.execute(
            "INSERT INTO payments
                 (revision, name, call, owner, agent, added_at, micro_usd, touched_at, entry)
             VALUES (0, ?1, x'', ?2, ?3, ?4, ?5, ?6, ?7)",
            params![call, owner, agent, added_at, micro_usd, entry.touched_at, json],
        )?;
        entry.id = self.connection.last_insert_rowid();
        Ok(())
    }

    /// Changes a payment, and hands whatever it no longer needs back to its draw. If someone else has
    /// changed it since it was read, this reads it again and returns false.
    pub fn try_change(&self, entry: &mut Entry, change: impl FnOnce(&mut Entry)) -> Result<bool> {
        let mut next = entry.clone();
        change(&mut next);
        (next.revision, next.touched_at) = (entry.revision + 1, self.now()?);
        if let (Stage::Settled { payment, .. }, true) = (&mut next.stage, next.answered) {
            *payment = None;
        }
        let saved = self.atomically(|| {
            let (micro_usd, json) = (next.cost().micro_usd, to_json(&next)?);
            let changed = self.connection.execute(
                "UPDATE payments SET revision = ?2 + 1, touched_at = ?3, micro_usd = ?4, entry = ?5
                 WHERE id = ?1 AND revision = ?2",
                params![entry.id, entry.revision, next.touched_at, micro_usd, json],
            )?;
            let freed = entry.units_taken().saturating_sub(next.units_taken());
            if let Some(draw) = entry.draw.as_ref().filter(|_| changed == 1 && freed > 0) {
                self.put_back(draw.id, freed)?;
            }
            Ok(changed == 1)
        })?;
        let current = if saved { Some(next) } else { self.select("id = ?1", [entry.id])?.pop() };
        *entry = current.ok_or_else(|| Error::internal("A payment has left the ledger."))?;
        Ok(saved)
    }

    pub(super) fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Entry>> {
        let query =
            format!("SELECT id, revision, touched_at, entry FROM payments WHERE {condition}");
        self.connection.prepare(&query)?.query_and_then(values, read)?.collect()
    }
}

fn read(row: &Row) -> Result<Entry> {
    Ok(Entry {
        id: row.get("id")?,
        revision: row.get("revision")?,
        touched_at: row.get("touched_at")?,
        ..from_json(row.get("entry")?)?
    })
}
