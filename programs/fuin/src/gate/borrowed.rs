use core::ops::{Deref, DerefMut};

use anchor_lang::prelude::{AccountInfo, Pubkey};
use anchor_lang::{Discriminator, Lamports};
use fuin_common::same;
use fuin_common::token::TokenAccount;
use pinocchio::AccountView;

use crate::error::{Checked, FuinError};
use crate::state::{ACCOUNT_VERSION, Header, Packed, WORD, v1, version_of};

/// An account as either entrypoint lends it, so that each check is written once for both.
///
/// Nothing asks whether an account is writable: the runtime refuses a write to one that is not.
pub trait Borrowed {
    fn address(&self) -> &Pubkey;
    fn owner(&self) -> &Pubkey;
    fn is_signer(&self) -> bool;
    fn lamports(&self) -> u64;
    fn set_lamports(&self, lamports: u64) -> Checked;
    fn bytes(&self) -> Checked<impl Deref<Target = [u8]>>;
    /// Borrows the part of the data that `pick` returns. `None` if it is borrowed already.
    fn part_mut<T: ?Sized + 'static>(
        &self,
        pick: impl FnOnce(&mut [u8]) -> Option<&mut T>,
    ) -> Option<impl DerefMut<Target = T>>;

    /// This program's account of type `H`, in place, if it has today's version.
    #[inline(never)]
    fn state<H: Header>(&self) -> Checked<impl DerefMut<Target = Packed<H>>> {
        self.state_inline()
    }

    /// As [`Borrowed::state`], for the few places where the call would cost too much.
    #[inline(always)]
    fn state_inline<H: Header>(&self) -> Checked<impl DerefMut<Target = Packed<H>>> {
        let ours = same(self.owner(), &crate::ID);
        let state = if ours { self.part_mut(Packed::from_data) } else { None };
        state.ok_or_else(|| why_unreadable::<H>(self))
    }

    /// The header of such an account in either version. Only the fields that [`v1`] names as shared
    /// may be used.
    #[inline(never)]
    fn header<H: Header>(&self) -> Checked<impl DerefMut<Target = H>> {
        let header = self.part_mut(|data| {
            matches!(version_of::<H>(data)?, v1::VERSION | ACCOUNT_VERSION).then_some(())?;
            bytemuck::try_from_bytes_mut(data.get_mut(WORD..WORD + size_of::<H>())?).ok()
        });
        let header = header.filter(|_| same(self.owner(), &crate::ID));
        header.ok_or_else(|| why_unreadable::<H>(self))
    }

    /// Reads from a token account of either token program.
    #[inline(always)]
    fn with_tokens<R>(&self, read: impl FnOnce(TokenAccount) -> R) -> Checked<R> {
        TokenAccount::parse(self.owner(), &self.bytes()?).map(read).ok_or(FuinError::InvalidAccount)
    }
}

#[cold]
#[inline(never)]
fn why_unreadable<T: Discriminator>(account: &(impl Borrowed + ?Sized)) -> FuinError {
    let data = account.bytes().ok().filter(|_| *account.owner() == crate::ID);
    match data.and_then(|data| version_of::<T>(&data)) {
        Some(v1::VERSION) => FuinError::AccountOutdated,
        Some(ACCOUNT_VERSION) | None => FuinError::InvalidAccount,
        Some(_) => FuinError::UnknownVersion,
    }
}

impl Borrowed for AccountView {
    #[inline(always)]
    fn address(&self) -> &Pubkey {
        AccountView::address(self)
    }

    #[inline(always)]
    fn owner(&self) -> &Pubkey {
        // SAFETY: the reference is only invalidated by a change of owner. No instruction served
        // from views assigns or closes an account, itself or through CPI.
        unsafe { AccountView::owner(self) }
    }

    #[inline(always)]
    fn is_signer(&self) -> bool {
        AccountView::is_signer(self)
    }

    #[inline(always)]
    fn lamports(&self) -> u64 {
        AccountView::lamports(self)
    }

    #[inline(always)]
    fn set_lamports(&self, lamports: u64) -> Checked {
        AccountView::set_lamports(self, lamports);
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

    fn owner(&self) -> &Pubkey {
        self.owner
    }

    fn is_signer(&self) -> bool {
        self.is_signer
    }

    fn lamports(&self) -> u64 {
        self.get_lamports()
    }

    fn set_lamports(&self, lamports: u64) -> Checked {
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
