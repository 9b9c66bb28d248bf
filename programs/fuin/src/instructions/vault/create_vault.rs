use anchor_lang::prelude::*;

use crate::events::VaultChanged;
use crate::gate;
use crate::state::{ACCOUNT_VERSION, VAULT_SEED, Vault};

#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct CreateVault<'info> {
    pub guardian: Signer<'info>,
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(
        init,
        payer = payer,
        space = Vault::LEN,
        seeds = [VAULT_SEED, guardian.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub vault: AccountLoader<'info, Vault>,
    pub system_program: Program<'info, System>,
}

impl CreateVault<'_> {
    pub fn create(&self, nonce: u64, bump: u8) -> Result<()> {
        let mut vault = self.vault.load_init()?;
        vault.version = ACCOUNT_VERSION;
        vault.bump = bump;
        vault.guardian = self.guardian.key();
        vault.nonce = nonce;
        vault.first_rent = gate::vault_rent()?;
        emit!(VaultChanged { vault: self.vault.key(), frozen: false });
        Ok(())
    }
}
