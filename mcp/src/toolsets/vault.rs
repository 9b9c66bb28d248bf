//! Spending from a vault, and asking its guardian for more.

use fuin_core::{balance, history, intent, request, swap, transfer};

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "get-balance",
            "Show what the vault holds, with dollar values, or what any other address holds. For \
             how much of it you may spend, use get-delegate-info.",
            balance::of,
        )
        .tags(&["balances"]),
        Tool::read(
            "get-delegate-info",
            "Show your own limits: the budget left, caps, permissions, expiry, and what became of \
             your requests to the guardian.",
            intent::own,
        )
        .tags(&["limits"]),
        Tool::read(
            "list-delegates",
            "List the delegates and intents that your key holds. With several, pass the one you mean \
             as `intent` to the other tools.",
            intent::delegates,
        )
        .tags(&["limits"]),
        Tool::read(
            "get-history",
            "List what happened in the vault, newest first, with who did it. It is read from the \
             chain, so it shows whether a payment landed.",
            history::list,
        )
        .tags(&["activity"]),
        Tool::spend(
            "transfer-sol",
            "Pay SOL from the vault, within your limits. It cannot be undone.",
            transfer::sol,
        )
        .tags(&["payments"]),
        Tool::spend(
            "transfer-spl",
            "Pay a token such as USDC from the vault, within your limits. Give amount_ui in whole \
             tokens, or amount in base units. It cannot be undone.",
            transfer::spl,
        )
        .tags(&["payments"]),
        Tool::spend(
            "swap",
            "Swap one of the vault's assets for another, within your limits and no worse than the \
             oracle's rate less slippage. The proceeds go to the vault, and the whole input is \
             charged to your budget.",
            swap::execute,
        )
        .tags(&["swap"]),
        Tool::write(
            "request-program",
            "Ask the guardian to allow an exchange program, after a swap was refused with \
             ProgramNotAllowed. get-delegate-info shows the answer.",
            request::ask_program,
        )
        .open_world()
        .tags(&["requests"]),
        Tool::write(
            "request-approval",
            "Ask the guardian to approve one exact action that was refused with \
             RequiresGuardianCosign. Once get-delegate-info shows it approved, repeat that action. \
             An approval lifts no budget or cap.",
            request::ask_approval,
        )
        .open_world()
        .tags(&["requests"]),
    ];
    Toolset::new("vault", "Balances, limits, payments and swaps from a Fuin vault.", tools)
}
