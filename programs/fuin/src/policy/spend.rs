//! What an action is worth.

use anchor_lang::prelude::Pubkey;
use fuin_common::swap_floor;

use super::{Action, Prices, Purpose, Trade};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::state::*;

/// An action, valued and ready to be judged by the vault and by each intent from leaf to root.
#[derive(Clone, Copy, Debug)]
pub struct Spend<'a> {
    pub action: Action<'a>,
    pub now: i64,
    /// The input's row in the asset table.
    pub row: u8,
    /// The output's row in a swap, and otherwise the input's again.
    pub output: u8,
    /// The `CAN_*` bit that the action needs.
    pub permission: u8,
    /// What the action is charged, in the tree's unit.
    pub value: u64,
    pub(super) worth: u64,
    /// Whether the guardian approved this very action, which lifts the thresholds and nothing else.
    pub approved: bool,
    /// For a swap by an intent that trades.
    pub trade: Option<Trade>,
}

impl<'a> Spend<'a> {
    /// Values an action by `intent`, whose own positions are not charged again.
    #[inline(always)]
    pub fn by(
        intent: &IntentAccount,
        action: Action<'a>,
        vault: &VaultAccount,
        now: i64,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        if matches!(action.purpose, Purpose::Swap { .. }) && intent.limits.can(CAN_TRADE) {
            return Self::as_trade(intent, action, vault, now, prices);
        }
        if matches!(action.purpose, Purpose::Redeem { .. }) && intent.limits.can(CAN_TRADE) {
            return Self::as_redemption(intent, action, vault, now, prices);
        }
        Self::value(action, vault, intent.unit, now, prices)
    }

    /// Values all of an action. Fails when it cannot even be given a value in `unit`.
    #[inline(always)]
    pub fn value(
        action: Action<'a>,
        vault: &VaultAccount,
        unit: u8,
        now: i64,
        prices: &dyn Prices,
    ) -> Checked<Self> {
        let spend = Self::unvalued(action, vault, now)?;
        let value = charge(vault, spend.row, action.amount, unit, prices)?;
        Ok(Self { value, worth: value, ..spend })
    }

    #[inline(always)]
    pub(super) fn unvalued(action: Action<'a>, vault: &VaultAccount, now: i64) -> Checked<Self> {
        ensure(action.amount > 0, ZeroAmount)?;
        Self::from_row(enabled_row(vault, action.mint)?, action, vault, now)
    }

    #[inline(always)]
    pub(super) fn from_row(
        row: u8,
        action: Action<'a>,
        vault: &VaultAccount,
        now: i64,
    ) -> Checked<Self> {
        let mut output = row;
        if let Purpose::Swap { output_mint, .. } = action.purpose {
            output = enabled_row(vault, output_mint)?;
            ensure(output != row, ActionUnsupported)?;
        }
        let permission = action.permission();
        Ok(Self {
            action,
            now,
            row,
            output,
            permission,
            value: 0,
            worth: 0,
            approved: false,
            trade: None,
        })
    }

    /// The whole action in the tree's unit, the intent's own position included. The per-action cap
    /// and threshold go by this.
    #[inline(always)]
    pub fn worth(&self) -> u64 {
        self.worth
    }

    /// The base units that come from the vault's other holdings.
    #[inline(always)]
    pub fn taken(&self) -> u64 {
        self.trade.as_ref().map_or(self.action.amount, |trade| trade.taken)
    }

    /// The least that a swap may return, in base units of its output.
    #[inline(always)]
    pub fn floor(&self, vault: &VaultAccount, prices: &dyn Prices) -> Checked<u64> {
        let Purpose::Swap { slippage_bps, .. } = self.action.purpose else {
            return Err(ActionUnsupported);
        };
        let (input, output) = (vault.asset(self.row), vault.asset(self.output));
        let (sell, buy) = (prices.market_price(input)?, prices.market_price(output)?);
        // Otherwise the oracle's doubt, and not the limit, would bound what a swap can lose.
        let certain = sell.is_certain_within(slippage_bps) && buy.is_certain_within(slippage_bps);
        ensure(certain, UncertainPrice)?;
        let tokens = input.tokens(self.action.amount);
        let floor = swap_floor(tokens, &sell, output.decimals, &buy, slippage_bps);
        Ok(floor.ok_or(MathOverflow)?.units)
    }
}

/// What taking `amount` of a row's asset is charged, in `unit`.
#[inline(always)]
pub(super) fn charge(
    vault: &VaultAccount,
    row: u8,
    amount: u64,
    unit: u8,
    prices: &dyn Prices,
) -> Checked<u64> {
    if unit == UNIT_USD {
        return usd_charge(vault.asset(row), amount, prices);
    }
    ensure(unit == row, ActionExceedsScope)?;
    Ok(amount)
}

#[inline(always)]
fn enabled_row(vault: &VaultAccount, mint: &Pubkey) -> Checked<u8> {
    vault.row_of(mint).filter(|&row| vault.asset(row).enabled != 0).ok_or(AssetNotListed)
}

#[inline(never)]
fn usd_charge(asset: &Asset, amount: u64, prices: &dyn Prices) -> Checked<u64> {
    Ok(prices.spending_price(asset)?.charge(asset.tokens(amount)).ok_or(MathOverflow)?.0)
}
