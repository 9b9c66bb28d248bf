//! A child is nowhere wider than its parent.

use super::judge::lists;
use super::{Rule, Verdict};
use crate::state::*;

/// A limit in which one set of terms can be wider than another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Budget,
    MaxLoss,
    Levels,
    Expiry,
    Permissions,
    PerAction,
    Caps,
    MaxUses,
    ApproveAbove,
    ApproveAboveDaily,
    Slippage,
    Price,
    Exchanges,
    Time,
    ReadOnly,
    Recipients,
    Sellers,
    Assets,
}

impl Limit {
    /// The rule that a child breaks by being wider in this limit.
    pub fn rule(self) -> Rule {
        use Limit::*;
        match self {
            Budget => Rule::ChildBudgetTooLarge,
            MaxLoss => Rule::ChildLossTooLarge,
            Levels => Rule::DepthLimitExceeded,
            Expiry => Rule::ChildExpiresAfterParent,
            Permissions => Rule::PermissionsNotSubset,
            PerAction | Caps | MaxUses | ApproveAbove | ApproveAboveDaily => Rule::ChildCapTooWide,
            Slippage | Price | Exchanges | Time | ReadOnly | Recipients | Sellers | Assets => {
                Rule::PredicateNotSubset
            }
        }
    }
}

/// Each limit, and whether it is wider.
#[derive(Clone, Copy, Debug)]
pub struct Widened([(Limit, bool); 18]);

impl Widened {
    pub fn limits(self) -> impl Iterator<Item = Limit> {
        self.0.into_iter().filter(|(_, wider)| *wider).map(|(limit, _)| limit)
    }

    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict::ALLOWED;
        for (limit, wider) in &self.0 {
            verdict.require(!wider, limit.rule());
        }
        verdict
    }
}

/// Every way in which `terms` are too wide for a child of `parent`.
///
/// `current` is the child, if this is an update. What it has already it may keep, though its parent
/// was tightened since. `recipients_fit` says whether the parent may pay all that `terms` list.
#[inline(never)]
pub fn narrowing(
    terms: &Terms,
    parent: &IntentAccount,
    current: Option<&IntentAccount>,
    recipients_fit: bool,
) -> Widened {
    let loss = |intent: &IntentAccount| *intent.extras().unwrap_or(&Extras::NONE);
    let (budget_taken, loss_taken) = current.map_or((0, 0), |it| (it.taken(), loss(it).loss_taken));
    let mut most = parent.terms_without_recipients();
    most.budget = parent.remaining().saturating_add(budget_taken);
    most.max_loss = loss(parent).loss_left().saturating_add(loss_taken);

    let mut found = widened(terms, &most, recipients_fit);
    // The child itself takes one level.
    found.0[Limit::Levels as usize].1 = terms.levels_below >= most.levels_below;
    if let Some(current) = current {
        let kept = current.may_pay_all(&terms.predicate.recipients);
        let changed = widened(terms, &current.terms_without_recipients(), kept);
        for ((_, wider), (_, changed)) in found.0.iter_mut().zip(changed.0) {
            *wider &= changed;
        }
    }
    found
}

/// The limits of `wide` that `terms` drop or loosen. `recipients_fit` says whether `wide` allows all
/// that `terms` list.
#[inline(never)]
pub fn widened(terms: &Terms, wide: &Terms, recipients_fit: bool) -> Widened {
    let Terms {
        budget,
        per_action,
        caps,
        max_uses,
        approve_above,
        approve_above_daily,
        max_loss,
        expires_at,
        permissions,
        levels_below,
        predicate:
            GoalPredicate {
                flags,
                max_slippage_bps,
                price_asset,
                min_price,
                max_price,
                opens_at,
                closes_at,
                assets,
                ref exchanges,
                ref sellers,
                recipients: _,
            },
    } = *terms;
    let goal = &wide.predicate;
    let loosens = |flag: u8, fits: bool| goal.has(flag) && !(flags & flag != 0 && fits);
    // Every ancestor's caps bind each spend, so only a cap of the same period can contradict one.
    let cap_for = |period| {
        let same_period = caps.iter().filter(|cap| cap.period_seconds == period);
        same_period.map(|cap| cap.amount).min()
    };
    let wider_cap = |cap: &PeriodCap| match cap_for(cap.period_seconds) {
        Some(NO_LIMIT) | None => cap.is_limited() && !caps.iter().any(PeriodCap::is_limited),
        Some(amount) => amount > cap.amount,
    };
    let price_fits = price_asset == goal.price_asset
        && min_price >= goal.min_price
        && max_price <= goal.max_price;
    let keeps_recipients =
        flags & FLAG_PARENT_RECIPIENTS != 0 || (flags & FLAG_RECIPIENT != 0 && recipients_fit);

    use Limit::*;
    Widened([
        (Budget, budget > wide.budget),
        (MaxLoss, max_loss > wide.max_loss),
        (Levels, levels_below > wide.levels_below),
        (Expiry, expires_at > wide.expires_at),
        (Permissions, permissions & !wide.permissions != 0),
        (PerAction, per_action > wide.per_action),
        (Caps, wide.caps.iter().any(wider_cap)),
        (MaxUses, max_uses > wide.max_uses),
        (ApproveAbove, approve_above > wide.approve_above),
        (ApproveAboveDaily, approve_above_daily > wide.approve_above_daily),
        (Slippage, max_slippage_bps > goal.max_slippage_bps),
        (Price, loosens(FLAG_PRICE, price_fits)),
        (Exchanges, loosens(FLAG_DEX, exchanges.iter().all(|it| lists(&goal.exchanges, it)))),
        (Time, loosens(FLAG_TIME, opens_at >= goal.opens_at && closes_at <= goal.closes_at)),
        (ReadOnly, loosens(FLAG_READ_ONLY, true)),
        (Recipients, goal.has(FLAG_RECIPIENT | FLAG_PARENT_RECIPIENTS) && !keeps_recipients),
        (Sellers, loosens(FLAG_SELLER, sellers.iter().all(|it| goal.sellers.contains(it)))),
        (Assets, loosens(FLAG_ASSET, assets & !goal.assets == 0)),
    ])
}
