//! Version 1 of the layout, and how it becomes today's.
//!
//! Today's headers keep version 1's fields where they were: an intent's all through its limits, and
//! a vault's through `freezer`. That is how withdrawing, freezing, pausing, revoking and closing
//! work on an account that has not been upgraded.

use core::mem::offset_of;

use anchor_lang::prelude::Pubkey;
use bytemuck::{Pod, Zeroable, bytes_of_mut, cast_slice};

use super::{ACCOUNT_VERSION, Asset, MAX_PRICE_AGE_SECONDS, Owned, WORD};
use crate::error::{Checked, FuinError};

pub const VERSION: u8 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Addresses {
    len: u64,
    items: [Pubkey; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Vault {
    shared: [u8; 96],
    loan: [u8; 56],
    programs: Addresses,
    baskets: Addresses,
    assets: [[u8; size_of::<Asset>()]; 32],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Intent {
    shared: [u8; 336],
    exchanges: Addresses,
    recipients: Addresses,
}

const _: () = assert!(offset_of!(super::Vault, loan) == 96 && WORD + size_of::<Vault>() == 6_064);
const _: () = assert!(offset_of!(super::Intent, spare) == 336 && WORD + size_of::<Intent>() == 872);

impl Addresses {
    fn as_slice(&self) -> Checked<&[Pubkey]> {
        self.items.get(..self.len as usize).ok_or(FuinError::InvalidAccount)
    }
}

impl Vault {
    #[inline(never)]
    pub(super) fn upgrade(data: &[u8]) -> Checked<Owned<super::Vault>> {
        const ASSET_COUNT: usize = 3;
        let old: &Self =
            bytemuck::try_from_bytes(&data[WORD..]).or(Err(FuinError::InvalidAccount))?;
        let mut header = super::Vault::zeroed();
        bytes_of_mut(&mut header)[..old.shared.len()].copy_from_slice(&old.shared);
        (header.version, header.padding, header.creator) =
            (ACCOUNT_VERSION, [0; 5], header.guardian);

        let assets = old.assets.get(..old.shared[ASSET_COUNT].into());
        let lists = [
            assets.ok_or(FuinError::InvalidAccount)?.as_flattened(),
            cast_slice(old.programs.as_slice()?),
            cast_slice(old.baskets.as_slice()?),
            &[],
        ];
        let mut vault = Owned::new(&header, &lists);
        for asset in vault.list_mut(super::Vault::ASSETS) {
            asset.max_age_seconds = asset.max_age_seconds.min(MAX_PRICE_AGE_SECONDS);
        }
        Ok(vault)
    }
}

impl Intent {
    /// The period that is running ends when it was going to. After it, weeks and months follow the
    /// calendar.
    #[inline(never)]
    pub(super) fn upgrade(data: &[u8]) -> Checked<Owned<super::Intent>> {
        let old: &Self =
            bytemuck::try_from_bytes(&data[WORD..]).or(Err(FuinError::InvalidAccount))?;
        let mut header = super::Intent::zeroed();
        bytes_of_mut(&mut header)[..old.shared.len()].copy_from_slice(&old.shared);
        header.version = ACCOUNT_VERSION;
        header.limits.further = (header.limits.flags != 0).into();

        let recipients = super::sorted::set_of(old.recipients.as_slice()?);
        let exchanges = cast_slice(old.exchanges.as_slice()?);
        Ok(Owned::new(&header, &[&[], &[], exchanges, &[], cast_slice(&recipients)]))
    }
}
