//! Fetching listed transactions, and posting their entries. Each batch is kept as soon as it is in.

use std::{collections::HashMap, fs::File};

use fuin_io::files;
use fuin_sdk::{chain::Record, history, memo};
use fuin_session::Result;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

use super::{
    Escrows, Index, Position, decisions, describe,
    fixed_prices::FixedPrices,
    intents::Drawer,
    listing, position,
    posting::Poster,
    schema::{encode, encode_record},
    value::Valuer,
};
use crate::Kind;

const UNPOSTED: &str = "SELECT slot, id FROM transactions WHERE NOT posted AND (slot, id) < (?, ?)
    ORDER BY slot DESC, id DESC LIMIT ?";

impl Index {
    /// The newest transactions before `before` whose entries are not in the index yet.
    pub fn unposted(&self, before: Position, limit: usize) -> Result<Vec<Position>> {
        self.positions(UNPOSTED, (before.slot, before.id, limit.min(self.batch())))
    }

    /// Everything between the result and `before` is posted.
    pub fn posted_since(&self, before: Position) -> Result<Position> {
        Ok(newest_unposted(&self.sql, before)?)
    }

    /// Posts the whole history, oldest first.
    pub fn post_all(&mut self) -> Result<()> {
        let oldest = "SELECT slot, id FROM transactions WHERE NOT posted ORDER BY slot, id LIMIT ?";
        let count = "SELECT count(*) FROM transactions WHERE NOT posted";
        loop {
            let (total, accounts) =
                (self.sql.query_row(count, [], |row| row.get(0))?, self.token_accounts()?);
            let mut done = 0;
            while let batch @ [_, ..] = &self.positions(oldest, [self.batch()])?[..] {
                if total > batch.len() as u64 {
                    self.session.progress(
                        done.min(total),
                        Some(total),
                        "Reading the vault's history",
                    );
                }
                self.post(batch)?;
                done += batch.len() as u64;
            }
            // Posting may have shown a token account with a history of its own.
            if self.token_accounts()? == accounts {
                return self.catch_up();
            }
            self.refresh()?;
        }
    }

    /// Fetches whichever of these are not stored, and posts whichever are not posted.
    pub fn post(&mut self, positions: &[Position]) -> Result<()> {
        let _turn = self.turn()?;
        self.catch_up()?;
        let mut wanted = Vec::new();
        for &position in positions {
            let mut posted =
                self.sql.prepare_cached("SELECT posted FROM transactions WHERE id = ?")?;
            if !posted.query_row([position.id], |row| row.get(0))? {
                wanted.push(position);
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let records = self.records(&wanted)?;
        let mut decoded =
            records.iter().map(|record| self.decode(record)).collect::<Result<Vec<_>>>()?;
        let mut filings = HashMap::new();
        for (position, entries) in wanted.iter().zip(&mut decoded) {
            for number in 0..entries.len() {
                if let Some(filing) = self.filing(*position, &entries[..=number])? {
                    entries[number].intent = Some(filing.intent);
                    filings.insert((position.id, number), filing);
                }
            }
        }
        self.learn_intents(decoded.iter().flatten())?;
        self.hear_of_parkings(&records)?;

        let poster = Poster::new(self, &records, &decoded)?;
        let (mut valuer, programs) = (Valuer::new(self)?, self.session.client()?.programs());
        let sql = Transaction::new_unchecked(&self.sql, TransactionBehavior::Immediate)?;
        let mut drawers = Vec::new();
        for ((&Position { slot, id }, record), decoded) in wanted.iter().zip(&records).zip(&decoded)
        {
            let postings = poster.postings(record, decoded);
            if postings.iter().any(|(it, _)| it.sent.is_some()) {
                for (account, mint) in poster.accounts_used(record, &postings) {
                    listing::follow(&sql, &account, &mint)?;
                }
            }
            FixedPrices::note(&sql, Position { slot, id }, decoded)?;
            if let count @ 1.. = memo::advances(&programs, &self.vault.address, record) {
                sql.prepare_cached("INSERT INTO advances VALUES (?, ?)")?.execute((id, count))?;
            }
            let owner = (&programs, &self.vault.address);
            Escrows::note(&sql, Position { slot, id }, owner, record, &postings)?;
            for (number, (mut posting, mut details)) in postings.into_iter().enumerate() {
                if posting.kind == Kind::Reject
                    && let Some(filing) = filings.get(&(id, number))
                {
                    details.summary = describe::rejection(&self.vault, filing);
                }
                posting.usd = valuer.worth(&posting, &record.signature, slot)?;
                drawers.extend(Drawer::note(&sql, &posting, slot)?);
                sql.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?)")?.execute((
                    slot,
                    id,
                    number,
                    encode(&posting),
                ))?;
                sql.prepare_cached("INSERT INTO details VALUES (?, ?, ?, ?)")?.execute((
                    id,
                    number,
                    details.reference.as_deref().map(super::folded),
                    encode(&details),
                ))?;
            }
            sql.prepare_cached("UPDATE transactions SET posted = 1 WHERE id = ?")?.execute([id])?;
        }
        sql.commit()?;
        drawers.into_iter().for_each(|drawer| self.intents.add_drawer(drawer));
        self.catch_up()
    }

    /// What a transaction's instructions did to this vault.
    pub fn decode(&self, record: &Record) -> Result<Vec<history::Entry>> {
        Ok(history::Entry::all_in(&self.session.client()?.programs(), self.vault.address, record))
    }

    /// The instruction behind an entry. One that only balances show has none.
    pub fn operation(&self, entry: &super::Entry) -> Result<Option<history::Operation>> {
        let Some(record) = self.record(entry.position)? else { return Ok(None) };
        Ok(self.decode(&record)?.into_iter().nth(entry.number as usize).map(|it| it.operation))
    }

    /// From the index where it has them, and otherwise from the chain.
    pub(super) fn records(&self, positions: &[Position]) -> Result<Vec<Record>> {
        let stored = positions.iter().map(|&it| self.record(it)).collect::<Result<Vec<_>>>()?;
        let missing = positions.iter().zip(&stored).filter(|(_, record)| record.is_none());
        let missing: Vec<_> = missing.map(|(position, _)| *position).collect();
        let signatures =
            missing.iter().map(|&it| self.signature(it)).collect::<Result<Vec<_>>>()?;
        let fetched = self.session.chain()?.records(&signatures)?;

        let sql = Transaction::new_unchecked(&self.sql, TransactionBehavior::Immediate)?;
        for (position, record) in missing.iter().zip(&fetched) {
            sql.prepare_cached("INSERT OR IGNORE INTO records VALUES (?, ?)")?
                .execute((position.id, encode_record(record)))?;
            decisions::note(&sql, position.id, &self.decode(record)?)?;
        }
        sql.commit()?;
        let mut fetched = fetched.into_iter();
        Ok(stored.into_iter().filter_map(|record| record.or_else(|| fetched.next())).collect())
    }

    /// Over RPC each transaction is a request, and a public endpoint allows about one a second.
    pub(super) fn batch(&self) -> usize {
        if self.session.capabilities().simulated { 2_000 } else { 20 }
    }

    /// Takes in what has been posted since the last call, by any process.
    fn catch_up(&mut self) -> Result<()> {
        self.snapshot().map(drop)
    }

    /// Processes take turns, so that no two fetch the same transaction.
    fn turn(&self) -> Result<File> {
        Ok(files::lock(&self.path.with_extension("fetching"))?)
    }
}

/// The start, if everything before `before` is posted.
pub(super) fn newest_unposted(sql: &Connection, before: Position) -> rusqlite::Result<Position> {
    let newest = sql.prepare_cached(UNPOSTED)?.query_row((before.slot, before.id, 1), position);
    Ok(newest.optional()?.unwrap_or(Position::START))
}
