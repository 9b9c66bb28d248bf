use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::{IntentChange, IntentChanged};
use crate::gate::{self, lineage};
use crate::policy::narrowing;
use crate::state::{INTENT_SEED, Intent, Parties, Terms, Vault};

/// The remaining accounts are the parent's ancestors.
#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct DeriveChildIntent<'info> {
    /// The parent's agent.
    pub agent: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::InvalidAccount)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: the vault's guardian, a seed of the child. It does not sign.
    pub guardian: UncheckedAccount<'info>,
    #[account(mut)]
    pub parent: AccountLoader<'info, Intent>,
    /// CHECK: any key.
    pub child_agent: UncheckedAccount<'info>,
    #[account(
        init,
        payer = payer,
        space = Intent::LEN,
        seeds = [INTENT_SEED, guardian.key().as_ref(), child_agent.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub child: AccountLoader<'info, Intent>,
    pub system_program: Program<'info, System>,
}

impl DeriveChildIntent<'_> {
    pub fn derive(&self, name: &str, terms: &Terms, ancestors: &[AccountInfo]) -> Result<()> {
        let now = gate::now()?;
        let mut vault = self.vault.load_mut()?;
        let mut parent = self.parent.load_mut()?;
        lineage::authenticate::<AccountInfo>(self.agent.as_ref(), &parent, &self.vault.key())?;
        lineage::require_live(&vault, &mut parent, ancestors, 1, now)?;

        let mut child = self.child.load_init()?;
        let parties = Parties {
            vault: self.vault.key(),
            agent: self.child_agent.key(),
            payer: self.payer.key(),
        };
        child.open(&mut vault, parties, name, terms, now)?;
        narrowing(&child.limits, &parent).into_result()?;

        child.parent = self.parent.key();
        child.parent_serial = parent.serial;
        child.depth = parent.depth + 1;
        child.unit = parent.unit;
        child.period_seconds = parent.period_seconds;
        parent.committed += child.limits.budget;

        emit!(IntentChanged {
            vault: child.vault,
            intent: self.child.key(),
            change: IntentChange::Created
        });
        Ok(())
    }
}
