use anchor_lang::prelude::*;

use super::new_intent::NewIntent;
use crate::error::{Checked, FuinError};
use crate::gate::{self, Borrowed, lineage};
use crate::policy::narrowing;
use crate::state::{INTENT_SEED, Intent, Terms, Vault};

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
    /// CHECK: any key that is not banned.
    pub child_agent: UncheckedAccount<'info>,
    /// CHECK: created here.
    #[account(
        mut,
        seeds = [INTENT_SEED, guardian.key().as_ref(), child_agent.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub child: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl DeriveChildIntent<'_> {
    pub fn derive(
        &self,
        (nonce, bump): (u64, u8),
        name: &str,
        terms: &Terms,
        ancestors: &[AccountInfo],
    ) -> Checked {
        let (now, vault) = (gate::now()?, self.vault.as_ref());
        let mut parent = self.parent.as_ref().state::<Intent>()?;
        lineage::authenticate::<AccountInfo>(&self.agent, &parent, vault.key)?;
        lineage::require_live(&*vault.state::<Vault>()?, &mut parent, ancestors, 1, now)?;

        let mut blank = Intent::blank(name, parent.unit, now)?;
        blank.parent = self.parent.key();
        blank.parent_serial = parent.serial;
        blank.depth = parent.depth + 1;
        let (payer, account, agent) = (&*self.payer, &*self.child, self.child_agent.key);
        let new = NewIntent { vault, payer, account, agent, nonce, bump };
        let mut child = new.fill(blank, terms)?;

        let recipients_fit = lineage::may_pay_all(&parent, ancestors, child.recipients())?;
        narrowing(terms, &parent, None, recipients_fit).verdict().into_result()?;
        parent.committed += child.taken();
        child.account_loss_to(&mut parent);
        new.create(&child)
    }
}
