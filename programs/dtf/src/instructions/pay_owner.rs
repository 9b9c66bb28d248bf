use anchor_lang::prelude::*;
use anchor_spl::token_interface::TokenAccount;

use crate::custody::*;
use crate::error::ensure;
use crate::events::ZapClosed;
use crate::{Basket, DtfError, Mode, Zap};

/// Anyone may send it: the destination can only be the owner's.
#[derive(Accounts)]
pub struct PayOwner<'info> {
    #[account(mut, has_one = basket, has_one = rent_payer)]
    pub zap: Box<Account<'info, Zap>>,
    pub basket: Box<Account<'info, Basket>>,
    /// CHECK: only receives lamports.
    #[account(mut)]
    pub rent_payer: UncheckedAccount<'info>,
    pub custody: Custody<'info>,
    #[account(
        mut,
        associated_token::mint = custody.mint,
        associated_token::authority = zap.owner,
        associated_token::token_program = custody.token_program,
    )]
    pub destination: Box<InterfaceAccount<'info, TokenAccount>>,
    /// Only to refund a zap that names an intent.
    pub owner: Option<Signer<'info>>,
}

impl<'info> PayOwner<'info> {
    pub(crate) fn close_redeem(&mut self) -> Result<()> {
        self.zap.require_ready_to_close(Mode::Redeem)?;
        ensure(self.custody.mint.key() == self.zap.usdc_mint, DtfError::WrongMint)?;
        let Zap { basket, owner, mode, usdc, .. } = **self.zap;
        emit!(ZapClosed { basket, owner, mode, received: usdc });
        self.pay(&[])
    }

    /// One token at a time, so that one which its issuer has frozen holds up no other.
    pub(crate) fn refund(&mut self, hook_accounts: &[AccountInfo<'info>]) -> Result<()> {
        ensure(self.zap.stopped, DtfError::ZapNotStopped)?;
        self.zap.require_supervisor(self.owner.as_ref())?;
        self.pay(hook_accounts)
    }

    fn pay(&mut self, hook_accounts: &[AccountInfo<'info>]) -> Result<()> {
        let amount = self.zap.release(&self.custody.mint.key());
        self.custody.pay(
            &self.basket,
            self.destination.to_account_info(),
            amount,
            hook_accounts,
        )?;
        if self.zap.is_empty() { self.zap.close(self.rent_payer.to_account_info()) } else { Ok(()) }
    }
}
