use anchor_lang::prelude::*;

use super::layout::{Layout, versioned_account};
use crate::limits::{AUCTION_HALVING_SECONDS, AUCTION_SECONDS};

/// A Dutch auction of all that a basket has of a token which it can no longer price or move. The
/// price starts above any holding's worth, so it needs no oracle. Seeds: `["auction", basket]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace)]
pub struct Auction {
    pub version: u8,
    pub basket: Pubkey,
    pub mint: Pubkey,
    pub rent_payer: Pubkey,
    pub started_at: i64,
}

versioned_account!(Auction, [218, 94, 247, 242, 126, 233, 131, 81]);
impl Layout for Auction {}

impl Auction {
    /// In USDC's base units, for a holding of `amount`. `None` once the auction is over.
    pub fn price(&self, amount: u64, now: i64) -> Option<u64> {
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
        let auction =
            Auction { version: 2, basket: key, mint: key, rent_payer: key, started_at: 0 };
        let prices: Vec<_> = (0..).map_while(|minute| auction.price(1, minute * 60)).collect();

        assert!(prices.is_sorted_by(|earlier, later| earlier >= later));
        assert_eq!(prices.len(), 9 * 1_440);
        assert_eq!([0, 3, 8].map(|day| prices[day * 1_440]), [u64::MAX, (1 << 40) - 1, 0]);
    }
}
