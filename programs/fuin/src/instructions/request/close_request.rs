use anchor_lang::prelude::*;

use crate::error::{Checked, FuinError, ensure};
use crate::gate;
use crate::state::{Request, RequestStatus};

#[derive(Accounts)]
pub struct CloseRequest<'info> {
    /// The agent that asked, while it is pending. Anyone, once it is rejected, used or expired.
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
        // The key that filed it may have been rotated out since, and must not undo an approval.
        let pending = self.request.status == RequestStatus::Pending;
        ensure(
            finished || (pending && self.closer.key() == self.request.agent),
            FuinError::Unauthorized,
        )
    }
}
