//! The test's own prices, and its record of outcomes.

use std::collections::BTreeMap;

use fuin_sdk::dtf::BasketView;
use fuin_sdk::{Amount, Token, TokenAmount, Usd};
use fuin_tests::dice::Dice;
use fuin_tests::world::*;

pub const TOKENS: [Token; 3] = [ETH, JUP, USDC];
const FIRST_PRICES: [u64; 3] = [2_000_000_000, 500_000, 1_000_000];

/// Micro-dollars for one whole token of each of [`TOKENS`].
#[derive(Clone, Copy)]
pub struct Market([u64; 3]);

impl Default for Market {
    fn default() -> Self {
        Self(FIRST_PRICES)
    }
}

impl Market {
    pub fn drift(&mut self, world: &World, dice: &mut Dice) {
        let row = dice.index(2);
        self.0[row] = FIRST_PRICES[row] * dice.within(970..1_030) / 1_000;
        self.publish(world, TOKENS[row]);
    }

    pub fn publish(&self, world: &World, token: Token) {
        world.set_price(token, Amount::Usd(Usd(self.price(token))));
    }

    /// In micro-dollars.
    pub fn value(&self, TokenAmount { token, units }: TokenAmount) -> u64 {
        (u128::from(units) * u128::from(self.price(token)) / whole(token)) as u64
    }

    pub fn buy(&self, token: Token, value: u64) -> TokenAmount {
        token.units((u128::from(value) * whole(token) / u128::from(self.price(token))) as u64)
    }

    pub fn nav(&self, basket: &BasketView) -> u64 {
        TOKENS.iter().map(|token| self.value(token.units(basket.holding(&token.mint)))).sum()
    }

    fn price(&self, token: Token) -> u64 {
        self.0[TOKENS.iter().position(|&it| it == token).unwrap()]
    }
}

fn whole(token: Token) -> u128 {
    10u128.pow(token.decimals.into())
}

/// How often each kind of step had each outcome.
#[derive(Debug, Default)]
pub struct Seen(BTreeMap<String, u32>);

impl Seen {
    /// Returns whether it landed. If not, its error must be one of `refusals`.
    #[track_caller]
    pub fn landed(&mut self, kind: &str, outcome: Outcome, refusals: &str) -> bool {
        let name = outcome.name();
        assert!(name == "ok" || refusals.split(' ').any(|it| it == name), "{kind}: {outcome:#?}");
        self.count(&format!("{kind}:{name}"));
        outcome.result.is_ok()
    }

    pub fn count(&mut self, name: &str) {
        *self.0.entry(name.into()).or_default() += 1;
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}
