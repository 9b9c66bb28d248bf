use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::gate::{Borrowed, storage};
use crate::state::*;

/// Anyone may call it. The remaining accounts are intents and requests of the vault, writable.
#[derive(Accounts)]
pub struct UpgradeAccounts<'info> {
    /// Pays only for an account that grows, which takes lists that are nearly all full.
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::InvalidAccount)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: the vault's guardian, who gets the rent that the vault no longer needs.
    #[account(mut)]
    pub guardian: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl<'info> UpgradeAccounts<'info> {
    /// An account that is up to date is left alone, so two clients may both send this.
    pub fn upgrade(&self, accounts: &[AccountInfo<'info>]) -> Checked {
        let vault = self.vault.as_ref();
        for account in accounts {
            ensure(*account.owner == crate::ID, FuinError::InvalidAccount)?;
            let is_intent = version_of::<Intent>(&account.bytes()?).is_some();
            let owner =
                if is_intent { upgrade_intent(account)? } else { upgrade_request(account)? };
            ensure(owner == *vault.key, FuinError::VaultMismatch)?;
            storage::top_up(account, &self.payer)?;
        }
        // Last, since the runtime refuses a call to the system program after lamports have moved
        // to an account that the call does not name.
        if vault.header::<Vault>()?.version == v1::VERSION {
            let (old_len, upgraded) = (vault.data_len(), Vault::upgrade(&vault.bytes()?)?);
            storage::write(vault, upgraded.data())?;
            storage::settle_vault_rent(vault, old_len, &self.payer, &self.guardian)?;
        }
        Ok(())
    }
}

/// Returns the intent's vault.
fn upgrade_intent(account: &AccountInfo) -> Checked<Pubkey> {
    let Intent { version, vault, .. } = *account.header::<Intent>()?;
    if version == v1::VERSION {
        let upgraded = Intent::upgrade(&account.bytes()?)?;
        storage::write(account, upgraded.data())?;
    }
    Ok(vault)
}

/// Returns the request's vault.
fn upgrade_request(account: &AccountInfo) -> Checked<Pubkey> {
    let mut request = Request::read(&account.bytes()?)?;
    if request.version == v1::VERSION {
        request.version = ACCOUNT_VERSION;
        storage::write(account, &request.data())?;
    }
    Ok(request.vault)
}
