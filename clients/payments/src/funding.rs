//! A new payment: where its money comes from, and its first lines in the ledger.

use fuin_sdk::{FuinError::*, IntentContext, TokenAmount, Usd};
use fuin_x402::{Challenge, evm, solana};

use super::{
    entry::{Draw, Entry, Stage, Trace},
    now,
    payer::base_key,
    purchase::Turn,
    quote::{Quote, Source, draw_action},
    recovery::{PaymentLedger, in_passing},
};
use fuin_session::Result;

impl Turn<'_> {
    pub fn new_payment(&self, challenge: &Challenge, quote: Quote, max: Usd) -> Result<Entry> {
        let PaymentLedger { settings, ledger, session, .. } = &self.books;
        settings.require_price(quote.price.usd(), max)?;
        ledger.require_room(quote.price.usd(), settings.per_day)?;
        match &quote.source {
            Source::Vault { bill, context, tokens } => {
                let sign = || self.sign_transfer(challenge, &quote, bill, tokens);
                match self.reuse(&quote, context, tokens, sign)? {
                    Some(entry) => Ok(entry),
                    None => {
                        let mut entry = self.draw(&quote, context, tokens)?;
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
        tokens: &TokenAmount,
    ) -> Result<Stage> {
        let session = self.books.session;
        let (agent, recent) = (session.agent()?.signer(), session.chain()?.recent_blockhash()?);
        let (payload, trace) = bill.sign(&tokens.token, agent, recent)?;
        Ok(Stage::Sent {
            payment: challenge.payment(quote.offer, payload),
            trace: Trace::Solana(trace),
        })
    }

    fn draw(&self, quote: &Quote, context: &IntentContext, tokens: &TokenAmount) -> Result<Entry> {
        let (session, client) = (self.books.session, self.books.session.client()?);
        session.progress(0, None, format!("Drawing {tokens} from the vault"));
        let signed = session.sign_as_agent(&client.draw_payment(context, *tokens)?.plan)?;
        let draw = Draw {
            vault: context.vault.address,
            intent: context.intent().address,
            mint: tokens.token.mint,
            signature: signed.signature().to_string(),
            reused: false,
        };
        let stage = Stage::Drawing(signed.clone().into());
        let mut entry = Entry::new(quote.price.clone(), context.agent(), Some(draw), stage);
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
        context: &IntentContext,
        tokens: &TokenAmount,
        sign: impl Fn() -> Result<Stage>,
    ) -> Result<Option<Entry>> {
        let PaymentLedger { session, ledger, owner, .. } = &self.books;
        let wanted = (context.intent().address, tokens.token.mint, tokens.units);
        for mut old in ledger.unspent(owner)? {
            let fits = |draw: &Draw| (draw.intent, draw.mint, old.price.units) == wanted;
            let Some(draw) = old.draw.clone().filter(fits) else { continue };
            let held = session.client()?.balance(&context.agent(), tokens.token)?;
            if held.units < tokens.units || !still_allowed(context, tokens) {
                in_passing(self.books.give_back(&mut old));
                continue;
            }
            let draw = Some(Draw { reused: true, ..draw });
            let mut entry = Entry::new(quote.price.clone(), context.agent(), draw, sign()?);
            old.stage = Stage::Closed;
            if self.add(&mut entry, Some(&mut old))? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn add(&self, entry: &mut Entry, replaces: Option<&mut Entry>) -> Result<bool> {
        let PaymentLedger { session, ledger, settings, owner } = &self.books;
        entry.touched_at = session.journal_time()?;
        let owner = if entry.draw.is_some() { owner } else { "" };
        ledger.add(entry, (&self.identity, owner), settings.per_day, replaces)
    }
}

/// A reused draw has been charged already, but every other rule of the guardian's still applies.
fn still_allowed(context: &IntentContext, tokens: &TokenAmount) -> bool {
    let charged = [
        MaxUsesExceeded,
        IntentBudgetExceeded,
        DailyLimitExceeded,
        AssetDailyCapExceeded,
        InsufficientFunds,
    ];
    context.findings(draw_action(tokens), true).iter().all(|it| charged.contains(&it.error))
}
