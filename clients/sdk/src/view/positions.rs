//! What an intent that trades holds, and how it has done.

use fuin::policy::{position_value, profit};
use fuin::state::{NO_HOME, Position};

use super::{IntentView, VaultView};
use crate::{Token, TokenAmount};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PositionView {
    pub held: TokenAmount,
    /// In the tree's unit, at the oracle's price. `None` without a usable price.
    pub value: Option<u64>,
}

impl VaultView {
    /// What `intent` bought and has not sold. The vault holds it with all its other tokens.
    pub fn positions(&self, intent: &IntentView) -> Vec<PositionView> {
        let view = |position: &Position| {
            Some(PositionView {
                held: Token::from(self.asset(&position.asset)?).units(position.units),
                value: position_value(position, &self.state, intent.state.unit, self).ok(),
            })
        };
        intent.state.positions().filter_map(view).collect()
    }

    /// The value of its positions less what it was charged for them, in the tree's unit. `None` if
    /// one has no usable price.
    pub fn profit(&self, intent: &IntentView) -> Option<i128> {
        profit(&intent.state, &self.state, self).ok()
    }

    /// What it may sell into past its loss limit: an asset with a fixed price if it can use one, or
    /// else what its first trade sold.
    pub fn home(&self, intent: &IntentView) -> Option<Token> {
        let row = intent.state.extras()?.home;
        (row != NO_HOME).then(|| self.state.asset(row).into())
    }
}
