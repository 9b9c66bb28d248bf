//! Token and market data, and the vault's swap under the names that trading agents know.

use fuin_core::{markets, swap};

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let tools = vec![
        Tool::read(
            "solana_resolve_token",
            "Find a mainnet token's mint by symbol or name, with its price and liquidity. Anyone can \
             give a token any symbol: read each match's warnings, and trade by mint.",
            markets::resolve_token,
        )
        .open_world()
        .tags(&["tokens"]),
        Tool::read(
            "solana_list_balances",
            "List the SOL and tokens that any address holds. By default, this agent's vault.",
            markets::balances,
        )
        .tags(&["balances"]),
        Tool::read(
            "solana_swap_preview",
            "Quote a swap of the vault's assets without signing: the expected output, the oracle \
             floor, the charge to the budget, and whether the limits allow it.",
            swap::preview,
        )
        .open_world()
        .tags(&["swap"]),
        Tool::spend(
            "solana_swap_execute",
            "Swap one of the vault's assets for another, within this agent's limits. The proceeds \
             go to the vault, and the input is charged to the budget unless it is the agent's own position. \
             The same as `swap`.",
            swap::execute,
        )
        .tags(&["swap"]),
        Tool::read(
            "markets_fetch_ohlcv",
            "Get mainnet price candles in dollars, for a token or for one pool.",
            markets::candles,
        )
        .open_world()
        .tags(&["prices"]),
        Tool::read(
            "onchain_activity_overview",
            "Sum up the latest transactions of a wallet, vault or token: what moved, with whom, and \
             through which programs.",
            markets::activity,
        )
        .tags(&["activity"]),
        Tool::read(
            "onchain_entity_insight",
            "Say what an address is (wallet, token, token account, pool or program), or what a \
             transaction moved.",
            markets::insight,
        )
        .tags(&["activity"]),
    ];
    Toolset::new("markets", "Token search, balances, candles, on-chain activity and swaps.", tools)
}
