//! Positions: what an intent with `CAN_TRADE` bought is its own to trade again, within a loss limit.
//!
//! Only what it takes from the vault's other holdings is charged, and nothing is credited back.

use fuin_common::{BPS, Rounding, mul_div, swap_floor};

use super::spend::charge;
use super::{Action, Prices, Purpose, Spend};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::state::*;

/// What a [`Spend`] means for its intent's positions. Values are in the tree's unit.
#[derive(Clone, Copy, Debug)]
pub struct Trade {
    /// Base units of the position that is sold.
    pub own: u64,
    /// The part of the action's amount that the position does not cover.
    pub taken: u64,
    /// Whether it only sells a position into the intent's home asset.
    pub unwinds: bool,
    /// The intent's loss now, at oracle prices.
    pub loss: u64,
    /// `Extras::loss` before and after the action.
    pub recorded: [u64; 2],
}

impl<'a> Spend<'a> {
    #[inline(never)]
    pub fn as_trade(
        intent: &IntentAccount,
        action: Action<'a>,
        vault: &VaultAccount,
        now: i64,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        Self::trading(Self::unvalued(action, vault, now)?, intent, vault, prices)
    }

    /// The guardian's sale of a position. Disabling an asset stops agents, and not this.
    #[inline(never)]
    pub fn as_unwind(
        intent: &IntentAccount,
        action: Action<'a>,
        vault: &VaultAccount,
        now: i64,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        ensure(action.amount > 0, ZeroAmount)?;
        let row = vault.row_of(action.mint).ok_or(AssetNotListed)?;
        Self::trading(Self::from_row(row, action, vault, now)?, intent, vault, prices)
    }

    #[inline(always)]
    fn trading(
        mut spend: Self,
        intent: &IntentAccount,
        vault: &VaultAccount,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        let action = spend.action;
        let extras = intent.extras().ok_or(PermissionDenied)?;
        let Purpose::Swap { output_mint, slippage_bps, .. } = action.purpose else {
            return Err(ActionUnsupported);
        };
        let held = intent.position(action.mint);
        let own = held.min(action.amount);
        let frees_a_slot = own > 0 && own == held && spend.row != extras.home;
        let needs_a_slot = intent.position(output_mint) == 0 && spend.output != extras.home;
        if needs_a_slot && !frees_a_slot && intent.free_slot().is_none() {
            return Err(TooManyPositions);
        }

        let taken = action.amount - own;
        if taken > 0 {
            spend.value = charge(vault, spend.row, taken, intent.unit, prices)?;
        }
        let worth = value_of(vault, spend.row, own, intent.unit, prices)?;
        let worth = worth.checked_add(spend.value).ok_or(MathOverflow)?;
        let unwinds = taken == 0 && spend.output == extras.home;

        // One dead feed must not keep the intent from selling something else. It counts as the worst.
        let ceiling = extras.max_loss.max(extras.loss);
        let profit = match profit(intent, vault, prices) {
            Err(_) if unwinds => -i128::from(ceiling),
            profit => profit?,
        };
        let slippage = mul_div(worth, slippage_bps.into(), BPS.into(), Rounding::Up);
        let as_loss = |profit: i128| (-profit).clamp(0, u64::MAX.into()) as u64;
        // A fall in price counts only up to the limit, so that it does not stop the intent's siblings.
        // Slippage always counts, or many children with tiny limits could each leak unseen.
        let slippage = i128::from(slippage.ok_or(MathOverflow)?);
        let after = as_loss(profit.max(-i128::from(ceiling)) - slippage);

        spend.permission = CAN_TRADE;
        let (loss, recorded) = (as_loss(profit), [extras.loss, after]);
        spend.trade = Some(Trade { own, taken, unwinds, loss, recorded });
        spend.worth = worth;
        Ok(spend)
    }

    /// A redemption, charged only for the shares that the intent did not buy. Its proceeds are no
    /// position, so a dollar of budget enters a basket once and leaves it once.
    #[inline(never)]
    pub(super) fn as_redemption(
        intent: &IntentAccount,
        action: Action<'a>,
        vault: &VaultAccount,
        now: i64,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        let mut spend = Self::value(action, vault, intent.unit, now, prices)?;
        let Purpose::Redeem { basket, shares, .. } = action.purpose else {
            return Err(ActionUnsupported);
        };
        let own = intent.shares(basket).min(shares);
        if own > 0 {
            let value = mul_div(spend.worth, shares - own, shares, Rounding::Up);
            spend.value = value.ok_or(MathOverflow)?;
        }
        Ok(spend)
    }

    /// Takes what a trade sells out of the intent's positions, and notes what it was charged. What
    /// it buys is added once the amount is known.
    #[inline(never)]
    pub fn debit_position(&self, intent: &mut IntentAccount, vault: &VaultAccount) -> Checked {
        let Some(trade) = &self.trade else { return Ok(()) };
        if trade.own > 0 {
            intent.position_mut(self.action.mint, false)?.units -= trade.own;
        }
        let home = self.home_for(intent, vault);
        let extras = intent.extras_mut().ok_or(PermissionDenied)?;
        extras.invested = extras.invested.checked_add(self.value).ok_or(MathOverflow)?;
        if extras.home == NO_HOME {
            extras.home = home;
        }
        Ok(())
    }

    /// The way out must be an asset whose fall is not the loss. There is only one, so that an intent
    /// past its limit cannot swap back and forth between two.
    fn home_for(&self, intent: &Intent, vault: &VaultAccount) -> u8 {
        let limits = &intent.limits;
        let is_cash = |&row: &u8| {
            let (asset, allowed) =
                (vault.asset(row), !limits.has(FLAG_ASSET) || limits.assets >> row & 1 == 1);
            allowed && asset.enabled != 0 && asset.fixed_price != 0 && asset.has_feed()
        };
        let mut rows = [self.row, self.output].into_iter().chain(0..vault.listed().len() as u8);
        rows.find(is_cash).filter(|_| intent.unit == UNIT_USD).unwrap_or(self.row)
    }
}

impl Trade {
    /// The loss that counts against the limit of an intent `distance` levels above the trader. As
    /// with a budget, the trader cannot use what it has handed down, and its children use just that.
    pub fn loss_counted(&self, extras: &Extras, distance: u8) -> u64 {
        let others = match distance {
            0 => extras.loss_handed_down,
            _ => extras.subtree_loss.saturating_sub(self.recorded[0]),
        };
        others.saturating_add(self.loss)
    }

    pub(super) fn is_within_loss(&self, extras: &Extras, distance: u8) -> bool {
        self.unwinds || self.loss_counted(extras, distance) < extras.max_loss
    }

    pub(super) fn record_loss(&self, extras: &mut Extras, distance: u8) {
        let [before, after] = self.recorded;
        extras.subtree_loss = extras.subtree_loss.saturating_sub(before).saturating_add(after);
        if distance == 0 {
            extras.loss = after;
        }
    }
}

/// An intent's positions, less what it was charged for them.
#[inline(never)]
pub fn profit(intent: &IntentAccount, vault: &VaultAccount, prices: &dyn Prices) -> Checked<i128> {
    let extras = intent.extras().unwrap_or(&Extras::NONE);
    let mut profit = -i128::from(extras.invested);
    for position in intent.positions() {
        profit += i128::from(position_value(position, vault, intent.unit, prices)?);
    }
    Ok(profit)
}

/// At the oracle's price.
pub fn position_value(
    position: &Position,
    vault: &VaultAccount,
    unit: u8,
    prices: &dyn Prices,
) -> Checked<u64> {
    let row = vault.row_of(&position.asset).ok_or(AssetNotListed)?;
    value_of(vault, row, position.units, unit, prices)
}

#[inline(never)]
fn value_of(
    vault: &VaultAccount,
    row: u8,
    units: u64,
    unit: u8,
    prices: &dyn Prices,
) -> Checked<u64> {
    if units == 0 || row == unit {
        return Ok(units);
    }
    let asset = vault.asset(row);
    let value = if unit == UNIT_USD {
        prices.spending_price(asset)?.value(asset.tokens(units), Rounding::Down).map(|usd| usd.0)
    } else {
        let unit = vault.asset(unit);
        let (price, unit_price) = (prices.market_price(asset)?, prices.market_price(unit)?);
        swap_floor(asset.tokens(units), &price, unit.decimals, &unit_price, 0).map(|it| it.units)
    };
    value.ok_or(MathOverflow)
}
