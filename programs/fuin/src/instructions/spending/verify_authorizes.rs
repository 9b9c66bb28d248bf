use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenInterface;
use fuin_common::siblings::{INSTRUCTIONS_SYSVAR, Sibling, Siblings, at_top_level};
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, NATIVE_MINT, is_token_program};
use pinocchio::AccountView;

use super::*;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::gate::{Borrowed, TokenProgram, lineage, token_tag};
use crate::policy::{Action, Purpose};
use crate::state::Loan;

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

type Agent<'a> = gate::Spender<'a, AccountView>;

#[inline(never)]
pub(crate) fn verify_authorizes(accounts: &[AccountView], action: &Verified) -> Checked {
    let (spender, [instructions, tokens @ .., proceeds]) = split::<6>(accounts)?;
    ensure(at_top_level(), NotTopLevel)?;
    let sysvar = instructions.bytes()?;
    let siblings =
        Siblings::after_current(instructions.address(), &sysvar).ok_or(InvalidAccount)?;
    match *action {
        Verified::Transfer { amount, ref recipient } => {
            allow_transfer(&spender, tokens, siblings, amount, recipient)
        }
        Verified::Swap { amount, slippage_bps } => {
            lend(&spender, tokens, proceeds, siblings, amount, slippage_bps)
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
    spender: &Agent,
    [mint, vault_tokens, destination, token_program]: &[AccountView; 4],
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

/// Lends the agent the input. As in a flash loan, safety rests on the repayment that `settle_swap`
/// enforces, and the exchange never sees the vault's signature.
#[inline(never)]
fn lend(
    spender: &Agent,
    [mint, vault_tokens, destination, token_program]: &[AccountView; 4],
    proceeds: &AccountView,
    siblings: Siblings,
    amount: u64,
    slippage_bps: u16,
) -> Checked {
    let agent = spender.agent.address();
    let exchange = exchange_before_settlement(siblings, spender.vault.address())?;
    let output_mint = proceeds.with_tokens(|tokens| *tokens.mint())?;

    let purpose = Purpose::Swap { exchange, output_mint: &output_mint, slippage_bps };
    let (mut vault, spend) =
        gate::spend(spender, Action { mint: mint.address(), amount, purpose })?;
    vault.loan = Loan {
        proceeds: *proceeds.address(),
        held: gate::balance_of(proceeds, agent, &output_mint)?,
        floor: spend.floor(&vault, &spender.prices(spend.now))?,
        output: spend.output,
        open: 1,
        padding: [0; 6],
    };

    gate::balance_of(destination, agent, mint.address())?;
    if same(mint.address(), &NATIVE_MINT) {
        return gate::pay_lamports(spender.vault, &vault, destination, amount);
    }
    let asset = vault.asset(spend.row);
    gate::require_holding(vault_tokens, asset, amount)?;
    let (tokens, signer) = (asset.tokens(amount), vault.signer());
    drop(vault);
    TokenProgram::new(token_program)?.transfer(
        [vault_tokens, mint, destination, spender.vault],
        tokens,
        Some(&signer),
    )
}

/// The one program, token plumbing aside, that runs before this vault's `settle_swap`.
#[inline(always)]
fn exchange_before_settlement<'a>(siblings: Siblings<'a>, vault: &Pubkey) -> Checked<&'a Pubkey> {
    let mut exchange = None;
    for sibling in siblings {
        if same(sibling.program, &crate::ID) {
            ensure(settles(&sibling, vault), SettlementMissing)?;
            return exchange.ok_or(ActionUnsupported);
        }
        if !is_plumbing(&sibling) {
            ensure(
                same(exchange.get_or_insert(sibling.program), sibling.program),
                ProgramNotAllowed,
            )?;
        }
    }
    Err(SettlementMissing)
}

fn is_plumbing(sibling: &Sibling) -> bool {
    same(sibling.program, &ASSOCIATED_TOKEN_PROGRAM)
        || (is_token_program(sibling.program) && matches!(sibling.data, [token_tag::SYNC_NATIVE]))
}
