//! The instructions that the zero-copy entrypoint serves.
//!
//! Each file has the `Accounts` struct that describes the instruction in the IDL, and the handler
//! that names the same accounts in a slice pattern. The struct's constraints never run here: every
//! check is in the handler, or in [`gate::spend`].

mod execute_transfer;
mod lend;
mod settle_swap;
mod token_payout;
mod unwrap_sol;
mod verify_authorizes;

use anchor_lang::prelude::*;
pub use execute_transfer::*;
use fuin_common::same;
use pinocchio::AccountView;
pub use settle_swap::*;
pub use token_payout::*;
pub use unwrap_sol::*;
pub use verify_authorizes::*;

use crate::error::{Checked, FuinError};
use crate::gate;
use crate::state::{Intent, Vault};

/// The first accounts of every action by an agent. After the instruction's own accounts come the
/// intent's ancestors, writable and parent first, and then the price accounts that the action needs.
/// Accounts of other programs may follow. The memo program among them makes a token transfer carry a
/// memo.
#[derive(Accounts)]
pub struct Spender<'info> {
    pub agent: Signer<'info>,
    #[account(mut)]
    pub vault: AccountLoader<'info, Vault>,
    #[account(mut)]
    pub intent: AccountLoader<'info, Intent>,
    /// The guardian's approval of this action, if it is above a threshold. It is used up.
    /// CHECK: read and written by `gate::spend`.
    #[account(mut)]
    pub approval: Option<UncheckedAccount<'info>>,
}

impl<'info> Spender<'info> {
    /// For a handler that Anchor serves to call [`gate::spend`] with.
    pub fn with<'a>(
        &'a self,
        rest: &'a [AccountInfo<'info>],
    ) -> gate::Spender<'a, AccountInfo<'info>> {
        gate::Spender {
            agent: self.agent.as_ref(),
            vault: self.vault.as_ref(),
            intent: self.intent.as_ref(),
            approval: self.approval.as_ref().map(AsRef::as_ref),
            rest,
        }
    }
}

/// Splits accounts into the [`Spender`]'s and the `N` that the instruction adds.
#[inline(always)]
fn split<const N: usize>(
    accounts: &[AccountView],
) -> Checked<(gate::Spender<'_, AccountView>, &[AccountView; N])> {
    let [agent, vault, intent, approval, more @ ..] = accounts else {
        return Err(FuinError::InvalidInstruction);
    };
    let (own, rest) = more.split_first_chunk().ok_or(FuinError::InvalidInstruction)?;
    // Anchor's clients pass the program's id for an optional account that is left out.
    let approval = (!same(approval.address(), &crate::ID)).then_some(approval);
    Ok((gate::Spender { agent, vault, intent, approval, rest }, own))
}
