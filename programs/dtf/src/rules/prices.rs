use anchor_lang::prelude::*;
use fuin_common::{Price, Rounding, Tokens, Usd, mul_div, swap_floor};

use crate::Basket;
use crate::error::OrOverflow;
use crate::limits::SEEDED_VALUE;

/// Below this many base units, one unit is more than a basis point.
const COARSE: u64 = 10_000;
/// What a coarse quote gives up, since an exchange rounds down where a floor rounds up.
pub(super) const ROUNDING_UNITS: u64 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Priced {
    pub mint: Pubkey,
    pub decimals: u8,
    pub price: Price,
}

#[derive(Clone, Debug)]
pub struct Prices {
    pub usdc: Priced,
    /// In the order of the basket's holdings.
    pub holdings: Vec<Priced>,
}

impl Priced {
    pub fn tokens(&self, units: u64) -> Tokens {
        Tokens { units, decimals: self.decimals }
    }

    pub fn value(&self, units: u64, rounding: Rounding) -> Result<Usd> {
        self.price.value(self.tokens(units), rounding).or_overflow()
    }

    /// How much of `output` that many units are worth at both mid prices, rounded up.
    pub fn fair(&self, units: u64, output: &Self) -> Result<u64> {
        let fair = swap_floor(self.tokens(units), &self.price, output.decimals, &output.price, 0);
        Ok(fair.or_overflow()?.units)
    }

    /// [`Priced::fair`], but low enough that an honest exchange can pay it on a very small trade.
    pub fn quote(&self, units: u64, output: &Self) -> Result<u64> {
        let fair = self.fair(units, output)?;
        let coarse = fair < COARSE && self.mint != output.mint;
        Ok(if coarse { fair.saturating_sub(ROUNDING_UNITS) } else { fair })
    }
}

impl Prices {
    /// What the basket's holdings are worth at mid prices.
    pub fn nav(&self, basket: &Basket, rounding: Rounding) -> Result<Usd> {
        self.total(basket, |price, tokens| price.value(tokens, rounding))
    }

    /// Whether the holdings are worth enough for a deposit to copy their mix.
    pub fn is_seeded(&self, basket: &Basket) -> Result<bool> {
        Ok(self.nav(basket, Rounding::Down)? >= SEEDED_VALUE)
    }

    /// What `shares` are worth at mid prices.
    pub fn value(&self, basket: &Basket, shares: u64, rounding: Rounding) -> Result<Usd> {
        let nav = self.nav(basket, rounding)?;
        mul_div(nav.0, shares, basket.total_shares, rounding).map(Usd).or_overflow()
    }

    /// What `shares` are worth in USDC, at the top of each confidence interval and rounded up.
    pub fn ceiling_in_usdc(&self, basket: &Basket, shares: u64) -> Result<u64> {
        let nav = self.total(basket, Price::charge)?;
        let usdc = mul_div(nav.0, shares, basket.total_shares, Rounding::Up)
            .and_then(|usd| self.usdc.price.tokens(Usd(usd), self.usdc.decimals, Rounding::Up));
        Ok(usdc.or_overflow()?.units)
    }

    fn total(&self, basket: &Basket, value: impl Fn(&Price, Tokens) -> Option<Usd>) -> Result<Usd> {
        let mut holdings = basket.holdings.iter().zip(&self.holdings);
        let total = holdings.try_fold(0u64, |sum, (holding, priced)| {
            sum.checked_add(value(&priced.price, priced.tokens(holding.amount))?.0)
        });
        total.map(Usd).or_overflow()
    }
}
