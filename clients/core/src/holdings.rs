//! What a vault holds and what that is worth. Every total of a vault comes from here.

use fuin_sdk::{Holding, TokenAmount, VaultView, presets};
use fuin_session::{Dollars, Result, Session};

#[derive(Clone, Debug)]
pub struct Holdings {
    /// SOL and each listed asset, at the vault's own prices.
    pub assets: Vec<Holding>,
    /// Shares of any basket, listed or not, at mid prices and before the exit fee.
    pub shares: Vec<Shares>,
    /// Any other token, which the vault has no price for.
    pub unlisted: Vec<TokenAmount>,
}

#[derive(Clone, Debug)]
pub struct Shares {
    pub basket: fuin_sdk::Pubkey,
    /// Its creator's own words.
    pub symbol: String,
    pub holding: Holding,
}

impl Holdings {
    pub fn of(session: &Session, vault: &VaultView) -> Result<Self> {
        let client = session.client()?;
        let accounts = client.token_accounts(&vault.address)?.into_iter().map(|(_, tokens)| tokens);
        let others = merged(
            accounts.filter(|it| !it.token.is_sol() && vault.asset(&it.token.mint).is_none()),
        );
        let may_be_shares = others.iter().any(|it| presets::by_mint(&it.token.mint).is_none());
        let baskets = match may_be_shares.then(|| client.baskets()) {
            None | Some(Err(fuin_sdk::Error::NotFound(_))) => Vec::new(),
            Some(baskets) => baskets?,
        };
        let mut holdings =
            Self { assets: vault.holdings(), shares: Vec::new(), unlisted: Vec::new() };
        for tokens in others {
            match baskets.iter().find(|basket| basket.state.share_mint == tokens.token.mint) {
                Some(basket) => holdings.shares.push(Shares {
                    basket: basket.address,
                    symbol: basket.state.symbol.clone(),
                    holding: Holding { tokens, usd: basket.value(tokens.units) },
                }),
                None => holdings.unlisted.push(tokens),
            }
        }
        Ok(holdings)
    }

    /// The assets, then the shares.
    pub fn counted(&self) -> impl Iterator<Item = &Holding> {
        self.assets.iter().chain(self.shares.iter().map(|shares| &shares.holding))
    }

    pub fn total(&self) -> Dollars {
        total(self.counted())
    }
}

/// The worth of those that have a price.
pub fn total<'a>(holdings: impl IntoIterator<Item = &'a Holding>) -> Dollars {
    holdings.into_iter().filter_map(|holding| holding.usd).map(Dollars).sum()
}

/// One amount for each mint, in their order, and none that is zero.
pub fn merged(amounts: impl IntoIterator<Item = TokenAmount>) -> Vec<TokenAmount> {
    let mut amounts: Vec<_> = amounts.into_iter().filter(|it| it.units > 0).collect();
    amounts.sort_by_key(|it| it.token.mint);
    let sum = |same: &[TokenAmount]| {
        same[0].token.units(same.iter().fold(0, |sum, it| it.units.saturating_add(sum)))
    };
    amounts.chunk_by(|a, b| a.token == b.token).map(sum).collect()
}
