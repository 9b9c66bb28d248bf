use anchor_lang::prelude::*;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use fuin_common::pyth::Update;
use fuin_common::token::{Mint, TOKEN_2022_PROGRAM};

use crate::error::FuinError;
use crate::events::VaultChanged;
use crate::state::{Asset, Vault};

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssetSettings {
    /// Prices swaps and price conditions, and spending too unless there is a fixed price.
    pub feed: Option<Feed>,
    /// Micro-dollars charged for one whole token. With neither source, only a tree that counts in
    /// this asset's own units can spend it.
    pub fixed_price: Option<u64>,
    /// Base units that all agents together may spend in a UTC day, or `NO_LIMIT`.
    pub daily_cap: u64,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feed {
    pub id: [u8; 32],
    pub max_age_seconds: u32,
}

#[derive(Accounts)]
pub struct SetAsset<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: parsed as a mint of either token program.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: parsed as the feed's Pyth account. From now on no other is accepted.
    pub price_account: Option<UncheckedAccount<'info>>,
}

impl SetAsset<'_> {
    /// Lists the mint, or replaces its settings and enables it again.
    pub fn set(&self, settings: &AssetSettings) -> Result<()> {
        let asset = self.validate(settings)?;
        let mut vault = self.vault.load_mut()?;
        let row = vault.row_of(&asset.mint).unwrap_or(vault.asset_count);
        let slot = vault.assets.get_mut(usize::from(row)).ok_or(FuinError::ListFull)?;
        *slot = Asset { today: slot.today, ..asset };
        vault.asset_count = vault.asset_count.max(row + 1);
        emit!(VaultChanged { vault: self.vault.key(), frozen: vault.is_frozen() });
        Ok(())
    }

    fn validate(&self, settings: &AssetSettings) -> Result<Asset> {
        let data = self.mint.try_borrow_data()?;
        let token_program = self.mint.owner;
        let mint = Mint::parse(token_program, &data).ok_or(FuinError::InvalidAccount)?;
        require!(mint.is_plain(), FuinError::UnsupportedMint);
        require!(settings.fixed_price != Some(0), FuinError::InvalidPrice);

        let mut asset = Asset {
            mint: self.mint.key(),
            token_account: get_associated_token_address_with_program_id(
                &self.vault.key(),
                self.mint.key,
                token_program,
            ),
            fixed_price: settings.fixed_price.unwrap_or(0),
            daily_cap: settings.daily_cap,
            decimals: mint.decimals(),
            enabled: 1,
            token_2022: (*token_program == TOKEN_2022_PROGRAM).into(),
            ..Asset::default()
        };
        if let Some(feed) = settings.feed {
            let account = self.price_account.as_ref().ok_or(FuinError::InvalidPrice)?;
            require!(feed.max_age_seconds > 0, FuinError::InvalidTerms);
            Update::parse(account.owner, &account.try_borrow_data()?, &feed.id)
                .map_err(FuinError::from)?;
            asset.price_account = account.key();
            asset.feed_id = feed.id;
            asset.max_age_seconds = feed.max_age_seconds;
        }
        Ok(asset)
    }
}
