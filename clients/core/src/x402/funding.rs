//! A new payment: where its money comes from, and its first lines in the ledger.

use fuin_sdk::{Coins, FuinError::*, Standing, Usd};
use fuin_x402::{Challenge, evm, solana};

use super::{
    entry::{Draw, Entry, Stage, Trace},
    now,
    payer::base_key,
    purchase::Turn,
    quote::{Quote, Source, draw_action},
    recovery::{Books, in_passing},
};
use crate::Result;

impl Turn<'_> {
    pub fn new_payment(&self, challenge: &Challenge, quote: Quote, max: Usd) -> Result<Entry> {
        let Books { settings, ledger, session, .. } = &self.books;
        settings.require_price(quote.price.usd(), max)?;
        ledger.require_room(quote.price.usd(), settings.per_day)?;
        match &quote.source {
            Source::Vault { bill, standing, coins } => {
                let sign = || self.sign_transfer(challenge, &quote, bill, coins);
                match self.reuse(&quote, standing, coins, sign)? {
                    Some(entry) => Ok(entry),
                    None => {
                        let mut entry = self.draw(&quote, standing, coins)?;
                        session.progress(0, None, "Signing the payment");
                        self.books.advance(&mut entry, sign()?).map(|()| entry)
                    }
                }
            }
            Source::Base(bill) => self.authorize(challenge, &quote, bill, &base_key(session)?),
        }
    }

    fn authorize(
        &self,
        challenge: &Challenge,
        quote: &Quote,
        bill: &evm::Bill,
        payer: &evm::Payer,
    ) -> Result<Entry> {
        let (payload, trace) = payer.authorize(bill, now().unsigned_abs())?;
        let payment = challenge.payment(quote.offer, payload);
        let stage = Stage::Sent { payment, trace: Trace::Base(trace) };
        let mut entry = Entry::new(quote.price.clone(), payer.address(), None, stage);
        self.add(&mut entry, None).map(|_| entry)
    }

    fn sign_transfer(
        &self,
        challenge: &Challenge,
        quote: &Quote,
        bill: &solana::Bill,
        coins: &Coins,
    ) -> Result<Stage> {
        let session = self.books.session;
        let (agent, lifetime) = (session.agent()?.signer(), session.chain()?.lifetime()?);
        let (payload, trace) = bill.sign(&coins.token, agent, lifetime)?;
        Ok(Stage::Sent {
            payment: challenge.payment(quote.offer, payload),
            trace: Trace::Solana(trace),
        })
    }

    fn draw(&self, quote: &Quote, standing: &Standing, coins: &Coins) -> Result<Entry> {
        let (session, client) = (self.books.session, self.books.session.client()?);
        session.progress(0, None, format!("Drawing {coins} from the vault"));
        let signed = session.sign_as_agent(&client.draw_payment(standing, *coins)?.plan)?;
        let draw = Draw {
            vault: standing.vault.address,
            intent: standing.intent().address,
            mint: coins.token.mint,
            signature: signed.signature().to_string(),
            reused: false,
        };
        let stage = Stage::Drawing(signed.clone().into());
        let mut entry = Entry::new(quote.price.clone(), standing.agent(), Some(draw), stage);
        self.add(&mut entry, None)?;
        match client.submit(&signed) {
            Ok(_) => Ok(entry),
            // A failed draw should stop counting against the ceiling now. If not, it will later.
            Err(failure) => self.books.refresh(&mut entry).and(Err(failure.into())),
        }
    }

    /// Pays from a draw that was never spent. The amount must be the same, since two draws put
    /// together would pass the intent's cap for one action.
    fn reuse(
        &self,
        quote: &Quote,
        standing: &Standing,
        coins: &Coins,
        sign: impl Fn() -> Result<Stage>,
    ) -> Result<Option<Entry>> {
        let Books { session, ledger, owner, .. } = &self.books;
        let wanted = (standing.intent().address, coins.token.mint, coins.units);
        for mut old in ledger.unspent(owner)? {
            let fits = |draw: &Draw| (draw.intent, draw.mint, old.price.units) == wanted;
            let Some(draw) = old.draw.clone().filter(fits) else { continue };
            let held = session.client()?.balance(&standing.agent(), coins.token)?;
            if held.units < coins.units || !still_allowed(standing, coins) {
                in_passing(self.books.give_back(&mut old));
                continue;
            }
            let draw = Some(Draw { reused: true, ..draw });
            let mut entry = Entry::new(quote.price.clone(), standing.agent(), draw, sign()?);
            old.stage = Stage::Closed;
            if self.add(&mut entry, Some(&mut old))? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn add(&self, entry: &mut Entry, replaces: Option<&mut Entry>) -> Result<bool> {
        let Books { session, ledger, settings, owner } = &self.books;
        entry.touched_at = session.journal_time()?;
        let owner = if entry.draw.is_some() { owner } else { "" };
        ledger.add(entry, (&self.identity, owner), settings.per_day, replaces)
    }
}

/// A reused draw has been charged already, but every other rule of the guardian's still applies.
fn still_allowed(standing: &Standing, coins: &Coins) -> bool {
    let charged = [
        MaxUsesExceeded,
        IntentBudgetExceeded,
        DailyLimitExceeded,
        AssetDailyCapExceeded,
        InsufficientFunds,
    ];
    standing.findings(draw_action(coins), true).iter().all(|it| charged.contains(&it.error))
}
