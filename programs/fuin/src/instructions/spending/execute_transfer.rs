use anchor_lang::prelude::*;
use fuin_common::token::NATIVE_MINT;
use pinocchio::AccountView;

use super::*;
use crate::policy::{Action, Purpose};

#[derive(Accounts)]
pub struct ExecuteTransfer<'info> {
    pub spender: Spender<'info>,
    /// CHECK: any address that the intents allow.
    #[account(mut)]
    pub recipient: UncheckedAccount<'info>,
}

#[inline(never)]
pub(crate) fn execute_transfer(accounts: &[AccountView], amount: u64) -> Checked {
    let (spender, [recipient]) = split(accounts)?;
    let purpose = Purpose::Transfer { recipient: recipient.address() };
    let (vault, _) = gate::spend(&spender, Action { mint: &NATIVE_MINT, amount, purpose })?;
    gate::pay_lamports(spender.vault, &vault, vault.data_len(), recipient, amount)
}
