//! Takes a zap as far as it will go. Each step is chosen from the chain's state, so a run that dies
//! anywhere, or races another, is carried on by the next.

use std::collections::BTreeMap;

use fuin_sdk::{
    Plan, Pubkey, Signature, Token, TokenAmount,
    dtf::{BasketView, Mode, Next, Trade, ZapView},
};

use super::{failures, trade};
use fuin_session::{Code, Error, Result, Session};

/// Errors after which no other leg would fare better.
const FATAL: [Code; 4] = [
    Code::ChainUnavailable,
    Code::OutcomeUnknown,
    Code::InsufficientFundsForFee,
    Code::WritesDisabled,
];

pub(super) struct Crank<'a> {
    pub session: &'a Session,
    /// Whether to pay for token accounts that the owner lacks. Their rent is then the owner's to take.
    pub pays_rent: bool,
}

#[derive(Default)]
pub(super) struct Run {
    pub steps: u32,
    /// The transaction that closed the zap, if this run sent it.
    pub closing: Option<Signature>,
    /// What this run sent back to the owner in kind.
    pub returned: Vec<TokenAmount>,
    /// Legs that would not trade, and tokens that would not go back, by mint.
    pub stuck: BTreeMap<Pubkey, Error>,
}

impl Crank<'_> {
    /// Returns when the zap is gone, or when all that is left of it is stuck. `close` sends the
    /// closing transaction.
    pub fn run(&self, first: &ZapView, close: impl Fn(&Plan) -> Result<Signature>) -> Result<Run> {
        let (client, mut run) = (self.session.client()?, Run::default());
        let mut current = self.reread(first)?;
        while let Some(zap) = current {
            let basket = client.basket(zap.state.basket)?;
            let free = |token: Token| !run.stuck.contains_key(&token.mint);
            let (mint, sent) = match zap.next(&basket)? {
                Next::Trade(legs) => {
                    let asset = |leg: u8| zap.state.legs[usize::from(leg)].mint;
                    let open = legs.iter().find(|(leg, _)| !run.stuck.contains_key(&asset(*leg)));
                    let Some((leg, trade)) = open else { return Ok(run) };
                    (Some(asset(*leg)), self.fill(&basket, &zap, *leg, trade))
                }
                Next::Refund(held) => {
                    let Some(&tokens) = held.iter().find(|it| free(it.token)) else {
                        return Ok(run);
                    };
                    let sent = self.refund(&basket, &zap, tokens);
                    run.returned.extend((sent.is_ok() && tokens.units > 0).then_some(tokens));
                    (Some(tokens.token.mint), sent)
                }
                Next::Close => {
                    let sent = self.closing(&basket, &zap).and_then(|plan| close(&plan));
                    run.closing = sent.as_ref().ok().copied();
                    (None, sent)
                }
                Next::Cancel => {
                    let cancel = client.dtf().cancel(&zap, self.payer()?);
                    (None, self.session.as_agent(&Plan::new(self.payer()?, [cancel])))
                }
            };

            current = self.reread(first)?;
            let unmoved = current.as_ref().is_some_and(|now| same_step(now, &zap));
            match (sent, mint) {
                (Ok(_), _) => run.steps += 1,
                // Somebody else took the step first.
                (Err(_), _) if !unmoved => {}
                (Err(error), Some(mint)) if !FATAL.contains(&error.code) => {
                    run.stuck.insert(mint, error);
                }
                (Err(error), _) => return Err(error),
            }
            // A token that would not trade can still go back.
            if current.as_ref().is_some_and(|now| now.state.stopped != zap.state.stopped) {
                run.stuck.clear();
            }
        }
        run.stuck.clear();
        Ok(run)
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
        let cranker = self.payer()?;
        let wrap = |route| Ok(basket.fill_leg(zap, leg, trade, cranker, route));
        let sent = trade::plan(self.session, basket, trade, wrap)
            .and_then(|(plan, _)| self.session.as_agent(&plan));
        if let Err(error) = &sent {
            failures::record(self.session, zap, leg, error)?;
        }
        sent
    }

    fn closing(&self, basket: &BasketView, zap: &ZapView) -> Result<Plan> {
        let paying = if zap.state.mode == Mode::Deposit { "Minting shares" } else { "Paying out" };
        self.report(zap, paying.into());
        self.affordable(self.session.client()?.close_zap(basket, zap, self.payer()?)?)
    }

    fn refund(&self, basket: &BasketView, zap: &ZapView, tokens: TokenAmount) -> Result<Signature> {
        let message = format!("Returning {}", basket.factory.show(tokens));
        self.session.progress(zap.state.legs.len() as u64 + 2, None, message);
        let plan = self.session.client()?.refund(basket, zap, tokens.token, self.payer()?)?;
        self.session.as_agent(&self.affordable(plan)?)
    }

    /// A payment is one instruction, unless the owner's token account must be opened first.
    fn affordable(&self, plan: Plan) -> Result<Plan> {
        if self.pays_rent || plan.instructions.len() == 1 {
            return Ok(plan);
        }
        let message = "The owner has no account for this token. They can finish the zap themselves, \
                       or a keeper can with --pay-rent.";
        Err(Error::new(Code::OwnerAccountMissing, message))
    }

    /// Opening counts as the first step, and closing as the last.
    fn report(&self, zap: &ZapView, message: String) {
        let legs = &zap.state.legs;
        let filled = legs.iter().filter(|leg| leg.amount_out.is_some()).count();
        self.session.progress(filled as u64 + 1, Some(legs.len() as u64 + 2), message);
    }

    /// `None` once the zap is gone, even if its owner has opened another at the same address.
    fn reread(&self, first: &ZapView) -> Result<Option<ZapView>> {
        let identity = |zap: &ZapView| (zap.state.opened_at, zap.state.tag, zap.state.amount);
        let now = self.session.client()?.zap(&first.state.basket, &first.state.owner)?;
        Ok(now.filter(|now| identity(now) == identity(first)))
    }

    fn payer(&self) -> Result<Pubkey> {
        Ok(self.session.agent()?.address())
    }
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
