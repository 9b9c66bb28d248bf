//! A child is nowhere wider than its parent.

use fuin::FuinError::{self, *};
use fuin::state::*;

use super::Judge;
use crate::model::state::Id;

impl Judge<'_> {
    /// In an update, the child may keep what it has, though its parent was tightened since.
    pub(super) fn narrowing(&mut self, terms: &Terms, parent: Id, child: Option<Id>) {
        let model = self.model;
        let (current, wide) = (child.map(|id| &model.intents[id]), &model.intents[parent].terms);
        let most = Terms {
            budget: model.remaining(parent) + current.map_or(0, |child| child.share()),
            max_loss: model.loss_left(parent) + current.map_or(0, |child| child.loss_share),
            ..wide.clone()
        };
        let changed = current.map(|child| wider(terms, &child.terms));
        for (limit, (is_wider, rule)) in wider(terms, &most).into_iter().enumerate() {
            self.refuse(is_wider && changed.is_none_or(|changed| changed[limit].0), rule);
        }
        let deeper = current.is_none_or(|child| terms.levels_below > child.terms.levels_below);
        self.refuse(deeper && terms.levels_below >= wide.levels_below, DepthLimitExceeded);
    }
}

/// For each limit, whether `terms` go past `wide`.
fn wider(terms: &Terms, wide: &Terms) -> [(bool, FuinError); 16] {
    let (c, w) = (&terms.predicate, &wide.predicate);
    let condition = |flag: u8, looser: bool| {
        (w.flags & flag != 0 && (looser || c.flags & flag == 0), PredicateNotSubset)
    };
    [
        (terms.budget > wide.budget, ChildBudgetTooLarge),
        (terms.max_loss > wide.max_loss, ChildLossTooLarge),
        (terms.expires_at > wide.expires_at, ChildExpiresAfterParent),
        (terms.permissions | wide.permissions != wide.permissions, PermissionsNotSubset),
        (terms.per_action > wide.per_action, ChildCapTooWide),
        (terms.max_uses > wide.max_uses, ChildCapTooWide),
        (terms.approve_above > wide.approve_above, ChildCapTooWide),
        (terms.approve_above_daily > wide.approve_above_daily, ChildCapTooWide),
        (has_wider_caps(terms, wide), ChildCapTooWide),
        (c.max_slippage_bps > w.max_slippage_bps, PredicateNotSubset),
        condition(FLAG_PRICE, c.min_price < w.min_price || c.max_price > w.max_price),
        condition(FLAG_DEX, c.exchanges.iter().any(|it| !w.exchanges.contains(it))),
        condition(FLAG_TIME, c.opens_at < w.opens_at || c.closes_at > w.closes_at),
        condition(FLAG_READ_ONLY, false),
        condition(FLAG_RECIPIENT, c.recipients.iter().any(|it| !w.recipients.contains(it))),
        condition(FLAG_ASSET, c.assets | w.assets != w.assets),
    ]
}

/// Under a cap there must be some cap. It may have another period, or else no larger an amount.
fn has_wider_caps(terms: &Terms, wide: &Terms) -> bool {
    let limited = |terms: &Terms| terms.caps.into_iter().filter(|cap| cap.amount != NO_LIMIT);
    limited(wide).any(|above| {
        let same_period = limited(terms).filter(|cap| cap.period_seconds == above.period_seconds);
        let least = same_period.map(|cap| cap.amount).min();
        limited(terms).count() == 0 || least > Some(above.amount)
    })
}
