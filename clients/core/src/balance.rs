//! What an address holds.

use std::{collections::BTreeMap, fmt};

use fuin_sdk::{Pubkey, Token, TokenAmount, Usd, VaultView, token::TokenAccount};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::unit::Unit;
use fuin_session::{Result, Session, amounts::dollars, text::given};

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
    /// For an asset that the vault prices.
    pub usd: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Balances {
    pub address: String,
    /// The asset that was asked for, in whole tokens.
    pub amount: Option<String>,
    pub balances: Vec<Balance>,
    /// For a vault, the worth of those that have a price.
    pub total_usd: Option<String>,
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
    let held = match (asset, &vault) {
        (Some(token), Some(vault)) if token.is_sol() => vec![vault.balance(token)],
        (Some(token), _) => vec![one(session, address, token)?],
        (None, _) => all(session, address, vault.as_ref())?,
    };
    let worth = |tokens: &TokenAmount| vault.as_ref()?.worth(*tokens);
    let total = held.iter().filter_map(worth).fold(0, |sum: u64, usd| sum.saturating_add(usd.0));
    Ok(Balances {
        address: address.to_string(),
        amount: asset.map(|_| held[0].number()),
        balances: held.iter().map(|tokens| Balance::new(*tokens, worth(tokens))).collect(),
        total_usd: vault.is_some().then(|| dollars(Usd(total))),
    })
}

/// SOL, a vault's listed assets, and whatever else the address has some of.
pub(crate) fn all(
    session: &Session,
    owner: Pubkey,
    vault: Option<&VaultView>,
) -> Result<Vec<TokenAmount>> {
    let client = session.client()?;
    let mut held: Vec<TokenAmount> = match vault {
        Some(vault) => vault.holdings().iter().map(|holding| holding.tokens).collect(),
        None => vec![client.balance(&owner, Token::SOL)?],
    };
    let mut others = BTreeMap::new();
    for (_, tokens) in client.token_accounts(&owner)? {
        let counted =
            vault.is_some_and(|it| tokens.token.is_sol() || it.asset(&tokens.token.mint).is_some());
        if tokens.units > 0 && !counted {
            let sum = if tokens.token.is_sol() {
                &mut held[0]
            } else {
                others.entry(tokens.token.mint).or_insert(tokens.token.units(0))
            };
            sum.units = sum.units.saturating_add(tokens.units);
        }
    }
    let (known, unknown): (Vec<_>, Vec<_>) =
        others.into_values().partition(|it| fuin_sdk::presets::by_mint(&it.token.mint).is_some());
    let limit = if session.is_confined() { MAX_UNKNOWN_TOKENS } else { usize::MAX };
    held.extend(known.into_iter().chain(unknown.into_iter().take(limit)));
    Ok(held)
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
    pub fn new(tokens: TokenAmount, usd: Option<Usd>) -> Self {
        Self {
            asset: tokens.token.symbol(),
            mint: tokens.token.mint.to_string(),
            amount: tokens.number(),
            base_units: tokens.units.to_string(),
            usd: usd.map(dollars),
        }
    }
}

impl fmt::Display for Balance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.amount, self.asset)?;
        self.usd.iter().try_for_each(|usd| write!(f, " ({})", Unit::label(usd, "USD")))
    }
}

impl fmt::Display for Balances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: Vec<_> = self.balances.iter().map(Balance::to_string).collect();
        write!(f, "{} holds {}.", self.address, held.join(", "))
    }
}
