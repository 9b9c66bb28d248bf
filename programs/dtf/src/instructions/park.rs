use anchor_lang::prelude::*;

use super::now;
use crate::error::ensure;
use crate::seeds::PARKED_SEED;
use crate::{DtfError, VERSION, Zap};

#[derive(Accounts)]
#[instruction(nonce: u64)]
pub struct ParkZap<'info> {
    /// Pays the new account's rent, and gets it back with the last refund.
    #[account(mut)]
    pub payer: Signer<'info>,
    #[account(mut, has_one = rent_payer, close = rent_payer)]
    pub zap: Box<Account<'info, Zap>>,
    /// CHECK: only receives lamports.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    #[account(
        init,
        payer = payer,
        space = Zap::space(zap.legs.len()),
        seeds = [PARKED_SEED, payer.key().as_ref(), &nonce.to_le_bytes()],
        bump,
    )]
    pub parked: Box<Account<'info, Zap>>,
    pub system_program: Program<'info, System>,
}

impl ParkZap<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let (zap, payer) = (&self.zap, self.payer.key());
        ensure(zap.stopped, DtfError::ZapNotStopped)?;
        ensure(zap.is_opener(&payer) || zap.is_expired(now()?), DtfError::NotZapOwner)?;
        self.parked.set_inner(Zap { version: VERSION, rent_payer: payer, ..Zap::clone(zap) });
        Ok(())
    }
}
