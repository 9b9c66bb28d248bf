//! Channels of the agent's that the ledger does not know, as after a reset.
//!
//! Their refunds stay in the agent's account. Nothing says which vault they came from, and another
//! machine's ledger may be counting on them.

use std::{collections::HashSet, fmt};

use fuin_session::{Error, Result};
use fuin_x402::channel::{Channel, State};
use schemars::JsonSchema;
use serde::Serialize;

use crate::recovery::{Payer, in_passing};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UnrecordedChannel {
    pub channel: String,
    /// The key that opened it, and gets the refund.
    pub payer: String,
    /// With its token.
    pub deposit: String,
    /// How long the seller has to take its part, from when closing began.
    pub grace_seconds: u32,
    /// What the seller did not take, once that is back.
    pub refund: Option<String>,
}

impl Payer {
    pub fn unrecorded_channels(&self) -> Result<Vec<Channel>> {
        let session = &self.ledger.session;
        // The chain is read first, because a channel is recorded before it opens.
        let mut found = Channel::all_of(&*session.chain()?, &session.agent()?.address())?;
        if !found.is_empty() {
            let known: HashSet<_> =
                self.ledger.all_channels()?.iter().map(|it| it.channel.address()).collect();
            found.retain(|channel| !known.contains(&channel.address()));
        }
        Ok(found)
    }

    /// Takes it as far towards its end as its grace period allows. `None` if it had no refund to take.
    pub fn close_unrecorded(&self, mut channel: Channel) -> Result<Option<UnrecordedChannel>> {
        let (session, address) = (&self.ledger.session, channel.address());
        let (chain, token) = (session.chain()?, session.client()?.token(channel.mint)?);
        let (deposit, mut refund, mut last) = (token.units(channel.deposit), None, None);
        let explained = |cause: Error| Error {
            message: format!("Channel {address} still holds up to {deposit}. {}", cause.message),
            ..cause
        };
        while let Some(state) = channel.stored_state(&*chain)?.filter(|&it| Some(it) != last) {
            last = Some(state);
            if !channel.holds_refund(state) {
                in_passing(self.free_rent(&mut channel, state));
            } else if let Err(cause) = self.step(&channel, state) {
                // A seller that settles at the same moment makes a step fail.
                if channel.stored_state(&*chain)? == last {
                    return Err(explained(cause));
                }
            } else if let State::Sealed { settled, .. } = state {
                refund = Some(token.units(channel.deposit - settled).to_string());
            }
        }
        let is_news = refund.is_some() || last.is_some_and(|state| channel.holds_refund(state));
        Ok(is_news.then(|| UnrecordedChannel {
            channel: address.to_string(),
            payer: channel.payer.to_string(),
            deposit: deposit.to_string(),
            grace_seconds: channel.grace_secs,
            refund,
        }))
    }

    fn free_rent(&self, channel: &mut Channel, state: State) -> Result<bool> {
        if channel.rent_payer == channel.payer && matches!(state, State::Sealed { .. }) {
            channel.read_shares(&*self.ledger.session.chain()?)?;
        }
        self.step(channel, state)
    }
}

impl fmt::Display for UnrecordedChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { channel, payer, deposit, grace_seconds, refund } = self;
        write!(f, "This home has no record of channel {channel}, ")?;
        match refund {
            Some(refund) => {
                write!(f, "and has closed it. Its refund of {refund} is with the agent.")
            }
            None => write!(
                f,
                "and is closing it. The seller has up to {} minutes to take its part of {deposit}, \
                 and the rest goes to the agent.",
                grace_seconds.div_ceil(60)
            ),
        }?;
        write!(f, " Once that key is retired, `fuin vault sweep {payer}` moves it into the vault.")
    }
}
