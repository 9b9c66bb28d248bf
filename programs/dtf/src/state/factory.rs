use std::io;

use anchor_lang::prelude::*;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use fuin_common::pyth::Update;
use fuin_common::token::{Mint, TokenAccount};

use super::layout::{Layout, versioned_account};
use crate::error::ensure;
use crate::events::FeedChangeProposed;
use crate::limits::*;
use crate::rules::{Priced, Prices};
use crate::{Basket, DtfError};

/// The registry of tokens that baskets may hold. Seeds: `["factory"]`.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Debug, InitSpace)]
pub struct Factory {
    pub version: u8,
    pub bump: u8,
    pub terms: FactoryTerms,
    /// Append-only, and USDC comes first.
    #[max_len(MAX_REGISTERED)]
    pub assets: Vec<Asset>,
    /// At most one for each token.
    #[max_len(MAX_FEED_CHANGES)]
    pub feed_changes: Vec<FeedChange>,
}

versioned_account!(Factory, [159, 68, 192, 61, 48, 249, 216, 202]);

/// The admin's instructions grow a factory of version 1 before they write it.
impl Layout for Factory {
    fn read_v1(mut data: &[u8]) -> io::Result<Self> {
        let (version, bump, terms, assets) = AnchorDeserialize::deserialize(&mut data)?;
        Ok(Self { version, bump, terms, assets, feed_changes: Vec::new() })
    }
}

/// A registered token's new source of prices, which waits a day so that holders can leave first.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, InitSpace, PartialEq, Eq)]
pub struct FeedChange {
    pub mint: Pubkey,
    pub price_account: Pubkey,
    pub max_age_seconds: u32,
    pub effective_at: i64,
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
        Ok(&self.assets[self.row(mint)?])
    }

    pub(super) fn row(&self, mint: &Pubkey) -> Result<usize> {
        let found = self.assets.iter().position(|asset| fuin_common::same(&asset.mint, mint));
        found.ok_or_else(|| DtfError::AssetNotRegistered.into())
    }

    /// Reads "the basket's prices": USDC's price account, then that of each holding in order.
    pub(crate) fn prices(
        &self,
        basket: &Basket,
        accounts: &[AccountInfo],
        now: i64,
    ) -> Result<Prices> {
        ensure(accounts.len() == 1 + basket.holdings.len(), DtfError::InvalidPrice)?;
        let mut holdings = Vec::with_capacity(basket.holdings.len());
        for (holding, account) in basket.holdings.iter().zip(&accounts[1..]) {
            holdings.push(self.asset(&holding.mint)?.read(account, now)?);
        }
        Ok(Prices { usdc: self.usdc().read(&accounts[0], now)?, holdings })
    }

    /// A new price account or maximum age is only proposed. The same entry applies it a day later,
    /// and any other withdraws it. The rest of an entry changes at once.
    pub(crate) fn register(&mut self, mut asset: Asset, now: i64) -> Result<()> {
        let mint = asset.mint;
        let Some(known) = self.assets.iter_mut().find(|known| known.mint == mint) else {
            ensure(self.assets.len() < MAX_REGISTERED, DtfError::RegistryFull)?;
            // Doubling would not fit in the heap, which never frees.
            self.assets.reserve_exact(1);
            self.assets.push(asset);
            return Ok(());
        };
        // Another feed would let the factory's admin reprice what baskets already hold.
        ensure(known.listing.feed_id == asset.listing.feed_id, DtfError::FeedChanged)?;

        let changes = &mut self.feed_changes;
        let proposed = changes.iter().position(|it| it.mint == mint).map(|at| changes.remove(at));
        let proposed =
            proposed.filter(|it| (it.price_account, it.max_age_seconds) == asset.source());
        let effective_at = proposed.map_or(now + TIMELOCK_SECONDS, |it| it.effective_at);
        if asset.source() != known.source() && now < effective_at {
            ensure(changes.len() < MAX_FEED_CHANGES, DtfError::TooManyFeedChanges)?;
            let (price_account, max_age_seconds) = asset.source();
            changes.reserve_exact(1);
            changes.push(FeedChange { mint, price_account, max_age_seconds, effective_at });
            (asset.price_account, asset.listing.max_age_seconds) = known.source();
            emit!(FeedChangeProposed { mint, effective_at });
        }
        *known = asset;
        Ok(())
    }
}

impl Asset {
    /// The price in the data of [`Asset::price_account`], if money may rest on it at `now`.
    pub fn parse_price(&self, owner: &Pubkey, data: &[u8], now: i64) -> Result<Priced> {
        // Version 1 let the admin store any age.
        let max_age = self.listing.max_age_seconds.min(MAX_PRICE_AGE_SECONDS);
        let price = Update::parse(owner, data, &self.listing.feed_id)
            .and_then(|update| update.usable(max_age, now))
            .map_err(DtfError::from)?;
        Ok(Priced { mint: self.mint, decimals: self.decimals, price })
    }

    /// A basket's token account for this asset.
    pub fn custody(&self, basket: &Pubkey) -> Pubkey {
        get_associated_token_address_with_program_id(basket, &self.mint, &self.token_program)
    }

    /// Whether the issuer has frozen a basket's token account, paused the token or turned on a transfer hook.
    pub fn is_immobile(&self, mint: &[u8], custody: &[u8]) -> bool {
        TokenAccount::parse(&self.token_program, custody).is_some_and(TokenAccount::is_frozen)
            || Mint::parse(&self.token_program, mint)
                .is_some_and(|it| it.is_paused() || it.has_transfer_hook())
    }

    fn source(&self) -> (Pubkey, u32) {
        (self.price_account, self.listing.max_age_seconds)
    }

    pub(crate) fn read(&self, account: &AccountInfo, now: i64) -> Result<Priced> {
        ensure(account.key() == self.price_account, DtfError::InvalidPrice)?;
        self.parse_price(account.owner, &account.try_borrow_data()?, now)
    }
}
