//! An agent and its sub-agents as one swarm, and a ready-made swarm to try things on in the sandbox.

mod rogue;

use std::fmt;

pub use rogue::{Blocked, RogueAction, RogueArgs, attempt_rogue_action};
use schemars::JsonSchema;
use serde::Serialize;

use fuin_core::{
    intent::{self, ControlArgs, DeriveArgs, IntentTree, Predicate, SignArgs, Terms, TreeArgs},
    sandbox,
};
use fuin_session::{Acting, Key, Operator, Result, Session, Writes, journal::fresh_key};

/// The demo has a vault and a guardian of its own, so it can touch nothing of the user's.
const GUARDIAN: &str = "demo-guardian";
const ORCHESTRATOR: &str = "orchestrator";
const EXECUTION: &str = "execution";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Swarm {
    /// This agent, then the sub-agents that it can act as.
    pub agents: Vec<Member>,
    /// Each vault in which one of them holds an intent.
    pub vaults: Vec<IntentTree>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Member {
    pub name: Option<String>,
    pub address: String,
}

pub fn state(session: &Session) -> Result<Swarm> {
    let family = session.family()?;
    let member =
        |key: &Key| Member { name: key.name().map(Into::into), address: key.address().to_string() };
    let trees = intent::trees_of(session, &family)?;
    Ok(Swarm {
        agents: family.iter().map(member).collect(),
        vaults: trees
            .iter()
            .map(|(vault, tree)| intent::shown_tree(session, vault, tree, None, false))
            .collect(),
    })
}

/// A funded vault, a $500 root for "orchestrator" on one exchange, and its children "research" and
/// "execution". A swarm that is still live is left as it is.
pub fn init_demo(session: &Session) -> Result<Swarm> {
    let guardian = demo_guardian(session)?;
    if !intent::tree(&guardian, TreeArgs { pda: None, live_only: true })?.intents.is_empty() {
        return state(session);
    }
    let key = session.sub_agent_key(ORCHESTRATOR)?;
    sandbox::give_fee_money(session, key.address())?;
    let can = |names: &[&str]| Some(names.iter().map(|&name| name.into()).collect());
    let terms = Terms {
        name: Some(ORCHESTRATOR.into()),
        expires_in: Some("24h".into()),
        permissions: can(&["transfer", "swap"]),
        predicate: Some(Predicate { dex: can(&["mock-amm"]), ..Predicate::default() }),
        ..Terms::default()
    };
    let root = SignArgs { agent: key.address().to_string(), budget: "500 USD".into(), terms };
    let root = intent::sign(&guardian, root)?.done.address;

    let read_only = Some(Predicate { read_only: Some(true), ..Predicate::default() });
    for (name, budget, terms) in [
        ("research", "50 USD", Terms { predicate: read_only, ..Terms::default() }),
        (EXECUTION, "200 USD", Terms::default()),
    ] {
        let acting = Acting {
            intent: Some(root.clone()),
            idempotency_key: Some(fresh_key()),
            sub_agent: Some(ORCHESTRATOR.into()),
        };
        let child = DeriveArgs {
            parent_pda: None,
            child_actor: name.into(),
            budget: budget.into(),
            terms,
            acting,
        };
        intent::derive(&session.with_vault(guardian.selected_vault()), child)?;
    }
    state(session)
}

/// Revokes and closes every intent in the demo's vault.
pub fn reset_demo(session: &Session) -> Result<Swarm> {
    let guardian = demo_guardian(session)?;
    // Parents come first, and an intent whose parent is closed can be closed in its turn.
    for node in session.client()?.tree(&guardian.vault()?)?.nodes {
        let args = || ControlArgs { pda: node.intent.address.to_string(), sub_agent: None };
        if node.parent.is_none() && !node.status.is_dead() {
            intent::revoke(&guardian, args())?;
        }
        intent::close(&guardian, args())?;
    }
    state(session)
}

/// Signs as the demo's guardian, on the demo's vault.
fn demo_guardian(session: &Session) -> Result<Operator> {
    session.sandbox()?;
    session.require_writes(Writes::Vault)?;
    let key = session.sub_agent_key(GUARDIAN)?;
    let (vault, _) = sandbox::first_vault(session, &key)?;
    Operator::for_sandbox_agent(&session.with_agent(key).with_vault(Some(&vault.to_string())))
}

impl fmt::Display for Swarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.vaults.iter().try_for_each(|tree| writeln!(f, "{tree}"))?;
        if self.vaults.is_empty() {
            writeln!(f, "None of these keys holds an intent.")?;
        }
        let names: Vec<_> =
            self.agents.iter().skip(1).filter_map(|it| it.name.as_deref()).collect();
        write!(
            f,
            "Sub-agents for `as`: {}.",
            if names.is_empty() { "none".into() } else { names.join(", ") }
        )
    }
}
