use anchor_lang::prelude::*;

use crate::error::FuinError;
use crate::gate;
use crate::state::Request;

#[derive(Accounts)]
pub struct CloseRequest<'info> {
    /// The agent that asked, or anyone once the request is rejected, used or expired.
    pub closer: Signer<'info>,
    #[account(mut, has_one = payer @ FuinError::InvalidAccount, close = payer)]
    pub request: Box<Account<'info, Request>>,
    /// CHECK: whoever paid the rent.
    #[account(mut)]
    pub payer: UncheckedAccount<'info>,
}

impl CloseRequest<'_> {
    pub fn validate(&self) -> Result<()> {
        let finished = !self.request.is_open(gate::now()?);
        require!(finished || self.closer.key() == self.request.agent, FuinError::Unauthorized);
        Ok(())
    }
}
