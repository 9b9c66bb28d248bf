//! The model's reading of the rules: every one that a step would break.

mod narrowing;
mod spending;

use fuin::FuinError::{self, *};
use fuin::instructions::Approval;
use fuin::state::RequestStatus;
use fuin_sdk::Control;

use super::state::{AGENTS, End, Id, Model, Party};
use super::steps::{Change, Step};
use super::verdict::Verdict;

struct Judge<'a> {
    model: &'a Model,
    verdict: Verdict,
}

impl Model {
    /// `proceeds` are what the exchange would pay, if the step is a swap.
    pub fn judge(&self, step: &Step, proceeds: u64) -> Verdict {
        let mut judge = Judge { model: self, verdict: Verdict::default() };
        match *step {
            Step::SignRoot { place, ref terms, .. } => {
                judge.refuse(self.old, AccountOutdated);
                judge.refuse(self.banned[place % AGENTS], AgentBanned);
                judge.refuse(terms.expires_at <= self.now, IntentExpired);
            }
            Step::Derive { parent, place, ref terms } => {
                judge.life(parent, 1);
                judge.refuse(self.banned[place % AGENTS], AgentBanned);
                judge.refuse(terms.expires_at <= self.now, IntentExpired);
                judge.narrowing(terms, parent, None);
            }
            Step::Spend(ref spend) => judge.spend(spend, proceeds),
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
            Step::Update { change, ref terms, top_up } => {
                judge.change(change);
                let (intent, terms) =
                    (&self.intents[change.id], self.topped_up(change.id, terms, top_up));
                let raised = terms.budget > intent.terms.budget;
                judge.refuse(raised && self.banned[intent.agent], AgentBanned);
                if let Some(parent) = intent.parent {
                    judge.narrowing(&terms, parent, Some(change.id));
                }
            }
            Step::Rotate { change, agent } => {
                judge.change(change);
                judge.refuse(self.banned[agent], AgentBanned);
            }
            Step::File { by, .. } => {
                judge.life(by, 0);
                let replaced = self.requests[self.intents[by].place].as_ref();
                judge.refuse(replaced.is_some_and(|request| request.old), AccountOutdated);
                let usable = replaced.is_some_and(|request| {
                    request.status == RequestStatus::Approved && self.now < request.expires_at
                });
                judge.refuse(usable, Unauthorized);
            }
            Step::Approve { place, ref approval } => judge.approval(place, approval),
            Step::Reject { place } => {
                let request = self.request(place);
                let decided = [RequestStatus::Rejected, RequestStatus::Used];
                judge.refuse(self.old || request.old, AccountOutdated);
                judge.refuse(decided.contains(&request.status), RequestAlreadyDecided);
            }
            Step::Ban { .. } | Step::Freeze(false) => judge.refuse(self.old, AccountOutdated),
            Step::Downgrade(_) | Step::Upgrade(_) | Step::Silence { .. } => {}
            Step::Freeze(true) | Step::Warp(_) | Step::Price { .. } => {}
        }
        judge.verdict
    }

    /// Whether anything at all may be done at `id` now.
    pub fn liveness(&self, id: Id) -> Verdict {
        let mut judge = Judge { model: self, verdict: Verdict::default() };
        judge.life(id, 0);
        judge.verdict
    }
}

impl Judge<'_> {
    fn refuse(&mut self, when: bool, rule: FuinError) {
        self.verdict.refuse(when, rule);
    }

    /// The vault and the whole lineage exist, are in today's layout, and have not ended.
    fn lineage(&mut self, id: Id) {
        let model = self.model;
        self.refuse(model.old, AccountOutdated);
        for intent in model.lineage(id).into_iter().map(|id| &model.intents[id]) {
            self.refuse(intent.closed, BrokenAncestorChain);
            self.refuse(intent.old && !intent.closed, AccountOutdated);
            // An old account may have come to stand at a closed ancestor's address.
            self.verdict.may_refuse(intent.closed && model.has_old_accounts(), AccountOutdated);
            self.refuse(intent.end == Some(End::Revoked), IntentRevoked);
            self.refuse(intent.is_expired(model.now), IntentExpired);
        }
    }

    /// For an action `below` levels under `id`.
    fn life(&mut self, id: Id, below: u8) {
        let model = self.model;
        self.lineage(id);
        self.refuse(model.frozen, VaultFrozen);
        for (distance, id) in (below..).zip(model.lineage(id)) {
            let intent = &model.intents[id];
            self.refuse(intent.paused_by.is_some(), DelegateInactive);
            self.refuse(distance > intent.terms.levels_below, DepthLimitExceeded);
        }
    }

    fn control(&mut self, id: Id, control: Control, by: Party) {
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

    /// An update or a rotation comes from the guardian, or from a live ancestor's agent that no
    /// pause on the way down outranks.
    fn change(&mut self, Change { id, by, of }: Change) {
        let (model, lineage) = (self.model, self.model.lineage(id));
        self.lineage(id);
        self.refuse(of != model.intents[id].revision, StaleRevision);
        self.refuse(by.is_some() && model.frozen, VaultFrozen);
        let Some(rank) = model.rank(id, by).filter(|&rank| rank < lineage.len()) else {
            return self.refuse(true, Unauthorized);
        };
        for (level, id) in (1..).zip(lineage.into_iter().rev()) {
            let Some(pauser) = model.intents[id].paused_by else { continue };
            self.refuse(level <= rank, DelegateInactive);
            self.refuse(level > rank && pauser < rank, PausedFromAbove);
        }
    }

    fn approval(&mut self, place: usize, approval: &Approval) {
        let (model, request) = (self.model, self.model.request(place));
        self.refuse(model.old || request.old, AccountOutdated);
        self.refuse(approval.ask != request.action.ask(), RequestMismatch);
        self.verdict.refuse_for(approval.serial != request.serial, RequestMismatch, "refiled");
        self.refuse(request.status != RequestStatus::Pending, RequestAlreadyDecided);
        self.refuse(model.now >= request.expires_at, RequestExpired);
    }
}
