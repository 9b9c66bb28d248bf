use anchor_lang::prelude::*;
use fuin_common::same;

use crate::error::{Checked, FuinError};

pub const MAX_ADDRESSES: usize = 8;

/// A short set of addresses.
#[zero_copy]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Addresses {
    pub len: u64,
    pub items: [Pubkey; MAX_ADDRESSES],
}

impl Addresses {
    pub fn new(addresses: &[Pubkey]) -> Checked<Self> {
        let mut set = Self::default();
        addresses.iter().try_for_each(|address| set.set(address, true))?;
        Ok(set)
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Pubkey] {
        &self.items[..self.len as usize]
    }

    #[inline]
    pub fn contains(&self, address: &Pubkey) -> bool {
        self.as_slice().iter().any(|item| same(item, address))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.as_slice().iter().all(|item| other.contains(item))
    }

    /// Puts `address` in the set or takes it out. It may be so already.
    pub fn set(&mut self, address: &Pubkey, present: bool) -> Checked {
        match (self.as_slice().iter().position(|item| same(item, address)), present) {
            (None, true) => {
                *self.items.get_mut(self.len as usize).ok_or(FuinError::ListFull)? = *address;
                self.len += 1;
            }
            (Some(index), false) => {
                self.len -= 1;
                self.items.swap(index, self.len as usize);
                self.items[self.len as usize] = Pubkey::default();
            }
            _ => {}
        }
        Ok(())
    }
}
