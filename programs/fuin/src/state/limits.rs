//! What an intent allows: `Terms` as an instruction carries them, `Limits` as the account stores them.

use anchor_lang::prelude::*;
use fuin_common::BPS;

use super::{Addresses, Vault};
use crate::error::{Checked, FuinError, ensure};

#[constant]
pub const CAN_SWAP: u8 = 1;
#[constant]
pub const CAN_TRANSFER: u8 = 2;
#[constant]
pub const CAN_LP: u8 = 8;
#[constant]
pub const CAN_PAY: u8 = 16;
const PERMISSIONS: u8 = CAN_SWAP | CAN_TRANSFER | CAN_LP | CAN_PAY;

#[constant]
pub const FLAG_PRICE: u8 = 1;
#[constant]
pub const FLAG_DEX: u8 = 2;
#[constant]
pub const FLAG_TIME: u8 = 4;
#[constant]
pub const FLAG_READ_ONLY: u8 = 8;
#[constant]
pub const FLAG_RECIPIENT: u8 = 16;
#[constant]
pub const FLAG_ASSET: u8 = 32;
const FLAGS: u8 = FLAG_PRICE | FLAG_DEX | FLAG_TIME | FLAG_READ_ONLY | FLAG_RECIPIENT | FLAG_ASSET;

/// "No limit" is always spelled out. Zero means zero.
#[constant]
pub const NO_LIMIT: u64 = u64::MAX;

/// The most levels in a tree, the root's included.
#[constant]
pub const MAX_LEVELS: u8 = 8;

/// Amounts are in the tree's unit. `NO_LIMIT` lifts a cap.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// For the intent's whole life, descendants included.
    pub budget: u64,
    pub per_action: u64,
    pub per_period: u64,
    pub max_uses: u64,
    /// A single action worth more than this needs the guardian's approval.
    pub approve_above: u64,
    /// Unix seconds: the first moment at which the intent is dead.
    pub expires_at: i64,
    /// `CAN_*` bits.
    pub permissions: u8,
    /// How many more levels may hang under this intent.
    pub levels_below: u8,
    pub predicate: GoalPredicate,
}

/// Every condition whose flag is set must hold. An empty list under a set flag allows nothing.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, Default, PartialEq, Eq)]
pub struct GoalPredicate {
    /// `FLAG_*` bits.
    pub flags: u8,
    /// How far below the oracle's rate a trade may fill. It needs no flag.
    pub max_slippage_bps: u16,
    /// `FLAG_PRICE`: one whole token of this row of the asset table costs from `min_price` to
    /// `max_price` micro-dollars.
    pub price_asset: u8,
    pub min_price: u64,
    pub max_price: u64,
    /// `FLAG_TIME`: from `opens_at` until just before `closes_at`, in Unix seconds.
    pub opens_at: i64,
    pub closes_at: i64,
    /// `FLAG_ASSET`: bit `n` allows row `n` of the asset table, as input and as output.
    pub assets: u32,
    /// `FLAG_DEX`: the exchanges that swaps may use.
    pub exchanges: Vec<Pubkey>,
    /// `FLAG_RECIPIENT`: the wallets that transfers may pay.
    pub recipients: Vec<Pubkey>,
}

/// [`Terms`] and their [`GoalPredicate`] in a fixed layout, field for field.
#[zero_copy]
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub budget: u64,
    pub per_action: u64,
    pub per_period: u64,
    pub max_uses: u64,
    pub approve_above: u64,
    pub expires_at: i64,
    pub min_price: u64,
    pub max_price: u64,
    pub opens_at: i64,
    pub closes_at: i64,
    pub assets: u32,
    pub max_slippage_bps: u16,
    pub permissions: u8,
    pub levels_below: u8,
    pub flags: u8,
    pub price_asset: u8,
    pub padding: [u8; 6],
    pub exchanges: Addresses,
    pub recipients: Addresses,
}

impl Limits {
    /// Checks that `terms` make sense in `vault`. Whether they are narrow enough is the policy's job.
    pub fn new(terms: &Terms, vault: &Vault) -> Checked<Self> {
        let predicate = &terms.predicate;
        let limits = Self {
            budget: terms.budget,
            per_action: terms.per_action,
            per_period: terms.per_period,
            max_uses: terms.max_uses,
            approve_above: terms.approve_above,
            expires_at: terms.expires_at,
            min_price: predicate.min_price,
            max_price: predicate.max_price,
            opens_at: predicate.opens_at,
            closes_at: predicate.closes_at,
            assets: predicate.assets,
            max_slippage_bps: predicate.max_slippage_bps,
            permissions: terms.permissions,
            levels_below: terms.levels_below,
            flags: predicate.flags,
            price_asset: predicate.price_asset,
            padding: [0; 6],
            exchanges: Addresses::new(&predicate.exchanges)?,
            recipients: Addresses::new(&predicate.recipients)?,
        };
        limits.validate(vault)?;
        Ok(limits)
    }

    fn validate(&self, vault: &Vault) -> Checked {
        use FuinError::*;
        ensure(self.permissions & !PERMISSIONS == 0 && self.flags & !FLAGS == 0, UnknownBits)?;
        ensure(self.levels_below < MAX_LEVELS, DepthLimitExceeded)?;
        ensure(self.max_slippage_bps < BPS, InvalidTerms)?;
        // A bit for a row that is not there yet would come to allow whatever is listed next.
        ensure(u64::from(self.assets) >> vault.asset_count == 0, AssetNotListed)?;
        if self.has(FLAG_PRICE) {
            let asset = vault.listed().get(usize::from(self.price_asset)).ok_or(AssetNotListed)?;
            ensure(asset.has_feed(), PriceSourceMissing)?;
            ensure(self.min_price <= self.max_price, InvalidTerms)?;
        }
        ensure(!self.has(FLAG_TIME) || self.opens_at <= self.closes_at, InvalidTerms)
    }

    #[inline(always)]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn terms(&self) -> Terms {
        Terms {
            budget: self.budget,
            per_action: self.per_action,
            per_period: self.per_period,
            max_uses: self.max_uses,
            approve_above: self.approve_above,
            expires_at: self.expires_at,
            permissions: self.permissions,
            levels_below: self.levels_below,
            predicate: GoalPredicate {
                flags: self.flags,
                max_slippage_bps: self.max_slippage_bps,
                price_asset: self.price_asset,
                min_price: self.min_price,
                max_price: self.max_price,
                opens_at: self.opens_at,
                closes_at: self.closes_at,
                assets: self.assets,
                exchanges: self.exchanges.as_slice().to_vec(),
                recipients: self.recipients.as_slice().to_vec(),
            },
        }
    }
}
