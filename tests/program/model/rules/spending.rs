//! The rules for moving the vault's money.

use fuin::FuinError::*;
use fuin::state::*;

use super::Judge;
use crate::model::action::{Act, Action, SHOPS, USDC_ROW, whole};
use crate::model::positions::Priced;
use crate::model::state::{Id, UNAPPROVED, USDC_DAILY_CAP};
use crate::model::steps::{Corruption, Spend};

impl Judge<'_> {
    pub(super) fn spend(&mut self, spend: &Spend, proceeds: u64) {
        let (model, &Spend { by, action, approval, .. }) = (self.model, spend);
        let Action { asset, amount, act } = action;
        let Priced { is_trade, taken, value, worth, unwinds, .. } = model.price(by, action);
        self.life(by, 0);
        self.refuse(amount == 0, ZeroAmount);
        self.refuse(matches!(spend.corruption, Some(Corruption::Signer)), AgentMismatch);
        if let Some(Corruption::Ancestors(_)) = spend.corruption {
            self.refuse(true, BrokenAncestorChain);
            self.verdict.may_refuse(model.has_old_accounts(), AccountOutdated);
        }
        if let Some(place) = approval {
            self.brings_approval(by, action, place);
        }
        match model.intents[by].unit {
            Some(unit) => self.refuse(unit != asset, ActionExceedsScope),
            None if asset != USDC_ROW => self.reads_price(spend, asset),
            None => {}
        }
        let roots = model.intents.iter().filter(|intent| intent.parent.is_none());
        let today = (roots.flat_map(|root| &root.spends))
            .filter(|past| past.asset == asset && past.time / 86_400 == model.now / 86_400);
        let total = taken + today.map(|past| past.amount).sum::<u64>();
        self.refuse(asset == USDC_ROW && total > USDC_DAILY_CAP, AssetDailyCapExceeded);

        let permission = match act {
            Act::Transfer { .. } | Act::VerifiedTransfer { .. } => CAN_TRANSFER,
            Act::Draw => CAN_PAY,
            Act::Swap { .. } if is_trade => CAN_TRADE,
            Act::Swap { .. } => CAN_SWAP,
        };
        if is_trade && !unwinds {
            self.loss_limits(spend);
        }
        self.refuse(value > model.remaining(by), IntentBudgetExceeded);
        for id in model.lineage(by) {
            let (intent, terms) = (&model.intents[id], &model.intents[id].terms);
            self.refuse(terms.permissions & permission == 0, PermissionDenied);
            self.refuse(intent.spends.len() as u64 >= terms.max_uses, MaxUsesExceeded);
            self.refuse(worth > terms.per_action, PerTxLimitExceeded);
            self.refuse(value > terms.budget.saturating_sub(intent.spent()), IntentBudgetExceeded);
            let large = worth > terms.approve_above && approval.is_none();
            self.verdict.refuse_for(large, RequiresGuardianCosign, "action");
            self.meters(id, value, approval.is_some());
            self.predicate(spend, &terms.predicate);
        }

        if let Act::Swap { output, slippage_bps, .. } = act {
            self.reads_price(spend, asset);
            self.reads_price(spend, output);
            for quote in [model.prices[asset], model.prices[output]] {
                let doubtful = quote.confidence * 10_000 > quote.mid * u64::from(slippage_bps);
                self.refuse(doubtful, UncertainPrice);
            }
            // Both sides in micro-dollars, cross-multiplied so that nothing is rounded.
            let worth =
                |row: usize, units: u64| u128::from(units) * u128::from(model.prices[row].mid);
            let back = worth(output, proceeds) * whole(asset) * 10_000;
            let due = worth(asset, amount) * whole(output) * u128::from(10_000 - slippage_bps);
            self.refuse(back < due, SwapBelowFloor);
        }
    }

    /// A trader cannot use what it has handed down, and its ancestors count every loss below them.
    fn loss_limits(&mut self, spend: &Spend) {
        let (model, by) = (self.model, spend.by);
        model.priced_positions(by).for_each(|asset| self.reads_price(spend, asset));
        for id in model.lineage(by) {
            let (others, cause) = match id == by {
                true => (model.loss_handed_down(by), "own"),
                false => (model.subtree_loss(id) - model.booked_loss(by), "above"),
            };
            let reached = others + model.loss(by, 0) >= model.intents[id].terms.max_loss;
            self.verdict.refuse_for(reached, LossLimitReached, cause);
        }
    }

    fn brings_approval(&mut self, by: Id, action: Action, place: usize) {
        let request = self.model.request(place);
        self.refuse(request.old, AccountOutdated);
        self.refuse(request.by != by || request.action.ask() != action.ask(), RequestMismatch);
        let cause = if request.status == RequestStatus::Used { "used" } else { "" };
        let unapproved = request.status != RequestStatus::Approved;
        self.verdict.refuse_for(unapproved, RequestNotApproved, cause);
        self.refuse(self.model.now >= request.expires_at, RequestExpired);
    }

    /// One that an update added counts from then on, and at most from the start of its period.
    fn meters(&mut self, id: Id, value: u64, approved: bool) {
        let (now, intent) = (self.model.now, &self.model.intents[id]);
        for (index, meter) in intent.meters().into_iter().enumerate() {
            let (rule, cause) = match (index, meter.period_seconds) {
                _ if meter.amount == NO_LIMIT => continue,
                (UNAPPROVED, _) if approved => continue,
                (UNAPPROVED, _) => (RequiresGuardianCosign, "day"),
                (_, PERIOD_DAY) => (DailyLimitExceeded, "day"),
                (_, PERIOD_WEEK) => (DailyLimitExceeded, "week"),
                (_, PERIOD_MONTH) => (DailyLimitExceeded, "month"),
                _ => (DailyLimitExceeded, "fixed"),
            };
            let over =
                |skipped| value > meter.amount.saturating_sub(intent.metered(index, skipped, now));
            self.verdict.refuse_for(over(intent.added_after[index]), rule, cause);
            self.verdict.may_refuse(over(0), rule);
        }
    }

    fn predicate(&mut self, spend: &Spend, goal: &GoalPredicate) {
        let (model, has) = (self.model, |flag| goal.flags & flag != 0);
        let barred = |row: usize| has(FLAG_ASSET) && goal.assets >> row & 1 == 0;
        self.refuse(has(FLAG_READ_ONLY), ReadOnlyViolation);
        self.refuse(barred(spend.action.asset), ActionExceedsScope);
        let shut = model.now < goal.opens_at || model.now >= goal.closes_at;
        self.refuse(has(FLAG_TIME) && shut, OutsideAllowedTime);
        if has(FLAG_PRICE) {
            let row = usize::from(goal.price_asset);
            self.reads_price(spend, row);
            let mid = model.prices[row].mid;
            self.refuse(mid < goal.min_price || mid > goal.max_price, PriceOutOfBounds);
        }
        match spend.action.act {
            Act::Transfer { shop } | Act::VerifiedTransfer { shop } => {
                let stranger = !goal.recipients.contains(&SHOPS[shop]);
                self.refuse(has(FLAG_RECIPIENT) && stranger, AddressNotWhitelisted);
            }
            Act::Draw => self.refuse(has(FLAG_RECIPIENT), AddressNotWhitelisted),
            Act::Swap { output, slippage_bps, .. } => {
                self.refuse(barred(output), ActionExceedsScope);
                self.refuse(has(FLAG_DEX) && goal.exchanges.is_empty(), ProgramNotAllowed);
                self.refuse(slippage_bps > goal.max_slippage_bps, SlippageTooHigh);
            }
        }
    }

    fn reads_price(&mut self, spend: &Spend, row: usize) {
        self.refuse(matches!(spend.corruption, Some(Corruption::Prices)), InvalidPrice);
        self.refuse(self.model.is_stale(row), StalePrice);
        self.refuse(self.model.is_uncertain(row), UncertainPrice);
    }
}
