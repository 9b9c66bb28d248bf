use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding};

use crate::DtfError;
use crate::limits::{EXPIRY_SECONDS, MAX_HOLDINGS, SLIPPAGE_BPS};
use crate::rules::part;

/// One owner's deposit or redemption in one basket. Seeds: `["zap", basket, owner]`.
#[account]
#[derive(Debug, InitSpace)]
pub struct Zap {
    pub version: u8,
    pub basket: Pubkey,
    /// Everything that leaves the zap goes to this address's associated token accounts.
    pub owner: Pubkey,
    pub rent_payer: Pubkey,
    pub usdc_mint: Pubkey,
    pub mode: Mode,
    /// Cancelled, redeemed in kind, or closed with a surplus: nothing is left but to refund it.
    pub stopped: bool,
    pub tag: u64,
    pub opened_at: i64,
    pub expires_at: i64,
    /// Every floor is its quote less this, so no amount of loosening passes the program's limit.
    pub slippage_bps: u16,
    /// USDC for a deposit, shares for a redemption.
    pub amount: u64,
    /// What `amount` was worth at open, in USDC, at the top of each price's confidence interval.
    pub worth: u64,
    /// The shares that a deposit's quotes would have minted at open.
    pub quoted_shares: u64,
    /// The USDC that the zap holds.
    pub usdc: u64,
    pub loan: Option<LegLoan>,
    #[max_len(MAX_HOLDINGS)]
    pub legs: Vec<Leg>,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub enum Mode {
    Deposit,
    Redeem,
}

/// One trade between USDC and `mint`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub struct Leg {
    pub mint: Pubkey,
    pub amount_in: u64,
    /// What `amount_in` buys at the oracle's prices at open.
    pub quote: u64,
    /// What the trade returned, once it has run.
    pub amount_out: Option<u64>,
    /// How much of `mint` the zap holds.
    pub held: u64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace)]
pub struct LegLoan {
    pub leg: u8,
    pub output: Pubkey,
    /// What the cranker already had of `output`, and keeps.
    pub crankers_own: u64,
}

/// The owner's terms for a zap.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    pub slippage_bps: u16,
    pub expiry_seconds: u32,
    /// Stored for the owner, and never read here. A Fuin vault notes which intent opened the zap.
    pub tag: u64,
}

impl Envelope {
    pub fn validate(&self) -> Result<()> {
        require!(SLIPPAGE_BPS.contains(&self.slippage_bps), DtfError::InvalidSlippage);
        require!(EXPIRY_SECONDS.contains(&self.expiry_seconds), DtfError::InvalidExpiry);
        Ok(())
    }
}

impl Zap {
    /// The least that a leg's trade may return.
    pub fn floor(&self, leg: &Leg) -> u64 {
        part(leg.quote, BPS - self.slippage_bps, Rounding::Up)
    }

    pub fn min_shares(&self) -> u64 {
        part(self.quoted_shares, BPS - self.slippage_bps, Rounding::Down)
    }

    /// The mints that a leg sells and buys.
    pub fn pair(&self, leg: &Leg) -> (Pubkey, Pubkey) {
        match self.mode {
            Mode::Deposit => (self.usdc_mint, leg.mint),
            Mode::Redeem => (leg.mint, self.usdc_mint),
        }
    }

    pub fn is_expired(&self, now: i64) -> bool {
        now >= self.expires_at
    }

    pub fn is_filled(&self) -> bool {
        self.legs.iter().all(|leg| leg.amount_out.is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.usdc == 0 && self.legs.iter().all(|leg| leg.held == 0)
    }

    pub(crate) fn require_running(&self) -> Result<()> {
        require!(!self.stopped, DtfError::ZapStopped);
        require!(self.loan.is_none(), DtfError::LoanOutstanding);
        Ok(())
    }

    pub(crate) fn require_ready_to_close(&self, mode: Mode) -> Result<()> {
        self.require_running()?;
        require!(self.mode == mode, DtfError::WrongMode);
        require!(self.is_filled(), DtfError::LegsUnfilled);
        Ok(())
    }

    /// Books a leg's trade.
    pub(crate) fn fill(&mut self, index: usize, amount_out: u64) {
        let leg = &mut self.legs[index];
        leg.amount_out = Some(amount_out);
        // Neither sum can overflow: the legs split the USDC, and a mint's supply fits in a u64.
        match self.mode {
            Mode::Deposit => (leg.held, self.usdc) = (amount_out, self.usdc - leg.amount_in),
            Mode::Redeem => (leg.held, self.usdc) = (0, self.usdc + amount_out),
        }
    }

    /// Takes all of one token off the zap's books, and returns how much that was.
    pub(crate) fn release(&mut self, mint: &Pubkey) -> u64 {
        let leg = self.legs.iter_mut().find(|leg| leg.mint == *mint);
        let held = leg.map_or(0, |leg| core::mem::take(&mut leg.held));
        if *mint == self.usdc_mint { held + core::mem::take(&mut self.usdc) } else { held }
    }
}
