//! Spending from a vault, and asking its guardian for more.

use fuin_books::{history, payout};
use fuin_core::{balance, intent, request, swap};

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "get-balance",
            "Show what the vault holds. For what you may spend, use get-delegate-info.",
            balance::of,
        )
        .tags(&["balances"]),
        Tool::read(
            "get-delegate-info",
            "Start here for your limits: budget left, caps, permissions, expiry and requests.",
            intent::own,
        )
        .tags(&["limits"]),
        Tool::read(
            "list-delegates",
            "List your key's grants, to pick one as `intent` when it holds several.",
            intent::delegates,
        )
        .tags(&["limits"]),
        Tool::read(
            "get-history",
            "List what happened in the vault, newest first. It shows whether a payment landed.",
            history::list,
        )
        .tags(&["activity"]),
        Tool::spend("transfer-sol", "Pay SOL from the vault. It is final.", payout::sol)
            .tags(&["payments"]),
        Tool::spend(
            "transfer-spl",
            "Pay a token such as USDC from the vault. It is final. The first choice for tokens.",
            payout::spl,
        )
        .tags(&["payments"]),
        Tool::spend(
            "swap",
            "Swap one of the vault's assets for another. The input is charged, unless it is \
             your position.",
            swap::execute,
        )
        .describing(&["input_mint", "pool_address", "amount_in", "amount_ui"])
        .tags(&["swap"]),
        Tool::write(
            "request-program",
            "Ask the guardian to allow an exchange, after ProgramNotAllowed.",
            request::ask_program,
        )
        .describing(&["program_address"])
        .open_world()
        .tags(&["requests"]),
        Tool::write(
            "request-approval",
            "Ask the guardian to approve one exact action, after RequiresGuardianCosign. Repeat \
             the action once get-delegate-info shows it approved.",
            request::ask_approval,
        )
        .describing(&["amount", "basket", "redeem"])
        .open_world()
        .tags(&["requests"]),
    ];
    Toolset::new("vault", "Balances, limits, payments and swaps from a Fuin vault.", tools)
}
