//! Signing, deriving and updating intents.
//!
//! A recipient list that does not fit in one transaction is written in steps. Until the last has
//! landed the intent may pay only part of the list, and never anyone who is on neither the old list
//! nor the new. To finish after an interruption, update the intent with the same list.

use std::collections::HashSet;

use fuin::instructions::{RootGrant, Update};
use fuin::state::{FLAG_RECIPIENT, MAX_LEVELS, STATUS_REVOKED, Terms};

use super::Client;
use super::intents::nonce;
use crate::build::{IntentPath, Superior};
use crate::{
    Error, FuinError, Grant, IntentContext, IntentView, Plan, Pubkey, Refusal, Result, VaultView,
};

/// The addresses that one edit of a root's list carries, with room left for a relayer's signature.
/// Each ancestor takes the place of one.
const KEYS_PER_STEP: usize = 22;

impl Client {
    /// A root that may not derive. Returns its address too.
    pub fn issue_delegate(
        &self,
        vault: &VaultView,
        agent: Pubkey,
        grant: &Grant,
    ) -> Result<(Pubkey, Plan)> {
        self.sign_root(vault, agent, &Grant { levels_below: Some(0), ..grant.clone() })
    }

    /// A root that may derive, by default down to the eighth level. Returns its address too.
    pub fn sign_root(
        &self,
        vault: &VaultView,
        agent: Pubkey,
        grant: &Grant,
    ) -> Result<(Pubkey, Plan)> {
        let (intent, steps) = self.sign_root_in_steps(vault, agent, grant)?;
        Ok((intent, only(steps)?))
    }

    /// As [`Client::sign_root`], for a recipient list of any length. Execute the plans in order.
    pub fn sign_root_in_steps(
        &self,
        vault: &VaultView,
        agent: Pubkey,
        grant: &Grant,
    ) -> Result<(Pubkey, Vec<Plan>)> {
        let RootGrant { name, unit, mut terms } = grant.for_root(vault)?;
        terms.levels_below = grant.levels_below.unwrap_or(MAX_LEVELS - 1);
        let (builder, nonce) = (self.guardian(vault), nonce());
        let intent = self.programs.intent_address(&builder.guardian, &agent, nonce);
        let path = IntentPath { vault: vault.address, intent, ancestors: Vec::new() };
        let steps = in_steps(&self.superior(builder.guardian, path), terms, &[], |terms, _| {
            let root = RootGrant { name: name.clone(), unit, terms };
            Plan::unique(builder.payer, [builder.sign_root(agent, nonce, root).1])
        });
        Ok((intent, steps))
    }

    /// A child of `parent` for `agent`, signed by the parent's agent. Returns its address too.
    pub fn derive(
        &self,
        parent: &IntentContext,
        agent: Pubkey,
        grant: &Grant,
    ) -> Result<(Pubkey, Plan)> {
        let (child, steps) = self.derive_in_steps(parent, agent, grant)?;
        Ok((child, only(steps)?))
    }

    /// As [`Client::derive`], for a recipient list of any length. Execute the plans in order.
    pub fn derive_in_steps(
        &self,
        parent: &IntentContext,
        agent: Pubkey,
        grant: &Grant,
    ) -> Result<(Pubkey, Vec<Plan>)> {
        let terms = grant.for_child(&parent.vault, parent.intent())?;
        let (builder, guardian, nonce) = (self.agent(parent), parent.vault.state.guardian, nonce());
        let child = self.programs.intent_address(&guardian, &agent, nonce);
        let ancestors = [builder.path.intent].into_iter().chain(builder.path.ancestors.clone());
        let path = IntentPath {
            vault: parent.vault.address,
            intent: child,
            ancestors: ancestors.collect(),
        };
        let steps =
            in_steps(&self.superior(builder.agent, path), terms.clone(), &[], |terms, _| {
                let derive = builder.derive(guardian, agent, nonce, grant.name.clone(), terms).1;
                Plan::unique(builder.agent, [derive])
            });
        // The program would say so only at a later step, with the child already made.
        if steps.len() > 1
            && let Some(refusal) = parent.derivation_findings(&terms).into_iter().next()
        {
            return Err(Error::Refused(refusal));
        }
        Ok((child, steps))
    }

    /// Fails if `agent` holds an intent in the vault that was paused from above `parent`'s agent.
    /// The program keeps that intent and its budget where they are, but cannot see that a new
    /// intent is for the same key, so ask this before deriving.
    pub fn require_not_paused(&self, parent: &IntentContext, agent: &Pubkey) -> Result<()> {
        let held_back = |intent: &IntentView| {
            let state = &intent.state;
            state.vault == parent.vault.address
                && state.status != STATUS_REVOKED
                && !state.is_expired(parent.now())
                && state.paused_by < parent.intent().state.rank()
        };
        let Some(paused) = self.intents_of(agent)?.into_iter().find(held_back) else {
            return Ok(());
        };
        Err(Error::Refused(Refusal {
            error: FuinError::PausedFromAbove,
            intent: Some(paused.address),
            message: format!(
                "The key {agent} holds {paused}, which was paused from higher up. It gets no other \
                 intent until that is resumed or revoked there."
            ),
        }))
    }

    /// Changes what `grant` names and nothing else, signed by the guardian.
    pub fn update(&self, context: &IntentContext, grant: &Grant) -> Result<Plan> {
        self.update_as(context.vault.state.guardian, context, grant)
    }

    /// As [`Client::update`], signed by the guardian or an ancestor's agent.
    pub fn update_as(
        &self,
        authority: Pubkey,
        context: &IntentContext,
        grant: &Grant,
    ) -> Result<Plan> {
        only(self.update_in_steps(authority, context, grant)?)
    }

    /// As [`Client::update_as`], for a recipient list of any length. Execute the plans in order.
    pub fn update_in_steps(
        &self,
        authority: Pubkey,
        context: &IntentContext,
        grant: &Grant,
    ) -> Result<Vec<Plan>> {
        let update = grant.for_update(&context.vault, context.intent())?;
        let (builder, state) = (self.superior(authority, context.path()), &context.intent().state);
        let has_list = state.limits.has(FLAG_RECIPIENT);
        let old = if has_list { state.recipients() } else { &[] };
        Ok(in_steps(&builder, update.terms.clone(), old, |terms, more_follow| {
            let keep_recipients = update.keep_recipients || (has_list && more_follow);
            let update = Update { terms, keep_recipients, ..update.clone() };
            Plan::new(authority, [builder.update_intent(update)])
        }))
    }

    /// Adds to and removes from an intent's own recipient list, whatever else is on it by then.
    pub fn edit_recipients(
        &self,
        authority: Pubkey,
        context: &IntentContext,
        add: &[Pubkey],
        remove: &[Pubkey],
    ) -> Vec<Plan> {
        edits(&self.superior(authority, context.path()), add, remove)
    }
}

/// One plan with all of `terms` if that fits. Otherwise one without the recipients, for which
/// `first` is told that more follow, and then the edits that turn `old` into them.
fn in_steps(
    builder: &Superior,
    mut terms: Terms,
    old: &[Pubkey],
    first: impl Fn(Terms, bool) -> Plan,
) -> Vec<Plan> {
    let whole = first(terms.clone(), false);
    if terms.predicate.recipients.is_empty() || whole.draft().is_ok() {
        return vec![whole];
    }
    let new = std::mem::take(&mut terms.predicate.recipients);
    let without = |these: &[Pubkey], those: &[Pubkey]| {
        let those: HashSet<_> = those.iter().collect();
        these.iter().filter(|key| !those.contains(key)).copied().collect::<Vec<_>>()
    };
    let edits = edits(builder, &without(&new, old), &without(old, &new));
    [first(terms, true)].into_iter().chain(edits).collect()
}

/// Removals come first, so that a full list has room for what is added.
fn edits(builder: &Superior, add: &[Pubkey], remove: &[Pubkey]) -> Vec<Plan> {
    let size = KEYS_PER_STEP.saturating_sub(builder.path.ancestors.len()).max(1);
    let removals = remove.chunks(size).map(|keys| builder.edit_recipients(Vec::new(), keys.into()));
    let additions = add.chunks(size).map(|keys| builder.edit_recipients(keys.into(), Vec::new()));
    removals.chain(additions).map(|edit| Plan::new(builder.payer, [edit])).collect()
}

fn only(steps: Vec<Plan>) -> Result<Plan> {
    let [plan] = steps.try_into().map_err(|steps: Vec<_>| {
        Error::Invalid(format!(
            "So many recipients take {} transactions, and this call makes one.",
            steps.len()
        ))
    })?;
    Ok(plan)
}
