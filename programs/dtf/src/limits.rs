//! Every bound that the program enforces.

use core::ops::RangeInclusive;

use fuin_common::Usd;

const DAY: i64 = 24 * 60 * 60;
pub const YEAR: u64 = 365 * DAY as u64;

/// Of USDC, and of shares.
pub const DECIMALS: u8 = 6;

pub const MAX_REGISTERED: usize = 48;
pub const MAX_TARGETS: usize = 15;
/// Targets, plus removed assets that are not yet sold. A deposit names a price account for each, and
/// this many fit in a transaction that has no lookup table.
pub const MAX_HOLDINGS: usize = 20;
pub const MAX_NAME_CHARS: usize = 32;
pub const MAX_NAME_BYTES: usize = 4 * MAX_NAME_CHARS;
pub const MAX_SYMBOL_LEN: usize = 10;

pub const MAX_MANAGEMENT_FEE_BPS: u16 = 2_000;
pub const MAX_EXIT_FEE_BPS: u16 = 1_000;
pub const TIMELOCK_SECONDS: i64 = DAY;

pub const SLIPPAGE_BPS: RangeInclusive<u16> = 10..=1_000;
pub const EXPIRY_SECONDS: RangeInclusive<u32> = 60..=1_800;
pub const MIN_FIRST_DEPOSIT: u64 = 10_000_000;
pub const MIN_DEPOSIT: u64 = 1_000_000;

/// Taken from the first deposit and owned by nobody. Whoever inflates the price of a share gives
/// these a thousand times what a later depositor can lose to rounding.
pub const LOCKED_SHARES: u64 = 1_000;
/// With fewer shares than this, the holdings are rounding errors whose mix is not worth copying.
pub const SEEDED_SHARES: u64 = 1_000_000;
/// In USDC's base units. Below this an exchange's own rounding exceeds any slippage.
pub const MIN_LEG: u64 = 1_000;
/// In USDC's base units. A smaller surplus stays in the basket: it is worth less than the rent of a
/// token account to receive it.
pub const MAX_DUST: u64 = 100_000;

pub const MAX_REBALANCE_SLIPPAGE_BPS: u16 = 300;
pub const MAX_REBALANCE_LOSS_BPS: u16 = 200;
pub const LOSS_WINDOW_SECONDS: i64 = 30 * DAY;
/// How far past its target weight a rebalance may push an asset. Without it, a manager could swap
/// the basket for another without waiting for the timelock.
pub const REBALANCE_BAND_BPS: u16 = 1_000;
pub const MAX_MARK_AGE_SECONDS: i64 = 120;
/// The last of a removed asset may go for nothing when it is worth less: no exchange would buy it.
pub const MAX_WRITE_OFF: Usd = Usd(10_000);
