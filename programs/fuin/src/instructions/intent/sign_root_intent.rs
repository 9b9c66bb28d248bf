use anchor_lang::prelude::*;

use super::new_intent::NewIntent;
use crate::error::{Checked, FuinError, ensure};
use crate::gate::{self, Borrowed};
use crate::state::{INTENT_SEED, Intent, Terms, UNIT_USD, Vault};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct RootGrant {
    /// A label of at most 32 bytes.
    pub name: String,
    /// `UNIT_USD`, or the row in the asset table of the one asset that the tree may spend.
    pub unit: u8,
    pub terms: Terms,
}

#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct SignRootIntent<'info> {
    pub guardian: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: any key that is not banned.
    pub agent: UncheckedAccount<'info>,
    /// CHECK: created here.
    #[account(
        mut,
        seeds = [INTENT_SEED, guardian.key().as_ref(), agent.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub intent: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl SignRootIntent<'_> {
    #[inline(never)]
    pub fn sign(&self, nonce: u64, bump: u8, grant: &RootGrant) -> Checked {
        let vault = self.vault.as_ref();
        let rows = vault.state::<Vault>()?.listed().len();
        ensure(
            grant.unit == UNIT_USD || usize::from(grant.unit) < rows,
            FuinError::AssetNotListed,
        )?;

        let (payer, account, agent) = (&*self.payer, &*self.intent, self.agent.key);
        let new = NewIntent { vault, payer, account, agent, nonce, bump };
        new.create(&new.fill(Intent::blank(&grant.name, grant.unit, gate::now()?)?, &grant.terms)?)
    }
}
