use anchor_lang::prelude::*;
use fuin_common::BPS;

use super::layout::{Layout, VERSION, versioned_account};
use crate::error::{OrOverflow, ensure};
use crate::limits::*;
use crate::seeds::BASKET_SEED;
use crate::{DtfError, Inspection, Rebalancer};

/// Seeds: `["basket", creator, symbol]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, Default, InitSpace)]
pub struct Basket {
    pub version: u8,
    pub bump: u8,
    pub creator: Pubkey,
    /// The manager, who earns the fees.
    pub admin: Pubkey,
    pub share_mint: Pubkey,
    /// Every claim on the holdings: shares minted, locked, and owed as fees.
    pub total_shares: u64,
    pub fees: Fees,
    pub pending_admin: Option<Pubkey>,
    #[max_len(MAX_NAME_BYTES)]
    pub name: String,
    #[max_len(MAX_SYMBOL_LEN)]
    pub symbol: String,
    #[max_len(MAX_HOLDINGS)]
    pub holdings: Vec<Holding>,
    pub proposal: Option<Proposal>,
    pub rebalancer: Option<Rebalancer>,
    pub inspections: [Inspection; INSPECTIONS],
}

versioned_account!(Basket, [219, 79, 107, 135, 231, 243, 218, 248]);

/// Version 1 has zeros where the rebalancer's turnover is, and unused bytes where the inspections
/// are, so it needs no conversion. One with every field at its longest must drop its proposal or
/// its offer of the admin's role to have room for a rebalance.
impl Layout for Basket {}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Fees {
    /// New shares a year, as a part of all shares.
    pub management_bps: u16,
    /// The part of each redemption's shares that goes to the admin. It never changes.
    pub exit_bps: u16,
    /// Whether the management fee may change.
    pub mutable: bool,
    /// Earned, and not yet minted.
    pub owed_shares: u64,
    pub accrued_at: i64,
    /// The fraction of a share that the last accrual left over, so that accruing often loses nothing.
    pub carry: u64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub struct Holding {
    pub mint: Pubkey,
    /// Zero for a removed asset, which shareholders still own until it is sold.
    pub weight_bps: u16,
    /// What shareholders own, in base units. What zaps hold is not counted.
    pub amount: u64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub struct Target {
    pub mint: Pubkey,
    pub weight_bps: u16,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace)]
pub struct Proposal {
    pub effective_at: i64,
    #[max_len(MAX_TARGETS)]
    pub targets: Vec<Target>,
}

impl Basket {
    pub fn position(&self, mint: &Pubkey) -> Option<usize> {
        self.holdings.iter().position(|holding| fuin_common::same(&holding.mint, mint))
    }

    /// Brings the management fee up to `now`. It cannot fail, so it can never block a redemption.
    pub fn accrue(&mut self, now: i64) {
        const WHOLE: u128 = BPS as u128 * YEAR as u128;
        let fees = &mut self.fees;
        let elapsed = now.saturating_sub(fees.accrued_at).max(0).unsigned_abs();
        let rate = u128::from(self.total_shares) * u128::from(fees.management_bps);
        let due = rate.saturating_mul(elapsed.into()).saturating_add(fees.carry.into());
        let shares = (due / WHOLE).min((u64::MAX - self.total_shares).into()) as u64;
        fees.carry = (due % WHOLE) as u64;
        fees.accrued_at = fees.accrued_at.max(now);
        fees.owed_shares += shares;
        self.total_shares += shares;
    }

    /// Refuses during a rebalance's loan, moves the account to the present layout, and accrues the
    /// fee. Call it before anything that reads or changes the holdings or the number of shares.
    pub(crate) fn begin_update(&mut self, now: i64) -> Result<()> {
        let lent = self.rebalancer.as_ref().is_some_and(|rebalancer| rebalancer.loan.is_some());
        ensure(!lent, DtfError::LoanOutstanding)?;
        self.version = VERSION;
        self.accrue(now);
        Ok(())
    }

    /// The holdings under new weights. A removed asset keeps its place for as long as any is left.
    pub fn retargeted(&self, targets: &[Target]) -> Result<Vec<Holding>> {
        let mut holdings = Vec::with_capacity(targets.len() + self.holdings.len());
        holdings.extend(targets.iter().map(|&Target { mint, weight_bps }| {
            let amount = self.position(&mint).map_or(0, |at| self.holdings[at].amount);
            Holding { mint, weight_bps, amount }
        }));
        let removed = self.holdings.iter().filter(|holding| {
            holding.amount > 0 && targets.iter().all(|target| target.mint != holding.mint)
        });
        holdings.extend(removed.map(|&holding| Holding { weight_bps: 0, ..holding }));
        ensure(holdings.len() <= MAX_HOLDINGS, DtfError::TooManyHoldings)?;
        Ok(holdings)
    }

    /// Drops the holding `at`, and gives its weight to `mint`, of which `amount` was paid for it.
    pub(crate) fn replace(&mut self, at: usize, mint: Pubkey, amount: u64) -> Result<()> {
        let weight_bps = self.holdings[at].weight_bps;
        match self.position(&mint) {
            Some(known) => {
                let holding = &mut self.holdings[known];
                holding.amount = holding.amount.checked_add(amount).or_overflow()?;
                holding.weight_bps += weight_bps;
                self.holdings.remove(at);
            }
            None => self.holdings[at] = Holding { mint, weight_bps, amount },
        }
        Ok(())
    }

    pub(crate) fn seeds(&self) -> [&[u8]; 4] {
        let bump = core::slice::from_ref(&self.bump);
        [BASKET_SEED, self.creator.as_ref(), self.symbol.as_bytes(), bump]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn basket(total_shares: u64, management_bps: u16) -> Basket {
        Basket {
            total_shares,
            fees: Fees { management_bps, ..Fees::default() },
            ..Basket::default()
        }
    }

    #[test]
    fn accruing_every_minute_earns_what_accruing_once_does() {
        let (mut often, mut once) = (basket(10_000_000, 100), basket(10_000_000, 100));
        (1..=1_440).for_each(|minute| often.accrue(minute * 60));
        once.accrue(86_400);
        assert_eq!((often.fees.owed_shares, once.fees.owed_shares), (273, 273));
    }

    #[test]
    fn accrual_survives_a_clock_that_steps_back_and_a_full_supply() {
        let mut basket = basket(u64::MAX - 5, MAX_MANAGEMENT_FEE_BPS);
        basket.accrue(-1);
        assert_eq!((basket.fees.owed_shares, basket.fees.accrued_at), (0, 0));
        basket.accrue(i64::MAX);
        assert_eq!((basket.fees.owed_shares, basket.total_shares), (5, u64::MAX));
    }
}
