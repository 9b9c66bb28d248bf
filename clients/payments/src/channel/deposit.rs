//! A new channel: how much goes in, and where that comes from.

use fuin_sdk::{Token, Usd, amount::format_usd};
use fuin_session::{Code, Error, Result};
use fuin_x402::{
    Challenge,
    channel::{Bill, Kind},
};

use crate::{
    funding::still_allowed,
    ledger::{ChannelEntry, ChannelStage, Draw, DrawStage, Price},
    quote::{FromVault, Quote},
    recovery::{Payer, in_passing},
    wall_clock,
};

/// A first session covers this many calls, and a later one this many times the last minute's calls.
const FIRST_CALLS: u64 = 10;
const GROWTH: u64 = 25;
/// Sellers close an idle channel sooner, at their own cost.
const IDLE_SECONDS: u64 = 600;
/// The rent of a channel, its escrow and the agent's own account, and a few fees.
const OPENING_LAMPORTS: u64 = 6_000_000;

impl Payer {
    /// Draws a deposit and signs the opening. The channel is not recorded yet.
    pub(super) fn open_channel(
        &self,
        challenge: &Challenge,
        (quote, vault, bill): (&Quote, &FromVault, &Bill),
        max: Usd,
    ) -> Result<ChannelEntry> {
        let (session, price) = (&self.ledger.session, &quote.price);
        self.require_rent(bill, vault)?;
        self.note_refunds(vault)?;
        let held = self.held_for(price, vault)?;
        let held_units: u64 = held.iter().map(|draw| draw.unspent).sum();
        let deposit = self.deposit(price, vault, bill, held_units, max)?;
        let (sources, reused) = self.gather(held, &deposit, vault, bill.kind != Kind::UpTo)?;

        let slot = session.client()?.snapshot([])?.clock.slot;
        let channel = bill.channel(&vault.token, deposit.units, slot);
        let (key, recent) = (session.agent()?.signer(), session.chain()?.recent_blockhash()?);
        let (payload, opening) = bill.open(&channel, key, recent, wall_clock().unsigned_abs())?;
        let last = sources.last().expect("a deposit is above zero, so it has a source");
        let mut needed = deposit.units;
        let take = |draw: &Draw| {
            let units = needed.min(draw.unspent);
            needed -= units;
            (draw.row.id, units)
        };
        Ok(ChannelEntry {
            sources: sources.iter().map(take).collect(),
            channel,
            opening,
            open_with: Some(challenge.payment(quote.offer, payload)),
            intent: vault.context.intent().address,
            host: vault.seller.host.clone(),
            draw: last.share(reused),
            deposit,
            promised: 0,
            delivered: 0,
            idle_secs: quote.offer.timeout_secs.clamp(IDLE_SECONDS, 3_600) as i64,
            stage: ChannelStage::Opening,
            row: Default::default(),
        })
    }

    pub(super) fn record_channel(&self, entry: &mut ChannelEntry) -> Result<()> {
        for &(draw, units) in &entry.sources {
            if !self.ledger.take(draw, units)? {
                let message = "Another call took the money that was drawn. Call again.";
                return Err(Error::new(Code::PaymentRejected, message));
            }
        }
        self.ledger.add_channel(entry)
    }

    /// Without this check the deposit would be drawn, and charged, for an opening that must fail.
    fn require_rent(&self, bill: &Bill, vault: &FromVault) -> Result<()> {
        if bill.is_sponsored() {
            return Ok(());
        }
        let agent = vault.context.agent();
        self.ledger.session.take_fee_money(vault.context.intent().address);
        if self.ledger.session.client()?.balance(&agent, Token::SOL)?.units >= OPENING_LAMPORTS {
            return Ok(());
        }
        let needed = Token::SOL.units(OPENING_LAMPORTS);
        Err(fuin_x402::Error::Unpayable(format!(
            "the agent must lend a channel its rent, and {agent} holds less than {needed}"
        ))
        .into())
    }

    /// Finds the refunds of the last few channels with this seller, so that they can be used again.
    fn note_refunds(&self, vault: &FromVault) -> Result<()> {
        let channels = self.ledger.open_channels()?.into_iter().rev();
        let own = channels.filter(|it| it.host == vault.seller.host && it.settled().is_none());
        own.take(3).for_each(|mut channel| in_passing(self.refresh_channel(&mut channel)));
        Ok(())
    }

    /// A session's deposit is money drawn ahead, and has the same bounds, unless the seller's least
    /// is higher. Then it must be within what the caller would pay for one call, and the only such
    /// deposit with that seller.
    fn deposit(
        &self,
        price: &Price,
        vault: &FromVault,
        bill: &Bill,
        held: u64,
        max: Usd,
    ) -> Result<Price> {
        if bill.kind == Kind::UpTo {
            return Ok(price.clone());
        }
        let least = price.scaled(bill.least_deposit);
        if held >= least.units {
            return Ok(price.scaled(held));
        }
        let wanted = FIRST_CALLS.max(GROWTH * self.steady_calls(&price.pay_to)?);
        let wanted = wanted.max(least.units.div_ceil(price.units));
        let ahead = price.units * self.calls_allowed_ahead(price, vault, wanted)?.max(1);
        if ahead >= least.units {
            return Ok(price.scaled(ahead));
        }
        let explained = |refusal: Error| {
            let least = format_usd(least.usd());
            let message = format!("This seller wants a deposit of at least {least}. {refusal}");
            Error::new(refusal.code, message)
        };
        self.settings.require_price(least.usd(), max).map_err(explained)?;
        self.ledger.require_room(least.usd(), self.settings.per_day).map_err(explained)?;
        let has_room =
            |it: &ChannelEntry| it.host == vault.seller.host && it.unpromised() >= price.units;
        if self.ledger.open_channels()?.iter().any(has_room) {
            let why = "an earlier deposit with it is unspent, and this call cannot use that. \
                       `fuin x402 recover` closes its channel";
            return Err(explained(fuin_x402::Error::Unpayable(why.into()).into()));
        }
        Ok(least)
    }

    /// What the agent holds for this seller, such as the refund of the last channel, and may use.
    fn held_for(&self, price: &Price, vault: &FromVault) -> Result<Vec<Draw>> {
        let mut draws = self.ledger.open_draws()?;
        draws.retain(|draw| vault.is_source_of(draw, price));
        for draw in &mut draws {
            self.refresh_draw(draw, true)?;
        }
        draws.retain(|draw| matches!(draw.stage, DrawStage::Held) && draw.unspent > 0);
        draws.retain(|draw| still_allowed(vault, price.units, !draw.is_for_one_call(price.units)));
        let held: u64 = draws.iter().map(|draw| draw.unspent).sum();
        let (session, agent) = (&self.ledger.session, vault.context.agent());
        if held > 0 && session.client()?.balance(&agent, vault.token)?.units < held {
            draws.drain(..).for_each(|mut draw| in_passing(self.give_back(&mut draw)));
        }
        Ok(draws)
    }

    /// Draws what `held` lacks of the deposit. Returns the draws to take it from, and whether they
    /// were all made before.
    fn gather(
        &self,
        mut held: Vec<Draw>,
        deposit: &Price,
        vault: &FromVault,
        ahead: bool,
    ) -> Result<(Vec<Draw>, bool)> {
        let lacking = deposit.units.saturating_sub(held.iter().map(|draw| draw.unspent).sum());
        if lacking == 0 {
            return Ok((held, true));
        }
        let session = &self.ledger.session;
        session.progress(0, None, format!("Drawing {} from the vault", vault.token.units(lacking)));
        let (mut draw, signed) = self.sign_draw(deposit.scaled(lacking), vault)?;
        (draw.ahead, draw.unspent) = (ahead && !vault.counts_uses(), lacking);
        self.ledger.add_draw(&mut draw)?;
        if let Err(failure) = session.client()?.submit(&signed) {
            in_passing(self.refresh_draw(&mut draw, false));
            return Err(failure.into());
        }
        self.record_status(&mut draw, true)?;
        held.push(draw);
        Ok((held, false))
    }
}
