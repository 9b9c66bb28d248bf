use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenInterface;
use fuin_common::introspection::{Sibling, at_top_level};
use fuin_common::token::NATIVE_MINT;
use pinocchio::AccountView;

use super::*;
use crate::error::FuinError::*;
use crate::error::ensure;
use crate::events::{SwapSettled, emit_in_place};
use crate::gate::{Borrowed, TokenProgram};

/// After a trade, the one remaining account is the intent, writable.
#[derive(Accounts)]
pub struct SettleSwap<'info> {
    pub agent: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: the output's mint.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: the account named to `verify_authorizes`.
    #[account(mut)]
    pub proceeds: UncheckedAccount<'info>,
    /// CHECK: the vault's associated token account for `mint`. SOL goes to the vault itself.
    #[account(mut)]
    pub vault_tokens: Option<UncheckedAccount<'info>>,
    pub token_program: Interface<'info, TokenInterface>,
}

/// Whether one of this program's instructions is `settle_swap` for `vault`.
#[inline(always)]
pub(super) fn settles(instruction: &Sibling, vault: &Pubkey) -> bool {
    instruction.data == crate::instruction::SettleSwap::DISCRIMINATOR && instruction.has(1, vault)
}

/// Moves all that the swap gained into the vault, and checks what arrived against the floor.
#[inline(never)]
pub(crate) fn settle_swap(accounts: &[AccountView]) -> Checked {
    let [agent, vault, mint, proceeds, vault_tokens, token_program, rest @ ..] = accounts else {
        return Err(InvalidInstruction);
    };
    ensure(at_top_level(), NotTopLevel)?;
    ensure(agent.is_signer(), MissingSignature)?;
    let token_program = TokenProgram::new(token_program)?;

    let mut state = vault.state_inline::<Vault>()?;
    let loan = core::mem::take(&mut state.loan);
    ensure(loan.open != 0, NoLoan)?;
    let asset = state.asset(loan.output);
    ensure(
        same(proceeds.address(), &loan.proceeds) && same(mint.address(), &asset.mint),
        InvalidAccount,
    )?;
    let is_sol = same(mint.address(), &NATIVE_MINT);
    ensure(is_sol || same(vault_tokens.address(), &asset.token_account), InvalidAccount)?;
    let gained = asset.tokens(
        gate::balance_of(proceeds, agent.address(), mint.address())?.saturating_sub(loan.held),
    );
    drop(state);

    // A transfer fee makes less arrive than was sent, so measure it.
    let holding = || {
        if is_sol {
            Ok(vault.lamports())
        } else {
            vault_tokens.with_tokens(|tokens| tokens.amount())
        }
    };
    let before = holding()?;
    if is_sol {
        token_program.unwrap([proceeds, vault, agent], gained.units, None)?;
    } else {
        token_program.transfer([proceeds, mint, vault_tokens, agent], gained, None)?;
    }
    let received = holding()?.saturating_sub(before);
    ensure(received >= loan.floor, SwapBelowFloor)?;
    if loan.trader != 0 {
        let mut intent = rest.first().ok_or(InvalidInstruction)?.state::<Intent>()?;
        ensure(
            intent.serial == loan.trader && same(&intent.vault, vault.address()),
            InvalidAccount,
        )?;
        let (state, home) = (vault.state::<Vault>()?, intent.extras().ok_or(InvalidAccount)?.home);
        let position = intent.position_mut(mint.address(), loan.output == home)?;
        position.units = position.units.checked_add(received).ok_or(MathOverflow)?;
        // The guardian's sale passes no ancestor, so the loss that it realises is booked nowhere.
        let exposed = loan.unwind != 0
            || intent.positions().any(|it| !same(&it.asset, &state.asset(home).mint));
        intent.extras_mut().ok_or(InvalidAccount)?.exposed = exposed.into();
    }

    emit_in_place(SwapSettled { received, floor: loan.floor });
    Ok(())
}
