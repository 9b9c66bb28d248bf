//! What a vault holds and what that is worth. Every total of a vault comes from here.

use fuin_sdk::{Client, Holding, Pubkey, Rounding, Token, TokenAmount, VaultView, presets};
use fuin_session::{Dollars, Result, Session};

#[derive(Clone, Debug)]
pub struct Holdings {
    /// SOL and each listed asset, at the vault's own prices.
    pub assets: Vec<Holding>,
    /// Shares of any basket, listed or not, at mid prices and before the exit fee.
    pub shares: Vec<Shares>,
    /// What its unfinished basket deposits and redemptions hold, which cancelling them would return.
    pub escrowed: Vec<Escrowed>,
    /// Any other token, which the vault has no price for.
    pub unlisted: Vec<TokenAmount>,
}

#[derive(Clone, Debug)]
pub struct Shares {
    pub basket: Pubkey,
    /// Its creator's own words.
    pub symbol: String,
    pub holding: Holding,
}

#[derive(Clone, Debug)]
pub struct Escrowed {
    pub basket: Pubkey,
    pub holding: Holding,
}

impl Holdings {
    pub fn of(session: &Session, vault: &VaultView) -> Result<Self> {
        let client = session.client()?;
        let accounts = client.token_accounts(&vault.address)?.into_iter().map(|(_, tokens)| tokens);
        let others: Vec<_> = accounts
            .filter(|it| !it.token.is_sol() && vault.asset(&it.token.mint).is_none())
            .collect();
        // Entering a basket opens an account for its shares, which outlasts the basket's listing.
        let may_have_escrows = !vault.state.baskets().is_empty()
            || others.iter().any(|it| presets::by_mint(&it.token.mint).is_none());
        let escrowed = if may_have_escrows { escrowed(&client, vault)? } else { Vec::new() };
        let others = merged(others);
        let (shares, unlisted) = split_shares(&client, others)?;
        Ok(Self { assets: vault.holdings(), shares, escrowed, unlisted })
    }

    /// The assets, the shares, and then what is in escrow.
    pub fn counted(&self) -> impl Iterator<Item = &Holding> {
        let shares = self.shares.iter().map(|it| &it.holding);
        self.assets.iter().chain(shares).chain(self.escrowed.iter().map(|it| &it.holding))
    }

    pub fn total(&self) -> Dollars {
        total(self.counted())
    }
}

/// Anyone can give a basket any symbol, so "shares" keeps one from passing for a token.
pub fn shares_name(symbol: &str) -> String {
    format!("{symbol} shares")
}

/// Those of `held` that are a basket's shares, and the rest.
pub fn split_shares(
    client: &Client,
    held: Vec<TokenAmount>,
) -> Result<(Vec<Shares>, Vec<TokenAmount>)> {
    let may_be_shares = held.iter().any(|it| presets::by_mint(&it.token.mint).is_none());
    let baskets = match may_be_shares.then(|| client.baskets()) {
        None | Some(Err(fuin_sdk::Error::NotFound(_))) => Vec::new(),
        Some(baskets) => baskets?,
    };
    let (mut shares, mut others) = (Vec::new(), Vec::new());
    for tokens in held {
        match baskets.iter().find(|basket| basket.state.share_mint == tokens.token.mint) {
            Some(basket) => shares.push(Shares {
                basket: basket.address,
                symbol: basket.state.symbol.clone(),
                holding: Holding { tokens, usd: basket.value(tokens.units) },
            }),
            None => others.push(tokens),
        }
    }
    Ok((shares, others))
}

/// A wallet's shares and its other tokens. An endpoint that serves no scans leaves shares unnamed.
pub fn wallet_with_shares(
    client: &Client,
    owner: Pubkey,
) -> Result<(Vec<Shares>, Vec<TokenAmount>)> {
    let held = in_wallet(client, owner)?;
    Ok(split_shares(client, held.clone()).unwrap_or((Vec::new(), held)))
}

/// At the vault's own prices, or else at the basket program's.
fn escrowed(client: &Client, vault: &VaultView) -> Result<Vec<Escrowed>> {
    let mut all = Vec::new();
    for zap in client.zaps(Some(&vault.address))? {
        let basket = client.basket(zap.state.basket)?;
        for tokens in zap.holdings(&basket)?.into_iter().filter(|tokens| tokens.units > 0) {
            let usd = vault.worth(tokens).or_else(|| {
                let price = basket.factory.price(&tokens.token.mint).ok()?;
                price.value(tokens.units, Rounding::Down).ok()
            });
            all.push(Escrowed { basket: basket.address, holding: Holding { tokens, usd } });
        }
    }
    Ok(all)
}

/// SOL first, wrapped or not, and then whatever else a wallet has some of.
pub fn in_wallet(client: &Client, owner: Pubkey) -> Result<Vec<TokenAmount>> {
    let accounts = client.token_accounts(&owner)?.into_iter().map(|(_, tokens)| tokens);
    let held = merged(accounts.chain([client.balance(&owner, Token::SOL)?]));
    let (sol, others): (Vec<_>, Vec<_>) = held.into_iter().partition(|it| it.token.is_sol());
    let sol = sol.first().copied().unwrap_or(Token::SOL.units(0));
    Ok([sol].into_iter().chain(others).collect())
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
