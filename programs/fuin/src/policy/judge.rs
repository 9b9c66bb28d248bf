//! The rules that a spend must meet, and the totals that it adds to.
//!
//! The `charge_*` functions count an action even when they refuse it. A refusal fails the
//! transaction, which undoes that.

use anchor_lang::prelude::Pubkey;
use fuin_common::{Usd, same};

use super::Rule::*;
use super::{Prices, Purpose, Spend, Verdict};
use crate::error::FuinError;
use crate::state::*;

/// Whether `intent` lets anything at all be done `distance` levels below it. 0 is its own agent.
#[inline(always)]
pub fn liveness(intent: &Intent, distance: u8, now: i64) -> Verdict {
    let mut verdict = Verdict::ALLOWED;
    if intent.status != STATUS_OPEN {
        core::hint::cold_path();
        verdict.require(intent.status != STATUS_REVOKED, IntentRevoked);
        verdict.require(intent.status == STATUS_REVOKED, IntentExpired);
    }
    verdict.require(now < intent.limits.expires_at, IntentExpired);
    verdict.require(intent.paused_by == NOT_PAUSED, DelegateInactive);
    verdict.require(distance <= intent.limits.levels_below, DepthLimitExceeded);
    verdict
}

impl Spend<'_> {
    /// The rules that bind every agent of the vault.
    #[inline(always)]
    pub fn judge_vault(&self, vault: &VaultAccount) -> Verdict {
        let mut verdict = Verdict::ALLOWED;
        verdict.require(!vault.is_frozen(), VaultFrozen);
        match self.action.purpose {
            Purpose::Swap { exchange, .. } => {
                verdict.require(lists(vault.programs(), exchange), ProgramNotAllowed)
            }
            Purpose::Basket { basket, .. } | Purpose::Redeem { basket, .. } => {
                verdict.require(lists(vault.baskets(), basket), BasketNotListed)
            }
            Purpose::Transfer { .. } | Purpose::Payment { .. } => {}
        }
        let asset = vault.asset(self.row);
        let today = asset.today.at(self.now, PERIOD_DAY);
        verdict.require(fits(today.spent, self.taken(), asset.daily_cap), AssetDailyCapExceeded);
        verdict
    }

    /// The rules of one intent, `distance` levels above the spender.
    pub fn judge_intent(
        &self,
        intent: &IntentAccount,
        distance: u8,
        vault: &VaultAccount,
        prices: &dyn Prices,
    ) -> Verdict {
        self.judge_limits(intent, intent.window_at(self.now), distance)
            | self.judge_further(intent, distance, vault, prices)
    }

    /// Judges the action as the vault, and counts it.
    #[inline(always)]
    pub fn charge_vault(&self, vault: &mut VaultAccount) -> Verdict {
        roll(&mut vault.asset_mut(self.row).today, self.now, PERIOD_DAY);
        let verdict = self.judge_vault(vault);
        add(&mut vault.asset_mut(self.row).today.spent, self.taken());
        verdict
    }

    /// Judges the action as one intent, and counts it.
    #[inline(always)]
    pub fn charge_intent(
        &self,
        intent: &mut IntentAccount,
        distance: u8,
        vault: &VaultAccount,
        prices: &dyn Prices,
    ) -> Verdict {
        let header: &mut Intent = intent;
        roll(&mut header.window, self.now, header.period_seconds);
        let mut verdict = self.judge_limits(header, header.window, distance);
        add(&mut header.window.spent, self.value);
        add(&mut header.uses, 1);
        add(&mut header.spent, self.value);
        if distance == 0 {
            add(&mut header.committed, self.value);
        }
        if header.limits.further != 0 {
            verdict |= self.charge_further(intent, distance, vault, prices);
        }
        verdict
    }

    /// How much of `intent`'s budget is there for a spender `distance` levels below it.
    pub fn budget_left(intent: &Intent, distance: u8) -> u64 {
        intent.limits.budget.saturating_sub(Self::budget_used(intent, distance))
    }

    /// Whether `intent` wants the guardian's approval of this action, by either threshold.
    pub fn needs_approval(&self, intent: &IntentAccount) -> bool {
        self.worth() > intent.limits.approve_above
            || intent.extras().is_some_and(|extras| !self.fits_unapproved(extras))
    }

    /// An intent's own agent cannot reach what is set aside for children. They spend just that.
    #[inline(always)]
    fn budget_used(intent: &Intent, distance: u8) -> u64 {
        if distance == 0 { intent.committed } else { intent.spent }
    }

    #[inline(always)]
    fn judge_limits(&self, intent: &Intent, window: Window, distance: u8) -> Verdict {
        let limits = &intent.limits;
        let mut verdict = liveness(intent, distance, self.now);
        verdict.require(limits.can(self.permission), PermissionDenied);
        if let Some(slippage_bps) = self.action.slippage_bps() {
            verdict.require(slippage_bps <= limits.max_slippage_bps, SlippageTooHigh);
        }
        let budget_used = Self::budget_used(intent, distance);
        verdict.require(intent.uses < limits.max_uses, MaxUsesExceeded);
        verdict.require(self.worth() <= limits.per_action, PerTxLimitExceeded);
        verdict.require(fits(budget_used, self.value, limits.budget), IntentBudgetExceeded);
        verdict.require(fits(window.spent, self.value, limits.per_period), DailyLimitExceeded);
        verdict
            .require(self.worth() <= limits.approve_above || self.approved, RequiresGuardianCosign);
        verdict
    }

    #[inline(never)]
    fn charge_further(
        &self,
        intent: &mut IntentAccount,
        distance: u8,
        vault: &VaultAccount,
        prices: &dyn Prices,
    ) -> Verdict {
        let verdict = self.judge_further(intent, distance, vault, prices);
        if let Some(extras) = intent.extras_mut() {
            roll(&mut extras.second_window, self.now, extras.second_period_seconds);
            add(&mut extras.second_window.spent, self.value);
            if !self.approved {
                roll(&mut extras.unapproved, self.now, PERIOD_DAY);
                add(&mut extras.unapproved.spent, self.value);
            }
            if let Some(trade) = &self.trade {
                trade.record_loss(extras, distance);
            }
        }
        verdict
    }

    /// The predicate and the extras.
    #[inline(never)]
    fn judge_further(
        &self,
        intent: &IntentAccount,
        distance: u8,
        vault: &VaultAccount,
        prices: &dyn Prices,
    ) -> Verdict {
        let limits = &intent.limits;
        let mut verdict = Verdict::ALLOWED;
        verdict.require(!limits.has(FLAG_READ_ONLY), ReadOnlyViolation);
        if limits.has(FLAG_ASSET) {
            let touched = 1 << self.row | 1 << self.output;
            verdict.require(touched & !limits.assets == 0, ActionExceedsScope);
        }
        if limits.has(FLAG_TIME) {
            let open = (limits.opens_at..limits.closes_at).contains(&self.now);
            verdict.require(open, OutsideAllowedTime);
        }
        if limits.has(FLAG_PRICE) {
            verdict |= judge_price(limits, vault, prices);
        }
        match self.action.purpose {
            Purpose::Transfer { recipient } if limits.has(FLAG_RECIPIENT) => {
                let listed = sorted::contains(intent.recipients(), recipient);
                verdict.require(listed, AddressNotWhitelisted);
            }
            Purpose::Payment { seller } => {
                verdict.require(!limits.has(FLAG_RECIPIENT), AddressNotWhitelisted);
                let listed = |seller| intent.sellers().iter().any(|it| it.names(seller));
                let allowed = !limits.has(FLAG_SELLER) || seller.is_some_and(listed);
                verdict.require(allowed, SellerNotAllowed);
            }
            Purpose::Swap { exchange, .. } if limits.has(FLAG_DEX) => {
                verdict.require(lists(intent.exchanges(), exchange), ProgramNotAllowed);
            }
            _ => {}
        }
        if let Some(extras) = intent.extras() {
            let window = extras.second_window.at(self.now, extras.second_period_seconds);
            verdict.require(fits(window.spent, self.value, extras.second_cap), DailyLimitExceeded);
            verdict.require(self.approved || self.fits_unapproved(extras), RequiresGuardianCosign);
            // An intent that may not trade says so by its permissions.
            if let Some(trade) = self.trade.as_ref().filter(|_| limits.can(CAN_TRADE)) {
                verdict.require(trade.is_within_loss(extras, distance), LossLimitReached);
            }
        }
        verdict
    }

    fn fits_unapproved(&self, extras: &Extras) -> bool {
        let today = extras.unapproved.at(self.now, PERIOD_DAY);
        fits(today.spent, self.value, extras.approve_above_daily)
    }
}

/// Whether `amount` is within what is left of `cap`. After tightening, `used` may be past the cap,
/// and then only an action that is charged nothing fits.
#[inline(always)]
fn fits(used: u64, amount: u64, cap: u64) -> bool {
    if used > cap {
        core::hint::cold_path();
        return amount == 0;
    }
    amount <= cap.wrapping_sub(used)
}

/// A sum that overflows has not fitted its cap, so the action is refused and the total not kept.
#[inline(always)]
fn add(total: &mut u64, amount: u64) {
    *total = total.wrapping_add(amount);
}

/// Starts the next window if this one has ended.
#[inline(always)]
fn roll(window: &mut Window, now: i64, period_seconds: u32) {
    if now >= window.ends_at {
        core::hint::cold_path();
        *window = window.at(now, period_seconds);
    }
}

#[inline(never)]
pub(super) fn lists(addresses: &[Pubkey], address: &Pubkey) -> bool {
    addresses.iter().any(|item| same(item, address))
}

#[inline(never)]
fn judge_price(limits: &Limits, vault: &VaultAccount, prices: &dyn Prices) -> Verdict {
    let broken = match prices.market_price(vault.asset(limits.price_asset)) {
        Ok(price) if price.is_within(Usd(limits.min_price), Usd(limits.max_price)) => {
            return Verdict::ALLOWED;
        }
        Ok(_) => PriceOutOfBounds,
        Err(FuinError::StalePrice) => StalePrice,
        Err(FuinError::UncertainPrice) => UncertainPrice,
        Err(FuinError::PriceSourceMissing) => PriceSourceMissing,
        Err(_) => InvalidPrice,
    };
    broken.into()
}
