use fuin_mcp::Tier;
use fuin_tests::hosted::Hosted;
use serde_json::json;

use crate::{agent, sandbox, user};

/// Every tool, under the lowest tier that may use it. A new tool must be entered here.
const TOOLS: [(Tier, &str); 4] = [
    (
        Tier::Guest,
        "get-balance get-delegate-info list-delegates get-history list-my-intents get-intent
         swarm-state evaluate_spend preview_token x402_payer_info solana_resolve_token
         solana_list_balances solana_swap_preview markets_fetch_ohlcv onchain_activity_overview
         onchain_entity_insight wallet_status resolve_wallet list_my_wallets auth_info context_public
         whoami list_dtfs list_dtf_tokens get_vault get_portfolio zap_status get-statement
         list-contacts x402_read_answer",
    ),
    (
        Tier::Member,
        "transfer-sol transfer-spl swap request-program request-approval sign-root-intent
         update-child-intent rotate-intent
         derive-child-intent verified-spl-transfer revoke-intent discover_payment_challenge pay_x402
         x402_recover solana_swap_execute data_store data_delete agent_create agent_update
         agent_delete agent_run set_session_wallet_override context_shielded context_full deposit
         redeem zap_finish zap_v2_update_envelope zap_v2_cancel data_fetch data_list data_search
         agent_list agent_get",
    ),
    (
        Tier::Pro,
        "launch_vault update_vault_assets update_management_fee collect_fees transfer_admin
         accept_admin init_rebalancer rebalance auction_holding buy_auction",
    ),
    (Tier::Dev, "init-swarm-demo reset-swarm-demo attempt-rogue-action"),
];

fn up_to(tier: Tier) -> Vec<&'static str> {
    let allowed = TOOLS.into_iter().filter(|(lowest, _)| *lowest <= tier);
    sorted(allowed.flat_map(|(_, names)| names.split_whitespace()).collect())
}

fn sorted<T: Ord>(mut names: Vec<T>) -> Vec<T> {
    names.sort();
    names
}

#[test]
fn every_tier_lists_and_calls_exactly_its_own_tools() {
    let fuin = fuin_tests::cli!();
    let server = Hosted::start(&fuin, "--tools all --writes all");
    for tier in Tier::ALL {
        let (visitor, allowed) =
            (server.visitor(&user(&fuin, &format!("{tier} --tier {tier}"))), up_to(tier));
        assert_eq!(sorted(visitor.tool_names()), allowed, "{tier}");
        for tool in up_to(Tier::Internal) {
            // Arguments are read only after admission, so a stray one shows it without running the tool.
            let expected = if allowed.contains(&tool) { "InvalidArgument" } else { "TierTooLow" };
            assert_eq!(
                visitor.call(tool, json!({"stray": 1}))["error"]["code"],
                expected,
                "{tool} as {tier}"
            );
        }
    }
}

#[test]
fn a_lowered_tier_holds_at_once() {
    let fuin = fuin_tests::cli!();
    let server = Hosted::start(&fuin, "--tools data");
    let (ops, note) =
        (server.visitor(&user(&fuin, "ops")), json!({"label": "note", "data": "text"}));
    assert!(ops.call("data_store", note.clone())["id"].is_string());
    fuin.json("user update ops --tier Guest");
    assert_eq!(ops.call("data_store", note)["error"]["code"], "TierTooLow");
}

#[test]
fn the_writes_mode_hides_tools_and_refuses_them_by_name() {
    let fuin = sandbox();
    for (flags, shown, hidden) in [
        ("", "get-balance", "transfer-sol"),
        ("--key bot --writes none", "get-balance", "transfer-sol"),
        ("--key bot", "transfer-sol", "launch_vault"),
    ] {
        let mut client = agent(&fuin, &format!("--tools all {flags}"));
        let names = client.tool_names().unwrap();
        assert!(names.contains(&shown.into()) && !names.contains(&hidden.into()), "{flags}");
        assert_eq!(client.call(hidden, json!({})).unwrap().code(), Some("WritesDisabled"));
    }
    let read_only = agent(&fuin, "--tools all").tools().unwrap();
    assert!(read_only.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
}
