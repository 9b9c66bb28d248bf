//! Whom an x402 payment is for.

use std::io;

use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};
use fuin_common::same;

use crate::error::{Checked, FuinError, ensure};

pub const MAX_SELLERS: usize = 16;
/// The longest host that a seller list or a request can name, in bytes.
pub const MAX_HOST_LEN: usize = 95;

/// What a draw declares. The payment itself is a plain transfer, so the program cannot check it.
#[derive(AnchorSerialize, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Seller {
    pub payee: Pubkey,
    /// In lower case, with the port unless it is the scheme's usual one: `api.example.com:8443`.
    pub host: String,
}

/// Borsh's own reader allocates whatever length a string claims, and aborts if the heap lacks it.
impl AnchorDeserialize for Seller {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        /// The most data that an instruction can have, even through CPI.
        const MAX_DATA_LEN: u32 = 10 * 1024;
        let (payee, len) = (Pubkey::deserialize_reader(reader)?, u32::deserialize_reader(reader)?);
        if len > MAX_DATA_LEN {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut host = vec![0; len as usize];
        reader.read_exact(&mut host)?;
        Ok(Self { payee, host: String::from_utf8(host).or(Err(io::ErrorKind::InvalidData))? })
    }
}

/// One way to name a seller.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq, Hash)]
pub enum SellerId {
    Payee(Pubkey),
    Host(String),
}

/// A [`SellerId`] in a fixed layout.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct StoredSeller {
    /// The host's length, or 0 where `bytes` starts with a payee's address.
    pub host_len: u8,
    pub bytes: [u8; MAX_HOST_LEN],
}

impl SellerId {
    pub fn names(&self, seller: &Seller) -> bool {
        match self {
            Self::Payee(payee) => same(payee, &seller.payee),
            Self::Host(host) => *host == seller.host,
        }
    }

    pub fn stored(&self) -> Checked<StoredSeller> {
        let mut stored = StoredSeller::zeroed();
        let bytes = match self {
            Self::Payee(payee) => payee.as_ref(),
            Self::Host(host) => {
                let plain = host.bytes().all(|byte| byte.is_ascii_graphic());
                ensure(plain && (1..=MAX_HOST_LEN).contains(&host.len()), FuinError::InvalidTerms)?;
                stored.host_len = host.len() as u8;
                host.as_bytes()
            }
        };
        stored.bytes[..bytes.len()].copy_from_slice(bytes);
        Ok(stored)
    }
}

impl StoredSeller {
    pub fn id(&self) -> SellerId {
        match self.bytes.get(..self.host_len.into()).unwrap_or_default() {
            [] => SellerId::Payee(bytemuck::pod_read_unaligned(&self.bytes[..32])),
            host => SellerId::Host(str::from_utf8(host).unwrap_or_default().into()),
        }
    }

    /// As [`SellerId::names`], without allocating.
    pub fn names(&self, seller: &Seller) -> bool {
        match usize::from(self.host_len) {
            0 => self.bytes[..32] == *seller.payee.as_ref(),
            len => self.bytes.get(..len) == Some(seller.host.as_bytes()),
        }
    }
}
