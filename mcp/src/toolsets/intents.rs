//! Handing narrower limits down to sub-agents.

mod proposal;

use fuin_core::{intent, transfer};
use fuin_demo::swarm;
use fuin_session::{NoArgs, Session};

use crate::{Tool, Toolset};

/// What a swarm's lists say of each intent. `get-intent` gives the rest.
const SUMMARY: &[&str] = &[
    "address",
    "name",
    "vault",
    "agent",
    "parent",
    "depth",
    "status",
    "unit",
    "budget",
    "spent",
    "remaining",
    "permissions",
    "expires_at",
];

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::write(
            "sign-root-intent",
            "Propose a new budget from the vault, and get the command and link with which its \
             guardian signs it. It lasts a day by default. Limits are as in derive-child-intent.",
            proposal::propose,
        )
        .describing(&["agent", "budget"])
        .tags(&["grants"]),
        Tool::spend(
            "derive-child-intent",
            "Give a sub-agent part of your budget, under narrower limits. What you leave out is \
             inherited, and an empty list allows nothing. `as` in other tools then acts as it.",
            intent::derive,
        )
        .describing(&["child_actor", "budget", "expires_in", "permissions", "per_action"])
        .tags(&["grants"]),
        Tool::spend(
            "update-child-intent",
            "Top up a sub-agent's intent, or change its limits within yours. The rest stays.",
            |session: &Session, args| intent::update(session, args),
        )
        .describing(&["top_up"])
        .tags(&["grants"]),
        Tool::spend(
            "rotate-intent",
            "Give a sub-agent's intent another key. Its totals and children stay.",
            |session: &Session, args| intent::rotate(session, args),
        )
        .describing(&["to"])
        .tags(&["grants"]),
        Tool::spend(
            "verified-spl-transfer",
            "Use transfer-spl, unless the payee must see a plain SPL transfer. Same arguments.",
            transfer::verified_spl,
        )
        .describing(&["amount"])
        .tags(&["payments"]),
        Tool::write(
            "revoke-intent",
            "End an intent and its descendants for good. Unspent budget returns to its parent.",
            |session, args| intent::revoke(session, args),
        )
        .destructive()
        .tags(&["grants"]),
        Tool::read(
            "list-my-intents",
            "List your sub-agents' intents and yours, with what each has left.",
            intent::mine,
        )
        .summarizing("intents", SUMMARY)
        .tags(&["limits"]),
        Tool::read(
            "get-intent",
            "Show another agent's limits. For your own, use get-delegate-info.",
            intent::get,
        )
        .tags(&["limits"]),
        Tool::read(
            "swarm-state",
            "Draw all intents of the vault as a tree, for a person.",
            |session: &Session, NoArgs {}| swarm::state(session),
        )
        .summarizing("intents", SUMMARY)
        .tags(&["limits"]),
        Tool::write(
            "init-swarm-demo",
            "Demo: set up three agents in a test vault.",
            |session: &Session, NoArgs {}| swarm::init_demo(session),
        )
        .summarizing("intents", SUMMARY)
        .sandbox_only()
        .tags(&["demo"]),
        Tool::write(
            "reset-swarm-demo",
            "Demo: close every intent in that test vault.",
            |session: &Session, NoArgs {}| swarm::reset_demo(session),
        )
        .destructive()
        .sandbox_only()
        .tags(&["demo"]),
        Tool::read(
            "attempt-rogue-action",
            "Demo: simulate breaking a limit, and show what stops it.",
            swarm::attempt_rogue_action,
        )
        .sandbox_only()
        .tags(&["demo"]),
    ];
    Toolset::new("intents", "Dividing a budget among sub-agents.", tools)
}
