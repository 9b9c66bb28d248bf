//! An agent that runs low on SOL takes some from its own grant.
//!
//! It is a plain transfer to the agent's key, so the program judges and charges it like any other. It
//! follows the action that the agent asked for, which therefore has the first claim on every cap.
//! It comes first only when that action cannot be paid for, and then leaves room for what it spends.

use fuin_sdk::{
    IntentContext, Plan, Pubkey, Token, TokenAmount,
    memo::Note,
    program::{
        policy::{Action, Purpose},
        state::NO_LIMIT,
    },
};

use crate::{Call, Code, Error, Result, Session};

/// Lamports under which an agent is low: about two new token accounts, and its own rent.
const LOW: u64 = 5_000_000;
/// With this much it takes none even for an action that failed, so retries cannot empty a grant.
const AMPLE: u64 = 30_000_000;
/// It takes the largest of these that its limits allow.
const PORTIONS: [u64; 3] = [10_000_000, 2_500_000, 500_000];
const MEMO: &str = "fee money";

impl Session {
    /// Takes fee money under `intent` if the agent is low and may, and says how much. It never fails:
    /// the agent goes on with what it has.
    pub fn take_fee_money(&self, intent: Pubkey) -> Option<TokenAmount> {
        logged(self.take_fee_money_below(LOW, intent, None))
    }

    /// As [`take_fee_money`](Self::take_fee_money), for a step that `refusal` says it could not pay for.
    pub fn take_fee_money_after(&self, intent: Pubkey, refusal: &Error) -> Option<TokenAmount> {
        if ![Code::InsufficientFunds, Code::InsufficientFundsForFee].contains(&refusal.code) {
            return None;
        }
        logged(self.take_fee_money_below(AMPLE, intent, None))
    }

    /// Why the agent could take no fee money now, as a clause. `None` if it could.
    pub fn fee_money_obstacle(&self, context: &IntentContext) -> Result<Option<&'static str>> {
        Ok(self.fee_money_is_off()?.or_else(|| portion(context, None).err()))
    }

    /// For an action that met `refusal` for want of SOL, and would itself spend `reserved`. If none
    /// can be taken, the refusal says why.
    pub(crate) fn take_fee_money_first(
        &self,
        intent: Pubkey,
        reserved: Option<TokenAmount>,
        refusal: Error,
    ) -> Result<TokenAmount> {
        if let Some(taken) = logged(self.take_fee_money_below(AMPLE, intent, reserved)) {
            return Ok(taken);
        }
        let advice = || {
            let context = self.client()?.context(intent)?;
            let why = self.fee_money_is_off()?.or_else(|| portion(&context, reserved).err());
            let because = why.map(|why| format!(" It cannot take fee money, because {why}."));
            Ok(format!(" The agent's key is {}.{}", context.agent(), because.unwrap_or_default()))
        };
        let advice: Result<String> = advice();
        let message = format!("{}{}", refusal.message, advice.unwrap_or_default());
        Err(Error { message, ..refusal })
    }

    /// Fails as signing `plan` under `context` would, unless fee money or a relay may yet pay for it.
    pub fn foresee(&self, plan: &Plan, context: &IntentContext) -> Result<()> {
        let Err(cause) = self.client()?.prepare(plan) else { return Ok(()) };
        let (is_policy, refusal) = (cause.refusal().is_some(), Error::from(cause));
        if self.relayer()?.is_some() {
            return if is_policy { Err(refusal) } else { Ok(()) };
        }
        if !self.lacks_fee_money(plan, &refusal) {
            return Err(refusal);
        }
        match self.fee_money_obstacle(context)? {
            Some(_) => self.take_fee_money_first(context.intent().address, None, refusal).map(drop),
            None => Ok(()),
        }
    }

    /// Whether `plan` was refused for want of the signer's own SOL, and not by a limit or the vault.
    pub(crate) fn lacks_fee_money(&self, plan: &Plan, refusal: &Error) -> bool {
        let fails_outside_the_program = |client: fuin_sdk::Client| {
            matches!(client.prepare(plan), Err(fuin_sdk::Error::Failed { .. }))
        };
        refusal.code == Code::InsufficientFundsForFee
            || refusal.code == Code::InsufficientFunds
                && self.client().is_ok_and(fails_outside_the_program)
    }

    fn take_fee_money_below(
        &self,
        enough: u64,
        intent: Pubkey,
        reserved: Option<TokenAmount>,
    ) -> Result<Option<TokenAmount>> {
        let (client, agent) = (self.client()?, self.agent()?);
        let address = agent.address();
        let is_low = || Ok(client.balance(&address, Token::SOL)?.units < enough);
        if self.fee_money_is_off()?.is_some() || !is_low()? {
            return Ok(None);
        }
        let context = client.context(intent)?;
        let Some(tokens) = portion(&context, reserved).ok().filter(|_| context.agent() == address)
        else {
            return Ok(None);
        };
        // The journal has processes that run low together take one portion between them.
        let stands = |_: &u64| is_low().map(|low: bool| !low);
        let receipt = self.delivering_to(None).send_once(
            address,
            Call::new(MEMO, &intent),
            stands,
            || {
                let plan = client.transfer(&context, tokens, address)?.plan;
                let plan = Note::default().with_memo(MEMO)?.attach(plan);
                Ok((client.sign(&plan, &[agent.signer()])?, tokens.units, Some(intent)))
            },
        )?;
        Ok((!receipt.duplicate).then(|| Token::SOL.units(receipt.details)))
    }

    fn fee_money_is_off(&self) -> Result<Option<&'static str>> {
        if !self.config().takes_fee_money()? {
            return Ok(Some("the config turns that off"));
        }
        Ok(self.relayer()?.map(|_| "a relay pays its fees"))
    }
}

fn logged(taken: Result<Option<TokenAmount>>) -> Option<TokenAmount> {
    taken.inspect_err(|cause| tracing::debug!("No fee money was taken: {cause}")).ok()?
}

/// The most that the grant allows with no approval once `reserved` is spent, or why it allows none.
fn portion(
    context: &IntentContext,
    reserved: Option<TokenAmount>,
) -> Result<TokenAmount, &'static str> {
    // Each use was meant for something else.
    if context.lineage.iter().any(|intent| intent.state.limits.max_uses != NO_LIMIT) {
        return Err("its grant counts uses");
    }
    let purpose = Purpose::Transfer { recipient: &context.agent() };
    let mut context = context.clone();
    if let Some(tokens) = reserved {
        context.charge(Action { mint: &tokens.token.mint, amount: tokens.units, purpose });
    }
    let is_allowed = |&amount: &u64| {
        context.findings(Action { mint: &Token::SOL.mint, amount, purpose }, false).is_empty()
    };
    let held = context.vault.balance(Token::SOL).units;
    match PORTIONS.into_iter().find(is_allowed) {
        Some(lamports) => Ok(Token::SOL.units(lamports)),
        None if PORTIONS.iter().all(|&lamports| held < lamports) => {
            Err("the vault has no SOL to give")
        }
        None => Err("its grant's limits do not let it send itself SOL"),
    }
}
