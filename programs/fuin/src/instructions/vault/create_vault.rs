use anchor_lang::prelude::*;

use crate::error::Checked;
use crate::events;
use crate::gate::{self, storage};
use crate::state::{Header, VAULT_SEED, Vault};

#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct CreateVault<'info> {
    pub guardian: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    /// CHECK: created here.
    #[account(mut, seeds = [VAULT_SEED, guardian.key().as_ref(), &nonce.to_le_bytes()], bump)]
    pub vault: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl CreateVault<'_> {
    pub fn create(&self, nonce: u64, bump: u8) -> Checked {
        let vault =
            Vault::empty(self.guardian.key(), nonce, bump, gate::rent_for(Vault::EMPTY_LEN)?);
        storage::create(&self.vault, &self.payer, &vault.signer().seeds(), vault.data())?;
        events::vault_changed(self.vault.key, false);
        Ok(())
    }
}
