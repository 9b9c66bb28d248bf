use anchor_lang::prelude::*;
use fuin_common::pyth::{ACCOUNT_LEN, last_published};

use super::layout::{Layout, versioned_account};
use crate::error::{OrOverflow, ensure};
use crate::limits::{
    AUCTION_HALVING_SECONDS, AUCTION_SECONDS, AUCTION_SIGHTINGS, DEAD_FEED_SECONDS,
    SECONDS_BETWEEN_SIGHTINGS,
};
use crate::{Asset, DtfError};

/// A Dutch auction of all that a basket has of a token which it can no longer price or move. The
/// price starts above any holding's worth, and falls only for as long as the token is shown to be stranded.
/// Seeds: `["auction", basket]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace)]
pub struct Auction {
    pub version: u8,
    pub basket: Pubkey,
    pub mint: Pubkey,
    pub rent_payer: Pubkey,
    pub started_at: i64,
    /// How often the holding has been seen unable to move since the start, and when it last was.
    pub sightings: u8,
    pub seen_at: i64,
    /// The price account's data at the start, if the feed was dead. Any update changes it for good.
    #[max_len(ACCOUNT_LEN)]
    pub dead_feed: Option<Vec<u8>>,
}

/// What the chain shows of a holding: the data of its mint, custody and price accounts.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    pub asset: &'a Asset,
    pub mint: &'a [u8],
    pub custody: &'a [u8],
    pub price_owner: &'a Pubkey,
    pub price: &'a [u8],
}

impl Evidence<'_> {
    /// What an auction that starts `now` records as [`Auction::dead_feed`]. A feed is dead once
    /// its account is gone, or has had no update for a week.
    pub fn dead_feed(&self, now: i64) -> Option<Vec<u8>> {
        let is_dead = last_published(self.price).is_none_or(|at| at <= now - DEAD_FEED_SECONDS);
        is_dead.then(|| self.update().to_vec())
    }

    pub fn is_immobile(&self) -> bool {
        self.asset.is_immobile(self.mint, self.custody)
    }

    fn update(&self) -> &[u8] {
        &self.price[..self.price.len().min(ACCOUNT_LEN)]
    }
}

versioned_account!(Auction, [218, 94, 247, 242, 126, 233, 131, 81]);
impl Layout for Auction {}

impl Auction {
    /// In USDC's base units, for a holding of `amount`.
    ///
    /// Time passes while a token moves again, and the program cannot see that it did. So unless
    /// the feed has stayed dead since the start, only sightings take the price under the oracle's.
    pub fn price(&self, lot: &Evidence, amount: u64, now: i64) -> Result<u64> {
        let asked = self.asked(amount, now).ok_or(DtfError::AuctionOver)?;
        if self.feed_stayed_dead(lot) {
            return Ok(asked);
        }
        ensure(lot.is_immobile(), DtfError::NotStranded)?;
        let oracle = lot.asset.parse_price(lot.price_owner, lot.price, now)?;
        // USDC counts at face value, so its base unit is a micro-dollar.
        let worth = oracle.price.charge(oracle.tokens(amount)).or_overflow()?.0;
        let steps_left = u128::from(AUCTION_SIGHTINGS - self.sightings);
        let floor = (u128::from(worth) * steps_left).div_ceil(AUCTION_SIGHTINGS.into());
        Ok(asked.max(floor as u64))
    }

    /// Whether a sighting would lower the floor.
    pub fn awaits_sighting(&self, lot: &Evidence, now: i64) -> bool {
        let is_due = now >= self.seen_at.saturating_add(SECONDS_BETWEEN_SIGHTINGS);
        is_due && self.sightings < AUCTION_SIGHTINGS && lot.is_immobile()
    }

    /// Whether its time is up, or the holding works again.
    pub fn has_lapsed(&self, lot: &Evidence, now: i64) -> bool {
        self.asked(0, now).is_none() || !(self.feed_stayed_dead(lot) || lot.is_immobile())
    }

    pub fn feed_stayed_dead(&self, lot: &Evidence) -> bool {
        self.dead_feed.as_deref() == Some(lot.update())
    }

    /// The falling price. `None` once the auction is over.
    fn asked(&self, amount: u64, now: i64) -> Option<u64> {
        let elapsed = now.saturating_sub(self.started_at).max(0).unsigned_abs();
        let (halvings, since) =
            (elapsed / AUCTION_HALVING_SECONDS, elapsed % AUCTION_HALVING_SECONDS);
        (elapsed < AUCTION_SECONDS).then(|| {
            let first = if amount == 0 { 0 } else { u64::MAX };
            let from = first.checked_shr(halvings as u32).unwrap_or(0);
            let fallen = u128::from(from) * u128::from(since) / u128::from(AUCTION_HALVING_SECONDS);
            from - fallen as u64 / 2
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_price_never_rises_and_is_zero_for_the_last_day() {
        let key = Pubkey::default();
        let auction = Auction {
            version: 2,
            basket: key,
            mint: key,
            rent_payer: key,
            started_at: 0,
            sightings: 0,
            seen_at: 0,
            dead_feed: None,
        };
        let prices: Vec<_> = (0..).map_while(|minute| auction.asked(1, minute * 60)).collect();

        assert!(prices.is_sorted_by(|earlier, later| earlier >= later));
        assert_eq!(prices.len(), 9 * 1_440);
        assert_eq!([0, 3, 8].map(|day| prices[day * 1_440]), [u64::MAX, (1 << 40) - 1, 0]);
    }
}
