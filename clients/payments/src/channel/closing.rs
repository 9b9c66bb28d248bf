//! Follows a channel until its refund and its rent are back.
//!
//! Each of these transactions fails if it is repeated, so none needs to be recorded first.

use fuin_sdk::Plan;
use fuin_session::Result;
use fuin_x402::{
    Payment,
    channel::{Channel, State},
};

use crate::{
    ledger::{ChannelEntry, ChannelStage, Entry, Stage},
    recovery::Payer,
};

impl Payer {
    /// Records a channel's end, if the seller has brought it about. Sends nothing.
    pub fn refresh_channel(&self, entry: &mut ChannelEntry) -> Result<State> {
        let state = entry.channel.state(&*self.ledger.session.chain()?, &entry.opening)?;
        let own_rent = entry.channel.rent_payer == entry.channel.payer;
        let stage = match state {
            State::Sealed { .. } if entry.channel.holds_refund(state) => return Ok(state),
            State::Sealed { settled, .. } | State::Distributed { settled, .. } if own_rent => {
                ChannelStage::Refunded { settled }
            }
            State::Sealed { settled, .. }
            | State::Distributed { settled, .. }
            | State::Gone { settled } => ChannelStage::Closed { settled },
            State::Unopened | State::Open | State::Closing { .. } => return Ok(state),
        };
        // What was settled is final, even if a node has since lost the channel's history.
        let stage = match (entry.settled(), stage) {
            (Some(settled), ChannelStage::Closed { .. }) => ChannelStage::Closed { settled },
            (Some(_), _) => return Ok(state),
            (None, stage) => stage,
        };
        let was_refunded = entry.settled().is_some();
        self.ledger.atomically(|| {
            let changed = self
                .ledger
                .try_change_channel(entry, |it| (it.stage, it.open_with) = (stage, None))?;
            let mut refunds = entry.by_draw().filter(|it| changed && !was_refunded && it.2 > 0);
            refunds.try_for_each(|(draw, _, refund)| self.ledger.put_back(draw, refund))
        })?;
        Ok(state)
    }

    /// A payment through a channel is decided by what the seller took when that closed. `total` is
    /// what its voucher brought the channel to.
    pub fn refresh_in_channel(
        &self,
        entry: &mut Entry,
        payment: Option<Payment>,
        total: Option<u64>,
    ) -> Result<()> {
        let Some((id, _)) = entry.channel else { return Ok(()) };
        let mut channel = self.ledger.channel(id)?;
        if channel.settled().is_none() {
            self.refresh_channel(&mut channel)?;
        }
        let Some(settled) = channel.settled() else { return Ok(()) };
        let decide = |entry: &mut Entry| {
            if settled >= total.unwrap_or(1) {
                entry.stage = Stage::Settled { payment, transaction: None };
                entry.charged = total.is_none().then_some(settled);
            } else {
                entry.stage = Stage::Closed;
            }
        };
        self.ledger.try_change(entry, decide).map(drop)
    }

    /// Takes a channel as far towards its end as its grace period allows.
    pub fn close_channel(&self, entry: &mut ChannelEntry) -> Result<()> {
        if matches!(entry.stage, ChannelStage::Opening | ChannelStage::Active) {
            self.ledger.try_change_channel(entry, |it| it.stage = ChannelStage::Retired)?;
        }
        let mut last = None;
        loop {
            let state = self.refresh_channel(entry)?;
            let is_ending =
                matches!(entry.stage, ChannelStage::Retired | ChannelStage::Refunded { .. });
            if last.replace(state) == Some(state)
                || !is_ending
                || !self.step(&entry.channel, state)?
            {
                return Ok(());
            }
        }
    }

    /// Sends the next transaction towards a channel's end. Returns false if none is due.
    pub(super) fn step(&self, channel: &Channel, state: State) -> Result<bool> {
        let session = &self.ledger.session;
        let Some(step) = channel.closing_step(state, session.chain()?.cluster()?) else {
            return Ok(false);
        };
        let plan = Plan::new(session.agent()?.address(), [step]);
        session.client()?.submit(&session.sign_as_agent(&plan)?)?;
        Ok(true)
    }
}
