//! The unit in which a tree of intents counts.

use fuin_sdk::{IntentView, Limit, Token, TokenAmount, Tree, Usd, VaultView};
use fuin_session::{Dollars, Money};

/// What a tree counts in: one token, or else dollars.
#[derive(Clone, Copy, Debug)]
pub struct Unit(Option<Token>);

impl Unit {
    pub fn of(vault: &VaultView, intent: &IntentView) -> Self {
        Self::numbered(vault, intent.state.unit)
    }

    /// From the unit as an intent stores it.
    pub fn numbered(vault: &VaultView, unit: u8) -> Self {
        Self(vault.unit_token(unit))
    }

    /// For a spend whose intent has been closed. A tree that counts in a token charges exactly the
    /// amount, so any other charge was in dollars. Where the two are equal, so is the token's worth.
    pub fn inferred(spent: TokenAmount, charged: u64) -> Self {
        Self(Some(spent.token).filter(|_| charged == spent.units))
    }

    pub fn name(self) -> String {
        self.0.map_or(Money::USD.into(), |token| token.symbol())
    }

    pub fn money(self, value: u64) -> Money {
        self.0.map_or(Money::Usd(Usd(value)), |token| Money::Token(token.units(value)))
    }

    /// A budget or cap, or what is left of one.
    pub fn limit(self, value: u64) -> Limit<Money> {
        Limit::new(value).map(|value| self.money(value))
    }
}

/// The most that a vault's agents could still spend. `None` if a budget's token has no price.
pub type Exposure = Option<Limit<Dollars>>;

pub(crate) fn exposure(vault: &VaultView, tree: &Tree) -> Exposure {
    tree.exposure(vault).map(|most| most.map(Dollars))
}

pub(crate) fn exposure_in_words(exposure: Exposure, is_frozen: bool) -> String {
    let agents_can = match is_frozen {
        true => "Agents can spend nothing while the vault is frozen. Unfrozen, they could spend",
        false => "Agents can still spend",
    };
    match exposure {
        Some(Limit::Of(most)) => format!("{agents_can} at most {most}."),
        Some(Limit::Unlimited) => format!("{agents_can} without limit."),
        None => format!("{agents_can} a sum with no dollar value: a budget's token has no price."),
    }
}
