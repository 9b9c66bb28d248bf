use super::Verdict;
use crate::error::FuinError::*;
use crate::state::*;

/// Every way in which `child` would be wider than `parent`.
pub fn narrowing(child: &Limits, parent: &Intent) -> Verdict {
    let wide = &parent.limits;
    let caps_fit = child.per_action <= wide.per_action
        && child.per_period <= wide.per_period
        && child.max_uses <= wide.max_uses
        && child.approve_above <= wide.approve_above;

    let mut verdict = Verdict::ALLOWED;
    verdict.require(child.levels_below < wide.levels_below, DepthLimitExceeded);
    verdict.require(child.budget <= parent.remaining(), ChildBudgetTooLarge);
    verdict.require(child.expires_at <= wide.expires_at, ChildExpiresAfterParent);
    verdict.require(caps_fit, ChildCapTooWide);
    verdict.require(child.permissions & !wide.permissions == 0, PermissionsNotSubset);
    verdict.require(child.max_slippage_bps <= wide.max_slippage_bps, PredicateNotSubset);
    verdict.require(widened_conditions(child, wide) == 0, PredicateNotSubset);
    verdict
}

/// The flags of the parent's conditions that the child drops or loosens. It may add its own.
pub fn widened_conditions(child: &Limits, wide: &Limits) -> u8 {
    let price_fits = child.price_asset == wide.price_asset
        && child.min_price >= wide.min_price
        && child.max_price <= wide.max_price;
    let conditions = [
        (FLAG_PRICE, price_fits),
        (FLAG_DEX, child.exchanges.is_subset(&wide.exchanges)),
        (FLAG_TIME, child.opens_at >= wide.opens_at && child.closes_at <= wide.closes_at),
        (FLAG_READ_ONLY, true),
        (FLAG_RECIPIENT, child.recipients.is_subset(&wide.recipients)),
        (FLAG_ASSET, child.assets & !wide.assets == 0),
    ];
    let kept =
        conditions.into_iter().filter(|&(_, fits)| fits).fold(0, |kept, (flag, _)| kept | flag);
    wide.flags & !(kept & child.flags)
}
