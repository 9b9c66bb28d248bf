use anchor_lang::prelude::*;
use anchor_spl::associated_token::get_associated_token_address_with_program_id;
use fuin_common::pyth::{PUSH_ORACLES, Update, push_account};
use fuin_common::token::{Mint, TOKEN_2022_PROGRAM};

use super::resize_vault;
use crate::error::{Checked, FuinError, ensure};
use crate::gate::{Borrowed, storage};
use crate::state::{Asset, MAX_ASSETS, MAX_PRICE_AGE_SECONDS, Vault};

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
    /// At most `MAX_PRICE_AGE_SECONDS`.
    pub max_age_seconds: u32,
}

#[derive(Accounts)]
pub struct SetAsset<'info> {
    pub guardian: Signer<'info>,
    #[account(mut, has_one = guardian @ FuinError::NotGuardian)]
    pub vault: AccountLoader<'info, Vault>,
    /// CHECK: parsed as a mint of either token program.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: parsed as the feed's Pyth push account. From now on no other is accepted.
    pub price_account: Option<UncheckedAccount<'info>>,
    /// Pays the rent of a new row.
    #[account(mut)]
    pub payer: Signer<'info>,
    pub system_program: Program<'info, System>,
}

impl SetAsset<'_> {
    /// Lists the mint, or replaces its settings and enables it again.
    pub fn set(&self, settings: &AssetSettings) -> Checked {
        let asset = self.validate(settings)?;
        resize_vault(self.vault.as_ref(), &self.payer, &|account| {
            let mut vault = account.state::<Vault>()?;
            if let Some(row) = vault.row_of(&asset.mint) {
                *vault.asset_mut(row) = Asset { today: vault.asset(row).today, ..asset };
                return Ok(());
            }
            ensure(vault.listed().len() < MAX_ASSETS, FuinError::ListFull)?;
            let grown = vault.with_list(Vault::ASSETS, &[vault.listed(), &[asset]].concat());
            drop(vault);
            storage::write_all_but_last(account, &grown)
        })
    }

    fn validate(&self, settings: &AssetSettings) -> Checked<Asset> {
        let data = self.mint.bytes()?;
        let token_program = self.mint.owner;
        let mint = Mint::parse(token_program, &data).ok_or(FuinError::InvalidAccount)?;
        ensure(mint.is_plain(), FuinError::UnsupportedMint)?;
        ensure(settings.fixed_price != Some(0), FuinError::InvalidPrice)?;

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
            let ages = 1..=MAX_PRICE_AGE_SECONDS;
            ensure(ages.contains(&feed.max_age_seconds), FuinError::InvalidTerms)?;
            Update::parse(account.owner, &account.bytes()?, &feed.id)?;
            // Whoever posts any other account chooses which price it holds, and can close it.
            let pushed = PUSH_ORACLES.iter().any(|it| push_account(it, &feed.id) == *account.key);
            ensure(pushed, FuinError::NotPushOracle)?;
            asset.price_account = account.key();
            asset.feed_id = feed.id;
            asset.max_age_seconds = feed.max_age_seconds;
        }
        Ok(asset)
    }
}
