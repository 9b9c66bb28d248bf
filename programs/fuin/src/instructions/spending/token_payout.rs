use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenInterface;
use pinocchio::AccountView;

use super::*;
use crate::gate::TokenProgram;
use crate::policy::{Action, Purpose};

#[derive(Accounts)]
pub struct ExecuteSplTransfer<'info> {
    pub spender: Spender<'info>,
    pub tokens: TokenPayout<'info>,
    /// CHECK: the owner of `destination`, named so that history can tell who was paid.
    pub recipient: UncheckedAccount<'info>,
}

#[derive(Accounts)]
pub struct DrawPayment<'info> {
    pub spender: Spender<'info>,
    /// `destination` is the agent's own.
    pub tokens: TokenPayout<'info>,
}

#[derive(Accounts)]
pub struct TokenPayout<'info> {
    /// CHECK: a listed mint.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: the vault's associated token account for `mint`.
    #[account(mut)]
    pub vault_tokens: UncheckedAccount<'info>,
    /// CHECK: a token account for `mint`.
    #[account(mut)]
    pub destination: UncheckedAccount<'info>,
    pub token_program: Interface<'info, TokenInterface>,
}

#[inline(never)]
pub(crate) fn execute_spl_transfer(accounts: &[AccountView], amount: u64) -> Checked {
    let (spender, [tokens @ .., recipient]) = split::<5>(accounts)?;
    let recipient = recipient.address();
    pay_out(&spender, tokens, recipient, amount, Purpose::Transfer { recipient })
}

#[inline(never)]
pub(crate) fn draw_payment(accounts: &[AccountView], amount: u64) -> Checked {
    let (spender, tokens) = split(accounts)?;
    pay_out(&spender, tokens, spender.agent.address(), amount, Purpose::Payment)
}

#[inline(always)]
fn pay_out(
    spender: &gate::Spender<AccountView>,
    [mint, vault_tokens, destination, token_program]: &[AccountView; 4],
    payee: &Pubkey,
    amount: u64,
    purpose: Purpose,
) -> Checked {
    let (vault, spend) = gate::spend(spender, Action { mint: mint.address(), amount, purpose })?;
    let asset = vault.asset(spend.row);
    gate::require_holding(vault_tokens, asset, amount)?;
    gate::balance_of(destination, payee, mint.address())?;

    let (tokens, signer) = (asset.tokens(amount), vault.signer());
    drop(vault);
    TokenProgram::new(token_program)?.transfer(
        [vault_tokens, mint, destination, spender.vault],
        tokens,
        Some(&signer),
    )
}
