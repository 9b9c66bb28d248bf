//! A new payment: where its money comes from, and its first lines in the ledger.

use std::{panic::resume_unwind, thread};

use fuin_sdk::{FuinError::*, Signed, Usd, chain::RecentBlockhash};
use fuin_session::{Code, Error, Result};
use fuin_x402::{Challenge, evm};

use crate::{
    ledger::{CallId, Draw, DrawStage, Entry, Price, Stage, Trace},
    payer::base_key,
    quote::{FromVault, Quote, Source},
    recovery::{Payer, in_passing},
    wall_clock,
};

impl Payer {
    /// Signs a payment for `quote`, and records it.
    pub fn fund(
        &self,
        call: &CallId,
        challenge: &Challenge,
        quote: &Quote,
        max: Usd,
    ) -> Result<Entry> {
        self.settings.require_allowed(quote, max)?;
        self.ledger.require_room(quote.price.usd(), self.settings.per_day)?;
        let session = &self.ledger.session;
        let sent = |payload, trace| Stage::Sent {
            payment: challenge.payment(quote.offer, payload),
            trace,
        };
        match &quote.source {
            Source::Vault(vault, bill) if self.pays_directly(quote.offer, vault) => {
                let (payload, trace) = self.sign_direct(vault, bill)?;
                let stage = sent(payload, Trace::Solana(trace));
                let mut entry = Entry::new(quote.price.clone(), vault.context.vault.address, stage);
                self.ledger.atomically(|| self.add(call, &mut entry)).map(|()| entry)
            }
            Source::Vault(vault, bill) => self.pay_from_draw(call, &quote.price, vault, |recent| {
                let (payload, trace) =
                    bill.sign(&vault.token, session.agent()?.signer(), recent)?;
                Ok(sent(payload, Trace::Solana(trace)))
            }),
            Source::Channel(vault, bill) => {
                self.pay_through_channel(call, challenge, (quote, vault, bill), max)
            }
            Source::Base(bill) => {
                let key: evm::Payer = base_key(session)?;
                let (payload, trace) = key.authorize(bill, wall_clock().unsigned_abs())?;
                let stage = sent(payload, Trace::Base(trace));
                let mut entry = Entry::new(quote.price.clone(), key.address(), stage);
                self.ledger.atomically(|| self.add(call, &mut entry)).map(|()| entry)
            }
        }
    }

    /// Takes the price from money that the agent holds already, or else draws exactly that much.
    fn pay_from_draw(
        &self,
        call: &CallId,
        price: &Price,
        vault: &FromVault,
        sign: impl Fn(RecentBlockhash) -> Result<Stage>,
    ) -> Result<Entry> {
        let (ledger, agent) = (&self.ledger, vault.context.agent());
        for (draw, recent) in self.usable_draws(price, vault)? {
            let mut entry = Entry::new(price.clone(), agent, sign(recent)?);
            entry.draw = Some(draw.share(true));
            let taken = ledger.atomically(|| match ledger.take(draw.row.id, price.units)? {
                true => self.add(call, &mut entry).map(|()| true),
                false => Ok(false),
            });
            if taken? {
                return Ok(entry);
            }
        }

        let tokens = vault.token.units(price.units);
        ledger.session.progress(0, None, format!("Drawing {tokens} from the vault"));
        let (mut draw, signed) = self.sign_draw(price.clone(), vault)?;
        let mut entry = Entry::new(price.clone(), agent, Stage::Drawing);
        ledger.atomically(|| {
            ledger.add_draw(&mut draw)?;
            entry.draw = Some(draw.share(false));
            self.add(call, &mut entry)
        })?;
        if let Err(failure) = ledger.session.client()?.submit(&signed) {
            // A failed draw should stop counting against the ceiling now. If not, it will later.
            in_passing(self.refresh(&mut entry));
            return Err(failure.into());
        }
        ledger.session.progress(0, None, "Signing the payment");
        let stage = sign(ledger.session.chain()?.recent_blockhash()?)?;
        let saved = ledger.atomically(|| {
            self.record_status(&mut draw, true)?;
            ledger.try_change(&mut entry, |entry| entry.stage = stage)
        })?;
        ledger.session.take_fee_money(draw.intent);
        let message = "The draw was recovered while this call was paying. Call again.";
        saved.then_some(entry).ok_or_else(|| Error::new(Code::PaymentRejected, message))
    }

    /// A draw of `price` that has been signed, and neither recorded nor sent.
    pub fn sign_draw(&self, price: Price, vault: &FromVault) -> Result<(Draw, Signed)> {
        let (session, context) = (&self.ledger.session, &vault.context);
        let spending = session.client()?.draw_payment_to(
            context,
            vault.token.units(price.units),
            &vault.seller,
        )?;
        let signed = session.sign_as_agent(&spending.plan).map_err(|mut refusal| {
            if refusal.code == Code::named(AddressNotWhitelisted.name()) {
                refusal.message += " With `pay` and `transfer`, such an intent can pay x402's \
                                    `exact` straight from the vault, and no other scheme.";
            }
            refusal
        })?;
        let draw = Draw {
            vault: context.vault.address,
            intent: context.intent().address,
            mint: vault.token.mint,
            signature: signed.signature().to_string(),
            payer: context.agent().to_string(),
            price,
            url: vault.url.clone(),
            ahead: false,
            stage: DrawStage::Sending(signed.clone().into()),
            unspent: 0,
            row: Default::default(),
        };
        Ok((draw, signed))
    }

    /// The draws that could pay `price` now: those drawn ahead for this seller, and any of exactly
    /// this price that a payment left behind. Each comes with a blockhash to pay under.
    fn usable_draws(
        &self,
        price: &Price,
        vault: &FromVault,
    ) -> Result<Vec<(Draw, RecentBlockhash)>> {
        let mut draws = self.ledger.open_draws()?;
        draws.retain(|draw| {
            let fits = draw.unspent == price.units || (draw.ahead && draw.unspent > price.units);
            fits && vault.is_source_of(draw, price)
        });
        if draws.is_empty() {
            return Ok(Vec::new());
        }
        for draw in draws.iter_mut().filter(|draw| matches!(draw.stage, DrawStage::Sending(_))) {
            self.refresh_draw(draw, true)?;
        }
        let (client, chain) = (self.ledger.session.client()?, self.ledger.session.chain()?);
        let (held, recent) = thread::scope(|scope| {
            let recent = scope.spawn(|| chain.recent_blockhash());
            let held = client.balance(&vault.context.agent(), vault.token);
            (held, recent.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let (held, recent, mut usable) = (held?, recent?, Vec::new());
        for mut draw in draws {
            if held.units < price.units {
                in_passing(self.give_back(&mut draw));
            } else if still_allowed(vault, price.units, !draw.is_for_one_call(price.units)) {
                usable.push((draw, recent));
            } else if !vault.context.liveness_findings(0).is_empty() {
                in_passing(self.give_back(&mut draw));
            }
        }
        Ok(usable)
    }

    fn add(&self, call: &CallId, entry: &mut Entry) -> Result<()> {
        self.ledger.add(call, entry, self.settings.per_day)
    }
}

/// Drawn money has been charged already, but every other rule of the guardian's still applies. A draw
/// for one call brings its own use and its own approval, and one made `ahead` brings neither.
pub fn still_allowed(vault: &FromVault, units: u64, ahead: bool) -> bool {
    let charged = [
        MaxUsesExceeded,
        IntentBudgetExceeded,
        DailyLimitExceeded,
        AssetDailyCapExceeded,
        InsufficientFunds,
    ];
    !(ahead && (vault.counts_uses() || vault.is_above_threshold(units)))
        && vault.findings(units, true).iter().all(|it| charged.contains(&it.error))
}
