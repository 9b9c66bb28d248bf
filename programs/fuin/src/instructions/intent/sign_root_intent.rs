use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::events::{IntentChange, IntentChanged};
use crate::gate;
use crate::state::{INTENT_SEED, Intent, Parties, Terms, UNIT_USD, Vault};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct RootGrant {
    /// A label of at most 32 bytes.
    pub name: String,
    /// `UNIT_USD`, or the row in the asset table of the one asset that the tree may spend.
    pub unit: u8,
    /// The length of the period that `per_period` caps, for the whole tree.
    pub period_seconds: u32,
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
    /// CHECK: any key.
    pub agent: UncheckedAccount<'info>,
    #[account(
        init,
        payer = payer,
        space = Intent::LEN,
        seeds = [INTENT_SEED, guardian.key().as_ref(), agent.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub intent: AccountLoader<'info, Intent>,
    pub system_program: Program<'info, System>,
}

impl SignRootIntent<'_> {
    pub fn sign(&self, grant: &RootGrant) -> Result<()> {
        let mut vault = self.vault.load_mut()?;
        require!(
            grant.unit == UNIT_USD || grant.unit < vault.asset_count,
            FuinError::AssetNotListed
        );
        require!(grant.period_seconds > 0, FuinError::InvalidTerms);

        let mut root = self.intent.load_init()?;
        let parties =
            Parties { vault: self.vault.key(), agent: self.agent.key(), payer: self.payer.key() };
        root.open(&mut vault, parties, &grant.name, &grant.terms, gate::now()?)?;
        root.unit = grant.unit;
        root.period_seconds = grant.period_seconds;

        emit!(IntentChanged {
            vault: root.vault,
            intent: self.intent.key(),
            change: IntentChange::Created
        });
        Ok(())
    }
}
