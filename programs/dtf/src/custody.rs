//! Every movement of tokens in or out of a basket.

use anchor_lang::prelude::*;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use anchor_spl::token_interface::{Mint, MintTo, TokenAccount, TokenInterface, mint_to};
use fuin_common::{Tokens, Transfer};

use crate::error::{OrOverflow, ensure};
use crate::{Basket, DtfError};

/// A basket's associated token account for one mint.
#[derive(Accounts)]
pub struct Custody<'info> {
    #[account(mint::token_program = token_program)]
    pub mint: Box<InterfaceAccount<'info, Mint>>,
    #[account(mut)]
    pub tokens: Box<InterfaceAccount<'info, TokenAccount>>,
    pub token_program: Interface<'info, TokenInterface>,
}

impl<'info> Custody<'info> {
    /// Moves `amount` in, and returns what arrived after any transfer fee.
    pub(crate) fn take(
        &mut self,
        basket: &Pubkey,
        from: AccountInfo<'info>,
        authority: &Signer<'info>,
        amount: u64,
    ) -> Result<u64> {
        self.check(basket)?;
        let before = self.tokens.amount;
        self.transfer(&from, (*self.tokens).as_ref(), authority)
            .invoke(self.tokens(amount), &[])?;
        self.tokens.reload()?;
        self.tokens.amount.checked_sub(before).or_overflow()
    }

    pub(crate) fn pay(
        &self,
        basket: &Account<'info, Basket>,
        to: AccountInfo<'info>,
        amount: u64,
        hook_accounts: &[AccountInfo<'info>],
    ) -> Result<()> {
        self.check(&basket.key())?;
        let transfer = self.transfer((*self.tokens).as_ref(), &to, basket.as_ref());
        Transfer { hook_accounts, ..transfer }.invoke(self.tokens(amount), &[&basket.seeds()])
    }

    fn check(&self, basket: &Pubkey) -> Result<()> {
        let (mint, program) = (self.mint.key(), self.token_program.key());
        let expected = get_associated_token_address_with_program_id(basket, &mint, &program);
        ensure(self.tokens.key() == expected, DtfError::WrongCustody)
    }

    fn tokens(&self, units: u64) -> Tokens {
        Tokens { units, decimals: self.mint.decimals }
    }

    fn transfer<'a>(
        &'a self,
        from: &'a AccountInfo<'info>,
        to: &'a AccountInfo<'info>,
        authority: &'a AccountInfo<'info>,
    ) -> Transfer<'a, 'info> {
        let (token_program, mint) = (&self.token_program, (*self.mint).as_ref());
        Transfer { token_program, from, mint, to, authority, hook_accounts: &[] }
    }
}

pub(crate) fn mint_shares<'info>(
    basket: &Account<'info, Basket>,
    mint: AccountInfo<'info>,
    to: AccountInfo<'info>,
    shares: u64,
) -> Result<()> {
    let accounts = MintTo { mint, to, authority: basket.to_account_info() };
    mint_to(
        CpiContext::new_with_signer(anchor_spl::token::ID, accounts, &[&basket.seeds()]),
        shares,
    )
}
