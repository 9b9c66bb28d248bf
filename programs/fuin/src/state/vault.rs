use anchor_lang::prelude::*;
use bytemuck::{Pod, Zeroable};
use fuin_common::same;

use super::packed::packed_account;
use super::*;
use crate::error::Checked;

#[constant]
pub const VAULT_SEED: &[u8] = b"vault";
/// One for each bit of a predicate's asset mask.
pub const MAX_ASSETS: usize = 32;

packed_account! {
    /// Holds SOL itself, and tokens in its associated token accounts. It is never closed, so the
    /// serial numbers that it gives out are never reused. Seeds: `["vault", creator, nonce]`.
    pub struct Vault: b"\xd3\x08\xe8\x2b\x02\x98\x75\x77" {
        pub version: u8,
        pub bump: u8,
        pub frozen: u8,
        pub padding: [u8; 5],
        pub guardian: Pubkey,
        pub nonce: u64,
        /// The serial number of the newest intent or request. The first is 1.
        pub last_serial: u64,
        /// The rent when the vault last changed size. Rent has only ever fallen, so above this none
        /// need be read.
        pub known_rent: u64,
        /// May freeze the vault and recall its escrows. All zeros means nobody.
        pub freezer: Pubkey,
        pub loan: Loan,
        /// The first guardian.
        pub creator: Pubkey,
        /// Becomes the guardian by accepting. All zeros means nobody.
        pub next_guardian: Pubkey,
        pub sequence: Sequence,
        pub spare: [u8; 40],
    }
    lists {
        ASSETS = 0, spare_0, assets: Asset,
        /// The exchanges that swaps may use.
        PROGRAMS = 1, spare_1, programs: Pubkey,
        /// The baskets that `CAN_LP` may reach.
        BASKETS = 2, spare_2, baskets: Pubkey,
        /// Keys that get no intent, in the order of their first eight bytes, read as a little-endian
        /// number.
        BANNED = 3, spare_3, banned: Pubkey,
    }
}

/// A vault with its lists.
pub type VaultAccount = Packed<Vault>;

/// A swap between `verify_authorizes` and `settle_swap`. None outlasts its transaction.
#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable,
)]
#[repr(C)]
pub struct Loan {
    /// The agent's token account that the exchange pays into.
    pub proceeds: Pubkey,
    /// What it held beforehand, which stays the agent's.
    pub held: u64,
    /// The least that the vault must gain, in base units of the output.
    pub floor: u64,
    /// The output's row in the asset table.
    pub output: u8,
    pub open: u8,
    /// 1 when the guardian sells an intent's position.
    pub unwind: u8,
    pub padding: [u8; 5],
    /// The serial number of the intent whose position the output becomes, or 0.
    pub trader: u64,
}

impl Vault {
    /// A vault that lists nothing.
    pub fn empty(guardian: Pubkey, nonce: u64, bump: u8, rent: u64) -> Owned<Self> {
        let vault = Self {
            version: ACCOUNT_VERSION,
            bump,
            guardian,
            nonce,
            known_rent: rent,
            creator: guardian,
            ..bytemuck::Zeroable::zeroed()
        };
        Owned::new(&vault, &[&[][..]; 4])
    }

    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        self.frozen != 0
    }

    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    /// As [`VaultAccount::signer`], for a header of either version. In version 1 the guardian never
    /// changed, and other data stands where `creator` does.
    pub fn signer_of_any_version(&self) -> VaultSigner {
        self.signer_as(if self.version == v1::VERSION { self.guardian } else { self.creator })
    }

    #[inline(always)]
    fn signer_as(&self, creator: Pubkey) -> VaultSigner {
        VaultSigner { creator, nonce: self.nonce.to_le_bytes(), bump: [self.bump] }
    }
}

impl VaultAccount {
    #[inline(always)]
    pub fn listed(&self) -> &[Asset] {
        self.list(Vault::ASSETS)
    }

    pub fn programs(&self) -> &[Pubkey] {
        self.list(Vault::PROGRAMS)
    }

    pub fn baskets(&self) -> &[Pubkey] {
        self.list(Vault::BASKETS)
    }

    pub fn banned(&self) -> &[Pubkey] {
        self.list(Vault::BANNED)
    }

    pub fn is_banned(&self, key: &Pubkey) -> bool {
        sorted::contains(self.banned(), key)
    }

    /// The row that holds `mint`, enabled or not.
    #[inline]
    pub fn row_of(&self, mint: &Pubkey) -> Option<u8> {
        self.listed().iter().position(|asset| same(&asset.mint, mint)).map(|row| row as u8)
    }

    #[inline(always)]
    pub fn asset(&self, row: u8) -> &Asset {
        &self.listed()[usize::from(row)]
    }

    #[inline(always)]
    pub fn asset_mut(&mut self, row: u8) -> &mut Asset {
        &mut self.list_mut(Vault::ASSETS)[usize::from(row)]
    }

    /// A copy of the seeds, so that the vault can sign once its data is no longer borrowed.
    #[inline(always)]
    pub fn signer(&self) -> VaultSigner {
        self.signer_as(self.creator)
    }
}

pub struct VaultSigner {
    creator: Pubkey,
    nonce: [u8; 8],
    bump: [u8; 1],
}

impl VaultSigner {
    #[inline(always)]
    pub fn seeds(&self) -> [&[u8]; 4] {
        [VAULT_SEED, self.creator.as_ref(), &self.nonce, &self.bump]
    }
}
