//! Where an intent that trades stands against its loss limit, and those above it.

use fuin_sdk::{IntentContext, program::policy::Trade};
use fuin_session::{Error, Result};

use crate::swap::sellable_positions;

/// In the tree's unit.
#[derive(Clone, Copy, Debug)]
pub struct Loss {
    /// At oracle prices. Zero if it has gained.
    own: u64,
    /// What is neither lost nor handed down of its own limit.
    room: u64,
    is_stopped_from_above: bool,
}

impl Loss {
    /// `None` before its first trade, and while a position has no price. The program counts a missing
    /// price as the worst loss, which allows a sale and is no reason for one.
    pub fn of(context: &IntentContext) -> Option<Self> {
        let (vault, intent) = (&context.vault, context.intent());
        let (extras, _) = intent.state.extras().zip(vault.home(intent))?;
        let own = (-vault.profit(intent)?).clamp(0, u64::MAX.into()) as u64;
        let recorded = [extras.loss; 2];
        let trade = Trade { own: 0, taken: 0, unwinds: false, loss: own, recorded };
        let is_stopped_from_above = context.levels().skip(1).any(|(distance, level)| {
            level.state.extras().is_some_and(|it| trade.loss_counted(it, distance) >= it.max_loss)
        });
        let room = extras.max_loss.saturating_sub(trade.loss_counted(extras, 0));
        Some(Self { own, room, is_stopped_from_above })
    }

    /// Whether it may now do nothing but sell.
    pub fn is_at_limit(self) -> bool {
        self.room == 0 || self.is_stopped_from_above
    }

    /// One that has handed down its whole limit is at it before it has lost anything.
    pub fn calls_for_sale(self) -> bool {
        self.is_stopped_from_above || (self.room == 0 && self.own > 0)
    }
}

/// The program counts only the loss at the parent's last trade, so it would allow a child whose limit
/// makes a runner sell all that the parent holds.
pub(super) fn require_room_for(parent: &IntentContext, max_loss: u64) -> Result<()> {
    let stopped = |it: &Loss| it.own > 0 && (1..=max_loss).contains(&it.room);
    match Loss::of(parent).filter(stopped).filter(|_| !sellable_positions(parent).is_empty()) {
        None => Ok(()),
        Some(Loss { own, room, .. }) => Err(Error::invalid(format!(
            "{} has lost {} at today's prices, so handing down {} would put it at its own loss \
             limit, where its positions are sold. Hand down less than {}, or sell them first.",
            parent.intent(),
            parent.show(own),
            parent.show(max_loss),
            parent.show(room)
        ))),
    }
}
