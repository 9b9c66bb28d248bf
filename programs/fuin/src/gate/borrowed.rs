use core::ops::{Deref, DerefMut};

use anchor_lang::prelude::{AccountInfo, Pubkey};
use anchor_lang::{Discriminator, Lamports};
use bytemuck::Pod;
use fuin_common::same;
use fuin_common::token::TokenAccount;
use pinocchio::AccountView;

use crate::error::{Checked, FuinError};

/// An account as either entrypoint lends it, so that each check is written once for both.
///
/// Nothing asks whether an account is writable: the runtime refuses a write to one that is not.
pub trait Borrowed {
    fn address(&self) -> &Pubkey;
    fn program(&self) -> &Pubkey;
    fn signed(&self) -> bool;
    fn balance(&self) -> u64;
    fn set_balance(&self, lamports: u64) -> Checked;
    fn bytes(&self) -> Checked<impl Deref<Target = [u8]>>;
    /// Borrows the part of the data that `pick` returns. `None` if it is borrowed already.
    fn part_mut<T: ?Sized + 'static>(
        &self,
        pick: impl FnOnce(&mut [u8]) -> Option<&mut T>,
    ) -> Option<impl DerefMut<Target = T>>;

    /// This program's account of type `T`, in place.
    #[inline(always)]
    fn state<T: Discriminator + Pod>(&self) -> Option<impl DerefMut<Target = T>> {
        if !same(self.program(), &crate::ID) {
            return None;
        }
        self.part_mut(|data| {
            let (tag, body) = data.split_first_chunk_mut::<8>()?;
            let word = bytemuck::pod_read_unaligned::<u64>;
            (word(tag) == word(T::DISCRIMINATOR)).then_some(())?;
            bytemuck::try_from_bytes_mut(body).ok()
        })
    }

    /// Reads from a token account of either token program.
    #[inline(always)]
    fn with_tokens<R>(&self, read: impl FnOnce(TokenAccount) -> R) -> Checked<R> {
        TokenAccount::parse(self.program(), &self.bytes()?)
            .map(read)
            .ok_or(FuinError::InvalidAccount)
    }
}

impl Borrowed for AccountView {
    #[inline(always)]
    fn address(&self) -> &Pubkey {
        self.address()
    }

    #[inline(always)]
    fn program(&self) -> &Pubkey {
        // SAFETY: the reference is only invalidated by a change of owner. No instruction served
        // from views assigns or closes an account, itself or through CPI.
        unsafe { self.owner() }
    }

    #[inline(always)]
    fn signed(&self) -> bool {
        self.is_signer()
    }

    #[inline(always)]
    fn balance(&self) -> u64 {
        self.lamports()
    }

    #[inline(always)]
    fn set_balance(&self, lamports: u64) -> Checked {
        self.set_lamports(lamports);
        Ok(())
    }

    #[inline(always)]
    fn bytes(&self) -> Checked<impl Deref<Target = [u8]>> {
        self.try_borrow().or(Err(FuinError::InvalidAccount))
    }

    #[inline(always)]
    fn part_mut<T: ?Sized + 'static>(
        &self,
        pick: impl FnOnce(&mut [u8]) -> Option<&mut T>,
    ) -> Option<impl DerefMut<Target = T>> {
        pinocchio::account::RefMut::filter_map(self.try_borrow_mut().ok()?, pick).ok()
    }
}

impl Borrowed for AccountInfo<'_> {
    fn address(&self) -> &Pubkey {
        self.key
    }

    fn program(&self) -> &Pubkey {
        self.owner
    }

    fn signed(&self) -> bool {
        self.is_signer
    }

    fn balance(&self) -> u64 {
        self.get_lamports()
    }

    fn set_balance(&self, lamports: u64) -> Checked {
        **self.try_borrow_mut_lamports().or(Err(FuinError::InvalidAccount))? = lamports;
        Ok(())
    }

    fn bytes(&self) -> Checked<impl Deref<Target = [u8]>> {
        let data = self.try_borrow_data().or(Err(FuinError::InvalidAccount))?;
        Ok(core::cell::Ref::map(data, |data| &**data))
    }

    fn part_mut<T: ?Sized + 'static>(
        &self,
        pick: impl FnOnce(&mut [u8]) -> Option<&mut T>,
    ) -> Option<impl DerefMut<Target = T>> {
        core::cell::RefMut::filter_map(self.try_borrow_mut_data().ok()?, |data| pick(data)).ok()
    }
}
