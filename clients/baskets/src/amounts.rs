//! Amounts in a basket's arguments: with a unit, or else in base units.

use fuin_sdk::{Pubkey, Rounding, dtf::BasketView};
use fuin_session::{Decimal, Quantity, Result};

pub fn usdc(basket: &BasketView, field: &'static str, amount: &Decimal) -> Result<u64> {
    token(basket, &basket.factory.usdc().mint, field, amount)
}

pub fn shares(basket: &BasketView, field: &'static str, amount: &Decimal) -> Result<u64> {
    let quantity = Quantity::base_units(field, amount, &["shares", "share"])?;
    Ok(quantity.of_token(basket.share(), |shares| basket.value(shares.units))?.units)
}

/// Of a token in the factory's registry.
pub fn token(
    basket: &BasketView,
    mint: &Pubkey,
    field: &'static str,
    amount: &Decimal,
) -> Result<u64> {
    let factory = &basket.factory;
    let quantity =
        Quantity::base_units(field, amount, &[&factory.symbol(mint), &mint.to_string()])?;
    let tokens = quantity.of_token(factory.token(mint)?, |tokens| {
        factory.price(mint).ok()?.value(tokens.units, Rounding::Down).ok()
    })?;
    Ok(tokens.units)
}
