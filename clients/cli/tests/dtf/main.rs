//! Baskets through the binary: `fuin dtf`, and the `dtf` toolset.

mod books;
mod commands;
mod cycle;
mod managing;
mod recall;
mod resuming;
mod stalls;
mod vaults;

use fuin_sdk::Pubkey;
use fuin_session::{Home, Operator, Session, Writes};
use fuin_tests::{agent::Agent, cli::Cli};
use serde_json::Value;

/// A frozen sandbox in which `alice` has 1,000 USDC and has launched BLUE, half ETH and half JUP.
struct Market {
    fuin: Cli,
    basket: String,
}

impl Market {
    fn new() -> Self {
        let fuin = fuin_tests::cli!();
        let mut market = Self { fuin, basket: String::new() };
        market.fuin.json("init");
        market.fuin.json("key new alice");
        market.session("alice").sandbox().unwrap().freeze_clock().unwrap();
        market.fuin.json("sandbox fund alice 1000USDC");
        market.basket = market.fuin.field("dtf launch BLUE ETH=50% JUP=50% --key alice", "address");
        market
    }

    fn session(&self, key: &str) -> Session {
        let session = Operator::open(Home::at(self.fuin.home()), Some("sandbox")).unwrap();
        session.with_key(Some(key)).unwrap().with_writes(Writes::All)
    }

    fn server(&self, flags: &str) -> Agent {
        Agent::start(&self.fuin, &format!("--tools dtf {flags}"))
    }

    fn address(&self, key: &str) -> Pubkey {
        self.session("alice").address(key).unwrap()
    }

    /// Sets the basket's token account as the token's issuer could.
    fn set_frozen(&self, mint: Pubkey, frozen: bool) {
        let session = self.session("alice");
        let client = session.client().unwrap();
        let custody = client.token(mint).unwrap().account_of(&self.basket.parse().unwrap());
        let mut account = client.snapshot([custody]).unwrap().get(&custody).unwrap().clone();
        account.data[108] = if frozen { 2 } else { 1 };
        session.sandbox().unwrap().set_account(&custody, &account).unwrap();
    }

    /// In whole tokens.
    fn balance(&self, owner: &str, asset: &str) -> String {
        self.fuin.field(&format!("balance {owner} --asset {asset}"), "amount")
    }

    /// In base units.
    fn shares(&self, owner: &str) -> u64 {
        let client = self.session("alice").client().unwrap();
        let share = client.basket(self.basket.parse().unwrap()).unwrap().share();
        client.balance(&self.address(owner), share).unwrap().units
    }
}

fn units(value: &Value) -> u128 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}
