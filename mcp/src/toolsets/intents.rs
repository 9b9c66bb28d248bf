//! Handing narrower limits down to sub-agents.

use fuin_core::{intent, transfer};
use fuin_demo::swarm;
use fuin_session::Session;
use fuin_wallet::NoArgs;

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::write(
            "sign-root-intent",
            "Propose a root intent: a budget from the vault that its agent may divide among \
             sub-agents. Only the guardian can sign one, so this returns a command and a link to \
             give them. It is signed here only on the sandbox, when your key is the guardian.",
            intent::propose,
        )
        .tags(&["grants"]),
        Tool::spend(
            "derive-child-intent",
            "Give a sub-agent part of your budget, under limits that can only be narrower than \
             yours. What you leave out is inherited. For a name, a key is made and given fee money, \
             and `as` in other tools then acts as it.",
            intent::derive,
        )
        .tags(&["grants"]),
        Tool::spend(
            "verified-spl-transfer",
            "Pay a token from the vault as a plain SPL transfer, which verify_authorizes releases \
             after checking your intent and all its ancestors. The limits are those of transfer-spl.",
            transfer::verified_spl,
        )
        .tags(&["payments"]),
        Tool::write(
            "revoke-intent",
            "End an intent of yours or under yours for good, with all its descendants. Their unspent \
             budget returns to its parent.",
            intent::revoke,
        )
        .destructive()
        .tags(&["grants"]),
        Tool::read(
            "list-my-intents",
            "List the intents that you and your sub-agents hold, with what each has left.",
            intent::mine,
        )
        .tags(&["limits"]),
        Tool::read(
            "get-intent",
            "Show one intent: its status, budget and rules, and the ancestors whose limits bind it too.",
            intent::get,
        )
        .tags(&["limits"]),
        Tool::read(
            "swarm-state",
            "Draw the tree of intents in each vault where you or a sub-agent hold one, and name the \
             sub-agents that you can act as.",
            |session: &Session, NoArgs {}| swarm::state(session),
        )
        .tags(&["limits"]),
        Tool::write(
            "init-swarm-demo",
            "Set up a swarm to try things on, in a test vault of its own: an orchestrator with $500 \
             on one exchange, a read-only research agent, and an execution agent.",
            |session: &Session, NoArgs {}| swarm::init_demo(session),
        )
        .sandbox_only()
        .tags(&["demo"]),
        Tool::write(
            "reset-swarm-demo",
            "Revoke and close every intent in the demo's own vault. Other vaults are left alone.",
            |session: &Session, NoArgs {}| swarm::reset_demo(session),
        )
        .destructive()
        .sandbox_only()
        .tags(&["demo"]),
        Tool::read(
            "attempt-rogue-action",
            "Simulate breaking an intent's limits on the real program, and report the rule that \
             stopped it. Nothing is sent.",
            swarm::attempt_rogue_action,
        )
        .sandbox_only()
        .tags(&["demo"]),
    ];
    Toolset::new("intents", "Dividing a budget among sub-agents.", tools)
}
