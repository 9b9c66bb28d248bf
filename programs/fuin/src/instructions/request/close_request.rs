use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::gate;
use crate::state::Request;

#[derive(Accounts)]
pub struct CloseRequest<'info> {
    /// The agent that asked, or anyone once the request is rejected, used or expired.
    pub closer: Signer<'info>,
    // It is the only account here that Anchor writes back, so it need not check for duplicates.
    #[account(mut, dup, has_one = payer @ FuinError::InvalidAccount, close = payer)]
    pub request: Box<Account<'info, Request>>,
    /// CHECK: whoever paid the rent.
    #[account(mut)]
    pub payer: UncheckedAccount<'info>,
}

impl CloseRequest<'_> {
    pub fn validate(&self) -> Checked {
        let finished = !self.request.is_open(gate::now()?);
        ensure(finished || self.closer.key() == self.request.agent, FuinError::Unauthorized)
    }
}
