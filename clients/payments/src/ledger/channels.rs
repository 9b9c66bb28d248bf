//! The payment channels that the agent has opened.

use fuin_sdk::Pubkey;
use fuin_session::Result;
use fuin_x402::{
    Payment,
    channel::{Channel, Opening},
};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Ledger, PaymentStatus, PaymentView, Price, Row, Share, row::Record};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChannelEntry {
    pub channel: Channel,
    pub opening: Opening,
    /// The credential that opens it. It may hold a URL's query or a bearer secret, so it goes once the
    /// channel has settled.
    pub open_with: Option<Payment>,
    pub intent: Pubkey,
    pub host: String,
    /// The deposit, and the seller that it is for.
    pub deposit: Price,
    /// The draws that filled it, each with its base units.
    pub sources: Vec<(i64, u64)>,
    /// The last of them, which a receipt names.
    pub draw: Share,
    /// The running total of the vouchers that have been signed, in base units.
    pub promised: u64,
    /// The highest total that the seller is known to have been handed.
    pub delivered: u64,
    /// How long it may lie unused before it is closed.
    pub idle_secs: i64,
    pub stage: ChannelStage,
    #[serde(skip)]
    pub row: Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum ChannelStage {
    /// The seller has not been seen to accept the opening.
    Opening,
    Active,
    /// It pays for no further call.
    Retired,
    /// The seller took `settled`, and the rest is back. The agent's rent is still in it.
    Refunded {
        settled: u64,
    },
    Closed {
        settled: u64,
    },
}

impl ChannelEntry {
    /// What the seller took in all, once that is final.
    pub fn settled(&self) -> Option<u64> {
        match self.stage {
            ChannelStage::Refunded { settled } | ChannelStage::Closed { settled } => Some(settled),
            _ => None,
        }
    }

    /// For each of its draws: the id, the base units that go to the seller, and the rest.
    pub fn by_draw(&self) -> impl Iterator<Item = (i64, u64, u64)> {
        let mut owed = self.settled().unwrap_or(self.promised);
        self.sources.iter().map(move |&(draw, units)| {
            let paid = owed.min(units);
            owed -= paid;
            (draw, paid, units - paid)
        })
    }

    /// The base units that are in it and promised to nobody.
    pub fn unpromised(&self) -> u64 {
        if self.settled().is_some() { 0 } else { self.channel.deposit - self.promised }
    }

    /// What is promised to nobody, if anything is.
    pub fn view(&self) -> Option<PaymentView> {
        let left = self.unpromised();
        let view =
            self.deposit.scaled(left).view(PaymentStatus::Pending, &self.channel.payer.to_string());
        let (draw, channel) = (self.draw.signature.clone(), self.channel.address().to_string());
        let view = PaymentView { draw: Some(draw), channel: Some(channel), ..view };
        (left > 0).then_some(view)
    }
}

impl Ledger {
    pub fn add_channel(&self, entry: &mut ChannelEntry) -> Result<()> {
        self.insert(entry, &[("owner", &self.owner)])
    }

    pub fn channel(&self, id: i64) -> Result<ChannelEntry> {
        self.by_id(id)
    }

    /// The owner's channels that hold money or rent. Oldest first.
    pub fn open_channels(&self) -> Result<Vec<ChannelEntry>> {
        self.select("owner = ?1 AND stage != 'closed' ORDER BY id", [&self.owner])
    }

    /// A few of those that have lain idle, at random so that one in a long grace period starves no other.
    pub fn some_idle_channels(&self) -> Result<Vec<ChannelEntry>> {
        let idle = "owner = ?1 AND stage != 'closed'
            AND touched_at + (channel ->> '$.idle_secs') < ?2 ORDER BY random() LIMIT 3";
        self.select(idle, params![self.owner, self.now()?])
    }

    pub fn all_channels(&self) -> Result<Vec<ChannelEntry>> {
        self.select("TRUE", [])
    }

    /// If someone else has changed it since it was read, this reads it again and returns false.
    pub fn try_change_channel(
        &self,
        entry: &mut ChannelEntry,
        change: impl FnOnce(&mut ChannelEntry),
    ) -> Result<bool> {
        let mut next = entry.clone();
        change(&mut next);
        self.try_replace(entry, next, &[])
    }
}

impl Record for ChannelEntry {
    const TABLE: &str = "channels";
    const JSON: &str = "channel";

    fn row(&mut self) -> &mut Row {
        &mut self.row
    }
}
