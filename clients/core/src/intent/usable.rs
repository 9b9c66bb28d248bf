//! Whether a grant can spend. A new one that never could is a mistake, unless it says so.

use fuin_sdk::{IntentContext, Limit, Permissions, Status, VaultView, program::state::*};
use fuin_session::{Error, Result};

use super::{
    Loss,
    binding::in_lineage,
    limits::zeroed,
    worst_case::{open_span, reach},
};
use crate::swap::sellable_positions;

/// Whether the intent's limits, and those above it, allow its own agent some spend at this moment.
/// Prices and the vault's balance are not looked at.
pub fn can_spend(context: &IntentContext) -> bool {
    let (vault, state) = (&context.vault, &context.intent().state);
    context.status() == Status::Active
        && !vault.state.is_frozen()
        && open_span(context).0 == context.now()
        && reach(context) != Limit::Of(0)
        && in_lineage(context).all(|(limit, _)| limit.is_threshold || limit.next != Limit::Of(0))
        && obstacle(vault, state.unit, &state.terms()).is_none()
        && !is_stopped_out(context)
}

/// It can only trade, is at a loss limit, and has nothing left to sell.
fn is_stopped_out(context: &IntentContext) -> bool {
    context.intent().state.limits.permissions == CAN_TRADE
        && Loss::of(context).is_some_and(Loss::is_at_limit)
        && sellable_positions(context).is_empty()
}

pub(super) fn require_usable(vault: &VaultView, unit: u8, terms: &Terms) -> Result<()> {
    let is_meant = terms.permissions == 0 || terms.predicate.has(FLAG_READ_ONLY);
    match obstacle(vault, unit, terms).filter(|_| !is_meant) {
        Some(why) => Err(Error::invalid(format!(
            "This grant could never spend: {why}. Change that, or make it read-only."
        ))),
        None => Ok(()),
    }
}

fn obstacle(vault: &VaultView, unit: u8, terms: &Terms) -> Option<String> {
    let goal @ GoalPredicate {
        flags: _,
        // Whether these can be met depends on the market.
        max_slippage_bps: _,
        price_asset: _,
        min_price: _,
        max_price: _,
        opens_at,
        closes_at,
        assets,
        exchanges,
        sellers,
        recipients,
    } = &terms.predicate;
    let lacks_unit = vault.unit_token(unit).is_some() && assets >> unit & 1 == 0;
    let is_shut = vault.now().max(*opens_at) >= terms.expires_at.min(*closes_at);
    let general = [
        (
            goal.has(FLAG_TIME) && is_shut,
            "its time window is not open at any time before it expires",
        ),
        (goal.has(FLAG_ASSET) && *assets == 0, "its list of assets is empty"),
        (
            goal.has(FLAG_ASSET) && lacks_unit,
            "its assets leave out the token that its budget is in",
        ),
    ];
    if let Some(why) = zeroed(terms).or(first(general)) {
        return Some(why.into());
    }

    let swapping = first([
        (goal.has(FLAG_DEX) && exchanges.is_empty(), "its list of exchanges is empty"),
        (goal.has(FLAG_ASSET) && assets.count_ones() < 2, "a swap needs two assets"),
    ]);
    let has_no_recipient = goal.has(FLAG_RECIPIENT) && recipients.is_empty();
    let paying = first([
        (
            goal.has(FLAG_RECIPIENT | FLAG_PARENT_RECIPIENTS),
            "a list of recipients rules out x402 payments unless it may also transfer",
        ),
        (goal.has(FLAG_SELLER) && sellers.is_empty(), "its list of sellers is empty"),
    ]);
    let by_permission: [_; Permissions::all().bits().count_ones() as usize] = [
        (CAN_TRANSFER, has_no_recipient.then_some("its list of recipients is empty")),
        (CAN_SWAP, swapping),
        (CAN_TRADE, swapping.or((terms.max_loss == 0).then_some("its loss limit is zero"))),
        (CAN_LP, None),
        (CAN_PAY, paying),
    ];
    let granted = by_permission.into_iter().filter(|(bit, _)| terms.permissions & bit != 0);
    let mut reasons: Vec<_> = granted.map(|(_, why)| why).collect::<Option<_>>()?;
    reasons.dedup();
    Some(reasons.join(", and "))
}

fn first<const N: usize>(checks: [(bool, &'static str); N]) -> Option<&'static str> {
    checks.into_iter().find_map(|(applies, why)| applies.then_some(why))
}

/// Sellers bind only x402 payments, so without those a list would only seem to restrict something.
pub(super) fn require_paying(sellers: Option<&[SellerId]>, terms: &Terms) -> Result<()> {
    if sellers.is_some_and(|list| !list.is_empty()) && terms.permissions & CAN_PAY == 0 {
        return Err(Error::invalid(
            "A list of sellers binds only x402 payments, and needs the pay permission. For \
             transfers, list recipients.",
        ));
    }
    Ok(())
}
