//! Takes a zap as far as it will go. Each step is chosen from the chain's state, so a run that dies
//! anywhere, or races another, is carried on by the next.

use std::collections::BTreeMap;

use fuin_sdk::{
    FuinError, IntentContext, Plan, Pubkey, Signature, TokenAmount,
    dtf::{BasketView, DtfError, Mode, Next, Trade, ZapView},
};
use fuin_session::{Code, Error, Result, Session};

use crate::{failures, send, trade};

/// Errors after which no other leg would fare better.
pub(crate) const FATAL: [Code; 4] = [
    Code::ChainUnavailable,
    Code::OutcomeUnknown,
    Code::InsufficientFundsForFee,
    Code::WritesDisabled,
];

pub(crate) struct Crank<'a> {
    pub session: &'a Session,
    /// Whether to pay for token accounts that the owner lacks. Their rent is then the owner's to take.
    pub pays_rent: bool,
    /// The caller's intent, whose fee money tops the agent up.
    pub intent: Option<&'a IntentContext>,
}

#[derive(Default)]
pub(crate) struct Run {
    pub steps: u32,
    /// The transaction that closed the zap, if this run sent it.
    pub closing: Option<Signature>,
    /// What this run sent back to the owner in kind.
    pub returned: Vec<TokenAmount>,
    /// Legs that would not trade, and tokens that would not go back, by mint.
    pub stuck: BTreeMap<Pubkey, Error>,
}

impl<'a> Crank<'a> {
    /// For a zap of the session's own.
    pub fn owners(session: &'a Session) -> Self {
        Self { session, pays_rent: true, intent: None }
    }

    /// Returns when the zap is gone, or when all that is left of it is stuck. `close` sends the
    /// closing transaction.
    ///
    /// `basket` and `first` may be out of date. The basket is read again only when a step fails.
    pub fn run(
        &self,
        basket: &BasketView,
        first: &ZapView,
        close: impl Fn(&Plan) -> Result<Signature>,
    ) -> Result<Run> {
        let (mut run, mut current, mut fresh) = (Run::default(), Some(first.clone()), None);
        while let Some(zap) = current {
            let basket = fresh.as_ref().unwrap_or(basket);
            let Some((mint, sent)) = self.step(basket, &zap, &mut run, &close)? else {
                return Ok(run);
            };
            current = self.reread(first)?;
            match sent {
                Ok(_) => run.steps += 1,
                Err(error) => {
                    let now = self.session.client()?.basket(basket.address)?;
                    // Otherwise somebody else took the step first, or the market has moved on.
                    let unchanged = current.as_ref().is_some_and(|current| {
                        (fresh.is_some() || current.next(&now).ok() == zap.next(basket).ok())
                            && same_step(current, &zap)
                    });
                    match mint.filter(|_| !FATAL.contains(&error.code)) {
                        _ if !unchanged || self.took_fee_money(&error) => {}
                        Some(mint) => {
                            self.record_failure(&zap, &mint, &error)?;
                            run.stuck.insert(mint, error);
                        }
                        None => return Err(error),
                    }
                    fresh = Some(now);
                }
            }
            // A token that would not trade can still go back.
            if current.as_ref().is_some_and(|now| now.state.stopped != zap.state.stopped) {
                run.stuck.clear();
            }
        }
        run.stuck.clear();
        Ok(run)
    }

    /// Legs open token accounts, so an agent that could pay for the escrow can still run short.
    fn took_fee_money(&self, refusal: &Error) -> bool {
        let take =
            |it: &IntentContext| self.session.take_fee_money_after(it.intent().address, refusal);
        self.intent.and_then(take).is_some()
    }

    /// Frees the address of a stopped zap. What cannot go back yet is parked.
    pub fn clear(&self, basket: &BasketView, zap: &ZapView) -> Result<()> {
        if !self.run(basket, zap, |plan| self.session.as_agent(plan))?.stuck.is_empty() {
            send(self.session, [self.session.client()?.dtf().park(zap, self.payer()?)])?;
        }
        Ok(())
    }

    /// Sends the next transaction that is not known to be stuck, and names the token that it moves.
    fn step(
        &self,
        basket: &BasketView,
        zap: &ZapView,
        run: &mut Run,
        close: impl Fn(&Plan) -> Result<Signature>,
    ) -> Result<Option<(Option<Pubkey>, Result<Signature>)>> {
        let is_free = |mint: &Pubkey| !run.stuck.contains_key(mint);
        Ok(match zap.next(basket)? {
            Next::Trade(legs) => {
                let asset = |leg: u8| zap.state.legs[usize::from(leg)].mint;
                let open = legs.iter().find(|(leg, _)| is_free(&asset(*leg)));
                open.map(|(leg, trade)| (Some(asset(*leg)), self.fill(basket, zap, *leg, trade)))
            }
            Next::Refund(held) => {
                held.into_iter().find(|it| is_free(&it.token.mint)).map(|tokens| {
                    let sent = self.refund(basket, zap, tokens);
                    run.returned.extend((sent.is_ok() && tokens.units > 0).then_some(tokens));
                    (Some(tokens.token.mint), sent)
                })
            }
            Next::Close => {
                let sent = self.closing(basket, zap).and_then(|plan| close(&plan));
                run.closing = sent.as_ref().ok().copied();
                // A rebalance can leave a filled deposit short for good, holding its owner's one escrow.
                let short = Code::named(DtfError::SharesBelowMinimum.name());
                let is_lost = zap.state.is_expired(basket.now())
                    && sent.as_ref().is_err_and(|error| error.code == short);
                Some((None, if is_lost { self.cancel(zap) } else { sent }))
            }
            Next::Cancel => Some((None, self.cancel(zap))),
        })
    }

    fn cancel(&self, zap: &ZapView) -> Result<Signature> {
        let cancel = self.session.client()?.dtf().cancel(zap, self.payer()?);
        self.session.as_agent(&Plan::new(self.payer()?, [cancel]))
    }

    fn fill(
        &self,
        basket: &BasketView,
        zap: &ZapView,
        leg: u8,
        trade: &Trade,
    ) -> Result<Signature> {
        let (sold, bought) = (basket.factory.show(trade.input), trade.floor.token.mint);
        self.report(zap, format!("Trading {sold} for {}", basket.factory.symbol(&bought)));
        let plan = self.leg(basket, zap, leg, trade)?;
        let rehearsed = trade::rehearse(self.session, basket, &plan, trade, &[])?;
        self.session.as_agent_simulated(&plan, &rehearsed.simulation)
    }

    pub fn leg(&self, basket: &BasketView, zap: &ZapView, leg: u8, trade: &Trade) -> Result<Plan> {
        let cranker = self.payer()?;
        let wrap = |route| Ok(basket.fill_leg(zap, leg, trade, cranker, route)?);
        trade::plan(self.session, basket, trade, wrap)
    }

    fn record_failure(&self, zap: &ZapView, mint: &Pubkey, error: &Error) -> Result<()> {
        let leg = zap.state.legs.iter().position(|leg| leg.mint == *mint && !zap.state.stopped);
        leg.map_or(Ok(()), |leg| failures::record(self.session, zap, leg as u8, error))
    }

    pub fn closing(&self, basket: &BasketView, zap: &ZapView) -> Result<Plan> {
        let paying = if zap.state.mode == Mode::Deposit { "Minting shares" } else { "Paying out" };
        self.report(zap, paying.into());
        self.affordable(self.session.client()?.close_zap(basket, zap, self.payer()?)?)
    }

    fn refund(&self, basket: &BasketView, zap: &ZapView, tokens: TokenAmount) -> Result<Signature> {
        let message = format!("Returning {}", basket.factory.show(tokens));
        self.session.progress(zap.state.legs.len() as u64 + 2, None, message);
        let plan = self.session.client()?.refund(basket, zap, tokens.token, self.payer()?)?;
        self.session.as_agent(&self.affordable(plan)?).map_err(|error| {
            if !is_disabled(&error) {
                return error;
            }
            let message = format!(
                "The vault has disabled it, so only its guardian can bring it back, with `fuin dtf \
                 recall {}`.",
                basket.address
            );
            Error { message, ..error }
        })
    }

    /// A payment is one instruction, unless the owner's token account must be opened first.
    fn affordable(&self, plan: Plan) -> Result<Plan> {
        if self.pays_rent || plan.instructions.len() == 1 {
            return Ok(plan);
        }
        let message = "The owner has no account for this token. They can finish the zap themselves, \
                       or a keeper that pays rent can.";
        Err(Error::new(Code::OwnerAccountMissing, message))
    }

    /// Opening counts as the first step, and closing as the last.
    fn report(&self, zap: &ZapView, message: String) {
        let legs = &zap.state.legs;
        let filled = legs.iter().filter(|leg| leg.amount_out.is_some()).count();
        self.session.progress(filled as u64 + 1, Some(legs.len() as u64 + 2), message);
    }

    /// `None` once the zap is gone, even if its owner has opened another at the same address.
    pub fn reread(&self, first: &ZapView) -> Result<Option<ZapView>> {
        let now = self.session.client()?.zap_at(first.address)?;
        Ok(now.filter(|now| now.state.nonce == first.state.nonce))
    }

    fn payer(&self) -> Result<Pubkey> {
        Ok(self.session.agent()?.address())
    }
}

/// Whether the vault program refused a refund because the vault has disabled the token.
pub(crate) fn is_disabled(refusal: &Error) -> bool {
    refusal.code.as_str() == FuinError::AssetNotListed.name()
}

fn same_step(a: &ZapView, b: &ZapView) -> bool {
    let (a, b) = (&a.state, &b.state);
    (a.stopped, a.usdc, a.slippage_bps, &a.legs) == (b.stopped, b.usdc, b.slippage_bps, &b.legs)
}

impl Run {
    /// Why the zap could go no further, token by token.
    pub fn reasons(&self, basket: &BasketView) -> String {
        let reason =
            |(mint, error): (&Pubkey, &Error)| format!("{}: {error}", basket.factory.symbol(mint));
        self.stuck.iter().map(reason).collect::<Vec<_>>().join("\n")
    }
}
