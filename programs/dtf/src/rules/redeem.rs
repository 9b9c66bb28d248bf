use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding, Usd, mul_div};

use super::{Prices, part, survives_rounding};
use crate::error::{OrOverflow, ensure};
use crate::limits::MIN_LEG;
use crate::{Basket, DtfError, Leg};

/// Retires `shares`, and takes their part of each holding off the basket's books: a leg for each
/// holding, in order, not yet quoted.
///
/// The exit fee is taken here, in shares. Taken from the USDC at close, it could be dodged by
/// cancelling.
pub fn withdraw(basket: &mut Basket, shares: u64) -> Result<Vec<Leg>> {
    let fee = part(shares, basket.fees.exit_bps, Rounding::Up);
    let net = shares - fee;
    let mut legs = Vec::with_capacity(basket.holdings.len());
    for holding in &mut basket.holdings {
        let held =
            mul_div(holding.amount, net, basket.total_shares, Rounding::Down).or_overflow()?;
        holding.amount = holding.amount.checked_sub(held).or_overflow()?;
        legs.push(Leg { mint: holding.mint, amount_in: held, quote: 0, amount_out: None, held });
    }
    basket.total_shares = basket.total_shares.checked_sub(net).or_overflow()?;
    basket.fees.owed_shares += fee;
    Ok(legs)
}

/// The legs of [`withdraw`], quoted. One that is too small to sell is left in the basket.
pub fn plan_redemption(basket: &mut Basket, prices: &Prices, shares: u64) -> Result<Vec<Leg>> {
    let value = prices.value(basket, shares, Rounding::Up)?;
    let given = Usd(part(value.0, BPS - basket.fees.exit_bps, Rounding::Up));
    let (mut legs, mut usdc) = (withdraw(basket, shares)?, 0u64);
    for ((leg, holding), asset) in legs.iter_mut().zip(&mut basket.holdings).zip(&prices.holdings) {
        leg.quote = asset.quote(leg.amount_in, &prices.usdc)?;
        if leg.quote < MIN_LEG {
            holding.amount += core::mem::take(&mut leg.held);
        } else {
            usdc = usdc.checked_add(leg.quote).or_overflow()?;
        }
    }
    let quoted = prices.usdc.value(usdc, Rounding::Down)?;
    ensure(usdc > 0 && survives_rounding(given, quoted), DtfError::RedemptionTooSmall)?;
    legs.retain(|leg| leg.held > 0);
    Ok(legs)
}
