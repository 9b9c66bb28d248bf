use anchor_lang::prelude::*;
use fuin_common::{Rounding, Usd, mul_div};

use super::prices::ROUNDING_UNITS;
use super::{Priced, Prices, part, survives_rounding};
use crate::error::{OrOverflow, ensure};
use crate::limits::*;
use crate::{Basket, DtfError, Leg};

/// Splits `usdc` into legs, and returns them with the shares that their quotes would mint.
///
/// A deposit buys what the basket holds now. The first one buys the target weights.
pub fn plan_deposit(basket: &Basket, prices: &Prices, usdc: u64) -> Result<(Vec<Leg>, u64)> {
    let seeded = prices.is_seeded(basket)?;
    ensure(seeded || usdc >= MIN_FIRST_DEPOSIT, DtfError::FirstDepositTooSmall)?;
    ensure(usdc >= MIN_DEPOSIT, DtfError::DepositTooSmall)?;
    ensure(seeded || has_room_to_restart(basket, prices, usdc)?, DtfError::BasketExhausted)?;

    let mut slices = Vec::with_capacity(basket.holdings.len());
    for (holding, asset) in basket.holdings.iter().zip(&prices.holdings) {
        if seeded && holding.amount > 0 {
            // The scarcest leg decides the shares, so rounding must not make a tiny leg scarce.
            let headroom = asset.fair(ROUNDING_UNITS + 1, &prices.usdc)?.max(MIN_LEG);
            let weight = asset.value(holding.amount, Rounding::Up)?.0;
            slices.push(Slice { asset, weight, headroom });
        } else if !seeded && holding.weight_bps > 0 {
            slices.push(Slice { asset, weight: holding.weight_bps.into(), headroom: 0 });
        }
    }
    let legs = split(usdc, &slices, &prices.usdc)?;

    let quoted_shares = match basket.total_shares {
        0 => usdc - LOCKED_SHARES,
        // What a share of a few rounding errors will be worth at close is anybody's guess.
        _ if !seeded => 0,
        _ => shares_in_kind(basket, &legs, |leg| leg.quote)?,
    };
    let quoted = if seeded {
        prices.value(basket, quoted_shares, Rounding::Down)?
    } else {
        slices.iter().zip(&legs).try_fold(Usd(0), |sum, (slice, leg)| {
            let value = slice.asset.value(leg.quote, Rounding::Down)?;
            sum.0.checked_add(value.0).map(Usd).or_overflow()
        })?
    };
    let given = prices.usdc.value(usdc, Rounding::Up)?;
    ensure(survives_rounding(given, quoted), DtfError::DepositTooSmall)?;
    Ok((legs, quoted_shares))
}

/// Old shares cannot be merged, so a basket starts again at whatever they are worth. If that is next
/// to nothing, deposits would soon mint more shares than can be counted.
fn has_room_to_restart(basket: &Basket, prices: &Prices, usdc: u64) -> Result<bool> {
    let left = prices.nav(basket, Rounding::Up)?.0.max(1);
    let room = usdc.saturating_add(MIN_CAPACITY.0);
    Ok(mul_div(room, basket.total_shares, left, Rounding::Up).is_some())
}

struct Slice<'a> {
    asset: &'a Priced,
    weight: u64,
    /// USDC that the leg gets before the rest is split by weight.
    headroom: u64,
}

fn split(total: u64, slices: &[Slice], usdc: &Priced) -> Result<Vec<Leg>> {
    let mut left = (slices.iter().try_fold(total, |left, slice| left.checked_sub(slice.headroom)))
        .ok_or(DtfError::DepositTooSmall)?;
    let mut weight_left =
        slices.iter().try_fold(0u64, |sum, slice| sum.checked_add(slice.weight)).or_overflow()?;
    let mut legs = Vec::with_capacity(slices.len());
    for Slice { asset, weight, headroom } in slices {
        // Dividing what is left, not the total, spends every last unit.
        let share = mul_div(left, *weight, weight_left, Rounding::Down).or_overflow()?;
        (left, weight_left) = (left - share, weight_left - weight);
        let amount_in = share + headroom;
        let quote = usdc.quote(amount_in, asset)?;
        legs.push(Leg { mint: asset.mint, amount_in, quote, amount_out: None, held: 0 });
    }
    Ok(legs)
}

/// Moves what the legs bought into the basket, and returns the shares that their owner gets for it.
/// What the shares did not need stays in the legs, unless it is dust.
///
/// `prices` are for a deposit that opened before the basket was seeded.
pub fn absorb(basket: &mut Basket, legs: &mut [Leg], prices: Option<&Prices>) -> Result<u64> {
    let (shares, locked) = match prices {
        _ if basket.total_shares == 0 => {
            (absorb_as_seed(basket, legs)?.saturating_sub(LOCKED_SHARES), LOCKED_SHARES)
        }
        Some(prices) if !prices.is_seeded(basket)? => {
            let before = prices.nav(basket, Rounding::Up)?.0.max(1);
            absorb_as_seed(basket, legs)?;
            let added = prices.nav(basket, Rounding::Down)?.0.saturating_sub(before);
            (mul_div(added, basket.total_shares, before, Rounding::Down).or_overflow()?, 0)
        }
        _ => (absorb_in_kind(basket, legs)?, 0),
    };
    basket.total_shares = basket.total_shares.checked_add(shares + locked).or_overflow()?;

    for leg in legs.iter_mut() {
        let worth = mul_div(leg.held, leg.amount_in, leg.quote.max(1), Rounding::Up);
        if let Some(at) = basket.position(&leg.mint)
            && worth.is_some_and(|worth| worth < MAX_DUST)
        {
            pour(basket, at, leg, leg.held)?;
        }
    }
    Ok(shares)
}

/// The most shares for which `amount` covers its part of every holding.
fn shares_in_kind(basket: &Basket, legs: &[Leg], amount: impl Fn(&Leg) -> u64) -> Result<u64> {
    let covered =
        basket.holdings.iter().filter(|holding| holding.amount > 0).filter_map(|holding| {
            let brought = legs.iter().find(|leg| leg.mint == holding.mint).map_or(0, &amount);
            // A leg that covers more shares than can be counted is not the scarcest.
            mul_div(brought, basket.total_shares, holding.amount, Rounding::Down)
        });
    covered.min().or_overflow()
}

fn absorb_in_kind(basket: &mut Basket, legs: &mut [Leg]) -> Result<u64> {
    let shares = shares_in_kind(basket, legs, |leg| leg.held)?;
    for leg in legs {
        if let Some(at) = basket.position(&leg.mint) {
            let due =
                mul_div(basket.holdings[at].amount, shares, basket.total_shares, Rounding::Up);
            pour(basket, at, leg, due.or_overflow()?)?;
        }
    }
    Ok(shares)
}

/// Takes each leg that is still a target, and returns the USDC that was paid for them.
fn absorb_as_seed(basket: &mut Basket, legs: &mut [Leg]) -> Result<u64> {
    let mut paid = 0;
    for leg in legs {
        if let Some(at) = basket.position(&leg.mint)
            && basket.holdings[at].weight_bps > 0
        {
            // Later deposits copy this mix, so overpaying one leg must not be a way to choose it.
            let most = leg.quote.saturating_add(part(leg.quote, *SLIPPAGE_BPS.end(), Rounding::Up));
            pour(basket, at, leg, leg.held.min(most))?;
            paid += leg.amount_in;
        }
    }
    Ok(paid)
}

fn pour(basket: &mut Basket, at: usize, leg: &mut Leg, amount: u64) -> Result<()> {
    let holding = &mut basket.holdings[at];
    leg.held = leg.held.checked_sub(amount).or_overflow()?;
    holding.amount = holding.amount.checked_add(amount).or_overflow()?;
    Ok(())
}
