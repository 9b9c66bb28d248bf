use std::io::{self, Write};
use std::ops::Range;

use anchor_lang::prelude::*;
use fuin_common::{BPS, Rounding, mul_div};

use super::layout::{Layout, versioned_account};
use crate::DtfError;
use crate::error::ensure;
use crate::limits::{EXPIRY_SECONDS, MAX_HOLDINGS, SLIPPAGE_BPS};
use crate::rules::{Priced, part};

/// One owner's deposit or redemption in one basket. Seeds: `["zap", basket, owner]`.
/// A stopped one can be parked at `["parked", payer, nonce]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, Default, InitSpace)]
pub struct Zap {
    pub version: u8,
    pub basket: Pubkey,
    /// Everything that leaves the zap goes to this address's associated token accounts.
    pub owner: Pubkey,
    /// Tells an owner's zaps apart, which all have the same address.
    pub nonce: u64,
    /// The least that the owner accepts: shares for a deposit, USDC for a redemption. Zero for any.
    pub min_out: u64,
    /// Until then, only the owner or the rent payer may fill a leg.
    pub open_to_all_at: i64,
    /// A deposit that opened in a seeded basket. Any other needs prices to close.
    pub copies_mix: bool,
    /// See [`Envelope::intent`]. All zeros for none.
    pub intent: Pubkey,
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

versioned_account!(Zap, [78, 29, 25, 246, 174, 104, 113, 250]);

/// The bytes from `nonce` to `intent`, which version 1 lacks.
const ADDED_IN_V2: Range<usize> = 65..122;

/// A zap of version 1 may have no room to grow, so it keeps its layout until it closes.
impl Layout for Zap {
    fn read_v1(data: &[u8]) -> io::Result<Self> {
        let (head, tail) =
            data.split_at_checked(ADDED_IN_V2.start).ok_or(io::ErrorKind::UnexpectedEof)?;
        let added = [0; ADDED_IN_V2.end - ADDED_IN_V2.start];
        Self::deserialize(&mut &[head, &added, tail].concat()[..])
    }

    fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(Self::space(self.legs.len()));
        self.serialize(&mut bytes)?;
        let rest = if self.version == 1 { ADDED_IN_V2.end } else { ADDED_IN_V2.start };
        writer.write_all(&bytes[..ADDED_IN_V2.start])?;
        writer.write_all(&bytes[rest..])
    }
}

#[derive(
    AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace, PartialEq, Eq,
)]
pub enum Mode {
    #[default]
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
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    pub slippage_bps: u16,
    pub expiry_seconds: u32,
    /// Stored for the owner, and never read here. A Fuin vault notes which intent opened the zap.
    pub tag: u64,
    /// Shares for a deposit, USDC for a redemption. The slippage is lowered to guarantee it.
    pub min_out: Option<u64>,
    /// Keeps the legs for the owner and the rent payer during the first half of the zap's life.
    pub first_turn: bool,
    pub nonce: u64,
    /// For an owner that is a program's account: the account in which that program books the zap.
    /// `close_deposit` and `refund` then take the owner's signature, so nothing passes it unseen.
    pub intent: Option<Pubkey>,
}

impl Envelope {
    pub fn validate(&self) -> Result<()> {
        ensure(SLIPPAGE_BPS.contains(&self.slippage_bps), DtfError::InvalidSlippage)?;
        ensure(EXPIRY_SECONDS.contains(&self.expiry_seconds), DtfError::InvalidExpiry)
    }
}

impl Zap {
    /// The size of an account with room for that many legs.
    pub const fn space(legs: usize) -> usize {
        Self::SPACE - (MAX_HOLDINGS - legs) * Leg::INIT_SPACE
    }

    /// The least that a leg's trade may return, whatever prices do.
    pub fn floor(&self, leg: &Leg) -> u64 {
        self.less_slippage(leg.quote)
    }

    /// The floor, raised if prices have moved the owner's way since the zap opened.
    pub fn floor_now(&self, leg: &Leg, input: &Priced, output: &Priced) -> Result<u64> {
        Ok(self.less_slippage(input.quote(leg.amount_in, output)?.max(leg.quote)))
    }

    fn less_slippage(&self, quote: u64) -> u64 {
        part(quote, BPS - self.slippage_bps, Rounding::Up)
    }

    /// What the zap would return if every leg filled at its quote, if that can be known.
    pub fn quoted_out(&self) -> Option<u64> {
        match self.mode {
            Mode::Deposit => Some(self.quoted_shares).filter(|&shares| shares > 0),
            Mode::Redeem => self.legs.iter().try_fold(0u64, |sum, leg| sum.checked_add(leg.quote)),
        }
    }

    /// The most slippage at which the floors still guarantee `min_out`.
    pub fn max_slippage_bps(&self) -> u16 {
        // A first deposit's shares do not depend on how its legs fill.
        let quoted = self.quoted_out().filter(|_| self.mode == Mode::Redeem || self.copies_mix);
        let room = quoted.and_then(|quoted| {
            mul_div(quoted.saturating_sub(self.min_out), BPS.into(), quoted, Rounding::Down)
        });
        room.map_or(BPS, |bps| bps as u16).min(*SLIPPAGE_BPS.end())
    }

    /// Whether shares and refunds reach the owner only through its own program.
    pub fn is_supervised(&self) -> bool {
        self.intent != Pubkey::default()
    }

    pub fn is_opener(&self, key: &Pubkey) -> bool {
        *key == self.rent_payer || *key == self.owner
    }

    pub fn may_fill(&self, cranker: &Pubkey, now: i64) -> bool {
        now >= self.open_to_all_at || self.is_opener(cranker)
    }

    pub fn min_shares(&self) -> u64 {
        part(self.quoted_shares, BPS - self.slippage_bps, Rounding::Down).max(self.min_out)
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

    /// Tightens the floors until they guarantee `min_out`.
    pub(crate) fn apply_min_out(&mut self) -> Result<()> {
        let reachable = self.quoted_out().is_none_or(|quoted| quoted >= self.min_out);
        ensure(reachable, DtfError::BelowMinimumOut)?;
        self.slippage_bps = self.slippage_bps.min(self.max_slippage_bps());
        Ok(())
    }

    pub(crate) fn require_supervisor(&self, owner: Option<&Signer>) -> Result<()> {
        let signed = owner.is_some_and(|owner| *owner.key == self.owner);
        ensure(signed || !self.is_supervised(), DtfError::OwnerMustSign)
    }

    pub(crate) fn require_running(&self) -> Result<()> {
        ensure(!self.stopped, DtfError::ZapStopped)?;
        ensure(self.loan.is_none(), DtfError::LoanOutstanding)
    }

    pub(crate) fn require_ready_to_close(&self, mode: Mode) -> Result<()> {
        self.require_running()?;
        ensure(self.mode == mode, DtfError::WrongMode)?;
        ensure(self.is_filled(), DtfError::LegsUnfilled)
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
