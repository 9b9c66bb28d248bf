//! Everything that an address holds.

use std::fmt;

use fuin_sdk::{Holding, amount::format_usd, presets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounded;
use crate::{
    holdings::{self, Holdings},
    swap::Quantity,
};
use fuin_session::{Result, Session, text::given};

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct BalancesArgs {
    /// Any wallet or vault. By default, the vault that this agent spends from.
    pub address: Option<String>,
    /// The most tokens to list, up to 500. By default 50.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Balances {
    pub address: String,
    /// SOL with wrapped SOL, then well-known tokens, then the rest. A vault's rent is left out.
    pub balances: Vec<Balance>,
    /// How many more tokens it holds.
    pub more: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Balance {
    #[serde(flatten)]
    pub quantity: Quantity,
    /// For a vault's listed assets, at its own prices, and for basket shares.
    pub usd: Option<String>,
}

pub fn balances(session: &Session, args: BalancesArgs) -> Result<Balances> {
    let limit = bounded(args.limit, 50, 500)?;
    let address = match given(args.address.as_deref()) {
        Some(text) => session.address(text)?,
        None => session.vault()?.address,
    };
    let client = session.client()?;
    let unpriced = |tokens| Holding { tokens, usd: None };
    let (shares, mut held): (_, Vec<_>) = match client.vault(address) {
        Err(fuin_sdk::Error::NotFound(_)) => {
            let (shares, tokens) = holdings::wallet_with_shares(&client, address)?;
            (shares, tokens.into_iter().map(unpriced).collect())
        }
        vault => {
            let Holdings { assets, shares, escrowed: _, unlisted } =
                Holdings::of(session, &vault?)?;
            (shares, assets.into_iter().chain(unlisted.into_iter().map(unpriced)).collect())
        }
    };
    held.extend(shares.iter().map(|shares| shares.holding));
    held.retain(|Holding { tokens, .. }| tokens.units > 0 || tokens.token.is_sol());
    held.sort_by_cached_key(|Holding { tokens, .. }| {
        let preset = presets::by_mint(&tokens.token.mint);
        let rank = presets::ALL.iter().position(|it| Some(it) == preset);
        (rank.unwrap_or(usize::MAX), tokens.token.mint)
    });
    let balance = |it: &Holding| {
        let mut quantity = Quantity::from(it.tokens);
        if let Some(shares) = shares.iter().find(|shares| shares.holding.tokens == it.tokens) {
            quantity.symbol = holdings::shares_name(&shares.symbol);
        }
        Balance { quantity, usd: it.usd.map(format_usd) }
    };
    Ok(Balances {
        address: address.to_string(),
        balances: held.iter().take(limit).map(balance).collect(),
        more: held.len().saturating_sub(limit),
    })
}

impl fmt::Display for Balances {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: Vec<_> = self.balances.iter().map(|it| it.quantity.to_string()).collect();
        write!(f, "{} holds {}", self.address, held.join(", "))?;
        if self.more > 0 { write!(f, ", and {} more.", self.more) } else { write!(f, ".") }
    }
}
