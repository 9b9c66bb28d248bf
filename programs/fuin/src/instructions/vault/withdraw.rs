//! The guardian can withdraw anything at any time: listed or not, frozen or not.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::invoke_signed;
use anchor_spl::token_2022::spl_token_2022::instruction::transfer_checked;
use anchor_spl::token_interface::TokenInterface;
use fuin_common::token::{Mint, NATIVE_MINT};

use crate::error::FuinError;
use crate::events::Withdrawn;
use crate::gate;
use crate::state::Vault;

#[derive(Accounts)]
pub struct WithdrawSol<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: wherever the guardian likes.
    #[account(mut, constraint = destination.key() != vault.key() @ FuinError::SelfTransfer)]
    pub destination: UncheckedAccount<'info>,
}

impl WithdrawSol<'_> {
    pub fn withdraw(&self, amount: u64) -> Result<()> {
        let vault = self.vault.load()?;
        gate::pay_lamports::<AccountInfo>(
            self.vault.as_ref(),
            &vault,
            self.destination.as_ref(),
            amount,
        )?;
        emit!(Withdrawn { vault: self.vault.key(), mint: NATIVE_MINT, amount });
        Ok(())
    }
}

/// Remaining accounts go to the token program, for a mint with a transfer hook.
#[derive(Accounts)]
pub struct WithdrawTokens<'info> {
    pub guardian: Signer<'info>,
    #[account(has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: parsed as a mint of either token program.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: any token account of the vault for `mint`.
    #[account(mut)]
    pub vault_tokens: UncheckedAccount<'info>,
    /// CHECK: any token account for `mint`, which the token program checks.
    #[account(mut, constraint = destination.key() != vault_tokens.key() @ FuinError::SelfTransfer)]
    pub destination: UncheckedAccount<'info>,
    pub token_program: Interface<'info, TokenInterface>,
}

impl<'info> WithdrawTokens<'info> {
    pub fn withdraw(&self, amount: u64, hook_accounts: &[AccountInfo<'info>]) -> Result<()> {
        let vault = self.vault.key();
        let decimals =
            Mint::parse(self.mint.owner, &self.mint.try_borrow_data()?).map(Mint::decimals);
        let held =
            gate::balance_of::<AccountInfo>(self.vault_tokens.as_ref(), &vault, self.mint.key)?;
        require!(held >= amount, FuinError::InsufficientFunds);

        let mut transfer = transfer_checked(
            self.token_program.key,
            self.vault_tokens.key,
            self.mint.key,
            self.destination.key,
            &vault,
            &[],
            amount,
            decimals.ok_or(FuinError::InvalidAccount)?,
        )?;
        transfer
            .accounts
            .extend(hook_accounts.iter().flat_map(|account| account.to_account_metas(Some(false))));
        let accounts = [&self.to_account_infos(), hook_accounts].concat();
        let signer = self.vault.load()?.signer();
        invoke_signed(&transfer, &accounts, &[&signer.seeds()])?;

        emit!(Withdrawn { vault, mint: self.mint.key(), amount });
        Ok(())
    }
}
