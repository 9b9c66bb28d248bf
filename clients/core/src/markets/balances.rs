//! Everything that an address holds.

use std::{collections::BTreeMap, fmt};

use fuin_sdk::{Pubkey, Token, TokenAmount, amount::format_usd, presets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounded;
use crate::swap::Quantity;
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
    /// For a vault's listed assets, at its own prices.
    pub usd: Option<String>,
}

pub fn balances(session: &Session, args: BalancesArgs) -> Result<Balances> {
    let limit = bounded(args.limit, 50, 500)?;
    let address = match given(args.address.as_deref()) {
        Some(text) => session.address(text)?,
        None => session.vault()?.address,
    };
    let client = session.client()?;
    let vault = match client.vault(address) {
        Err(fuin_sdk::Error::NotFound(_)) => None,
        found => Some(found?),
    };
    let lamports = match &vault {
        Some(vault) => Token::SOL.units(vault.spare_lamports()),
        None => client.balance(&address, Token::SOL)?,
    };

    let mut held = BTreeMap::<(usize, Pubkey), TokenAmount>::new();
    let tokens = client.token_accounts(&address)?.into_iter().map(|(_, amount)| amount);
    for amount in tokens.filter(|amount| amount.units > 0).chain([lamports]) {
        let mint = amount.token.mint;
        let rank = presets::ALL.iter().position(|it| Some(it) == presets::by_mint(&mint));
        let sum = held.entry((rank.unwrap_or(usize::MAX), mint)).or_insert(amount.token.units(0));
        sum.units = sum.units.saturating_add(amount.units);
    }
    let balance = |&amount: &TokenAmount| Balance {
        quantity: amount.into(),
        usd: vault.as_ref().and_then(|vault| vault.worth(amount)).map(format_usd),
    };
    Ok(Balances {
        address: address.to_string(),
        balances: held.values().take(limit).map(balance).collect(),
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
