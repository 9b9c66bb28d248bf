use crate::{Tier, Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = [
        Tool::read(
            "wallet_status",
            "Check that you can act: the key that signs, its SOL for fees, and its intents.",
            fuin_wallet::status,
        ),
        Tool::read(
            "resolve_wallet",
            "Show the key that signs your calls now.",
            fuin_wallet::resolve,
        ),
        Tool::read(
            "list_my_wallets",
            "List the keys that you may act as: your own, and the sub-agents that you made.",
            fuin_wallet::list,
        ),
        Tool::write(
            "set_session_wallet_override",
            "Act as one of your own sub-agents in every later call, until you clear it. It \
             outlasts a reconnection.",
            fuin_wallet::set_override,
        ),
        Tool::read(
            "auth_info",
            "Show who is signed in, their tier and the write mode.",
            fuin_wallet::auth_info,
        ),
        Tool::read(
            "context_public",
            "Public balances with USD totals: your vaults, your own key, and the Base payer. A \
             vault's balance is the guardian's money, and your budget says how much you may spend.",
            fuin_wallet::public,
        )
        .open_world(),
        Tool::read(
            "context_shielded",
            "Decrypt your own key's Token-2022 confidential balances, with a USD total.",
            fuin_wallet::shielded,
        )
        .tier(Tier::Member),
        Tool::read(
            "context_full",
            "Public and shielded balances together, with one USD total.",
            fuin_wallet::full,
        )
        .tier(Tier::Member)
        .open_world(),
    ];
    let tools = tools.map(|tool| tool.tags(&["wallet"]).ignoring_override());
    Toolset::new("wallet", "Who you are, which key signs, and what you hold.", tools.into())
}
