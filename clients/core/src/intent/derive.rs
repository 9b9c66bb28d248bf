//! An agent hands part of its budget to a sub-agent.

use std::fmt;

use fuin_sdk::Limit;
use fuin_sdk::{
    Client, Grant, IntentContext, Plan, Pubkey, Token, TokenAmount,
    program::state::{CAN_TRADE, FLAG_READ_ONLY},
};
use fuin_session::{Money, Number};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Terms,
    agent_key::{fee_money, for_child, refuse_replaced_key},
    loss::require_room_for,
    recipients,
    root::{is_live, label},
    usable::{require_paying, require_usable},
};
use crate::sandbox;
use crate::unit::Unit;
use fuin_session::{
    Acting, Code, Decimal, Draft, Error, Receipt, Result, Session,
    text::{given, timestamp},
};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DeriveArgs {
    /// The parent intent. Needed only when the key holds several.
    pub parent_pda: Option<String>,
    /// A short name, for which a key is made and given fee money; or another agent's address.
    pub child_actor: String,
    /// Taken out of the parent's, and in the parent's unit, such as "25 USD".
    pub budget: Decimal,
    #[serde(flatten)]
    pub terms: Terms,
    #[serde(flatten)]
    pub acting: Acting,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Derived {
    /// The new intent.
    pub address: String,
    pub parent: String,
    pub vault: String,
    pub agent: String,
    /// The name by which this agent can act as the child, if it holds the child's key.
    pub key: Option<String>,
    pub unit: String,
    pub budget: Limit<Number>,
    pub expires_at: String,
    /// SOL that the parent's agent gave the child from its own wallet, for fees and rent.
    pub fee_money: String,
    /// Its recipients did not fit in this transaction, and were written by later ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_further_steps: bool,
}

pub fn derive(session: &Session, args: DeriveArgs) -> Result<Receipt<Derived>> {
    let parent = match (given(args.parent_pda.as_deref()), given(args.acting.intent.as_deref())) {
        (Some(one), Some(other)) if one != other => {
            return Err(Error::invalid("parent_pda and intent both name the parent. Give one."));
        }
        (one, other) => one.or(other),
    };
    let acting = Acting { intent: parent.map(Into::into), ..args.acting.clone() };
    let (signer, call) =
        acting.begin(session, "derive", &(args.child_actor.trim(), &args.budget, &args.terms))?;
    let mut grant = args.terms.grant(session, Some(&args.budget))?;
    grant.name = label(&args.terms, &args.child_actor);

    let stands = |child: &Derived| is_live(&signer, signer.address(&child.address)?);
    let receipt = signer.once_while(call, stands, || {
        let parent = signer.intent(parent)?;
        let terms = grant.for_child(&parent.vault, parent.intent())?;
        let is_idle = terms.permissions == 0 && !terms.predicate.has(FLAG_READ_ONLY);
        if is_idle && grant.permissions.is_none() && parent.intent().state.limits.can(CAN_TRADE) {
            return Err(Error::new(
                Code::NoLossLimit,
                "This child could never spend: its parent can only trade, and a child trades only \
                 with a loss limit of its own. Give it one, or make it read-only.",
            ));
        }
        require_paying(grant.sellers.as_deref(), &terms)?;
        if parent.derivation_findings(&terms).is_empty() {
            require_usable(&parent.vault, parent.intent().state.unit, &terms)?;
            require_room_for(&parent, terms.max_loss)?;
        }
        refuse_replaced_key(session, &parent.vault, Some(parent.intent()), &args.child_actor)?;
        let build = |child, key: Option<String>| {
            let client = signer.client()?;
            client.require_not_paused(&parent, &child)?;
            let gift = match key {
                Some(_) => fee_money(&signer, parent.agent(), child)?,
                None => Token::SOL.units(0),
            };
            let (address, plan, has_further_steps) =
                first_step(&client, &parent, child, &grant, gift)?;
            let unit = Unit::of(&parent.vault, parent.intent());
            let details = Derived {
                address: address.to_string(),
                parent: parent.intent().address.to_string(),
                vault: parent.vault.address.to_string(),
                agent: child.to_string(),
                key,
                unit: unit.name(),
                budget: unit.limit(terms.budget).map(Money::number),
                expires_at: timestamp(terms.expires_at),
                fee_money: gift.number(),
                has_further_steps,
            };
            Ok((plan, details))
        };
        let (plan, details) = for_child(session, (&signer, &parent), &args.child_actor, build)?;
        Ok(Draft::new(plan, details).under(parent.intent().address))
    })?;
    if receipt.details.key.is_some() {
        sandbox::give_fee_money(session, session.address(&receipt.details.agent)?)?;
    }
    if let Some(wanted) = grant.recipients.filter(|_| receipt.details.has_further_steps) {
        let child = signer.address(&receipt.details.address)?;
        recipients::write_once(&signer, child, &wanted, &receipt.signature)?;
    }
    Ok(receipt)
}

/// The child's address, the transaction that makes it, and whether its recipients must follow.
fn first_step(
    client: &Client,
    parent: &IntentContext,
    child: Pubkey,
    grant: &Grant,
    gift: TokenAmount,
) -> Result<(Pubkey, Plan, bool)> {
    let build = |grant: &Grant| -> Result<_> {
        let (address, mut steps) = client.derive_in_steps(parent, child, grant)?;
        let mut plan = steps.remove(0);
        if gift.units > 0 {
            plan.instructions.extend(client.deposit(parent.agent(), child, gift).instructions);
        }
        Ok((address, plan, !steps.is_empty()))
    };
    let first = build(grant)?;
    if grant.recipients.is_none() || first.1.draft().is_ok() {
        return Ok(first);
    }
    // The list fitted only without the gift.
    if let Some(refusal) =
        parent.derivation_findings(&grant.for_child(&parent.vault, parent.intent())?).pop()
    {
        return Err(fuin_sdk::Error::Refused(refusal).into());
    }
    let (address, plan, _) = build(&Grant { recipients: Some(Vec::new()), ..grant.clone() })?;
    Ok((address, plan, true))
}

impl fmt::Display for Derived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (budget, agent) = (self.budget.map(|budget| budget.with_unit(&self.unit)), &self.agent);
        let holder =
            self.key.as_ref().map_or(agent.clone(), |name| format!("\"{name}\" ({agent})"));
        write!(
            f,
            "Derived intent {} for {holder}: {budget} until {}.",
            self.address, self.expires_at
        )?;
        if self.fee_money != "0" {
            write!(f, " Its key got {} SOL for fees.", self.fee_money)?;
        }
        Ok(())
    }
}
