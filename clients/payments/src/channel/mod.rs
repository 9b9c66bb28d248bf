//! Paying through a channel: the deposit is a draw, and each voucher is recorded before it is sent.

mod closing;
mod deposit;
mod unrecorded;

use std::fs::File;

use fuin_io::files;
use fuin_sdk::Usd;
use fuin_session::{Code, Error, Result};
use fuin_x402::{
    Challenge, Payment,
    channel::{Bill, Kind, State},
};
use sha2::{Digest, Sha256};

pub use self::unrecorded::UnrecordedChannel;
use crate::{
    funding::still_allowed,
    ledger::{CallId, ChannelEntry, ChannelStage, Entry, Share, Stage, Trace},
    quote::{FromVault, Quote, Site},
    recovery::Payer,
};

/// Sellers close a session after five idle minutes, so an older one is not used again.
const REUSE_SECONDS: i64 = 240;
/// A channel on which the seller took a voucher this recently is taken to be open still.
const FRESH_SECONDS: i64 = 2;

impl Payer {
    /// A seller takes vouchers only in order, so calls to it take turns until their answers begin. Calls by
    /// `upto` do until their deposits are set aside.
    pub fn session_turn(&self, seller: &Site) -> Result<File> {
        let name = Sha256::digest(format!("{} {}", self.ledger.owner(), seller.host));
        let folder = self.ledger.session.folder().join("x402-sessions");
        Ok(files::lock(&folder.join(hex::encode(&name[..16])))?)
    }

    pub fn pay_through_channel(
        &self,
        call: &CallId,
        challenge: &Challenge,
        (quote, vault, bill): (&Quote, &FromVault, &Bill),
        max: Usd,
    ) -> Result<Entry> {
        let (mut channel, is_new) = match self.channel_in_use(quote, vault, bill)? {
            Some(channel) => (channel, false),
            None => (self.open_channel(challenge, (quote, vault, bill), max)?, true),
        };
        let (total, now) = (channel.promised + quote.price.units, self.ledger.now()?);
        let closed =
            || Error::new(Code::PaymentRejected, "The channel has just closed. Call again.");
        let opening = channel.open_with.clone().ok_or_else(closed)?;
        let payment = if bill.kind == Kind::UpTo {
            opening
        } else {
            let (key, opened_with) = (self.ledger.session.agent()?, opening.json());
            let payload =
                bill.call(&channel.channel, &opened_with["payload"], total, key.signer())?;
            challenge.payment(quote.offer, payload)
        };
        let trace = Trace::Channel { total: (bill.kind != Kind::UpTo).then_some(total) };
        let stage = Stage::Sent { payment, trace };
        let mut entry = Entry::new(quote.price.clone(), channel.channel.payer, stage);
        entry.draw = Some(Share { reused: !is_new || channel.draw.reused, ..channel.draw.clone() });
        self.ledger.atomically(|| {
            if is_new {
                self.record_channel(&mut channel)?;
            }
            entry.channel = Some((channel.row.id, channel.channel.address().to_string()));
            let promise = |it: &mut ChannelEntry| (it.promised, it.row.touched_at) = (total, now);
            if !self.ledger.try_change_channel(&mut channel, promise)? {
                return Err(closed());
            }
            self.ledger.add(call, &mut entry, self.settings.per_day)
        })?;
        Ok(entry)
    }

    /// The credential that must reach the seller before this payment's voucher can.
    pub fn opening_for(&self, entry: &Entry) -> Result<Option<Payment>> {
        let Some((id, _)) = entry.voucher() else { return Ok(None) };
        let channel = self.ledger.channel(id)?;
        Ok(channel.open_with.filter(|_| channel.stage == ChannelStage::Opening))
    }

    pub fn note_opened(&self, entry: &Entry) -> Result<()> {
        let Some((id, _)) = entry.voucher() else { return Ok(()) };
        let mut channel = self.ledger.channel(id)?;
        if channel.stage == ChannelStage::Opening {
            self.ledger.try_change_channel(&mut channel, |it| it.stage = ChannelStage::Active)?;
        }
        Ok(())
    }

    /// Records the seller's answer to a voucher.
    pub fn note_voucher(&self, entry: &mut Entry, accepted: bool) -> Result<()> {
        let Some((id, total)) = entry.voucher() else { return Ok(()) };
        let mut channel = self.ledger.channel(id)?;
        if total < channel.promised {
            // A later voucher has paid for this call too, whatever the seller says of this one.
            let stage = Stage::Settled { payment: entry.payment().cloned(), transaction: None };
            return self.ledger.try_change(entry, |entry| entry.stage = stage).map(drop);
        }
        let note = |it: &mut ChannelEntry| match it.stage {
            _ if accepted => it.delivered = total,
            ChannelStage::Active => it.stage = ChannelStage::Retired,
            _ => {}
        };
        // If this is lost, the channel is only kept for this call's retry.
        self.ledger.without_sync(|| self.ledger.try_change_channel(&mut channel, note).map(drop))
    }

    /// An open session with this seller that has room for the price, if the intent still allows it.
    ///
    /// One whose last voucher may never have arrived is left for that call's retry. A later voucher
    /// would pay for that call too, and make the seller refuse it.
    fn channel_in_use(
        &self,
        quote: &Quote,
        vault: &FromVault,
        bill: &Bill,
    ) -> Result<Option<ChannelEntry>> {
        let (units, since) = (quote.price.units, self.ledger.now()? - REUSE_SECONDS);
        let wanted = (vault.context.intent().address, vault.token.mint, &vault.seller.host);
        let fits = |it: &ChannelEntry| {
            (it.intent, it.channel.mint, &it.host) == wanted
                && it.stage == ChannelStage::Active
                && it.delivered == it.promised
                && it.row.touched_at > since
                && it.channel.deposit - it.promised >= units
                && bill.fits(&it.channel)
        };
        let found = self.ledger.open_channels()?.into_iter().rfind(fits);
        let Some(found) = found.filter(|_| still_allowed(vault, units, true)) else {
            return Ok(None);
        };
        if found.row.touched_at + FRESH_SECONDS > self.ledger.now()? {
            return Ok(Some(found));
        }
        let state = found.channel.stored_state(&*self.ledger.session.chain()?)?;
        Ok((state == Some(State::Open)).then_some(found))
    }
}
