//! The model's reading of the rules: every one that a step would break.

use fuin::FuinError::{self, *};
use fuin::state::*;
use fuin_sdk::Control;

use super::chain::Bench;
use super::state::{End, Id, Model, SHOPS, USDC_DAILY_CAP, USDC_ROW, whole};
use super::steps::{Act, Corruption, Spend, Step};

struct Judge<'a> {
    model: &'a Model,
    broken: Vec<FuinError>,
}

impl Model {
    pub fn broken_by(&self, step: &Step, bench: &Bench) -> Vec<FuinError> {
        let mut judge = Judge { model: self, broken: Vec::new() };
        match *step {
            Step::SignRoot { ref terms, .. } => {
                judge.refuse(terms.expires_at <= self.now, IntentExpired);
            }
            Step::Derive { parent, ref terms, .. } => judge.derivation(parent, terms),
            Step::Spend(ref spend) => judge.spend(spend, bench),
            Step::Control { id, control, by } => judge.control(id, control, by),
            Step::Sweep { id } => {
                let intent = &self.intents[id];
                judge.refuse(!intent.is_dead(self.now), IntentStillLive);
                judge.refuse(intent.end == Some(End::Revoked), IntentRevoked);
                judge.refuse(intent.end == Some(End::Swept), IntentExpired);
            }
            Step::Close { id } => {
                let intent = &self.intents[id];
                let parent = intent.parent.map(|parent| &self.intents[parent]);
                if !parent.is_some_and(|parent| parent.closed || parent.is_dead(self.now)) {
                    judge.refuse(!intent.is_dead(self.now), IntentStillLive);
                    judge.refuse(parent.is_some() && intent.end.is_none(), BudgetNotReturned);
                }
            }
            Step::Update { id, .. } => {
                let intent = &self.intents[id];
                // Only an orphan is ever picked in the place of its root.
                judge.refuse(intent.parent.is_some(), BrokenAncestorChain);
                judge.refuse(intent.end == Some(End::Revoked), IntentRevoked);
                judge.refuse(intent.is_expired(self.now), IntentExpired);
            }
            Step::Freeze(_) | Step::Warp(_) | Step::Price { .. } => {}
        }
        judge.broken
    }

    /// Why nothing may be done at `id` now.
    pub fn stopped_by(&self, id: Id) -> Vec<FuinError> {
        let mut judge = Judge { model: self, broken: Vec::new() };
        judge.life(id, 0);
        judge.broken
    }
}

impl Judge<'_> {
    fn refuse(&mut self, when: bool, rule: FuinError) {
        self.broken.extend(when.then_some(rule));
    }

    /// For an action `below` levels under `id`.
    fn life(&mut self, id: Id, below: u8) {
        let model = self.model;
        self.refuse(model.frozen, VaultFrozen);
        for (distance, id) in (below..).zip(model.lineage(id)) {
            let intent = &model.intents[id];
            self.refuse(intent.closed, BrokenAncestorChain);
            self.refuse(intent.end == Some(End::Revoked), IntentRevoked);
            self.refuse(intent.is_expired(model.now), IntentExpired);
            self.refuse(intent.paused_by.is_some(), DelegateInactive);
            self.refuse(distance > intent.terms.levels_below, DepthLimitExceeded);
        }
    }

    fn derivation(&mut self, parent: Id, child: &Terms) {
        self.life(parent, 1);
        let wide = &self.model.intents[parent].terms;
        let caps = |t: &Terms| [t.per_action, t.caps[0].amount, t.max_uses, t.approve_above];
        self.refuse(child.expires_at <= self.model.now, IntentExpired);
        self.refuse(child.expires_at > wide.expires_at, ChildExpiresAfterParent);
        self.refuse(child.budget > self.model.remaining(parent), ChildBudgetTooLarge);
        self.refuse(child.levels_below >= wide.levels_below, DepthLimitExceeded);
        self.refuse(caps(child).into_iter().zip(caps(wide)).any(|(c, w)| c > w), ChildCapTooWide);
        self.refuse(child.permissions | wide.permissions != wide.permissions, PermissionsNotSubset);

        let (c, w) = (&child.predicate, &wide.predicate);
        let looser = [
            (FLAG_PRICE, c.min_price < w.min_price || c.max_price > w.max_price),
            (FLAG_DEX, c.exchanges.iter().any(|it| !w.exchanges.contains(it))),
            (FLAG_TIME, c.opens_at < w.opens_at || c.closes_at > w.closes_at),
            (FLAG_RECIPIENT, c.recipients.iter().any(|it| !w.recipients.contains(it))),
            (FLAG_ASSET, c.assets | w.assets != w.assets),
        ];
        self.refuse(c.flags | w.flags != c.flags, PredicateNotSubset);
        self.refuse(c.max_slippage_bps > w.max_slippage_bps, PredicateNotSubset);
        self.refuse(looser.iter().any(|&(flag, is)| is && w.flags & flag != 0), PredicateNotSubset);
    }

    fn control(&mut self, id: Id, control: Control, by: Option<usize>) {
        let (model, intent) = (self.model, &self.model.intents[id]);
        let orphaned = model.lineage(id).into_iter().any(|id| model.intents[id].closed);
        let rank = model.rank(id, by);
        self.refuse(by.is_some() && orphaned, BrokenAncestorChain);
        self.refuse(rank.is_none(), Unauthorized);
        self.refuse(intent.end == Some(End::Revoked), IntentRevoked);
        self.refuse(control == Control::Revoke && intent.end == Some(End::Swept), IntentExpired);
        let outranked = rank.zip(intent.paused_by).is_some_and(|(own, pauser)| pauser < own);
        self.refuse(control != Control::Pause && outranked, PausedFromAbove);
    }

    fn spend(&mut self, spend: &Spend, bench: &Bench) {
        let (model, &Spend { by, asset, amount, act, .. }) = (self.model, spend);
        self.life(by, 0);
        self.refuse(amount == 0, ZeroAmount);
        self.refuse(matches!(spend.corruption, Some(Corruption::Signer)), AgentMismatch);
        self.refuse(
            matches!(spend.corruption, Some(Corruption::Ancestors(_))),
            BrokenAncestorChain,
        );
        match model.intents[by].unit {
            Some(unit) => self.refuse(unit != asset, ActionExceedsScope),
            None if asset != USDC_ROW => self.reads_price(spend, asset),
            None => {}
        }
        let roots = model.intents.iter().filter(|intent| intent.parent.is_none());
        let today = (roots.flat_map(|root| &root.spends))
            .filter(|past| past.asset == asset && past.time / 86_400 == model.now / 86_400);
        let total = amount + today.map(|past| past.amount).sum::<u64>();
        self.refuse(asset == USDC_ROW && total > USDC_DAILY_CAP, AssetDailyCapExceeded);

        let value = model.value(by, asset, amount);
        self.refuse(value > model.remaining(by), IntentBudgetExceeded);
        for id in model.lineage(by) {
            let (intent, terms) = (&model.intents[id], &model.intents[id].terms);
            self.refuse(terms.permissions & act.permission() == 0, PermissionDenied);
            self.refuse(intent.spends.len() as u64 >= terms.max_uses, MaxUsesExceeded);
            self.refuse(value > terms.per_action, PerTxLimitExceeded);
            self.refuse(intent.spent() + value > terms.budget, IntentBudgetExceeded);
            let this_period = intent.spent_this_period(model.now) + value;
            self.refuse(this_period > terms.caps[0].amount, DailyLimitExceeded);
            self.refuse(value > terms.approve_above, RequiresGuardianCosign);
            self.predicate(spend, &terms.predicate);
        }

        if let Act::Swap { output, slippage_bps, traded } = act {
            self.reads_price(spend, asset);
            self.reads_price(spend, output);
            for quote in [model.prices[asset], model.prices[output]] {
                let doubtful = quote.confidence * 10_000 > quote.mid * u64::from(slippage_bps);
                self.refuse(doubtful, UncertainPrice);
            }
            // Both sides in micro-dollars, cross-multiplied so that nothing is rounded.
            let worth =
                |row: usize, units: u64| u128::from(units) * u128::from(model.prices[row].mid);
            let back = worth(output, bench.quote(asset, traded, output)) * whole(asset) * 10_000;
            let due = worth(asset, amount) * whole(output) * u128::from(10_000 - slippage_bps);
            self.refuse(back < due, SwapBelowFloor);
        }
    }

    fn predicate(&mut self, spend: &Spend, goal: &GoalPredicate) {
        let (model, has) = (self.model, |flag| goal.flags & flag != 0);
        let barred = |row: usize| has(FLAG_ASSET) && goal.assets >> row & 1 == 0;
        self.refuse(has(FLAG_READ_ONLY), ReadOnlyViolation);
        self.refuse(barred(spend.asset), ActionExceedsScope);
        let shut = model.now < goal.opens_at || model.now >= goal.closes_at;
        self.refuse(has(FLAG_TIME) && shut, OutsideAllowedTime);
        if has(FLAG_PRICE) {
            let row = usize::from(goal.price_asset);
            self.reads_price(spend, row);
            let mid = model.prices[row].mid;
            self.refuse(mid < goal.min_price || mid > goal.max_price, PriceOutOfBounds);
        }
        match spend.act {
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
        let quote = self.model.prices[row];
        self.refuse(matches!(spend.corruption, Some(Corruption::Prices)), InvalidPrice);
        self.refuse(quote.confidence * 100 > quote.mid * 2, UncertainPrice);
    }
}
