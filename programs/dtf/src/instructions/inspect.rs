use anchor_lang::prelude::*;

use super::now;
use crate::limits::TOKENS_PER_INSPECTION;
use crate::seeds::FACTORY_SEED;
use crate::{Basket, DtfError, Factory, Inspection};

/// Nobody signs: it records only what the accounts show.
#[derive(Accounts)]
pub struct InspectCustody<'info> {
    #[account(mut)]
    pub basket: Box<Account<'info, Basket>>,
    #[account(seeds = [FACTORY_SEED], bump = factory.bump)]
    pub factory: Box<Account<'info, Factory>>,
}

impl InspectCustody<'_> {
    pub(crate) fn run(&mut self, part: usize, custody: &[AccountInfo]) -> Result<()> {
        let at = now()?;
        self.basket.begin_update(at)?;
        let rows = self.factory.custody_rows(&self.basket)?;
        let rows = rows.chunks(TOKENS_PER_INSPECTION).nth(part).ok_or(DtfError::WrongCustody)?;
        let mobile = self.factory.inspect(&self.basket.key(), rows, custody)?;
        self.basket.inspections[part] = Inspection { at, mobile };
        Ok(())
    }
}
