//! Every bound that the program enforces.

use core::ops::RangeInclusive;

use fuin_common::Usd;

const DAY: i64 = 24 * 60 * 60;
pub const YEAR: u64 = 365 * DAY as u64;

/// Of USDC, and of shares.
pub const DECIMALS: u8 = 6;

pub const MAX_REGISTERED: usize = 48;
/// Of a price. Devnet's feeds need all of it.
pub const MAX_PRICE_AGE_SECONDS: u32 = 600;
pub const MAX_FEED_CHANGES: usize = 24;
pub const MAX_TARGETS: usize = 15;
/// Targets, plus removed assets that are not yet sold. A deposit names a price account for each, and
/// this many fit in a transaction that has no lookup table.
pub const MAX_HOLDINGS: usize = 20;
pub const MAX_NAME_CHARS: usize = 32;
pub const MAX_NAME_BYTES: usize = 4 * MAX_NAME_CHARS;
pub const MAX_SYMBOL_LEN: usize = 10;

pub const MAX_MANAGEMENT_FEE_BPS: u16 = 2_000;
pub const MAX_EXIT_FEE_BPS: u16 = 1_000;
/// For a basket's new assets, and for a token's new price account or maximum age.
pub const TIMELOCK_SECONDS: i64 = DAY;

pub const SLIPPAGE_BPS: RangeInclusive<u16> = 10..=1_000;
pub const EXPIRY_SECONDS: RangeInclusive<u32> = 60..=1_800;
/// How long a zap's opener alone may fill its legs after loosening it.
pub const LOOSENED_TURN_SECONDS: i64 = 60;
/// How long `inspect_custody` is good for.
pub const MAX_INSPECTION_AGE_SECONDS: i64 = 120;
/// Each token may take two accounts, and this many fit in a transaction that has no lookup table.
pub const TOKENS_PER_INSPECTION: usize = 11;
/// Enough for USDC and every holding.
pub const INSPECTIONS: usize = 2;
pub const MIN_FIRST_DEPOSIT: u64 = 10_000_000;
pub const MIN_DEPOSIT: u64 = 1_000_000;

/// Taken from the first deposit and owned by nobody. Whoever inflates the price of a share gives
/// these a thousand times what a later depositor can lose to rounding.
pub const LOCKED_SHARES: u64 = 1_000;
/// Holdings that are worth less are rounding errors, whose mix is not worth copying.
pub const SEEDED_VALUE: Usd = Usd(1_000_000);
/// What a basket that starts again must be able to take in before its shares overflow.
pub const MIN_CAPACITY: Usd = Usd(100_000_000_000_000);
/// The most of a zap's value that may go to whole base units, and to legs too small to trade.
pub const MAX_ROUNDING_BPS: u16 = 50;
/// In USDC's base units. Below this an exchange's own rounding exceeds any slippage.
pub const MIN_LEG: u64 = 1_000;
/// In USDC's base units. A smaller surplus stays in the basket: it is worth less than the rent of a
/// token account to receive it.
pub const MAX_DUST: u64 = 100_000;

pub const MAX_REBALANCE_SLIPPAGE_BPS: u16 = 300;
pub const MAX_REBALANCE_LOSS_BPS: u16 = 200;
pub const LOSS_WINDOW_SECONDS: i64 = 30 * DAY;
/// What a window's trades may sell, as a part of the basket's value. The loss guard measures against
/// the oracle, so only this bounds what the oracle's own error can cost.
pub const MAX_TURNOVER_BPS: u16 = 5_000;
/// The same with sales of removed assets, which had a day's notice: enough to replace them all once.
pub const MAX_TOTAL_TURNOVER_BPS: u16 = 11_000;
/// How far past its target weight a rebalance may push an asset. Without it, a manager could swap
/// the basket for another without waiting for the timelock.
pub const REBALANCE_BAND_BPS: u16 = 1_000;
pub const MAX_MARK_AGE_SECONDS: i64 = 120;
/// The last of a removed asset may go for nothing when it is worth less: no exchange would buy it.
pub const MAX_WRITE_OFF: Usd = Usd(10_000);

/// Longer than any market is closed for.
pub const DEAD_FEED_SECONDS: i64 = 7 * DAY;
pub const AUCTION_HALVING_SECONDS: u64 = 3 * 60 * 60;
/// The price reaches zero after eight days.
pub const AUCTION_SECONDS: u64 = 9 * DAY as u64;
/// A holding that cannot move loses its floor in this many equal steps, one for each sighting.
pub const AUCTION_SIGHTINGS: u8 = 7 * 24;
pub const SECONDS_BETWEEN_SIGHTINGS: i64 = 60 * 60;
