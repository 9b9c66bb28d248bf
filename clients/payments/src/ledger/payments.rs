//! The table of payments, which is also what the daily ceiling is counted from.

use fuin_sdk::{Usd, amount::format_usd, text::moment};
use fuin_session::{Code, Error, Result};
use rusqlite::params;

use super::{
    CallId, Entry, Ledger, Row, Stage,
    row::{Column, Record},
};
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
        let (owner, agent, added_at) = match entry.is_on_solana() {
            true => (&*self.owner, &*self.agent, self.now()?),
            false => ("", "", wall_clock()),
        };
        let micro_usd = entry.price.micro_usd;
        let columns: [Column; 6] = [
            ("name", call),
            ("call", &[0u8; 0]),
            ("owner", &owner),
            ("agent", &agent),
            ("added_at", &added_at),
            ("micro_usd", &micro_usd),
        ];
        self.insert(entry, &columns)
    }

    /// Changes a payment, and hands whatever it no longer needs back to its draw. If someone else has
    /// changed it since it was read, this reads it again and returns false.
    pub fn try_change(&self, entry: &mut Entry, change: impl FnOnce(&mut Entry)) -> Result<bool> {
        let mut next = entry.clone();
        change(&mut next);
        next.row.touched_at = self.now()?;
        if let (Stage::Settled { payment, .. }, true) = (&mut next.stage, next.answered) {
            *payment = None;
        }
        let (micro_usd, freed) =
            (next.cost().micro_usd, entry.units_taken().saturating_sub(next.units_taken()));
        // A copy, so that `entry` stays as it is if the transaction fails.
        let mut current = entry.clone();
        let is_saved = self.atomically(|| {
            let is_saved = self.try_replace(&mut current, next, &[("micro_usd", &micro_usd)])?;
            if let Some(draw) = entry.draw.as_ref().filter(|_| is_saved && freed > 0) {
                self.put_back(draw.id, freed)?;
            }
            Ok(is_saved)
        })?;
        *entry = current;
        Ok(is_saved)
    }
}

impl Record for Entry {
    const TABLE: &str = "payments";
    const JSON: &str = "entry";

    fn row(&mut self) -> &mut Row {
        &mut self.row
    }
}
