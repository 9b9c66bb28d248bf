use anchor_lang::prelude::*;

use super::now;
use crate::error::ensure;
use crate::events::ZapCancelled;
use crate::{DtfError, Zap};

#[derive(Accounts)]
pub struct CancelZap<'info> {
    pub authority: Signer<'info>,
    #[account(mut)]
    pub zap: Box<Account<'info, Zap>>,
}

impl CancelZap<'_> {
    pub(crate) fn run(&mut self) -> Result<()> {
        let zap = &mut self.zap;
        zap.require_running()?;
        ensure(self.authority.key() == zap.owner || zap.is_expired(now()?), DtfError::NotZapOwner)?;
        zap.stopped = true;
        emit!(ZapCancelled { basket: zap.basket, owner: zap.owner });
        Ok(())
    }
}
