use anchor_lang::prelude::Pubkey;
use fuin_common::{Price, Usd, swap_floor};

use super::{Action, Purpose, Verdict};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::state::*;

/// Where the policy gets the current price of an asset that has a feed.
pub trait Prices {
    fn feed_price(&self, asset: &Asset) -> Checked<Price>;

    /// The price that trades and price conditions go by, even where spending has a fixed one.
    #[inline(always)]
    fn market_price(&self, asset: &Asset) -> Checked<Price> {
        ensure(asset.has_feed(), PriceSourceMissing)?;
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

/// Whether `intent` lets anything at all be done `distance` levels below it. 0 is its own agent.
#[inline(always)]
pub fn liveness(intent: &Intent, distance: u8, now: i64) -> Verdict {
    let mut verdict = Verdict::ALLOWED;
    verdict.require(intent.status != STATUS_REVOKED, IntentRevoked);
    verdict.require(!intent.is_expired(now), IntentExpired);
    verdict.require(intent.paused_by == NOT_PAUSED, DelegateInactive);
    verdict.require(distance <= intent.limits.levels_below, DepthLimitExceeded);
    verdict
}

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
    /// Whether the guardian approved this very action, which lifts the thresholds and nothing else.
    pub approved: bool,
}

impl<'a> Spend<'a> {
    /// Fails when the action cannot even be given a value in `unit`.
    #[inline(always)]
    pub fn value(
        action: Action<'a>,
        vault: &Vault,
        unit: u8,
        now: i64,
        prices: &impl Prices,
    ) -> Checked<Self> {
        ensure(action.amount > 0, ZeroAmount)?;
        let row = enabled_row(vault, action.mint)?;
        let mut output = row;
        if let Purpose::Swap { output_mint, .. } = action.purpose {
            output = enabled_row(vault, output_mint)?;
            ensure(output != row, ActionUnsupported)?;
        }
        let value = if unit == UNIT_USD {
            usd_charge(vault.asset(row), action.amount, prices)?.0
        } else {
            ensure(unit == row, ActionExceedsScope)?;
            action.amount
        };
        Ok(Self {
            action,
            now,
            row,
            output,
            permission: action.permission(),
            value,
            approved: false,
        })
    }

    /// The rules that bind every agent of the vault.
    #[inline(always)]
    pub fn judge_vault(&self, vault: &Vault) -> Verdict {
        let mut verdict = Verdict::ALLOWED;
        verdict.require(!vault.is_frozen(), VaultFrozen);
        match self.action.purpose {
            Purpose::Swap { exchange, .. } => {
                verdict.require(vault.programs.contains(exchange), ProgramNotAllowed)
            }
            Purpose::Basket { basket, .. } => {
                verdict.require(vault.baskets.contains(basket), BasketNotListed)
            }
            Purpose::Transfer { .. } | Purpose::Payment => {}
        }
        let asset = vault.asset(self.row);
        let today = asset.today.at(self.now, SECONDS_PER_DAY);
        verdict
            .require(fits(today.spent, self.action.amount, asset.daily_cap), AssetDailyCapExceeded);
        verdict
    }

    /// The rules of one intent, `distance` levels above the spender.
    #[inline(always)]
    pub fn judge_intent(
        &self,
        intent: &Intent,
        distance: u8,
        vault: &Vault,
        prices: &impl Prices,
    ) -> Verdict {
        let limits = &intent.limits;
        let mut verdict = liveness(intent, distance, self.now);
        verdict.require(limits.permissions & self.permission != 0, PermissionDenied);
        if let Purpose::Swap { slippage_bps, .. } | Purpose::Basket { slippage_bps, .. } =
            self.action.purpose
        {
            verdict.require(slippage_bps <= limits.max_slippage_bps, SlippageTooHigh);
        }
        if limits.flags != 0 {
            verdict |= self.judge_predicate(limits, vault, prices);
        }
        let (budget_used, window) =
            (Self::budget_used(intent, distance), intent.window_at(self.now));
        verdict.require(intent.uses < limits.max_uses, MaxUsesExceeded);
        verdict.require(self.value <= limits.per_action, PerTxLimitExceeded);
        verdict.require(fits(budget_used, self.value, limits.budget), IntentBudgetExceeded);
        verdict.require(fits(window.spent, self.value, limits.per_period), DailyLimitExceeded);
        verdict
            .require(self.value <= limits.approve_above || self.approved, RequiresGuardianCosign);
        verdict
    }

    /// How much of `intent`'s budget is there for a spender `distance` levels below it.
    pub fn budget_left(intent: &Intent, distance: u8) -> u64 {
        intent.limits.budget.saturating_sub(Self::budget_used(intent, distance))
    }

    /// An intent's own agent cannot reach what is set aside for children. They spend just that.
    #[inline(always)]
    fn budget_used(intent: &Intent, distance: u8) -> u64 {
        if distance == 0 { intent.committed } else { intent.spent }
    }

    #[inline(never)]
    fn judge_predicate(&self, limits: &Limits, vault: &Vault, prices: &impl Prices) -> Verdict {
        let mut verdict = Verdict::ALLOWED;
        verdict.require(!limits.has(FLAG_READ_ONLY), ReadOnlyViolation);
        if limits.has(FLAG_ASSET) {
            let touched = 1 << self.row | 1 << self.output;
            verdict.require(touched & !limits.assets == 0, ActionExceedsScope);
        }
        if limits.has(FLAG_TIME) {
            verdict.require(
                (limits.opens_at..limits.closes_at).contains(&self.now),
                OutsideAllowedTime,
            );
        }
        if limits.has(FLAG_PRICE) {
            verdict |= judge_price(limits, vault, prices);
        }
        match self.action.purpose {
            Purpose::Transfer { recipient } if limits.has(FLAG_RECIPIENT) => {
                verdict.require(limits.recipients.contains(recipient), AddressNotWhitelisted);
            }
            Purpose::Payment => verdict.require(!limits.has(FLAG_RECIPIENT), AddressNotWhitelisted),
            Purpose::Swap { exchange, .. } if limits.has(FLAG_DEX) => {
                verdict.require(limits.exchanges.contains(exchange), ProgramNotAllowed);
            }
            _ => {}
        }
        verdict
    }

    /// Judges the action as the vault, and counts it if it is allowed.
    #[inline(always)]
    pub fn charge_vault(&self, vault: &mut Vault) -> Verdict {
        let verdict = self.judge_vault(vault);
        if verdict.is_allowed() {
            let today = &mut vault.assets[usize::from(self.row)].today;
            *today = today.at(self.now, SECONDS_PER_DAY);
            add_fitting(&mut today.spent, self.action.amount);
        }
        verdict
    }

    /// Judges the action as one intent, and counts it if it is allowed.
    #[inline(always)]
    pub fn charge_intent(
        &self,
        intent: &mut Intent,
        distance: u8,
        vault: &Vault,
        prices: &impl Prices,
    ) -> Verdict {
        let verdict = self.judge_intent(intent, distance, vault, prices);
        if verdict.is_allowed() {
            let value = self.value;
            intent.window = intent.window_at(self.now);
            add_fitting(&mut intent.window.spent, value);
            add_fitting(&mut intent.uses, 1);
            // For the spender it was `committed` that fitted, and `spent` is never above that.
            add_fitting(&mut intent.spent, value);
            if distance == 0 {
                add_fitting(&mut intent.committed, value);
            }
        }
        verdict
    }

    /// The least that a swap may return, in base units of its output.
    #[inline(always)]
    pub fn floor(&self, vault: &Vault, prices: &impl Prices) -> Checked<u64> {
        let Purpose::Swap { slippage_bps, .. } = self.action.purpose else {
            return Err(ActionUnsupported);
        };
        let (input, output) = (vault.asset(self.row), vault.asset(self.output));
        let (sell, buy) = (prices.market_price(input)?, prices.market_price(output)?);
        let floor = swap_floor(
            input.tokens(self.action.amount),
            &sell,
            output.decimals,
            &buy,
            slippage_bps,
        );
        Ok(floor.ok_or(MathOverflow)?.units)
    }
}

/// Whether `used + amount` is within `cap`. After tightening, `used` alone may not be.
#[inline(always)]
fn fits(used: u64, amount: u64, cap: u64) -> bool {
    used <= cap && amount <= cap.wrapping_sub(used)
}

/// Adds an amount that has been shown to fit under a cap, so the sum cannot overflow.
#[inline(always)]
fn add_fitting(total: &mut u64, amount: u64) {
    *total = total.wrapping_add(amount);
}

#[inline(always)]
fn enabled_row(vault: &Vault, mint: &Pubkey) -> Checked<u8> {
    vault.row_of(mint).filter(|&row| vault.asset(row).enabled != 0).ok_or(AssetNotListed)
}

#[inline(never)]
fn usd_charge(asset: &Asset, amount: u64, prices: &impl Prices) -> Checked<Usd> {
    prices.spending_price(asset)?.charge(asset.tokens(amount)).ok_or(MathOverflow)
}

#[inline(never)]
fn judge_price(limits: &Limits, vault: &Vault, prices: &impl Prices) -> Verdict {
    let mut verdict = Verdict::ALLOWED;
    match prices.market_price(vault.asset(limits.price_asset)) {
        Ok(price) => verdict.require(
            price.is_within(Usd(limits.min_price), Usd(limits.max_price)),
            PriceOutOfBounds,
        ),
        Err(unusable) => verdict |= unusable.into(),
    }
    verdict
}
