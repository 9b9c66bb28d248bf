//! How accounts are stored: Anchor's discriminator, a version byte, the fields, then spare bytes.

use std::io::{self, Write};

use anchor_lang::error::ErrorCode;
use anchor_lang::prelude::*;

use crate::DtfError;

/// The layout of new accounts. Those of version 1 are read as they are.
pub const VERSION: u8 = 2;
/// Room for a later version's fields.
const SPARE_BYTES: usize = 64;

pub trait Layout: AnchorSerialize + AnchorDeserialize + Discriminator + Space {
    /// The size of a new account.
    const SPACE: usize = Self::DISCRIMINATOR.len() + Self::INIT_SPACE + SPARE_BYTES;

    /// Reads what follows the discriminator in an account of version 1.
    fn read_v1(mut data: &[u8]) -> io::Result<Self> {
        Self::deserialize(&mut data)
    }

    fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        self.serialize(writer)
    }
}

pub(super) fn read<T: Layout>(data: &[u8]) -> Result<T> {
    let mut fields = data.get(T::DISCRIMINATOR.len()..).unwrap_or_default();
    let read = match fields.first() {
        Some(&VERSION) => T::deserialize(&mut fields),
        Some(1) => T::read_v1(fields),
        _ => return Err(DtfError::UnknownVersion.into()),
    };
    read.map_err(|_| ErrorCode::AccountDidNotDeserialize.into())
}

/// What `#[account]` implements, with a check of the version. No instruction can load an account
/// without passing it.
macro_rules! versioned_account {
    ($name:ident, $discriminator:expr) => {
        impl Discriminator for $name {
            const DISCRIMINATOR: &'static [u8] = &$discriminator;
        }

        impl Owner for $name {
            fn owner() -> Pubkey {
                crate::ID
            }
        }

        impl AccountSerialize for $name {
            fn try_serialize<W: std::io::Write>(&self, writer: &mut W) -> Result<()> {
                (writer.write_all(Self::DISCRIMINATOR).and_then(|()| self.write(writer)))
                    .map_err(|_| ErrorCode::AccountDidNotSerialize.into())
            }
        }

        impl AccountDeserialize for $name {
            fn try_deserialize(data: &mut &[u8]) -> Result<Self> {
                if !data.starts_with(Self::DISCRIMINATOR) {
                    return Err(ErrorCode::AccountDiscriminatorMismatch.into());
                }
                super::layout::read(data)
            }

            /// Anchor calls this only on an account that it has just created, which is all zeros.
            fn try_deserialize_unchecked(data: &mut &[u8]) -> Result<Self> {
                Self::deserialize(data).map_err(|_| ErrorCode::AccountDidNotDeserialize.into())
            }
        }
    };
}
pub(super) use versioned_account;
