//! The first half of a swap. As in a flash loan, safety rests on the repayment that `settle_swap`
//! enforces, and the exchange never sees the vault's signature.

use anchor_lang::prelude::Pubkey;
use fuin_common::introspection::{Sibling, Siblings};
use fuin_common::same;
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, NATIVE_MINT, is_token_program};
use pinocchio::AccountView;

use super::{Payout, settles};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::gate::{self, Borrowed, Spender, TokenProgram, token_tag};
use crate::policy::{Action, Purpose, Spend};
use crate::state::{Intent, Loan, Vault};

pub(super) struct Order {
    pub amount: u64,
    pub slippage_bps: u16,
    /// Whether the signer acts as the guardian, and not as the intent's agent.
    pub unwind: bool,
}

/// Lends the signer the input.
#[inline(never)]
pub(super) fn lend(
    spender: &Spender<AccountView>,
    Payout { mint, vault_tokens, destination, token_program }: Payout,
    proceeds: &AccountView,
    siblings: Siblings,
    Order { amount, slippage_bps, unwind }: Order,
) -> Checked {
    let taker = spender.agent.address();
    let exchange = exchange_before_settlement(siblings, spender.vault.address())?;
    let output_mint = proceeds.with_tokens(|tokens| *tokens.mint())?;

    let purpose = Purpose::Swap { exchange, output_mint: &output_mint, slippage_bps };
    let action = Action { mint: mint.address(), amount, purpose };
    let spend =
        if unwind { sell_position(spender, action)? } else { gate::spend(spender, action)?.1 };
    let mut vault = spender.vault.state_inline::<Vault>()?;
    vault.loan = Loan {
        proceeds: *proceeds.address(),
        held: gate::balance_of(proceeds, taker, &output_mint)?,
        floor: spend.floor(&vault, &spender.prices(spend.now))?,
        output: spend.output,
        open: 1,
        unwind: unwind.into(),
        padding: [0; 5],
        trader: if spend.trade.is_some() { spender.intent.state::<Intent>()?.serial } else { 0 },
    };

    gate::balance_of(destination, taker, mint.address())?;
    if same(mint.address(), &NATIVE_MINT) {
        return gate::pay_lamports(spender.vault, &vault, vault.data_len(), destination, amount);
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

/// The guardian could withdraw the tokens anyway, so only the oracle floor and the vault's list
/// of exchanges apply.
#[inline(never)]
fn sell_position<'a>(spender: &Spender<AccountView>, action: Action<'a>) -> Checked<Spend<'a>> {
    let (vault, mut intent) = (spender.vault.state::<Vault>()?, spender.intent.state::<Intent>()?);
    ensure(spender.agent.is_signer(), MissingSignature)?;
    ensure(same(spender.agent.address(), &vault.guardian), NotGuardian)?;
    ensure(same(&intent.vault, spender.vault.address()), VaultMismatch)?;
    ensure(vault.loan.open == 0, LoanOutstanding)?;
    // The exchange runs with the guardian's signature.
    let listed = matches!(action.purpose, Purpose::Swap { exchange, .. } if vault.programs().contains(exchange));
    ensure(listed, ProgramNotAllowed)?;
    ensure(action.amount <= intent.position(action.mint), NotAPosition)?;

    let now = gate::now()?;
    let spend = Spend::as_unwind(&intent, action, &vault, now, &spender.prices(now))?;
    ensure(spend.trade.is_some_and(|trade| trade.unwinds), NotAPosition)?;
    spend.debit_position(&mut intent, &vault)?;
    Ok(spend)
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

/// Inlined, these ids and the program's own become one sorted switch, whose shape would depend on the id
/// that `fuin deploy` rewrites.
#[inline(never)]
fn is_plumbing(sibling: &Sibling) -> bool {
    same(sibling.program, &ASSOCIATED_TOKEN_PROGRAM)
        || (is_token_program(sibling.program) && matches!(sibling.data, [token_tag::SYNC_NATIVE]))
}
