//! An account's bytes: a fixed header, and then lists.
//!
//! A list is four spare bytes, a `u32` count and its items. That is also how Borsh encodes a `u32`
//! and a `Vec`, so the IDL describes the whole account, while the program reads it in place.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use anchor_lang::Discriminator;
use bytemuck::Pod;

use super::{ACCOUNT_VERSION, v1};
use crate::error::{Checked, FuinError, ensure};

pub const WORD: usize = size_of::<u64>();

/// The fixed part of an account. Its size, and that of each list's item, is a multiple of 8.
pub trait Header: Pod + Discriminator {
    /// The size of one item of each list, in order. The last list is a [sorted](super::sorted) set.
    const ITEM_SIZES: &'static [usize];
    /// The length of an account whose lists are empty.
    const EMPTY_LEN: usize = WORD + size_of::<Self>() + WORD * Self::ITEM_SIZES.len();

    /// The whole data of a version 1 account, in today's layout.
    fn upgrade(data: &[u8]) -> Checked<Owned<Self>>;
}

/// Names one list of the accounts that start with `H`.
#[derive(Clone, Copy)]
pub struct List<H, T>(usize, PhantomData<(H, T)>);

impl<H, T> List<H, T> {
    pub(super) const fn at(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

/// An account in place. It dereferences to its header.
#[derive(Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Packed<H> {
    header: H,
    lists: [u64],
}

impl<H: Header> Packed<H> {
    /// Views an account's data, if it is an `H` of today's version.
    #[inline(always)]
    pub fn from_data(data: &mut [u8]) -> Option<&mut Self> {
        let current = data.len() >= H::EMPTY_LEN && version_of::<H>(data) == Some(ACCOUNT_VERSION);
        if !current || !data.as_ptr().cast::<u64>().is_aligned() {
            return None;
        }
        let words = (data.len() - WORD - size_of::<H>()) / WORD;
        let body = core::ptr::slice_from_raw_parts_mut(data[WORD..].as_mut_ptr(), words);
        // SAFETY: `body` is aligned, and has room for the header and `words` more. Both are `Pod`.
        Some(unsafe { &mut *(body as *mut Self) })
    }

    #[inline(always)]
    pub fn list<T: Pod>(&self, list: List<H, T>) -> &[T] {
        let (start, count) = self.locate(list.0);
        let words = &self.lists[start..][..count.wrapping_mul(size_of::<T>() / WORD)];
        // SAFETY: `words` holds `count` items, which are `Pod` and no more aligned than a word.
        unsafe { core::slice::from_raw_parts(words.as_ptr().cast(), count) }
    }

    #[inline(always)]
    pub fn list_mut<T: Pod>(&mut self, list: List<H, T>) -> &mut [T] {
        let (start, count) = self.locate(list.0);
        let words = &mut self.lists[start..][..count.wrapping_mul(size_of::<T>() / WORD)];
        // SAFETY: as in `list`.
        unsafe { core::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), count) }
    }

    /// The length of the account's data.
    #[inline(always)]
    pub fn data_len(&self) -> usize {
        WORD.wrapping_add(size_of_val(self))
    }

    /// Where the last list begins in the account's data.
    pub fn last_list_at(&self) -> usize {
        size_of::<H>() + WORD * self.locate(H::ITEM_SIZES.len() - 1).0
    }

    /// A copy with `items` as its `list`. The last list is left empty, since it may be larger than
    /// the program's heap.
    pub fn with_list<T: Pod>(&self, list: List<H, T>, items: &[T]) -> Owned<H> {
        self.with_bytes(list.0, bytemuck::cast_slice(items))
    }

    fn with_bytes(&self, replaced: usize, items: &[u8]) -> Owned<H> {
        let bytes = |index: usize| {
            let (start, count) = self.locate(index);
            &bytemuck::cast_slice::<_, u8>(&self.lists[start..])[..count * H::ITEM_SIZES[index]]
        };
        let lists =
            (0..H::ITEM_SIZES.len() - 1).map(|it| if it == replaced { items } else { bytes(it) });
        Owned::new(&self.header, &lists.chain([&[][..]]).collect::<Vec<_>>())
    }

    /// The word at which a list's items start, and how many there are. A count is 32 bits wide, so
    /// nothing here overflows.
    #[inline(always)]
    fn locate(&self, index: usize) -> (usize, usize) {
        let count = |at: usize| (self.lists[at] >> 32) as usize;
        let at = H::ITEM_SIZES[..index].iter().fold(0, |at: usize, size| {
            at.wrapping_add(1).wrapping_add(count(at).wrapping_mul(size / WORD))
        });
        (at.wrapping_add(1), count(at))
    }
}

impl<H> Deref for Packed<H> {
    type Target = H;

    #[inline(always)]
    fn deref(&self) -> &H {
        &self.header
    }
}

impl<H> DerefMut for Packed<H> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut H {
        &mut self.header
    }
}

/// An account on the heap: one that a client has read, or that the program is about to write.
#[derive(Clone, PartialEq, Eq)]
pub struct Owned<H>(Vec<u64>, PhantomData<H>);

impl<H: Header> Owned<H> {
    /// `lists` are the bytes of each list's items.
    pub(super) fn new(header: &H, lists: &[&[u8]]) -> Self {
        Self(pack(H::DISCRIMINATOR, bytemuck::bytes_of(header), H::ITEM_SIZES, lists), PhantomData)
    }

    /// Reads an account's data of any known version.
    pub fn read(data: &[u8]) -> Checked<Self> {
        match version_of::<H>(data).ok_or(FuinError::InvalidAccount)? {
            v1::VERSION => return H::upgrade(data),
            version => ensure(version == ACCOUNT_VERSION, FuinError::UnknownVersion)?,
        }
        let words: Vec<u64> = data.chunks_exact(WORD).map(bytemuck::pod_read_unaligned).collect();
        let end = H::ITEM_SIZES.iter().try_fold(1 + size_of::<H>() / WORD, |at, size| {
            Some(at + 1 + (words.get(at)? >> 32) as usize * (size / WORD))
        });
        ensure(end == Some(words.len()), FuinError::InvalidAccount)?;
        Ok(Self(words, PhantomData))
    }

    /// The account's data, discriminator included.
    pub fn data(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<H: Header> Deref for Owned<H> {
    type Target = Packed<H>;

    fn deref(&self) -> &Packed<H> {
        let body = &self.0[1..];
        let words = body.len() - size_of::<H>() / WORD;
        // SAFETY: `body` holds the header and `words` more. Both are `Pod`.
        unsafe { &*(core::ptr::slice_from_raw_parts(body.as_ptr(), words) as *const Packed<H>) }
    }
}

impl<H: Header> DerefMut for Owned<H> {
    fn deref_mut(&mut self) -> &mut Packed<H> {
        let body = &mut self.0[1..];
        let words = body.len() - size_of::<H>() / WORD;
        let body = core::ptr::slice_from_raw_parts_mut(body.as_mut_ptr(), words);
        // SAFETY: as in `deref`.
        unsafe { &mut *(body as *mut Packed<H>) }
    }
}

impl<H: Header + core::fmt::Debug> core::fmt::Debug for Owned<H> {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        self.header.fmt(f)
    }
}

/// The version of an account of type `T`. `None` for any other data.
#[inline(always)]
pub fn version_of<T: Discriminator>(data: &[u8]) -> Option<u8> {
    let (tag, body) = data.split_first_chunk::<WORD>()?;
    let word = bytemuck::pod_read_unaligned::<u64>;
    (word(tag) == word(T::DISCRIMINATOR)).then_some(*body.first()?)
}

/// The word that stands before `count` items.
pub fn count_word(count: usize) -> [u8; WORD] {
    ((count as u64) << 32).to_le_bytes()
}

#[inline(never)]
fn pack(tag: &[u8], header: &[u8], item_sizes: &[usize], lists: &[&[u8]]) -> Vec<u64> {
    let len = lists.iter().fold(tag.len() + header.len(), |len, items| len + WORD + items.len());
    let mut words = vec![0; len / WORD];
    let (data, mut at) = (bytemuck::cast_slice_mut::<u64, u8>(&mut words), 0);
    let mut put = |bytes: &[u8]| {
        data[at..][..bytes.len()].copy_from_slice(bytes);
        at += bytes.len();
    };
    put(tag);
    put(header);
    for (items, size) in lists.iter().zip(item_sizes) {
        put(&count_word(items.len() / size));
        put(items);
    }
    words
}

/// Declares a header and its lists once: for the program, for `AccountLoader` and for the IDL.
macro_rules! packed_account {
    (
        $(#[doc = $doc:tt])*
        pub struct $name:ident: $discriminator:literal {
            $($(#[doc = $field_doc:tt])* pub $field:ident: $type:tt,)*
        }
        lists {
            $($(#[doc = $list_doc:tt])* $list:ident = $index:literal, $spare:ident, $items:ident: $item:tt,)*
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl $name {
            $($(#[doc = $list_doc])* pub const $list: List<Self, $item> = List::at($index);)*
        }

        impl Header for $name {
            const ITEM_SIZES: &'static [usize] = &[$(size_of::<$item>()),*];

            fn upgrade(data: &[u8]) -> Checked<Owned<Self>> {
                super::v1::$name::upgrade(data)
            }
        }

        const _: () = assert!(align_of::<$name>() == WORD $(&& size_of::<$item>() % WORD == 0)*);

        impl Discriminator for $name {
            const DISCRIMINATOR: &'static [u8] = $discriminator;
        }

        impl Owner for $name {
            fn owner() -> Pubkey {
                crate::ID
            }
        }

        impl anchor_lang::ZeroCopy for $name {}

        #[cfg(feature = "idl-build")]
        mod idl {
            use std::collections::BTreeMap;

            use anchor_lang::IdlBuild;
            use anchor_lang::idl::types::IdlTypeDef;

            use super::*;

            $(#[doc = $doc])*
            #[derive(AnchorSerialize)]
            struct $name {
                $($(#[doc = $field_doc])* $field: $type,)*
                $($spare: u32, $(#[doc = $list_doc])* $items: Vec<$item>,)*
            }

            impl IdlBuild for super::$name {
                fn create_type() -> Option<IdlTypeDef> {
                    $name::create_type()
                }

                fn insert_types(types: &mut BTreeMap<String, IdlTypeDef>) {
                    $name::insert_types(types)
                }

                fn get_full_path() -> String {
                    $name::get_full_path()
                }
            }
        }
    };
}

pub(super) use packed_account;
