//! A zero-copy entrypoint in front of Anchor's.
//!
//! Anchor's entrypoint costs about 200 compute units for each account before any of our code runs.
//! The instructions that agents send all day are therefore served here, from views of the input.
//! Anchor still declares them, for the IDL and for CPI, and serves all the others.

use core::mem::MaybeUninit;

use anchor_lang::prelude::*;
use anchor_lang::solana_program::entrypoint as anchor_entrypoint;
use pinocchio::{AccountView, MAX_TX_ACCOUNTS, SUCCESS};

use crate::error::{Checked, FuinError};
use crate::instruction as ix;
use crate::instructions::spending::*;

#[cfg(with_entrypoint)]
anchor_entrypoint::custom_heap_default!();
#[cfg(with_entrypoint)]
anchor_entrypoint::custom_panic_default!();

/// # Safety
///
/// `input` must be the buffer that the SVM serialises for a program.
#[cfg_attr(all(target_os = "solana", with_entrypoint), unsafe(no_mangle))]
pub unsafe extern "C" fn entrypoint(input: *mut u8) -> u64 {
    let mut slots = [const { MaybeUninit::<AccountView>::uninit() }; MAX_TX_ACCOUNTS];
    // SAFETY: the caller's promise. This only reads `input`, so Anchor can parse it again.
    let (_, count, data) = unsafe { pinocchio::entrypoint::deserialize(input, &mut slots) };
    // SAFETY: `deserialize` initialised the first `count` slots.
    let accounts = unsafe { core::slice::from_raw_parts(slots.as_ptr().cast(), count) };

    match dispatch(accounts, data) {
        Some(Ok(())) => SUCCESS,
        Some(Err(error)) => refuse(error),
        // SAFETY: the caller's promise, and no view of `input` is used after this.
        None => unsafe { anchor(input) },
    }
}

#[inline(always)]
fn dispatch(accounts: &[AccountView], data: &[u8]) -> Option<Checked> {
    let (tag, args) = data.split_first_chunk::<8>()?;
    let word = bytemuck::pod_read_unaligned::<u64>;
    macro_rules! serve {
        ($($instruction:ident $args:tt => $call:expr,)*) => {$(
            if word(tag) == word(ix::$instruction::DISCRIMINATOR) {
                return Some(match ix::$instruction::deserialize(&mut &*args) {
                    Ok(ix::$instruction $args) => $call,
                    Err(_) => Err(FuinError::InvalidInstruction),
                });
            }
        )*};
    }
    serve! {
        ExecuteTransfer { amount, .. } => execute_transfer(accounts, amount),
        ExecuteSplTransfer { amount, .. } => execute_spl_transfer(accounts, amount),
        DrawPayment { amount, .. } => draw_payment(accounts, amount, None),
        DrawPaymentTo { amount, ref seller, .. } => draw_payment(accounts, amount, Some(seller)),
        VerifyAuthorizes { action, .. } => verify_authorizes(accounts, &action),
        SettleSwap {} => settle_swap(accounts),
        UnwrapSol {} => unwrap_sol(accounts),
    }
    None
}

/// Logs the error as Anchor does, since Anchor's clients read its name from the log.
#[cold]
#[inline(never)]
fn refuse(error: FuinError) -> u64 {
    let error = Error::from(error);
    error.log();
    ProgramError::from(error).into()
}

#[inline(never)]
unsafe fn anchor(input: *mut u8) -> u64 {
    // SAFETY: the promise made to `entrypoint`.
    let (program_id, accounts, data) = unsafe { anchor_entrypoint::deserialize(input) };
    crate::entry(program_id, &accounts, data).map_or_else(Into::into, |()| SUCCESS)
}

/// The body of Anchor's handler for an instruction that `dispatch` serves. It cannot be reached
/// through [`entrypoint`]; a host that calls Anchor's `entry` directly is refused.
pub(crate) fn handled_by_fast_path<Args>(_args: Args) -> Result<()> {
    Err(FuinError::InvalidInstruction.into())
}
