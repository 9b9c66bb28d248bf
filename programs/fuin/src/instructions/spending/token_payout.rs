use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenInterface;
use pinocchio::AccountView;

use super::*;
use crate::gate::TokenProgram;
use crate::policy::{Action, Purpose};
use crate::state::Seller;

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

/// The accounts of a [`TokenPayout`], none of them checked yet.
#[derive(Clone, Copy)]
pub(super) struct Payout<'a> {
    pub mint: &'a AccountView,
    pub vault_tokens: &'a AccountView,
    pub destination: &'a AccountView,
    pub token_program: &'a AccountView,
}

#[inline(never)]
pub(crate) fn execute_spl_transfer(accounts: &[AccountView], amount: u64) -> Checked {
    let (spender, [mint, vault_tokens, destination, token_program, recipient]) = split(accounts)?;
    let (payout, recipient) =
        (Payout { mint, vault_tokens, destination, token_program }, recipient.address());
    pay_out(&spender, payout, recipient, amount, Purpose::Transfer { recipient })
}

#[inline(never)]
pub(crate) fn draw_payment(
    accounts: &[AccountView],
    amount: u64,
    seller: Option<&Seller>,
) -> Checked {
    let (spender, [mint, vault_tokens, destination, token_program]) = split(accounts)?;
    let payout = Payout { mint, vault_tokens, destination, token_program };
    pay_out(&spender, payout, spender.agent.address(), amount, Purpose::Payment { seller })
}

#[inline(always)]
fn pay_out(
    spender: &gate::Spender<AccountView>,
    Payout { mint, vault_tokens, destination, token_program }: Payout,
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
    gate::memo_if_asked(spender.rest)?;
    TokenProgram::new(token_program)?.transfer(
        [vault_tokens, mint, destination, spender.vault],
        tokens,
        Some(&signer),
    )
}
