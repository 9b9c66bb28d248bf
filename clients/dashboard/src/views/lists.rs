//! The baskets that agents may enter, and the keys that are banned.

use fuin_sdk::{Pubkey, Rounding, text::printable};
use fuin_session::Result;
use serde::{Serialize, de::IgnoredAny};

use crate::{money::dollars, visit::Visit};

const MAX_NAME_CHARS: usize = 64;

#[derive(Serialize)]
pub struct Lists {
    baskets: Vec<Basket>,
    banned: Vec<String>,
}

#[derive(Serialize)]
struct Basket {
    address: String,
    /// Its creator's own words.
    name: Option<String>,
    holds: Vec<String>,
    /// What the vault's shares of it are worth.
    value: Option<String>,
    listed: bool,
    /// A deposit or redemption is under way, with the vault's money in its escrow.
    in_escrow: bool,
}

pub fn lists(visit: &Visit, _: IgnoredAny) -> Result<Lists> {
    let (client, vault) = (visit.session.client()?, visit.session.vault()?);
    let escrows: Vec<_> = match client.zaps(Some(&vault.address)) {
        Err(fuin_sdk::Error::NotFound(_)) => Vec::new(),
        zaps => zaps?.iter().map(|zap| zap.state.basket).collect(),
    };
    let mut addresses = vault.state.baskets().to_vec();
    for basket in &escrows {
        if !addresses.contains(basket) {
            addresses.push(*basket);
        }
    }
    let basket = |address: Pubkey| {
        let found = match client.basket(address) {
            Err(fuin_sdk::Error::NotFound(_)) => None,
            found => Some(found?),
        };
        let mut basket = Basket {
            address: address.to_string(),
            name: None,
            holds: Vec::new(),
            value: None,
            listed: vault.state.baskets().contains(&address),
            in_escrow: escrows.contains(&address),
        };
        if let Some(found) = found {
            let (state, shares) = (&found.state, client.balance(&vault.address, found.share())?);
            let name = match state.name == state.symbol {
                true => state.name.clone(),
                false => format!("{} · {}", state.symbol, state.name),
            };
            basket.name = Some(printable(&name, MAX_NAME_CHARS));
            basket.holds = state.holdings.iter().map(|it| found.factory.symbol(&it.mint)).collect();
            let value = found.value(shares.units).filter(|_| shares.units > 0);
            basket.value = value.map(|usd| dollars(usd, Rounding::Down));
        }
        Ok(basket)
    };
    Ok(Lists {
        baskets: addresses.into_iter().map(basket).collect::<Result<_>>()?,
        banned: vault.state.banned().iter().map(Pubkey::to_string).collect(),
    })
}
