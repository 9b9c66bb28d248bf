//! Moves money. Whether it may move has been decided by the caller.

use anchor_lang::prelude::Pubkey;
use fuin_common::token::{MEMO_PROGRAM, TOKEN_PROGRAM, is_token_program};
use fuin_common::{Tokens, same};
use pinocchio::AccountView;
use pinocchio::cpi::{Seed, Signer, invoke_signed};
use pinocchio::instruction::{InstructionAccount, InstructionView};
use pinocchio::sysvars::{Sysvar, rent::Rent};

use super::Borrowed;
use crate::error::FuinError::*;
use crate::error::{Checked, ensure};
use crate::state::{Asset, Vault, VaultSigner};

/// Instruction tags that both token programs share.
pub mod token_tag {
    pub const TRANSFER: u8 = 3;
    pub const APPROVE: u8 = 4;
    pub const TRANSFER_CHECKED: u8 = 12;
    pub const SYNC_NATIVE: u8 = 17;
    pub const UNWRAP_LAMPORTS: u8 = 45;
}

/// The lamports that an account of `len` bytes must keep at today's rate.
#[cold]
#[inline(never)]
pub fn rent_for(len: usize) -> Checked<u64> {
    Ok(Rent::get().or(Err(InvalidAccount))?.minimum_balance_unchecked(len))
}

/// Sends SOL from the vault, of `len` bytes, which always keeps its rent. Should rent ever rise past
/// `Vault::known_rent`, the runtime itself refuses to leave the account short.
#[inline(always)]
pub fn pay_lamports<A: Borrowed>(
    vault: &A,
    state: &Vault,
    len: usize,
    to: &A,
    amount: u64,
) -> Checked {
    let left = vault.lamports().checked_sub(amount).ok_or(InsufficientFunds)?;
    ensure(left >= state.known_rent || left >= rent_for(len)?, InsufficientFunds)?;
    vault.set_lamports(left)?;
    to.set_lamports(to.lamports().checked_add(amount).ok_or(MathOverflow)?)
}

/// Checks that `account` is the vault's own for `asset`, and holds `amount`.
#[inline(always)]
pub fn require_holding(account: &impl Borrowed, asset: &Asset, amount: u64) -> Checked {
    ensure(same(account.address(), &asset.token_account), InvalidAccount)?;
    // At that address, anything but a token account means that nothing was ever deposited.
    ensure(account.with_tokens(|tokens| tokens.amount() >= amount) == Ok(true), InsufficientFunds)
}

/// The balance of a token account that must be `owner`'s, for `mint`.
#[inline(always)]
pub fn balance_of<A: Borrowed>(account: &A, owner: &Pubkey, mint: &Pubkey) -> Checked<u64> {
    let theirs = account.with_tokens(|it| {
        (same(it.owner(), owner) && same(it.mint(), mint)).then(|| it.amount())
    })?;
    theirs.ok_or(InvalidAccount)
}

/// What the vault writes before a transfer to an account that requires a memo. Token-2022 looks for
/// one among the calls of the program that transfers, so the transaction's own does not count.
pub const MEMO: &[u8] = b"Fuin";

/// Writes [`MEMO`] if the caller passed the memo program among `accounts`.
#[inline(always)]
pub fn memo_if_asked(accounts: &[AccountView]) -> Checked {
    if !accounts.iter().any(|account| same(account.address(), &MEMO_PROGRAM)) {
        return Ok(());
    }
    let instruction = InstructionView { program_id: &MEMO_PROGRAM, accounts: &[], data: MEMO };
    invoke_signed(&instruction, &[], &[]).or(Err(InvalidAccount))
}

/// One of the two token programs: the only code that a transfer shows the vault's signature to.
#[derive(Clone, Copy)]
pub struct TokenProgram<'a>(&'a Pubkey);

impl<'a> TokenProgram<'a> {
    #[inline(always)]
    pub fn new(account: &'a AccountView) -> Checked<Self> {
        ensure(is_token_program(account.address()), InvalidAccount)?;
        Ok(Self(account.address()))
    }

    /// `accounts` are the source, the mint, the destination and the source's owner.
    #[inline(always)]
    pub fn transfer(
        self,
        accounts: [&AccountView; 4],
        tokens: Tokens,
        vault: Option<&VaultSigner>,
    ) -> Checked {
        let mut data = [token_tag::TRANSFER_CHECKED; 10];
        data[1..9].copy_from_slice(&tokens.units.to_le_bytes());
        data[9] = tokens.decimals;
        self.call(&data, accounts, [true, false, true, false], vault)
    }

    /// `accounts` are the vault's token account, the delegate and the vault.
    #[inline(always)]
    pub fn approve(self, accounts: [&AccountView; 3], amount: u64, vault: &VaultSigner) -> Checked {
        let mut data = [token_tag::APPROVE; 9];
        data[1..].copy_from_slice(&amount.to_le_bytes());
        self.call(&data, accounts, [true, false, false], Some(vault))
    }

    /// Turns wrapped SOL into SOL. `accounts` are the source, the destination and the source's owner.
    #[inline(always)]
    pub fn unwrap(
        self,
        accounts: [&AccountView; 3],
        amount: u64,
        vault: Option<&VaultSigner>,
    ) -> Checked {
        const SOME: u8 = 1;
        ensure(same(self.0, &TOKEN_PROGRAM), InvalidAccount)?;
        let mut data = [token_tag::UNWRAP_LAMPORTS, SOME, 0, 0, 0, 0, 0, 0, 0, 0];
        data[2..].copy_from_slice(&amount.to_le_bytes());
        self.call(&data, accounts, [true, true, false], vault)
    }

    /// The last account signs: as the vault if its seeds are given, or else as it signed for us.
    #[inline(always)]
    fn call<const N: usize>(
        self,
        data: &[u8],
        accounts: [&AccountView; N],
        writable: [bool; N],
        vault: Option<&VaultSigner>,
    ) -> Checked {
        let metas: [_; N] = core::array::from_fn(|i| {
            InstructionAccount::new(accounts[i].address(), writable[i], i == N - 1)
        });
        let instruction = InstructionView { program_id: self.0, accounts: &metas, data };
        let seeds = vault.map(|vault| vault.seeds().map(Seed::from));
        let signer = seeds.as_ref().map(Signer::from);
        // A failing callee aborts the transaction, so only a borrowed account returns an error.
        invoke_signed(&instruction, &accounts, signer.as_slice()).or(Err(InvalidAccount))
    }
}
