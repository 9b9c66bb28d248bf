use anchor_lang::prelude::*;

use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::events::{self, IntentChange};
use crate::gate::{self, Borrowed, lineage, storage};
use crate::policy::narrowing;
use crate::state::*;

/// Names one state of one intent, so that a change made from an older reading cannot undo a newer.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    pub serial: u64,
    pub revision: u32,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct Update {
    pub of: Revision,
    pub terms: Terms,
    /// Unless it is 0, the budget becomes this much more than the larger of `terms.budget` and what
    /// has been spent.
    pub top_up: u64,
    /// Leaves the recipient list as it is. `terms` then carry none.
    pub keep_recipients: bool,
}

/// The remaining accounts are all the ancestors. The parent must be writable.
#[derive(Accounts)]
pub struct UpdateIntent<'info> {
    /// The guardian, or an ancestor's agent.
    pub authority: Signer<'info>,
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut, has_one = vault @ VaultMismatch)]
    pub intent: AccountLoader<'info, Intent>,
    /// Pays the rent of what the intent grows by.
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl Revision {
    pub fn of(intent: &Intent) -> Self {
        Self { serial: intent.serial, revision: intent.revision }
    }
}

impl Update {
    /// The terms that `intent` would have, top-up included.
    pub fn into_terms(self, intent: &Intent) -> Terms {
        let mut terms = self.terms;
        if self.top_up > 0 {
            terms.budget = terms.budget.max(intent.spent).saturating_add(self.top_up);
        }
        terms
    }
}

impl UpdateIntent<'_> {
    /// What has been spent or handed down is no obstacle to tightening: each spend is checked at
    /// every level.
    pub fn update(&self, update: Update, ancestors: &[AccountInfo]) -> Checked {
        let (account, keep_recipients) = (self.intent.as_ref(), update.keep_recipients);
        self.authorize(ancestors)?;
        let intent = account.state::<Intent>()?;
        ensure(update.of == Revision::of(&intent), StaleRevision)?;
        let terms = update.into_terms(&intent);
        let vault = self.vault.as_ref().state::<Vault>()?;
        terms.validate(&vault, intent.is_root())?;
        let banned = vault.is_banned(&intent.agent);
        ensure(!banned || terms.budget <= intent.limits.budget, AgentBanned)?;
        if keep_recipients {
            let had_list = intent.limits.has(FLAG_RECIPIENT) && terms.predicate.has(FLAG_RECIPIENT);
            ensure(had_list && terms.predicate.recipients.is_empty(), InvalidTerms)?;
        }

        let mut updated = intent.with_terms(&terms)?;
        if let (false, [parent, higher @ ..]) = (intent.is_root(), ancestors) {
            let mut parent = parent.state::<Intent>()?;
            let fit = lineage::may_pay_all(
                &parent,
                &higher[..parent.depth.into()],
                updated.recipients(),
            )?;
            narrowing(&terms, &parent, Some(&intent), fit).verdict().into_result()?;
            parent.committed = parent.committed - intent.taken() + updated.taken();
            updated.account_loss_to(&mut parent);
        }
        drop(intent);
        match keep_recipients {
            true => storage::write_all_but_last(account, &updated)?,
            false => storage::write(account, updated.data())?,
        }
        self.finish()
    }

    /// Names only what it changes, so two edits of different keys cannot undo each other.
    pub fn edit_recipients(
        &self,
        [add, remove]: [&[Pubkey]; 2],
        ancestors: &[AccountInfo],
    ) -> Checked {
        let account = self.intent.as_ref();
        self.authorize(ancestors)?;
        {
            let intent = account.state::<Intent>()?;
            ensure(intent.limits.has(FLAG_RECIPIENT), InvalidTerms)?;
            if let [parent, higher @ ..] = &ancestors[..intent.depth.into()] {
                let fit = lineage::may_pay_all(&parent.state::<Intent>()?, higher, add)?;
                ensure(fit, PredicateNotSubset)?;
            }
        }
        for (keys, present) in [(remove, false), (add, true)] {
            for key in keys {
                storage::set_member::<Intent>(account, key, present)?;
            }
        }
        self.finish()
    }

    #[inline(never)]
    fn authorize(&self, ancestors: &[AccountInfo]) -> Checked {
        let vault = self.vault.as_ref().state::<Vault>()?;
        let mut intent = self.intent.as_ref().state::<Intent>()?;
        lineage::require_superior(self.authority.key, &vault, &mut intent, ancestors, gate::now()?)
    }

    #[inline(never)]
    fn finish(&self) -> Checked {
        let account = self.intent.as_ref();
        account.state::<Intent>()?.next_revision();
        events::intent_changed(&self.vault.key(), account.key, IntentChange::Updated);
        storage::top_up(account, &self.payer)
    }
}
