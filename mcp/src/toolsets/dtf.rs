//! Basket funds, under the names that DFM's users know. In them a "vault" is a basket.

use fuin_session::{NoArgs, Session, Writes};

use crate::{Tool, Toolset};

pub fn toolset() -> Toolset {
    let managing =
        managing().into_iter().map(|tool| tool.writes(Writes::All).tags(&["baskets", "manager"]));
    let tools = holding().into_iter().map(|tool| tool.tags(&["baskets"])).chain(managing);
    Toolset::new("dtf", "Basket funds: launch, deposit, redeem and manage.", tools.collect())
}

fn holding() -> Vec<Tool> {
    vec![
        Tool::read(
            "whoami",
            "Say whose USDC this agent deposits in baskets (its Fuin vault's, or its own), how much \
             there is, and which baskets it may use.",
            fuin_baskets::whoami,
        ),
        Tool::read(
            "list_dtfs",
            "List basket funds, the largest first. Anyone can launch one under any name or symbol.",
            fuin_baskets::list,
        ),
        Tool::read(
            "list_dtf_tokens",
            "List the tokens that a basket may hold, with their mints and prices, and the launch fee.",
            |session: &Session, NoArgs {}| fuin_baskets::registry(session),
        ),
        Tool::read(
            "get_vault",
            "Describe one basket fund (not a Fuin vault): holdings, weights, value, fees and any \
             pending change.",
            fuin_baskets::get,
        ),
        Tool::read(
            "get_portfolio",
            "List the basket shares and open escrows of this agent and its Fuin vault, with their value.",
            fuin_baskets::portfolio,
        ),
        Tool::read(
            "zap_status",
            "Show a deposit or redemption that is still in escrow: its legs, floors, failures and expiry.",
            fuin_baskets::status,
        ),
        Tool::spend(
            "deposit",
            "Buy shares of a basket with USDC: opens an escrow, trades each leg and mints the shares. \
             With the lp permission it spends the Fuin vault's USDC within the budget, and the vault \
             gets the shares.",
            fuin_baskets::deposit,
        ),
        Tool::spend(
            "redeem",
            "Sell shares of a basket for USDC, less the exit fee. For a Fuin vault's shares, their \
             whole value is charged to the budget and the USDC goes to the vault.",
            fuin_baskets::redeem,
        ),
        Tool::spend(
            "zap_finish",
            "Finish a deposit or redemption that is still in escrow. It never opens a new one.",
            fuin_baskets::finish,
        ),
        Tool::spend(
            "zap_v2_update_envelope",
            "Lower the floors of a stalled escrow, so that zap_finish can fill it. They never go more \
             than 10% under the prices at open, nor past the intent's slippage limit.",
            fuin_baskets::loosen,
        ),
        Tool::spend(
            "zap_v2_cancel",
            "Cancel an escrow. Its owner gets its holdings as they are: USDC and any tokens, but not \
             the shares of a redemption. The budget is not refunded.",
            fuin_baskets::cancel,
        ),
    ]
}

fn managing() -> Vec<Tool> {
    vec![
        Tool::spend(
            "launch_vault",
            "Launch a basket fund (not a Fuin vault) with this agent's key as its admin. The agent \
             pays the creation fee and the rent.",
            fuin_baskets::launch,
        ),
        Tool::write(
            "update_vault_assets",
            "Propose new assets and weights for a basket. They can be applied after 24 hours, by the \
             same call. The human must confirm.",
            fuin_baskets::update_assets,
        )
        .destructive()
        .confirm(fuin_baskets::assets_question),
        Tool::write(
            "update_management_fee",
            "Change the yearly fee of a basket that was launched with feesMutable.",
            fuin_baskets::update_fee,
        ),
        Tool::write(
            "collect_fees",
            "Mint the shares that a basket's admin has earned in fees.",
            fuin_baskets::collect_fees,
        ),
        Tool::write(
            "transfer_admin",
            "Offer a basket to a new admin, who must call accept_admin. The human must confirm.",
            fuin_baskets::transfer_admin,
        )
        .destructive()
        .confirm(fuin_baskets::transfer_question),
        Tool::write(
            "accept_admin",
            "Become the admin of a basket that was offered to this key.",
            fuin_baskets::accept_admin,
        ),
        Tool::write(
            "init_rebalancer",
            "Name the key that may rebalance a basket, and how much its trades may lose.",
            fuin_baskets::init_rebalancer,
        ),
        Tool::spend(
            "rebalance",
            "Trade one of a basket's holdings for another of its targets, within the rebalancer's \
             guards and 10 points of the target weights.",
            fuin_baskets::rebalance,
        ),
        Tool::write(
            "auction_holding",
            "Sell a basket's holding that is frozen or has no price feed, at a falling price.",
            fuin_baskets::auction,
        )
        .destructive(),
        Tool::spend(
            "buy_auction",
            "Buy all of the holding that a basket has for sale, with this agent's own USDC.",
            fuin_baskets::buy_auction,
        ),
    ]
}
