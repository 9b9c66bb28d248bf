//! What an address holds.

use std::fmt;

use fuin_sdk::{Holding, Pubkey, Token, TokenAmount, Usd, presets, token::TokenAccount};
use fuin_session::{Dollars, Result, Session, text::given};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::holdings::{self, Escrowed, Holdings, Shares};

/// Anyone can send an address any number of worthless tokens.
const MAX_UNKNOWN_TOKENS: usize = 50;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Args {
    /// Any wallet, vault or token account. By default the vault.
    pub address: Option<String>,
    /// One token, by symbol or mint. By default all.
    pub asset: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Balance {
    pub asset: String,
    pub mint: String,
    /// In whole tokens. A vault's SOL leaves out its rent.
    pub amount: String,
    pub base_units: String,
    /// For an asset that the vault prices, and for its basket shares.
    pub usd: Option<Dollars>,
    /// The basket, if these are its shares or are in its escrow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basket: Option<String>,
    #[serde(skip)]
    holding: Holding,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Balances {
    pub address: String,
    /// The asset that was asked for, in whole tokens.
    pub amount: Option<String>,
    pub balances: Vec<Balance>,
    /// For a vault, the worth of those that have a price.
    pub total_usd: Option<Dollars>,
}

pub fn of(session: &Session, args: Args) -> Result<Balances> {
    let client = session.client()?;
    let (address, vault) = match given(args.address.as_deref()) {
        None => session.vault().map(|vault| (vault.address, Some(vault)))?,
        Some(text) => {
            let address = session.address(text)?;
            match client.vault(address) {
                Err(fuin_sdk::Error::NotFound(_)) => (address, None),
                found => (address, Some(found?)),
            }
        }
    };
    let asset = given(args.asset.as_deref()).map(|asset| session.token(asset)).transpose()?;
    let mut total_usd = None;
    let balances = match (asset, &vault) {
        (Some(token), Some(vault)) if token.is_sol() || vault.asset(&token.mint).is_some() => {
            let tokens = vault.balance(token);
            vec![Balance::new(&Holding { tokens, usd: vault.worth(tokens) })]
        }
        (Some(token), Some(vault)) => {
            let Holdings { shares, unlisted, .. } = Holdings::of(session, vault)?;
            let held = (shares.iter().map(Balance::of_shares))
                .chain(unlisted.into_iter().map(Balance::unpriced))
                .find(|it| it.holding.tokens.token == token);
            vec![held.map_or_else(|| one(session, address, token).map(Balance::unpriced), Ok)?]
        }
        (Some(token), None) => vec![Balance::unpriced(one(session, address, token)?)],
        (None, Some(vault)) => {
            let holdings = Holdings::of(session, vault)?;
            total_usd = Some(holdings.total());
            in_vault(session, holdings)
        }
        (None, None) => {
            let (shares, tokens) = holdings::wallet_with_shares(&session.client()?, address)?;
            let tokens = bounded(session, tokens).map(Balance::unpriced);
            tokens.chain(bounded_shares(session, shares)).collect()
        }
    };
    Ok(Balances {
        address: address.to_string(),
        amount: asset.map(|_| balances[0].amount.clone()),
        total_usd: total_usd.or_else(|| vault.map(|_| holdings::total([&balances[0].holding]))),
        balances,
    })
}

fn in_vault(session: &Session, holdings: Holdings) -> Vec<Balance> {
    let Holdings { assets, shares, escrowed, unlisted } = holdings;
    (assets.iter().map(Balance::new))
        .chain(bounded_shares(session, shares))
        .chain(escrowed.iter().map(Balance::of_escrowed))
        .chain(bounded(session, unlisted).map(Balance::unpriced))
        .collect()
}

pub(crate) fn in_wallet(session: &Session, owner: Pubkey) -> Result<Vec<TokenAmount>> {
    Ok(bounded(session, holdings::in_wallet(&session.client()?, owner)?).collect())
}

/// Well-known tokens first, and for a model only so many of the rest.
fn bounded(session: &Session, held: Vec<TokenAmount>) -> impl Iterator<Item = TokenAmount> {
    let (known, unknown): (Vec<_>, Vec<_>) =
        held.into_iter().partition(|it| presets::by_mint(&it.token.mint).is_some());
    let limit = if session.is_confined() { MAX_UNKNOWN_TOKENS } else { usize::MAX };
    known.into_iter().chain(unknown.into_iter().take(limit))
}

fn bounded_shares(session: &Session, shares: Vec<Shares>) -> Vec<Balance> {
    most_valuable(session, shares, |it| it.holding.usd).iter().map(Balance::of_shares).collect()
}

/// Anyone can launch baskets and hand out their shares, so a model is shown only so many.
pub fn most_valuable<T>(
    session: &Session,
    mut shares: Vec<T>,
    worth: impl Fn(&T) -> Option<Usd>,
) -> Vec<T> {
    if session.is_confined() && shares.len() > MAX_UNKNOWN_TOKENS {
        shares.sort_by_key(|it| std::cmp::Reverse(worth(it)));
        shares.truncate(MAX_UNKNOWN_TOKENS);
    }
    shares
}

/// A token account's own balance, or else that of the address's associated account.
fn one(session: &Session, address: Pubkey, token: Token) -> Result<TokenAmount> {
    let client = session.client()?;
    let accounts = client.snapshot([address])?;
    match accounts.get(&address).and_then(|it| TokenAccount::parse(&it.owner, &it.data)) {
        Some(account) if *account.mint() == token.mint => Ok(token.units(account.amount())),
        _ => Ok(client.balance(&address, token)?),
    }
}

impl Balance {
    pub fn new(holding: &Holding) -> Self {
        let Holding { tokens, usd } = *holding;
        Self {
            asset: tokens.token.symbol(),
            mint: tokens.token.mint.to_string(),
            amount: tokens.number(),
            base_units: tokens.units.to_string(),
            usd: usd.map(Dollars),
            basket: None,
            holding: *holding,
        }
    }

    pub fn of_shares(Shares { basket, symbol, holding }: &Shares) -> Self {
        let (asset, basket) = (holdings::shares_name(symbol), Some(basket.to_string()));
        Self { asset, basket, ..Self::new(holding) }
    }

    pub fn of_escrowed(Escrowed { basket, holding }: &Escrowed) -> Self {
        let asset = format!("{} in escrow", holding.tokens.token.symbol());
        Self { asset, basket: Some(basket.to_string()), ..Self::new(holding) }
    }

    fn unpriced(tokens: TokenAmount) -> Self {
        Self::new(&Holding { tokens, usd: None })
    }
}

impl fmt::Display for Balance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.amount, self.asset)?;
        self.usd.iter().try_for_each(|usd| write!(f, " ({usd})"))
    }
}

impl fmt::Display for Balances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: Vec<_> = self.balances.iter().map(Balance::to_string).collect();
        write!(f, "{} holds {}.", self.address, held.join(", "))
    }
}
