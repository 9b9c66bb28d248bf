//! What an intent allows, as an instruction carries it.

use anchor_lang::prelude::*;
use fuin_common::BPS;

use super::{MAX_SELLERS, PERIOD_DAY, SellerId, VaultAccount, sorted};
use crate::error::{Checked, FuinError, ensure};

#[constant]
pub const CAN_SWAP: u8 = 1;
#[constant]
pub const CAN_TRANSFER: u8 = 2;
#[constant]
pub const CAN_LP: u8 = 8;
#[constant]
pub const CAN_PAY: u8 = 16;
/// Swaps in which what the intent bought is its own to trade again, within `max_loss`.
#[constant]
pub const CAN_TRADE: u8 = 32;
const PERMISSIONS: u8 = CAN_SWAP | CAN_TRANSFER | CAN_LP | CAN_PAY | CAN_TRADE;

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
#[constant]
pub const FLAG_SELLER: u8 = 64;
/// For a child: it pays whom its parent may pay, and keeps no copy of the list.
#[constant]
pub const FLAG_PARENT_RECIPIENTS: u8 = 128;

/// "No limit" is always spelled out. Zero means zero.
#[constant]
pub const NO_LIMIT: u64 = u64::MAX;

/// The most levels in a tree, the root's included.
#[constant]
pub const MAX_LEVELS: u8 = 8;
/// The most exchanges of an intent or of a vault, and the most baskets of a vault.
pub const MAX_ADDRESSES: usize = 8;

/// Amounts are in the tree's unit. `NO_LIMIT` lifts a cap.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// For the intent's whole life, descendants included.
    pub budget: u64,
    pub per_action: u64,
    /// Both bind. Their periods need not be the parent's.
    pub caps: [PeriodCap; 2],
    pub max_uses: u64,
    /// A single action worth more than this needs the guardian's approval.
    pub approve_above: u64,
    /// So does one that takes a UTC day's unapproved spending past this.
    pub approve_above_daily: u64,
    /// With `CAN_TRADE`, the loss from which the intent may only sell. Otherwise 0.
    pub max_loss: u64,
    /// Unix seconds: the first moment at which the intent is dead.
    pub expires_at: i64,
    /// `CAN_*` bits.
    pub permissions: u8,
    /// How many more levels may hang under this intent.
    pub levels_below: u8,
    pub predicate: GoalPredicate,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeriodCap {
    pub amount: u64,
    /// A `PERIOD_*` value, or any other length.
    pub period_seconds: u32,
}

impl PeriodCap {
    pub const NONE: Self = Self { amount: NO_LIMIT, period_seconds: PERIOD_DAY };

    pub fn is_limited(&self) -> bool {
        self.amount != NO_LIMIT
    }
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
    /// `FLAG_SELLER`: the sellers that draws may declare.
    pub sellers: Vec<SellerId>,
    /// `FLAG_RECIPIENT`: the wallets that transfers may pay. `edit_recipients` adds more than fit
    /// in one transaction.
    pub recipients: Vec<Pubkey>,
}

impl GoalPredicate {
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

impl Terms {
    /// Checks that the terms make sense in `vault`. Whether they are narrow enough is the policy's job.
    #[inline(never)]
    pub fn validate(&self, vault: &VaultAccount, is_root: bool) -> Checked {
        use FuinError::*;
        let goal = &self.predicate;
        ensure(self.permissions & !PERMISSIONS == 0, UnknownBits)?;
        ensure(self.levels_below < MAX_LEVELS, DepthLimitExceeded)?;
        ensure(goal.max_slippage_bps < BPS, InvalidTerms)?;
        ensure(self.caps.iter().all(|cap| cap.period_seconds > 0), InvalidTerms)?;
        let trades = self.permissions & CAN_TRADE != 0;
        ensure(if trades { self.max_loss != NO_LIMIT } else { self.max_loss == 0 }, InvalidTerms)?;
        ensure(
            goal.exchanges.len() <= MAX_ADDRESSES && goal.sellers.len() <= MAX_SELLERS,
            ListFull,
        )?;
        ensure(goal.recipients.len() <= sorted::MAX_SET_LEN, ListFull)?;
        if goal.has(FLAG_PARENT_RECIPIENTS) {
            ensure(!is_root && !goal.has(FLAG_RECIPIENT), InvalidTerms)?;
        }
        // A bit for a row that is not there yet would come to allow whatever is listed next.
        ensure(u64::from(goal.assets) >> vault.listed().len() == 0, AssetNotListed)?;
        if goal.has(FLAG_PRICE) {
            let asset = vault.listed().get(usize::from(goal.price_asset)).ok_or(AssetNotListed)?;
            ensure(asset.has_feed(), PriceSourceMissing)?;
            ensure(goal.min_price <= goal.max_price, InvalidTerms)?;
        }
        ensure(!goal.has(FLAG_TIME) || goal.opens_at <= goal.closes_at, InvalidTerms)
    }
}
