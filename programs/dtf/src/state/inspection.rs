//! Whether a basket's tokens can move. A zap that opened on one that cannot would be charged, trade
//! its other legs, and then stall.

use anchor_lang::prelude::*;
use fuin_common::token::TOKEN_2022_PROGRAM;

use crate::error::ensure;
use crate::limits::*;
use crate::{Asset, Basket, DtfError, Factory, Leg};

const _: () = assert!(MAX_REGISTERED <= u64::BITS as usize);
const _: () = assert!(MAX_HOLDINGS < INSPECTIONS * TOKENS_PER_INSPECTION);

/// What `inspect_custody` saw of one part of a basket's custody.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, Default, InitSpace)]
pub struct Inspection {
    pub at: i64,
    /// A bit for each token that could move, by its place in the registry.
    pub mobile: u64,
}

impl Asset {
    /// Whether its issuer can stop it through the mint, and not only by freezing an account.
    pub fn has_extensible_mint(&self) -> bool {
        self.token_program == TOKEN_2022_PROGRAM
    }
}

impl Factory {
    /// The places in the registry of USDC, and then of each holding. "The basket's custody" is its
    /// token account for each of these, followed by the mint where that is extensible.
    pub fn custody_rows(&self, basket: &Basket) -> Result<Vec<usize>> {
        let mut rows = Vec::with_capacity(1 + basket.holdings.len());
        rows.push(0);
        for holding in &basket.holdings {
            rows.push(self.row(&holding.mint)?);
        }
        Ok(rows)
    }

    /// Reads the custody of `rows`, and returns the bits of [`Inspection::mobile`].
    pub(crate) fn inspect(
        &self,
        basket: &Pubkey,
        rows: &[usize],
        accounts: &[AccountInfo],
    ) -> Result<u64> {
        let mut accounts = accounts.iter();
        let mut read = |address: Pubkey| -> Result<_> {
            let account = accounts.next().filter(|it| *it.key == address);
            Ok(account.ok_or(DtfError::WrongCustody)?.try_borrow_data()?)
        };
        let mut mobile = 0;
        for &row in rows {
            let asset = &self.assets[row];
            let custody = read(asset.custody(basket))?;
            let mint = asset.has_extensible_mint().then(|| read(asset.mint)).transpose()?;
            let mint = mint.as_ref().map_or(&[][..], |data| data);
            mobile |= u64::from(!asset.is_immobile(mint, &custody)) << row;
        }
        Ok(mobile)
    }

    /// Requires that USDC and each leg's token can move, going by the basket's `custody`, or by its
    /// inspections if that is empty.
    pub(crate) fn require_mobile(
        &self,
        basket: &Account<Basket>,
        legs: &[Leg],
        custody: &[AccountInfo],
        now: i64,
    ) -> Result<()> {
        let (rows, mut mobile) = (self.custody_rows(basket)?, 0);
        if custody.is_empty() {
            for it in &basket.inspections[..rows.len().div_ceil(TOKENS_PER_INSPECTION)] {
                let is_recent = (now - MAX_INSPECTION_AGE_SECONDS..=now).contains(&it.at);
                ensure(is_recent, DtfError::NotInspected)?;
                mobile |= it.mobile;
            }
        } else {
            mobile = self.inspect(&basket.key(), &rows, custody)?;
        }
        let mut needed = 1;
        for leg in legs {
            needed |= 1 << self.row(&leg.mint)?;
        }
        ensure(needed & !mobile == 0, DtfError::TokenImmobile)
    }
}
