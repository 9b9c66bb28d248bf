//! What an intent with `trade` holds and has lost, summed from its past trades. Only trees that
//! count in dollars trade in the model.

use fuin::state::CAN_TRADE;

use super::action::{ASSETS, Act, Action, USDC_ROW, whole};
use super::state::{Id, Model};

/// An action, split into the intent's own position and what it takes from the vault's other holdings.
#[derive(Clone, Copy, Debug)]
pub struct Priced {
    pub is_trade: bool,
    /// In base units.
    pub own: u64,
    pub taken: u64,
    /// What `taken` is charged.
    pub value: u64,
    /// Of both parts.
    pub worth: u64,
    /// Whether it only sells a position into what the intent started from.
    pub unwinds: bool,
}

impl Model {
    pub fn price(&self, id: Id, Action { asset, amount, act }: Action) -> Priced {
        let intent = &self.intents[id];
        let bought = match act {
            Act::Swap { output, .. } if intent.terms.permissions & CAN_TRADE != 0 => Some(output),
            _ => None,
        };
        let own = if bought.is_some() { self.position(id, asset).min(amount) } else { 0 };
        let (taken, home) = (amount - own, self.home(id));
        let value = self.value(id, asset, taken);
        let (worth, unwinds) = (value + self.mid_value(asset, own), taken == 0 && bought == home);
        Priced { is_trade: bought.is_some(), own, taken, value, worth, unwinds }
    }

    pub fn home(&self, id: Id) -> Option<usize> {
        self.intents[id].trades.first().map(|trade| trade.home)
    }

    pub fn position(&self, id: Id, asset: usize) -> u64 {
        let trades = || self.intents[id].trades.iter();
        let bought: u64 = trades().filter(|it| it.bought == asset).map(|it| it.received).sum();
        bought - trades().filter(|it| it.sold == asset).map(|it| it.own).sum::<u64>()
    }

    /// What its trades were charged, less its positions at oracle prices, had it lost `more` too.
    pub fn loss(&self, id: Id, more: u64) -> u64 {
        let charged: u64 = self.intents[id].trades.iter().map(|trade| trade.charged).sum();
        let held = (0..ASSETS.len()).map(|asset| self.mid_value(asset, self.position(id, asset)));
        (charged + more).saturating_sub(held.sum())
    }

    /// What others know of its loss, as they read none of its prices: that after its last trade.
    pub fn booked_loss(&self, id: Id) -> u64 {
        self.intents[id].trades.last().map_or(0, |trade| trade.booked_loss)
    }

    pub fn subtree_loss(&self, id: Id) -> u64 {
        self.booked_loss(id) + self.children(id).map(|child| self.subtree_loss(child)).sum::<u64>()
    }

    pub fn loss_handed_down(&self, id: Id) -> u64 {
        self.children(id).map(|child| self.intents[child].loss_share).sum()
    }

    /// The part of its loss limit that it can still hand down.
    pub fn loss_left(&self, id: Id) -> u64 {
        let used = self.loss_handed_down(id) + self.booked_loss(id);
        self.intents[id].terms.max_loss.saturating_sub(used)
    }

    /// The assets whose feeds it takes to value its positions.
    pub fn priced_positions(&self, id: Id) -> impl Iterator<Item = usize> {
        (0..ASSETS.len()).filter(move |&asset| asset != USDC_ROW && self.position(id, asset) > 0)
    }

    fn mid_value(&self, asset: usize, units: u64) -> u64 {
        match asset {
            USDC_ROW => units,
            _ => (u128::from(units) * u128::from(self.prices[asset].mid) / whole(asset)) as u64,
        }
    }
}
