use fuin_core::guard;

use crate::{Tier, Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "evaluate_spend",
            "Says whether a payment would be allowed, without making it: APPROVE, HUMAN_APPROVAL \
             or BLOCK, with every rule that fails. It runs the vault program's own rules on live \
             state, or else an inline policy. Do not pay unless the decision is APPROVE.",
            guard::evaluate,
        )
        .tags(&["policy"]),
        Tool::read(
            "preview_token",
            "Shows a token's price, liquidity and volume on Solana or Base, from DexScreener, and \
             says if the data is stale.",
            guard::preview_token,
        )
        .open_world()
        .tags(&["markets"]),
        // It fetches any public URL from the server's address, which is more than a guest should.
        Tool::read(
            "discover_payment_challenge",
            "Asks a URL what it costs, and shows its x402 terms. It never signs or pays.",
            fuin_payments::discover,
        )
        .open_world()
        .tier(Tier::Member)
        .tags(&["x402"]),
    ];
    Toolset::new("guard", "Checks to make before spending. None of them signs.", tools)
}
