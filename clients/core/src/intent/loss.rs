//! Where an intent that trades stands against its loss limit, and those above it.

use fuin_sdk::{
    IntentContext, IntentView, VaultView,
    program::{policy::Trade, state::CAN_TRADE},
};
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
    /// `None` if it may not trade, and while a position has no price. The program counts a missing
    /// price as the worst loss, which allows a sale and is no reason for one.
    pub fn of(context: &IntentContext) -> Option<Self> {
        Self::along(&context.vault, context.lineage.iter())
    }

    /// `lineage` is the intent, then its ancestors.
    pub(super) fn along<'a>(
        vault: &VaultView,
        mut lineage: impl Iterator<Item = &'a IntentView>,
    ) -> Option<Self> {
        let intent = lineage.next().filter(|it| it.state.limits.can(CAN_TRADE))?;
        let extras = intent.state.extras()?;
        let own = (-vault.profit(intent)?).clamp(0, u64::MAX.into()) as u64;
        let recorded = [extras.loss; 2];
        let trade = Trade { own: 0, taken: 0, unwinds: false, loss: own, recorded };
        let is_stopped_from_above = lineage.zip(1..).any(|(level, distance)| {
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

/// The program counts only the loss at the parent's last trade. So it would let a parent hand down
/// more of a limit that it has lost since, or so much that a runner sells all that it holds.
pub(super) fn require_room_for(parent: &IntentContext, added: u64) -> Result<()> {
    let Some(Loss { own, room, .. }) = Loss::of(parent).filter(|it| it.own > 0 && added > 0) else {
        return Ok(());
    };
    let lost = format!("{} has lost {} at today's prices", parent.intent(), parent.show(own));
    if room == 0 {
        return Err(Error::invalid(format!(
            "{lost} and is at its loss limit, so it has none of that to hand down."
        )));
    }
    if added >= room && !sellable_positions(parent).is_empty() {
        return Err(Error::invalid(format!(
            "{lost}, so handing down {} more would put it at its own loss limit, where its \
             positions are sold. Hand down less than {}, or sell them first.",
            parent.show(added),
            parent.show(room)
        )));
    }
    Ok(())
}
