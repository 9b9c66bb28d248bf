use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding};

use super::{Priced, part};
use crate::error::ensure;
use crate::limits::{MAX_WRITE_OFF, REBALANCE_BAND_BPS, SEEDED_VALUE};
use crate::{Basket, DtfError, RebalanceLoan};

/// The terms on which the basket lends `amount_in` of `input`, to be repaid in `output`.
pub fn plan_rebalance(
    basket: &Basket,
    input: &Priced,
    output: &Priced,
    amount_in: u64,
    now: i64,
) -> Result<RebalanceLoan> {
    let rebalancer = basket.rebalancer.as_ref().ok_or(DtfError::NotRebalancer)?;
    let holding = |asset: &Priced| {
        basket.position(&asset.mint).map(|at| basket.holdings[at]).ok_or(DtfError::InvalidRebalance)
    };
    let (sold, bought) = (holding(input)?, holding(output)?);
    ensure(
        sold.mint != bought.mint && bought.weight_bps > 0 && (1..=sold.amount).contains(&amount_in),
        DtfError::InvalidRebalance,
    )?;

    let nav = rebalancer.nav(basket.total_shares, now)?.0;
    ensure(nav >= SEEDED_VALUE.0, DtfError::NotSeeded)?;
    let value = input.value(amount_in, Rounding::Up)?;
    let left = input.value(sold.amount - amount_in, Rounding::Up)?.0;
    let grown = output.value(bought.amount, Rounding::Down)?.0.saturating_add(value.0);
    let least = part(nav, sold.weight_bps.saturating_sub(REBALANCE_BAND_BPS), Rounding::Down);
    let ceiling = bought.weight_bps + REBALANCE_BAND_BPS;
    let in_band = left >= least && (ceiling >= BPS || grown <= part(nav, ceiling, Rounding::Up));
    ensure(in_band, DtfError::OutsideBand)?;

    let written_off = sold.weight_bps == 0 && amount_in == sold.amount && value < MAX_WRITE_OFF;
    let kept_bps = if written_off { 0 } else { BPS - rebalancer.guards.max_slippage_bps };
    Ok(RebalanceLoan {
        input: input.mint,
        output: output.mint,
        amount_in,
        value: value.0,
        nav,
        fair: input.fair(amount_in, output)?,
        floor: part(input.quote(amount_in, output)?, kept_bps, Rounding::Up),
        crankers_own: 0,
    })
}
