//! Basket funds. Arguments and replies keep the names that DFM's users know, so in them `vault` is a
//! basket, and `user` is whoever owns the shares: a wallet, or a Fuin vault.

mod crank;
mod describe;
mod driver;
mod factory;
mod failures;
mod holder;
mod keeper;
mod launch;
mod manage;
mod owner;
mod rebalance;
mod status;
mod steer;
mod trade;

pub use describe::{Basket, BasketArgs, Baskets, ListArgs, get, list};
pub use driver::{DepositArgs, RedeemArgs, ZapArgs, ZapOptions, Zapped, deposit, finish, redeem};
pub use factory::{
    FactoryArgs, RegisterArgs, Registry, add_sample_tokens, init_factory, register, registry,
    update_factory,
};
pub use fuin_sdk::text::percent;
use fuin_sdk::{
    Coins, Instruction, Plan, Pubkey,
    amount::parse_units,
    dtf::{BasketView, FactoryView},
};
pub use holder::{Portfolio, PortfolioArgs, Whoami, WhoamiArgs, portfolio, whoami};
pub use keeper::{Round, RoundArgs, keep};
pub use launch::{Allocation, LaunchArgs, Launched, launch};
pub use manage::{
    AdminArgs, AssetsArgs, Changed, FeeArgs, VaultArgs, accept_admin, assets_question,
    collect_fees, transfer_admin, transfer_question, update_assets, update_fee,
};
pub use rebalance::{GuardArgs, RebalanceArgs, Rebalanced, init_rebalancer, rebalance};
pub use status::{Status, StatusArgs, status};
pub use steer::{CancelArgs, Cancelled, LoosenArgs, Loosened, cancel, loosen, recall};

use crate::{Decimal, Error, Result, Session, Writes, swap::Quantity, text::quoted};

/// A basket by its address, or by a symbol that no other basket has.
pub fn basket(session: &Session, text: &str) -> Result<BasketView> {
    let client = session.client()?;
    if let Ok(address) = text.trim().parse() {
        return Ok(client.basket(address)?);
    }
    let mut named = client.baskets()?;
    named.retain(|basket| basket.state.symbol.eq_ignore_ascii_case(text.trim()));
    match named.len() {
        0 => Err(Error::new(
            "NotFound",
            format!("{} is no basket's address or symbol.", quoted(text)),
        )),
        1 => Ok(named.remove(0)),
        count => {
            let choices: Vec<_> = named.iter().take(10).map(|it| it.address.to_string()).collect();
            let message = format!(
                "{count} baskets are called {}, and anyone can launch another. Give an address: {}.",
                quoted(text),
                choices.join(", ")
            );
            Err(Error::new("AmbiguousBasket", message))
        }
    }
}

/// As [`basket`], for a call that moves money or power. A stranger's basket can bear any symbol, so
/// off the sandbox only an address will do.
fn trusted_basket(session: &Session, text: &str) -> Result<BasketView> {
    let found = basket(session, text)?;
    if session.is_sandbox() || text.trim().parse::<Pubkey>().is_ok() {
        return Ok(found);
    }
    let message = format!(
        "Anyone can launch a basket called {}. Check that {} is the one you mean, and give that address.",
        found.state.symbol, found.address
    );
    Err(Error::new("AmbiguousBasket", message))
}

/// The agent's own address, for what no vault's limits bind.
fn own_key(session: &Session) -> Result<Pubkey> {
    session.require_writes(Writes::All)?;
    Ok(session.agent()?.address())
}

fn send(session: &Session, instructions: impl IntoIterator<Item = Instruction>) -> Result<String> {
    Ok(session.as_agent(&Plan::new(session.agent()?.address(), instructions))?.to_string())
}

fn base_units(field: &str, amount: &Decimal) -> Result<u64> {
    parse_units(amount.as_str(), 0).map_err(|_| {
        let message = format!(
            "{} is not a whole number of base units. `{field}` is raw: 12 USDC is \"12000000\".",
            quoted(amount.as_str())
        );
        Error::new("InvalidAmount", message)
    })
}

fn quantity(factory: &FactoryView, coins: Coins) -> Quantity {
    Quantity { symbol: factory.symbol(&coins.token.mint), ..coins.into() }
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
