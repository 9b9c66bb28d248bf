//! Basket funds. Arguments and replies keep the names that DFM's users know, so in them `vault` is a
//! basket, and `user` is whoever owns the shares: a wallet, or a Fuin vault.

mod amounts;
mod auction;
mod batch;
mod cancel;
mod change;
mod crank;
mod describe;
mod driver;
mod factory;
mod failures;
mod holder;
mod keeper;
mod launch;
mod loosen;
mod manage;
mod owner;
mod rebalance;
mod status;
mod trade;

pub use auction::{Auction, AuctionArgs, BidArgs, Bought, auction, buy_auction};
pub use cancel::{CancelArgs, Cancelled, cancel};
pub use change::{Changed, Managed};
pub use describe::{Basket, BasketArgs, Baskets, ListArgs, get, list};
pub use driver::{DepositArgs, RedeemArgs, ZapArgs, ZapOptions, Zapped, deposit, finish, redeem};
pub use factory::{
    FactoryArgs, RegisterArgs, Registry, add_sample_tokens, init_factory, register, registry,
    update_factory,
};
pub use fuin_core::basket::find as basket;
pub use fuin_sdk::text::percent;
use fuin_sdk::{
    Instruction, Plan, Pubkey, TokenAmount,
    dtf::{BasketView, FactoryView},
};
pub use holder::{Portfolio, PortfolioArgs, Whoami, WhoamiArgs, portfolio, whoami};
pub use keeper::{Round, RoundArgs, keep};
pub use launch::{Allocation, LaunchArgs, Launched, launch};
pub use loosen::{LoosenArgs, Loosened, loosen};
pub use manage::{
    AdminArgs, AssetsArgs, FeeArgs, accept_admin, assets_question, collect_fees, transfer_admin,
    transfer_question, update_assets, update_fee,
};
pub use rebalance::{GuardArgs, RebalanceArgs, Rebalanced, init_rebalancer, rebalance};
pub use status::{Status, StatusArgs, status};

use fuin_core::swap::Quantity;
use fuin_session::{Code, Error, Result, Session, Writes};

/// As [`basket`], for a call that moves money or power. A stranger's basket can bear any symbol, so
/// off the sandbox only an address will do.
fn trusted_basket(session: &Session, text: &str) -> Result<BasketView> {
    let found = basket(session, text)?;
    if session.capabilities().trusted_names || text.trim().parse::<Pubkey>().is_ok() {
        return Ok(found);
    }
    let message = format!(
        "Anyone can launch a basket called {}. Check that {} is the one you mean, and give that address.",
        found.state.symbol, found.address
    );
    Err(Error::new(Code::AmbiguousBasket, message))
}

/// The agent's own address, for what no vault's limits bind.
fn own_key(session: &Session) -> Result<Pubkey> {
    session.require_writes(Writes::All)?;
    Ok(session.agent()?.address())
}

fn send(session: &Session, instructions: impl IntoIterator<Item = Instruction>) -> Result<String> {
    Ok(session.as_agent(&Plan::new(session.agent()?.address(), instructions))?.to_string())
}

fn quantity(factory: &FactoryView, tokens: TokenAmount) -> Quantity {
    Quantity { symbol: factory.symbol(&tokens.token.mint), ..tokens.into() }
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
