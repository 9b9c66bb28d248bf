use anchor_lang::prelude::*;
use fuin_common::same;

use super::{Addresses, Asset};

#[constant]
pub const VAULT_SEED: &[u8] = b"vault";
/// One for each bit of a predicate's asset mask.
pub const MAX_ASSETS: usize = 32;

/// Holds SOL itself, and tokens in its associated token accounts. It is never closed, so the
/// serial numbers that it gives out are never reused. Seeds: `["vault", guardian, nonce]`.
#[account(zero_copy)]
#[derive(Debug)]
pub struct Vault {
    pub version: u8,
    pub bump: u8,
    pub frozen: u8,
    pub asset_count: u8,
    pub padding: [u8; 4],
    pub guardian: Pubkey,
    pub nonce: u64,
    /// The serial number of the newest intent. The first is 1.
    pub last_serial: u64,
    /// The rent when the vault was made. Rent has only ever fallen, so above this none need be read.
    pub first_rent: u64,
    /// May freeze the vault and do nothing else. All zeros means nobody.
    pub freezer: Pubkey,
    pub loan: Loan,
    /// The exchanges that swaps may use.
    pub programs: Addresses,
    /// The baskets that `CAN_LP` may reach.
    pub baskets: Addresses,
    pub assets: [Asset; MAX_ASSETS],
}

/// A swap between `verify_authorizes` and `settle_swap`. None outlasts its transaction.
#[zero_copy]
#[derive(Debug, Default)]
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
    pub padding: [u8; 6],
}

impl Vault {
    pub const LEN: usize = 8 + size_of::<Self>();

    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        self.frozen != 0
    }

    #[inline(always)]
    pub fn listed(&self) -> &[Asset] {
        &self.assets[..self.asset_count as usize]
    }

    /// The row that holds `mint`, enabled or not.
    #[inline]
    pub fn row_of(&self, mint: &Pubkey) -> Option<u8> {
        self.listed().iter().position(|asset| same(&asset.mint, mint)).map(|row| row as u8)
    }

    #[inline(always)]
    pub fn asset(&self, row: u8) -> &Asset {
        &self.assets[usize::from(row)]
    }

    pub fn next_serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    /// A copy of the seeds, so that the vault can sign once its data is no longer borrowed.
    #[inline(always)]
    pub fn signer(&self) -> VaultSigner {
        VaultSigner { guardian: self.guardian, nonce: self.nonce.to_le_bytes(), bump: [self.bump] }
    }
}

pub struct VaultSigner {
    guardian: Pubkey,
    nonce: [u8; 8],
    bump: [u8; 1],
}

impl VaultSigner {
    #[inline(always)]
    pub fn seeds(&self) -> [&[u8]; 4] {
        [VAULT_SEED, self.guardian.as_ref(), &self.nonce, &self.bump]
    }
}
