//! Creates accounts, changes their size, and settles their rent.
//!
//! None of the accounts may be borrowed when it is passed here.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke_signed;
use anchor_lang::system_program;

use super::{Borrowed, rent_for};
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::state::{Header, Owned, Vault, WORD, count_word, sorted};

/// The system program's instructions.
const ASSIGN: u32 = 1;
const TRANSFER: u32 = 2;
const ALLOCATE: u32 = 8;

/// Makes the empty account at the address of `seeds` this program's, with `data` in it. Lamports
/// that someone sent there beforehand do not get in the way. It fails if the account exists.
#[inline(never)]
pub fn create<'info>(
    account: &AccountInfo<'info>,
    payer: &AccountInfo<'info>,
    seeds: &[&[u8]],
    data: &[u8],
) -> Checked {
    call_system(ALLOCATE, &(data.len() as u64).to_le_bytes(), &[account], &[seeds])?;
    call_system(ASSIGN, crate::ID.as_ref(), &[account], &[seeds])?;
    write(account, data)?;
    top_up(account, payer)
}

/// Replaces all of the account's data.
#[inline(never)]
pub fn write(account: &AccountInfo, data: &[u8]) -> Checked {
    splice(account, 0..account.data_len(), data)
}

/// Replaces all but the account's last list with `state`, whose own last list is empty.
pub fn write_all_but_last<H: Header>(account: &AccountInfo, state: &Owned<H>) -> Checked {
    let old = account.state::<H>()?.last_list_at();
    splice(account, 0..old, &state.data()[..state.last_list_at()])
}

/// Puts `key` in the account's last list or takes it out. It may be so already.
pub fn set_member<H: Header>(account: &AccountInfo, key: &Pubkey, present: bool) -> Checked {
    let at = account.state::<H>()?.last_list_at();
    set_member_at(account, at, key, present)
}

#[inline(never)]
fn set_member_at(account: &AccountInfo, at: usize, key: &Pubkey, present: bool) -> Checked {
    let (found, len) = {
        let data = account.bytes()?;
        let set: &[Pubkey] = bytemuck::cast_slice(&data[at + WORD..]);
        (sorted::search(set, key), set.len())
    };
    let place = |index: usize| at + WORD + index * size_of::<Pubkey>();
    let (range, bytes, len) = match (found, present) {
        (Err(index), true) => (place(index)..place(index), key.as_ref(), len + 1),
        (Ok(index), false) => (place(index)..place(index + 1), &[][..], len - 1),
        _ => return Ok(()),
    };
    ensure(len <= sorted::MAX_SET_LEN, ListFull)?;
    splice(account, range, bytes)?;
    splice(account, at..at + WORD, &count_word(len))
}

/// Has `payer` make up the account's rent. Any surplus stays until the account is closed, and then
/// goes to whoever paid for it at first.
#[inline(never)]
pub fn top_up<'info>(account: &AccountInfo<'info>, payer: &AccountInfo<'info>) -> Checked {
    collect(account, payer, rent_for(account.data_len())?.saturating_sub(account.lamports()))
}

/// Settles the rent of a vault that had `old_len` bytes, so that what agents can spend stays the
/// same: `payer` pays for growth, and `refunded` gets what shrinking frees.
#[inline(never)]
pub fn settle_vault_rent<'info>(
    vault: &AccountInfo<'info>,
    old_len: usize,
    payer: &AccountInfo<'info>,
    refunded: &AccountInfo<'info>,
) -> Checked {
    let (before, after) = (rent_for(old_len)?, rent_for(vault.data_len())?);
    vault.state::<Vault>()?.known_rent = after;
    let freed = before.min(vault.lamports()).saturating_sub(after);
    // The runtime refuses to give an empty address less than its own rent.
    if freed > 0 && refunded.lamports() + freed >= rent_for(refunded.data_len())? {
        Borrowed::set_lamports(vault, vault.lamports() - freed)?;
        Borrowed::set_lamports(refunded, refunded.lamports() + freed)?;
    }
    collect(vault, payer, after.saturating_sub(before))
}

fn collect<'info>(
    account: &AccountInfo<'info>,
    payer: &AccountInfo<'info>,
    lamports: u64,
) -> Checked {
    match lamports {
        0 => Ok(()),
        _ => call_system(TRANSFER, &lamports.to_le_bytes(), &[payer, account], &[]),
    }
}

/// Replaces `range` of the account's data with `bytes`, and moves what follows.
#[inline(never)]
fn splice(account: &AccountInfo, range: core::ops::Range<usize>, bytes: &[u8]) -> Checked {
    let old_len = account.data_len();
    let (len, end) = (old_len - range.len() + bytes.len(), range.start + bytes.len());
    account.resize(len.max(old_len)).or(Err(InvalidAccount))?;
    {
        let mut data = account.part_mut(|data| Some(data)).ok_or(InvalidAccount)?;
        data.copy_within(range.end..old_len, end);
        data[range.start..end].copy_from_slice(bytes);
    }
    account.resize(len).or(Err(InvalidAccount))
}

/// Every account is writable, and the first signs.
#[inline(never)]
fn call_system(tag: u32, args: &[u8], accounts: &[&AccountInfo], seeds: &[&[&[u8]]]) -> Checked {
    let metas = accounts.iter().enumerate().map(|(at, it)| AccountMeta::new(*it.key, at == 0));
    let instruction = Instruction {
        program_id: system_program::ID,
        accounts: metas.collect(),
        data: [&tag.to_le_bytes(), args].concat(),
    };
    let accounts: Vec<_> = accounts.iter().map(|&it| it.clone()).collect();
    // A failing callee aborts the transaction, so only a borrowed account returns an error.
    invoke_signed(&instruction, &accounts, seeds).or(Err(InvalidAccount))
}
