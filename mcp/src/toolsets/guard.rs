use fuin_core::guard;

use crate::{Tier, Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "evaluate_spend",
            "Check a payment or swap first: APPROVE, HUMAN_APPROVAL or BLOCK, with reasons. \
             Pay only on APPROVE. Leave out `policy` unless the user gave one.",
            guard::evaluate,
        )
        .describing(&["amount", "asset"])
        .tags(&["policy"]),
        Tool::read(
            "preview_token",
            "Show a Solana or Base token's price, liquidity and volume.",
            guard::preview_token,
        )
        .open_world()
        .tags(&["markets"]),
        // It fetches any public URL from the server's address, which is more than a guest should.
        Tool::read(
            "discover_payment_challenge",
            "Ask what an x402 URL costs, without paying.",
            fuin_payments::discover,
        )
        .open_world()
        .tier(Tier::Member)
        .tags(&["x402"]),
    ];
    Toolset::new("guard", "Checks to make before spending. None of them signs.", tools)
}
