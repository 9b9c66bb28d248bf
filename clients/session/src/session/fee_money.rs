//! An agent that runs low on SOL takes some from its own grant.
//!
//! It is a plain transfer to the agent's key, so the program judges and charges it like any other. It
//! follows the action that the agent asked for, which therefore has the first claim on every cap.
//! It comes first only when that action cannot be paid for.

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
/// It takes the largest of these that its limits allow.
const PORTIONS: [u64; 3] = [10_000_000, 2_500_000, 500_000];
const MEMO: &str = "fee money";

impl Session {
    /// Takes fee money under `intent` if the agent is low and may, and says how much. It never fails:
    /// the agent goes on with what it has.
    pub fn take_fee_money(&self, intent: Pubkey) -> Option<TokenAmount> {
        let taken = self.try_to_take_fee_money(intent);
        taken.inspect_err(|cause| tracing::debug!("No fee money was taken: {cause}")).ok()?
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

    fn try_to_take_fee_money(&self, intent: Pubkey) -> Result<Option<TokenAmount>> {
        let (client, agent) = (self.client()?, self.agent()?);
        let address = agent.address();
        let is_low = || Ok(client.balance(&address, Token::SOL)?.units < LOW);
        if !self.config().takes_fee_money()? || self.relayer()?.is_some() || !is_low()? {
            return Ok(None);
        }
        let context = client.context(intent)?;
        let Some(tokens) = portion(&context).filter(|_| context.agent() == address) else {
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
}

/// `None` if the grant allows none without an approval, or counts its uses, each of which was meant
/// for something else.
fn portion(context: &IntentContext) -> Option<TokenAmount> {
    if context.lineage.iter().any(|intent| intent.state.limits.max_uses != NO_LIMIT) {
        return None;
    }
    let purpose = Purpose::Transfer { recipient: &context.agent() };
    let is_allowed = |&amount: &u64| {
        context.findings(Action { mint: &Token::SOL.mint, amount, purpose }, false).is_empty()
    };
    PORTIONS.into_iter().find(is_allowed).map(|lamports| Token::SOL.units(lamports))
}
