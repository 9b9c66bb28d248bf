//! What an intent that trades holds, and how it has done.

use fuin::policy::{position_value, profit};
use fuin::state::{NO_HOME, Position};

use super::{IntentView, VaultView};
use crate::{Pubkey, Token, TokenAmount};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PositionView {
    pub held: Held,
    /// In the tree's unit, as the loss limit counts it: tokens at their oracle price, and shares at
    /// their cost. `None` without a usable price.
    pub value: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Tokens(TokenAmount),
    Shares { basket: Pubkey, shares: u64 },
}

impl VaultView {
    /// What `intent` bought and has not sold. The vault holds it with all its other tokens.
    pub fn positions(&self, intent: &IntentView) -> Vec<PositionView> {
        let view = |position: &Position| PositionView {
            held: match self.asset(&position.asset) {
                Some(asset) => Held::Tokens(Token::from(asset).units(position.units)),
                None => Held::Shares { basket: position.asset, shares: position.units },
            },
            value: position_value(position, &self.state, intent.state.unit, self).ok(),
        };
        intent.state.positions().map(view).collect()
    }

    /// The value of its positions less what it was charged for them, in the tree's unit. `None` if
    /// one has no usable price.
    pub fn profit(&self, intent: &IntentView) -> Option<i128> {
        profit(&intent.state, &self.state, self).ok()
    }

    /// What its first trade was paid with. Selling into that is allowed past the loss limit.
    pub fn home(&self, intent: &IntentView) -> Option<Token> {
        let row = intent.state.extras()?.home;
        (row != NO_HOME).then(|| self.state.asset(row).into())
    }
}
