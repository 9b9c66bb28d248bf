//! The guardian can withdraw anything at any time: listed or not, frozen or not, upgraded or not.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke_signed;
use anchor_spl::token_interface::TokenInterface;
use fuin_common::token::{MEMO_PROGRAM, Mint, NATIVE_MINT};
use fuin_common::{Tokens, Transfer};

use crate::error::{Checked, FuinError, ensure};
use crate::events;
use crate::gate::{self, Borrowed};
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
    pub fn withdraw(&self, amount: u64) -> Checked {
        let (vault, len) = (self.vault.as_ref(), self.vault.as_ref().data_len());
        gate::pay_lamports(vault, &*vault.header::<Vault>()?, len, &self.destination, amount)?;
        events::withdrawn(vault.key, &NATIVE_MINT, amount);
        Ok(())
    }
}

/// Remaining accounts go to the token program, for a mint with a transfer hook. The memo program
/// among them makes the transfer carry a memo.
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
        let decimals = Mint::parse(self.mint.owner, &self.mint.bytes()?).map(Mint::decimals);
        let held =
            gate::balance_of::<AccountInfo>(self.vault_tokens.as_ref(), &vault, self.mint.key)?;
        ensure(held >= amount, FuinError::InsufficientFunds)?;

        let transfer = Transfer {
            token_program: &self.token_program,
            from: &self.vault_tokens,
            mint: &self.mint,
            to: &self.destination,
            authority: self.vault.as_ref(),
            hook_accounts,
        };
        let tokens = Tokens { units: amount, decimals: decimals.ok_or(FuinError::InvalidAccount)? };
        let signer = self.vault.as_ref().header::<Vault>()?.signer_of_any_version();
        if hook_accounts.iter().any(|account| *account.key == MEMO_PROGRAM) {
            invoke_signed(
                &Instruction::new_with_bytes(MEMO_PROGRAM, gate::MEMO, Vec::new()),
                &[],
                &[],
            )?;
        }
        transfer.invoke(tokens, &[&signer.seeds()])?;

        events::withdrawn(&vault, self.mint.key, amount);
        Ok(())
    }
}
