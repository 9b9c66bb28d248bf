use anchor_lang::prelude::*;
use fuin_common::pyth::Update;

use crate::limits::{MAX_REGISTERED, MAX_SYMBOL_LEN};
use crate::rules::{Priced, Prices};
use crate::{Basket, DtfError};

/// The registry of tokens that baskets may hold. Seeds: `["factory"]`.
#[account]
#[derive(Debug, InitSpace)]
pub struct Factory {
    pub version: u8,
    pub bump: u8,
    pub terms: FactoryTerms,
    /// Append-only, and USDC comes first.
    #[max_len(MAX_REGISTERED)]
    pub assets: Vec<Asset>,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub struct FactoryTerms {
    pub admin: Pubkey,
    /// Receives creation fees.
    pub treasury: Pubkey,
    /// In lamports.
    pub creation_fee: u64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace, PartialEq, Eq)]
pub struct Asset {
    pub mint: Pubkey,
    pub token_program: Pubkey,
    pub decimals: u8,
    pub price_account: Pubkey,
    pub listing: Listing,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace, PartialEq, Eq)]
pub struct Listing {
    #[max_len(MAX_SYMBOL_LEN)]
    pub symbol: String,
    pub feed_id: [u8; 32],
    pub max_age_seconds: u32,
    /// Whether a basket may add it. Those that already hold it are not affected.
    pub enabled: bool,
}

impl Factory {
    pub fn usdc(&self) -> &Asset {
        &self.assets[0]
    }

    pub fn asset(&self, mint: &Pubkey) -> Result<&Asset> {
        let found = self.assets.iter().find(|asset| fuin_common::same(&asset.mint, mint));
        found.ok_or_else(|| DtfError::AssetNotRegistered.into())
    }

    /// Reads "the basket's prices": USDC's price account, then that of each holding in order.
    pub(crate) fn prices(
        &self,
        basket: &Basket,
        accounts: &[AccountInfo],
        now: i64,
    ) -> Result<Prices> {
        require_eq!(accounts.len(), 1 + basket.holdings.len(), DtfError::InvalidPrice);
        let mut holdings = Vec::with_capacity(basket.holdings.len());
        for (holding, account) in basket.holdings.iter().zip(&accounts[1..]) {
            holdings.push(self.asset(&holding.mint)?.read(account, now)?);
        }
        Ok(Prices { usdc: self.usdc().read(&accounts[0], now)?, holdings })
    }

    pub(crate) fn register(&mut self, asset: Asset) -> Result<()> {
        match self.assets.iter_mut().find(|known| known.mint == asset.mint) {
            // Another feed would let the factory's admin reprice what baskets already hold.
            Some(known) if known.listing.feed_id != asset.listing.feed_id => {
                return err!(DtfError::FeedChanged);
            }
            Some(known) => *known = asset,
            None => {
                require_gt!(MAX_REGISTERED, self.assets.len(), DtfError::RegistryFull);
                // Doubling would not fit in the heap, which never frees.
                self.assets.reserve_exact(1);
                self.assets.push(asset);
            }
        }
        Ok(())
    }
}

impl Asset {
    /// The price in the data of [`Asset::price_account`], if money may rest on it at `now`.
    pub fn parse_price(&self, owner: &Pubkey, data: &[u8], now: i64) -> Result<Priced> {
        let price = Update::parse(owner, data, &self.listing.feed_id)
            .and_then(|update| update.usable(self.listing.max_age_seconds, now))
            .map_err(DtfError::from)?;
        Ok(Priced { mint: self.mint, decimals: self.decimals, price })
    }

    pub(crate) fn read(&self, account: &AccountInfo, now: i64) -> Result<Priced> {
        require_keys_eq!(account.key(), self.price_account, DtfError::InvalidPrice);
        self.parse_price(account.owner, &account.try_borrow_data()?, now)
    }
}
