//! The fixed price that the guardian had given each asset, at each point of the history.

use std::collections::HashMap;

use fuin_sdk::{
    Pubkey, Usd, VaultView,
    history::{self, Operation},
};
use rusqlite::Connection;

use super::{Position, fetch::newest_unposted};

pub struct FixedPrices {
    /// Each mint's posted settings, oldest first. `None` is a setting without a fixed price.
    settings: HashMap<Pubkey, Vec<(Position, Option<Usd>)>>,
    /// Any setting up to here may be missing.
    newest_unposted: Position,
}

impl FixedPrices {
    pub fn load(sql: &Connection) -> rusqlite::Result<Self> {
        let newest_unposted = newest_unposted(sql, Position::END)?;
        let mut settings = HashMap::<Pubkey, Vec<_>>::new();
        let mut query = sql.prepare_cached(
            "SELECT mint, slot, id, micro_usd FROM fixed_prices ORDER BY mint, slot, id",
        )?;
        for row in query.query_map([], |row| row.try_into())? {
            let (mint, slot, id, price): ([u8; 32], _, _, Option<i64>) = row?;
            let price = price.map(|price| Usd(price.cast_unsigned()));
            settings.entry(mint.into()).or_default().push((Position { slot, id }, price));
        }
        Ok(Self { settings, newest_unposted })
    }

    /// Keeps the settings among one transaction's entries.
    pub fn note(
        sql: &Connection,
        Position { slot, id }: Position,
        entries: &[history::Entry],
    ) -> rusqlite::Result<()> {
        for entry in entries {
            if let Operation::AssetSet { mint, settings: Some(settings), .. } = &entry.operation {
                let price = settings.fixed_price.map(u64::cast_signed);
                sql.prepare_cached("REPLACE INTO fixed_prices VALUES (?, ?, ?, ?)")?.execute((
                    mint.as_array(),
                    slot,
                    id,
                    price,
                ))?;
            }
        }
        Ok(())
    }

    /// What one whole token was charged at. Today's price counts only if it has not been set since.
    pub fn at(&self, vault: &VaultView, mint: &Pubkey, position: Position) -> Option<Usd> {
        let settings = self.settings.get(mint).map_or(&[][..], Vec::as_slice);
        match settings.split_at(settings.partition_point(|(set, _)| *set < position)) {
            (_, []) if position > self.newest_unposted => {
                vault.asset(mint).map(|asset| Usd(asset.fixed_price)).filter(|price| price.0 > 0)
            }
            (before, _) => before.last()?.1,
        }
    }
}
