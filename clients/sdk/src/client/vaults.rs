use fuin::instructions::{AssetSettings, Feed};
use fuin::state::{MAX_PRICE_AGE_SECONDS, NO_LIMIT};
use fuin_common::Usd;
use fuin_common::pyth::{PUSH_ORACLES, Update, push_account};
use solana_system_interface::instruction as system;

use super::Client;
use crate::build::Guardian;
use crate::chain::Cluster;
use crate::presets::Preset;
use crate::{Error, Instruction, Plan, Pubkey, Result, Token, TokenAmount, VaultView};

/// How a vault is to list an asset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub mint: Pubkey,
    pub feed: Option<Feed>,
    /// The feed's sponsored push account under either Pyth program. By default the fresher.
    pub price_account: Option<Pubkey>,
    /// Spending is charged this for one whole token, in place of the feed's price.
    pub fixed_price: Option<Usd>,
    /// Base units that all agents together may spend in a UTC day.
    pub daily_cap: Option<u64>,
}

impl Listing {
    /// With no price source and no cap.
    pub fn new(mint: Pubkey) -> Self {
        Self { mint, feed: None, price_account: None, fixed_price: None, daily_cap: None }
    }

    pub fn preset(preset: &Preset, cluster: Cluster) -> Result<Self> {
        let mint = preset.mint_on(cluster);
        let mint = mint.ok_or_else(|| {
            Error::NotFound(format!(
                "{} has no known mint on this cluster. Give the mint's address.",
                preset.symbol
            ))
        })?;
        let feed = Feed { id: preset.feed_id, max_age_seconds: Self::default_max_age(cluster) };
        Ok(Self { feed: Some(feed), fixed_price: preset.face_value, ..Self::new(mint) })
    }

    /// Two of Pyth's 60-second heartbeats. Devnet's feeds are updated far less often.
    pub fn default_max_age(cluster: Cluster) -> u32 {
        if cluster == Cluster::Devnet { 600 } else { 120 }
    }
}

impl Client {
    /// Builders for a vault's guardian, who also pays the rent.
    pub fn guardian(&self, vault: &VaultView) -> Guardian {
        let guardian = vault.state.guardian;
        Guardian { programs: self.programs, guardian, payer: guardian, vault: vault.address }
    }

    /// The guardian's next vault, with up to four assets listed at once. More would not fit.
    pub fn create_vault(&self, guardian: Pubkey, listings: &[Listing]) -> Result<(Pubkey, Plan)> {
        let nonce = self.free_nonce(&guardian)?;
        let vault = self.programs.vault_address(&guardian, nonce);
        let builder = Guardian { programs: self.programs, guardian, payer: guardian, vault };
        let mut instructions = vec![builder.create_vault(nonce)];
        for listing in listings {
            instructions.push(self.listing(&builder, listing)?);
        }
        // An address can be created only once, so the plan needs no salt.
        Ok((vault, Plan::unique(guardian, instructions)))
    }

    /// Lists an asset or replaces its settings, and opens the vault's token account for it.
    pub fn set_asset(&self, vault: &VaultView, listing: &Listing) -> Result<Plan> {
        let (builder, token) = (self.guardian(vault), self.token(listing.mint)?);
        let open = (!token.is_sol()).then(|| token.create_account(&builder.payer, &vault.address));
        Ok(Plan::new(builder.payer, open.into_iter().chain([self.listing(&builder, listing)?])))
    }

    /// Keeps `key` from getting any intent in the vault. Revoke what it holds as well.
    pub fn ban(&self, vault: &VaultView, key: Pubkey) -> Plan {
        Plan::new(vault.state.guardian, [self.guardian(vault).set_banned(key, true)])
    }

    pub fn unban(&self, vault: &VaultView, key: Pubkey) -> Plan {
        Plan::new(vault.state.guardian, [self.guardian(vault).set_banned(key, false)])
    }

    /// Offers the vault to `next`, or takes the offer back. Nothing changes until it accepts.
    pub fn propose_guardian(&self, vault: &VaultView, next: Option<Pubkey>) -> Plan {
        Plan::new(vault.state.guardian, [self.guardian(vault).propose_guardian(next)])
    }

    /// Signed by `next`, who becomes the guardian. The freeze key is cleared.
    pub fn accept_guardian(&self, vault: &VaultView, next: Pubkey) -> Plan {
        Plan::new(next, [self.programs.accept_guardian(next, vault.address)])
    }

    /// A plain transfer from `owner`'s wallet.
    pub fn deposit(&self, owner: Pubkey, vault: Pubkey, tokens: TokenAmount) -> Plan {
        let token = tokens.token;
        if token.is_sol() {
            return Plan::new(owner, [system::transfer(&owner, &vault, tokens.units)]);
        }
        // Naming the vault is also what puts the deposit into its history.
        let open = token.create_account(&owner, &vault);
        Plan::new(
            owner,
            [open, tokens.transfer(&token.account_of(&owner), &token.account_of(&vault), &owner)],
        )
    }

    /// Any token, listed or not, to a wallet or a token account.
    pub fn withdraw(&self, vault: &VaultView, tokens: TokenAmount, to: Pubkey) -> Result<Plan> {
        let builder = self.guardian(vault);
        let payee = self.payee(vault, builder.payer, tokens, to)?;
        let mut withdrawal = match payee.token_account {
            Some(destination) => builder.withdraw_tokens(tokens, destination),
            None => builder.withdraw_sol(tokens.units, to),
        };
        withdrawal.accounts.extend(payee.memo);
        Ok(Plan::new(builder.payer, payee.setup.into_iter().chain([withdrawal])))
    }

    /// Unwraps the vault's wrapped SOL first, when paying out `tokens` needs it.
    pub(super) fn unwrap_for(&self, vault: &VaultView, tokens: TokenAmount) -> Option<Instruction> {
        let spare = vault.spare_lamports();
        let needed = tokens.token.is_sol()
            && tokens.units > spare
            && vault.balance(Token::SOL).units > spare;
        needed.then(|| self.programs.unwrap_sol(vault.address))
    }

    /// One past the guardian's last vault, and past any that it made and has handed over.
    fn free_nonce(&self, guardian: &Pubkey) -> Result<u64> {
        let own = self.vaults(guardian)?.into_iter().filter(|it| it.state.creator == *guardian);
        let mut nonce = own.map(|vault| vault.state.nonce.wrapping_add(1)).max().unwrap_or(0);
        loop {
            let address = self.programs.vault_address(guardian, nonce);
            if self.snapshot([address])?.get(&address).is_none_or(|it| it.data.is_empty()) {
                return Ok(nonce);
            }
            nonce = nonce.wrapping_add(1);
        }
    }

    fn listing(&self, builder: &Guardian, listing: &Listing) -> Result<Instruction> {
        let price_account = match (listing.price_account, listing.feed) {
            (None, Some(feed)) => Some(self.freshest_push_account(&feed.id)?),
            (account, _) => account,
        };
        if listing.feed.is_some_and(|feed| feed.max_age_seconds > MAX_PRICE_AGE_SECONDS) {
            return Err(Error::Invalid(format!(
                "A price may be at most {} old.",
                crate::text::span(MAX_PRICE_AGE_SECONDS.into())
            )));
        }
        let settings = AssetSettings {
            feed: listing.feed,
            fixed_price: listing.fixed_price.map(|price| price.0),
            daily_cap: listing.daily_cap.unwrap_or(NO_LIMIT),
        };
        Ok(builder.set_asset(listing.mint, price_account, settings))
    }

    fn freshest_push_account(&self, feed_id: &[u8; 32]) -> Result<Pubkey> {
        let addresses = PUSH_ORACLES.map(|oracle| push_account(&oracle, feed_id));
        let snapshot = self.snapshot(addresses)?;
        let dated = addresses.into_iter().filter_map(|address| {
            let account = snapshot.get(&address)?;
            Some((
                Update::parse(&account.owner, &account.data, feed_id).ok()?.published_at,
                address,
            ))
        });
        let missing = || {
            Error::NotFound(format!(
                "Pyth has no push account for that feed on this cluster (looked at {} and {}).",
                addresses[0], addresses[1]
            ))
        };
        dated.max().map(|(_, address)| address).ok_or_else(missing)
    }
}
