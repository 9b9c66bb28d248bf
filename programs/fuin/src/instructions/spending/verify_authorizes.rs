use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenInterface;
use fuin_common::introspection::{INSTRUCTIONS_SYSVAR, Siblings, at_top_level};
use pinocchio::AccountView;

use super::lend::{Order, lend};
use super::*;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::{Borrowed, TokenProgram, lineage, token_tag};
use crate::policy::{Action, Purpose};

/// What the instructions after `verify_authorizes` do. Amounts are base units of `mint`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verified {
    /// The very next one is the agent's transfer of `amount` from `vault_tokens` to `destination`,
    /// which `recipient` owns.
    Transfer { amount: u64, recipient: Pubkey },
    /// One exchange trades `amount` from `destination` into `proceeds`, and `settle_swap` follows.
    Swap { amount: u64, slippage_bps: u16 },
    /// Nothing. It proves that the agent is live in its tree.
    ReadOnly,
    /// As `Swap`, signed by the guardian in the agent's place: it sells the intent's position into
    /// the intent's home asset, whatever has stopped the intent. It takes no ancestors.
    Unwind { amount: u64, slippage_bps: u16 },
}

/// A read-only proof leaves out all the optional accounts.
#[derive(Accounts)]
pub struct VerifyAuthorizes<'info> {
    pub spender: Spender<'info>,
    /// CHECK: the instructions sysvar.
    #[account(address = INSTRUCTIONS_SYSVAR)]
    pub instructions: UncheckedAccount<'info>,
    /// CHECK: the listed mint that leaves the vault.
    pub mint: Option<UncheckedAccount<'info>>,
    /// CHECK: the vault's associated token account for `mint`. A swap of SOL needs none.
    #[account(mut)]
    pub vault_tokens: Option<UncheckedAccount<'info>>,
    /// CHECK: a token account for `mint`: the recipient's, or in a swap the agent's.
    #[account(mut)]
    pub destination: Option<UncheckedAccount<'info>>,
    pub token_program: Option<Interface<'info, TokenInterface>>,
    /// CHECK: in a swap, the agent's token account for the output.
    pub proceeds: Option<UncheckedAccount<'info>>,
}

#[inline(never)]
pub(crate) fn verify_authorizes(accounts: &[AccountView], action: &Verified) -> Checked {
    let (spender, [instructions, mint, vault_tokens, destination, token_program, proceeds]) =
        split(accounts)?;
    let tokens = Payout { mint, vault_tokens, destination, token_program };
    ensure(at_top_level(), NotTopLevel)?;
    let sysvar = instructions.bytes()?;
    let siblings =
        Siblings::after_current(instructions.address(), &sysvar).ok_or(InvalidAccount)?;
    match *action {
        Verified::Transfer { amount, ref recipient } => {
            allow_transfer(&spender, tokens, siblings, amount, recipient)
        }
        Verified::Swap { amount, slippage_bps } => lend(
            &spender,
            tokens,
            proceeds,
            siblings,
            Order { amount, slippage_bps, unwind: false },
        ),
        Verified::Unwind { amount, slippage_bps } => {
            lend(&spender, tokens, proceeds, siblings, Order { amount, slippage_bps, unwind: true })
        }
        Verified::ReadOnly => {
            let (vault, mut intent) = spender.load()?;
            lineage::require_live(&vault, &mut intent, spender.rest, 0, gate::now()?)
        }
    }
}

/// Grants the agent an allowance that the next instruction is certain to use up.
#[inline(never)]
fn allow_transfer(
    spender: &gate::Spender<AccountView>,
    Payout { mint, vault_tokens, destination, token_program }: Payout,
    mut siblings: Siblings,
    amount: u64,
    recipient: &Pubkey,
) -> Checked {
    let next = siblings.next().filter(|next| same(next.program, token_program.address()));
    let next = next.ok_or(ActionUnsupported)?;
    // `TransferChecked` names the mint second, and the token program checks it against the source.
    let (sent, to) = match *next.data {
        [token_tag::TRANSFER, ref sent @ ..] => (sent, 1),
        [token_tag::TRANSFER_CHECKED, ref sent @ .., _decimals] => (sent, 2),
        _ => return Err(ActionUnsupported),
    };
    let as_declared = sent == amount.to_le_bytes()
        && next.has(0, vault_tokens.address())
        && next.has(to, destination.address())
        && next.has(to + 1, spender.agent.address());
    ensure(as_declared, ActionExceedsScope)?;

    let purpose = Purpose::Transfer { recipient };
    let (vault, spend) = gate::spend(spender, Action { mint: mint.address(), amount, purpose })?;
    gate::require_holding(vault_tokens, vault.asset(spend.row), amount)?;
    gate::balance_of(destination, recipient, mint.address())?;

    let signer = vault.signer();
    drop(vault);
    TokenProgram::new(token_program)?.approve(
        [vault_tokens, spender.agent, spender.vault],
        amount,
        &signer,
    )
}
