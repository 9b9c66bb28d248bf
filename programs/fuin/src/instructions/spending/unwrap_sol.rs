use anchor_lang::prelude::*;
use anchor_spl::token::Token;
use fuin_common::token::NATIVE_MINT;
use pinocchio::AccountView;

use super::*;
use crate::gate::{Borrowed, TokenProgram};

#[derive(Accounts)]
pub struct UnwrapSol<'info> {
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: a wrapped-SOL account of the vault.
    #[account(mut)]
    pub vault_tokens: UncheckedAccount<'info>,
    pub token_program: Program<'info, Token>,
}

#[inline(never)]
pub(crate) fn unwrap_sol(accounts: &[AccountView]) -> Checked {
    let [vault, vault_tokens, token_program, ..] = accounts else {
        return Err(FuinError::InvalidInstruction);
    };
    let signer = vault.header::<Vault>()?.signer_of_any_version();
    let wrapped = gate::balance_of(vault_tokens, vault.address(), &NATIVE_MINT)?;
    TokenProgram::new(token_program)?.unwrap([vault_tokens, vault, vault], wrapped, Some(&signer))
}
