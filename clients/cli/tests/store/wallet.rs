use super::*;

/// The key `lead` with a root of $100, and its sub-agent `scout` with $10 of it.
fn swarm() -> (Cli, Agent) {
    let fuin = fuin_tests::cli!();
    fuin.json("init");
    fuin.json("key new lead");
    fuin.json("intent sign --agent lead --budget 100USD --expires 7d --can transfer");
    let mut lead = Agent::new(&fuin, "lead");
    lead.ok("derive-child-intent", json!({"child_actor": "scout", "budget": "10USD"}));
    (fuin, lead)
}

#[test]
fn public_context_totals_the_vault_and_the_agent_and_names_the_base_payer() {
    let desk = Desk::with_budget("100USD");
    desk.fuin.json("sandbox fund bot 30JUP");
    let mut bot = Agent::new(&desk.fuin, "bot");

    let context = bot.ok("context_public", json!({}));
    assert_eq!(
        (&context["vaults"][0]["address"], &context["vaults"][0]["totalUsd"]),
        (&json!(desk.vault), &json!("20000"))
    );
    assert_eq!(
        (&context["agent"]["totalUsd"], &context["totalUsd"]),
        (&json!("115"), &json!("20115"))
    );
    assert_eq!(context["base"]["address"], bot.ok("x402_payer_info", json!({}))["base"]["address"]);

    assert_eq!(bot.ok("wallet_status", json!({}))["canSpend"], true);
    desk.fuin.json("panic");
    assert_eq!(bot.ok("wallet_status", json!({}))["canSpend"], false);
    let auth = bot.ok("auth_info", json!({}));
    assert_eq!((&auth["method"], &auth["writes"]), (&json!("local"), &json!("vault")));
}

#[test]
fn an_override_narrows_later_calls_until_it_is_cleared() {
    let (fuin, mut lead) = swarm();
    let payment = json!({"mint": "USDC", "destination": "guardian", "amount_ui": "20"});
    lead.ok("set_session_wallet_override", json!({"wallet": "scout"}));

    let mut reconnected = Agent::new(&fuin, "lead");
    assert_eq!(reconnected.ok("resolve_wallet", json!({}))["name"], "scout");
    reconnected.refused("transfer-spl", payment.clone(), "IntentBudgetExceeded");

    assert_eq!(lead.ok("set_session_wallet_override", json!({}))["default"], true);
    reconnected.ok("transfer-spl", payment);
}

#[test]
fn an_override_picks_only_among_the_agents_own_keys_and_binds_nobody_else() {
    let (fuin, mut lead) = swarm();
    let other = fuin.field("key new other", "address");
    let file = fuin.home().join("keys/other.json").display().to_string();
    for wallet in ["guardian", "other", &other, &file] {
        lead.refused("set_session_wallet_override", json!({"wallet": wallet}), "KeyNotFound");
    }
    assert_eq!(lead.ok("list_my_wallets", json!({}))["wallets"].as_array().unwrap().len(), 2);

    lead.ok("set_session_wallet_override", json!({"wallet": "scout"}));
    let mut other = Agent::new(&fuin, "other");
    assert_eq!(other.ok("resolve_wallet", json!({}))["name"], "other");
    other.refused("set_session_wallet_override", json!({"wallet": "scout"}), "KeyNotFound");
}

#[test]
fn a_stored_override_whose_key_is_gone_refuses_and_never_falls_back() {
    let (fuin, mut lead) = swarm();
    let address = lead.ok("resolve_wallet", json!({}))["address"].clone();
    let file = format!("fuin/wallet-overrides/{}.json", address.as_str().unwrap());

    fuin.write(
        &file,
        include_str!("../../../../migrations/fixtures/store-v1/wallet-override.json"),
    );
    lead.refused("get-delegate-info", json!({}), "WalletOverrideStale");
    for without_a_key in [r#"{"version": 1}"#, r#"{"version": 1, "address": " "}"#] {
        fuin.write(&file, without_a_key);
        lead.refused("get-delegate-info", json!({}), "WalletOverrideStale");
    }
    fuin.write(&file, r#"{"version": 2}"#);
    lead.refused("get-delegate-info", json!({}), "NewerFormat");

    lead.ok("set_session_wallet_override", json!({}));
    lead.ok("get-delegate-info", json!({}));
}

#[test]
fn a_hosted_users_override_payer_and_strategies_are_theirs_alone() {
    let fuin = fuin_tests::cli!();
    fuin.json("init");
    let users = ["one", "two"].map(|name| fuin.json(&format!("user add {name}")));
    let server = fuin_tests::hosted::Hosted::start(&fuin, "--tools all");
    let [one, two] = users.each_ref().map(|user| server.visitor(user["token"].as_str().unwrap()));
    let agent = one.call("auth_info", json!({}))["agent"].clone();
    fuin.json(&format!(
        "intent sign --agent {} --budget 9USD --expires 7d --can swap",
        agent.as_str().unwrap()
    ));
    let scout = json!({"wallet": "scout"});
    one.call("derive-child-intent", json!({"child_actor": "scout", "budget": "1USD"}));

    assert_eq!(one.call("set_session_wallet_override", scout.clone())["name"], "scout");
    assert_eq!(two.call("set_session_wallet_override", scout)["error"]["code"], "KeyNotFound");
    assert_eq!(two.call("resolve_wallet", json!({}))["default"], true);
    assert_eq!(two.call("auth_info", json!({}))["user"], "two");

    let params = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": 1});
    let id =
        json!({"id": one.call("agent_create", json!({"kind": "dca", "params": params}))["id"]});
    assert_eq!(two.call("agent_get", id)["error"]["code"], "RecordNotFound");
    let payers =
        [&one, &two].map(|user| user.call("context_public", json!({}))["base"]["address"].clone());
    assert_ne!(payers[0], payers[1]);
}

#[test]
fn an_agent_cannot_spend_while_any_limit_leaves_it_nothing() {
    let fuin = fuin_tests::cli!();
    fuin.json("init");
    let cases = [
        ("--read-only", 0),
        ("--can none", 0),
        ("--opens-in 2h", 0),
        ("--uses 1", 1),
        ("--per-day 1USD", 1),
    ];
    for (number, (terms, payments)) in cases.into_iter().enumerate() {
        let key = format!("bot{number}");
        let can_spend = || fuin.json(&format!("wallet status --key {key}"))["canSpend"].clone();
        fuin.json(&format!("key new {key}"));
        fuin.json(&format!("delegate issue --agent {key} --budget 9USD --expires 7d {terms}"));
        for _ in 0..payments {
            assert_eq!(can_spend(), true, "{terms}");
            fuin.json(&format!("send 1USDC --to guardian --key {key}"));
        }
        assert_eq!(can_spend(), false, "{terms}");
    }
}

#[test]
fn a_strangers_vault_does_not_change_an_agents_total() {
    let desk = Desk::with_budget("100USD");
    let (fuin, context) = (&desk.fuin, || desk.fuin.json("wallet context --key bot"));
    let before = context()["totalUsd"].clone();
    fuin.json("key new stranger");
    let theirs = fuin.field("vault create --guardian stranger", "address");
    fuin.json(&format!("sandbox fund {theirs} 5USDC"));
    for line in [
        "vault asset USDC --fixed-price 1000000",
        "delegate issue --agent bot --budget 1USD --expires 1d",
    ] {
        fuin.json(&format!("{line} --guardian stranger --vault {theirs}"));
    }

    let after = context();

    assert_eq!([&after["totalUsd"], &after["public"]["uncounted"]], [&before, &json!([theirs])]);
    let vaults = after["public"]["vaults"].as_array().unwrap();
    assert_eq!(vaults.iter().find(|it| it["address"] == theirs).unwrap()["totalUsd"], "5");
}
