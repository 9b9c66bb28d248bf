//! Giving an intent another key. Its address, totals and subtree stay.

use std::fmt;

use fuin_sdk::{IntentContext, Node, Pubkey, VaultView};
use fuin_session::{Authority, Call, Change, Done, Error, Result, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Preview,
    agent_key::{fee_money, for_child, refuse_guardian, signer_above},
    preview::held_by,
    update::despite_races,
};
use crate::{recipient::Recipient, sandbox};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct RotateArgs {
    /// The intent's address, or the name of the key that holds it.
    #[serde(alias = "pda")]
    pub intent: String,
    /// A new name, for which a key is made; or an address.
    pub to: String,
    /// Any text that names this one change. Repeating a call with the same key never repeats it.
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Rotated {
    #[serde(flatten)]
    pub done: Done,
    #[serde(flatten)]
    pub rotation: Rotation,
    /// The live sub-agents and open approvals that the old key leaves behind. Whoever stole it may
    /// hold them.
    pub exposed: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rotation {
    pub vault: String,
    pub old_agent: String,
    pub agent: String,
    /// The name by which this agent can act as the new key, if it holds that.
    pub key: Option<String>,
    pub intent: String,
}

/// Says what the guardian's [`rotate`] would let the new key do, and signs nothing.
pub fn preview_rotation(session: &Session, args: &RotateArgs) -> Result<Preview> {
    let context = session.any_intent(&args.intent)?;
    let agent = Recipient::read(session, &args.to)?.address;
    let held = held_by(session, &context.vault, agent)?;
    Ok(Preview { agent: agent.to_string(), ..Preview::beside(&context, &held) })
}

pub fn rotate(by: &dyn Authority, args: RotateArgs) -> Result<Rotated> {
    let caller = by.session();
    // Afterwards the old key's name finds no intent, and a repeat must still reach the journal.
    let context = caller
        .any_intent(&args.intent)
        .or_else(|absent| caller.any_intent(&args.to).or(Err(absent)))?;
    let agent = signer_above(by, &context)?;
    let by = agent.as_ref().map_or(by, |agent| agent);

    let what = (args.intent.trim(), args.to.trim(), caller.selected_vault());
    let call = Call::new("rotate", &what).key(args.idempotency_key.as_deref());
    let is_in_effect =
        |first: &Rotation| Ok(caller.any_intent(&first.intent)?.agent().to_string() == first.agent);
    let afresh = || prepare(caller, by, &caller.any_intent(&args.intent)?, &args.to);
    let (done, rotation) =
        despite_races(|| by.apply_once(call.clone(), &context, is_in_effect, afresh))?;

    if done.signature.is_some() {
        let (old, new) = (caller.address(&rotation.old_agent)?, caller.address(&rotation.agent)?);
        if rotation.key.is_some() {
            sandbox::give_fee_money(caller, new)?;
        }
        pass_sub_agents(by, &context, old, new)?;
    }
    let exposed = left_behind(caller, &context)?;
    Ok(Rotated { done, rotation, exposed })
}

fn left_behind(session: &Session, context: &IntentContext) -> Result<Vec<String>> {
    let (client, vault, intent) = (session.client()?, &context.vault, context.intent());
    let tree = client.tree(vault)?;
    let children = tree
        .nodes
        .iter()
        .filter(|node| intent.is_parent_of(&node.intent) && !node.status.is_dead());
    let mut requests = client.requests(&vault.address)?;
    requests.retain(|it| {
        let state = &it.state;
        state.intent_serial == intent.state.serial && state.is_open(vault.now())
    });
    let requests = requests.iter().map(|request| {
        let action = crate::request::in_words(vault, &request.state.ask).1;
        format!("Request {} to {action} is still open.", request.address)
    });
    Ok(children.map(|node| still_live(vault, node)).chain(requests).collect())
}

pub(crate) fn still_live(vault: &VaultView, node: &Node) -> String {
    let (intent, state) = (&node.intent, &node.intent.state);
    format!(
        "Sub-agent {:?} {}, held by {}, is still live with {}.",
        intent.name(),
        intent.address,
        state.agent,
        vault.show(node.unspent, state.unit)
    )
}

fn prepare(
    caller: &Session,
    by: &dyn Authority,
    context: &IntentContext,
    to: &str,
) -> Result<(Change, Rotation)> {
    let (client, intent, signer) = (caller.client()?, context.intent(), by.signer(&context.vault)?);
    let own = context.lineage.iter().rposition(|above| above.state.agent == signer).map(|own| {
        IntentContext { vault: context.vault.clone(), lineage: context.lineage[own..].to_vec() }
    });
    let build = |new, key: Option<String>| {
        refuse_guardian(caller, &context.vault, new)?;
        if new == context.agent() {
            return Err(Error::invalid(format!("{new} holds {intent} already. Name another key.")));
        }
        if let Some(own) = &own {
            client.require_not_paused(own, &new)?;
        }
        let mut plan = client.rotate(signer, context, new);
        if key.is_some() {
            let gift = fee_money(caller, signer, new)?;
            if gift.units > 0 {
                plan.instructions.extend(client.deposit(signer, new, gift).instructions);
            }
        }
        let rotation = Rotation {
            vault: context.vault.address.to_string(),
            old_agent: context.agent().to_string(),
            agent: new.to_string(),
            key,
            intent: intent.address.to_string(),
        };
        Ok((plan, rotation))
    };
    let (plan, rotation) = match caller.has_agent() {
        true => for_child(caller, (by.session(), own.as_ref().unwrap_or(context)), to, build)?,
        false => build(Recipient::read(caller, to)?.check(caller, &context.vault)?, None)?,
    };
    let action = format!("give {intent} to the key {}", rotation.agent);
    Ok((Change::new(action, intent.address, plan), rotation))
}

/// An agent acts as the sub-agents that are filed under its key, so the children's keys move too.
pub fn pass_sub_agents(
    by: &dyn Authority,
    context: &IntentContext,
    old: Pubkey,
    new: Pubkey,
) -> Result<()> {
    let session = by.session();
    if by.key_of(&new.to_string())?.is_none() {
        return Ok(());
    }
    let tree = session.client()?.tree(&context.vault)?;
    let children = tree.nodes.iter().filter(|node| context.intent().is_parent_of(&node.intent));
    for node in children.filter(|node| !node.status.is_dead()) {
        if let Some(key) = by.key_of(&node.intent.state.agent.to_string())? {
            session.pass_sub_agent(&key, &old, &new)?;
        }
    }
    Ok(())
}

impl fmt::Display for Rotated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.done)?;
        if self.done.signature.is_some() {
            write!(f, "\nThe old key, {}, can no longer use it.", self.rotation.old_agent)?;
        }
        if !self.exposed.is_empty() {
            write!(
                f,
                "\nIf the old key leaked, revoke or reject any of these that you do not know:"
            )?;
        }
        self.exposed.iter().try_for_each(|line| write!(f, "\n  - {line}"))
    }
}
