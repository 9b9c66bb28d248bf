//! Each asset's movements, and whether they add up to what the vault holds.

use std::{collections::BTreeMap, ops::Range};

use fuin_sdk::{Pubkey, Token, token::units_in};
use fuin_session::Result;

use super::AssetLine;
use crate::index::{Index, Leg, Posting};
use crate::units::whole;

/// How many times a vault that keeps moving is read again.
pub const MAX_READINGS: usize = 4;

#[derive(Default)]
pub struct Balances(BTreeMap<Pubkey, Movements>);

/// In base units.
#[derive(Default)]
struct Movements {
    decimals: u8,
    before: i128,
    received: i128,
    sent: i128,
    after: i128,
}

impl Balances {
    pub fn add(&mut self, posting: &Posting, period: &Range<i64>) {
        for (leg, sign) in [(posting.received, 1), (posting.sent, -1)] {
            let Some(Leg { mint, decimals, units }) = leg else { continue };
            let (asset, units) = (self.0.entry(mint).or_default(), i128::from(units));
            asset.decimals = decimals;
            match posting.time {
                time if time < period.start => asset.before += sign * units,
                time if time >= period.end => asset.after += sign * units,
                _ if sign > 0 => asset.received += units,
                _ => asset.sent += units,
            }
        }
    }

    /// What the vault holds beyond what its history explains, for each asset where that is not zero.
    pub fn compare(&mut self, index: &Index) -> Result<BTreeMap<Pubkey, i128>> {
        let vault = &index.vault;
        for token in vault.state.listed().iter().map(Token::from).chain([Token::SOL]) {
            self.0.entry(token.mint).or_default().decimals = token.decimals;
        }
        let mut held = BTreeMap::from([(Token::SOL.mint, i128::from(vault.spare_lamports()))]);
        for (account, mint) in index.token_accounts()? {
            *held.entry(mint).or_default() += i128::from(units_in(vault.accounts.get(&account)));
        }
        for (mint, units) in &mut held {
            let asset = self.0.get(mint);
            *units -= asset.map_or(*units, |it| it.before + it.received - it.sent + it.after);
        }
        held.retain(|_, units| *units != 0);
        Ok(held)
    }

    /// `earlier` is what the vault held before the history that the cluster still has.
    pub fn lines(&self, earlier: &BTreeMap<Pubkey, i128>) -> Vec<AssetLine> {
        let line = |(mint, asset): (&Pubkey, &Movements)| {
            let (earlier, show) =
                (earlier.get(mint).copied(), |units| whole(units, asset.decimals));
            let opening = earlier.unwrap_or(0) + asset.before;
            AssetLine {
                asset: fuin_sdk::token::symbol(mint),
                mint: mint.to_string(),
                opening: show(opening),
                received: show(asset.received),
                out: show(asset.sent),
                closing: show(opening + asset.received - asset.sent),
                not_in_history: earlier.map(show),
            }
        };
        let mut lines: Vec<_> = self.0.iter().map(line).collect();
        lines.sort_by(|a, b| a.asset.cmp(&b.asset));
        lines
    }
}
