use fuin_common::{Price, Usd};

use crate::error::{Checked, FuinError, ensure};
use crate::state::Asset;

/// Where the policy gets the current price of an asset that has a feed.
pub trait Prices {
    fn feed_price(&self, asset: &Asset) -> Checked<Price>;

    /// The price that trades and price conditions go by, even where spending has a fixed one.
    #[inline(always)]
    fn market_price(&self, asset: &Asset) -> Checked<Price> {
        ensure(asset.has_feed(), FuinError::PriceSourceMissing)?;
        self.feed_price(asset)
    }

    /// The price that spending is charged at.
    #[inline(always)]
    fn spending_price(&self, asset: &Asset) -> Checked<Price> {
        match asset.fixed_price {
            0 => self.market_price(asset),
            fixed => Ok(Price::fixed(Usd(fixed))),
        }
    }
}
