use fuin_mcp::Client;
use serde_json::json;

use crate::{Agent, remaining, root, usdc};

#[test]
fn a_named_child_gets_a_key_and_fee_money_from_its_parent() {
    let fuin = root("--budget 100USD");
    let lamports = || -> u64 {
        fuin.json("balance bot")["balances"][0]["base_units"].as_str().unwrap().parse().unwrap()
    };
    let before = lamports();

    let derived = fuin.json("intent derive --key bot --agent scout --budget 30USD");

    assert_eq!(derived["fee_money"], "0.02");
    assert!(before - lamports() > 20_000_000);
    assert_eq!(fuin.field("send 5USDC --to shop --key scout", "intent"), derived["address"]);
    assert_eq!([remaining(&fuin, "bot"), remaining(&fuin, "scout")], ["70", "25"]);
}

#[test]
fn a_repeated_derivation_sets_its_budget_aside_once() {
    let fuin = root("--budget 100USD");
    let derive = "intent derive --key bot --agent scout --budget 30USD";
    assert_eq!(fuin.field(derive, "address"), fuin.field(derive, "address"));
    assert_eq!(remaining(&fuin, "bot"), "70");
}

#[test]
fn a_tree_goes_eight_levels_deep_and_no_further() {
    let fuin = root("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    let derive = |level: u8| {
        let parent = if level == 2 { "bot".into() } else { format!("level{}", level - 1) };
        json!({ "as": parent, "child_actor": format!("level{level}"), "budget": "10 USD" })
    };
    for level in 2..=8 {
        bot.ok("derive-child-intent", derive(level));
    }
    bot.refused("derive-child-intent", derive(9), "DepthLimitExceeded");

    let pay = json!({ "as": "level8", "mint": "USDC", "destination": "shop", "amount_ui": 4 });
    bot.ok("verified-spl-transfer", pay);
    assert_eq!(usdc(&fuin, "shop"), "4");
    assert_eq!(fuin.json("intent tree")["intents"][0]["unspent"], "96");
}

#[test]
fn the_tree_is_drawn_with_its_budgets() {
    let fuin = root("--budget 100USD");
    for (key, agent, budget) in [("bot", "a", 40), ("a", "b", 10), ("bot", "c", 20)] {
        fuin.json(&format!("intent derive --key {key} --agent {agent} --budget {budget}USD"));
    }
    fuin.json("send 10USDC --to shop --key b");
    fuin.json("intent pause c");

    let drawn = fuin.text("intent tree");
    let lines: Vec<_> =
        drawn.lines().filter_map(|line| Some(line.split_once("  transfer")?.0)).collect();
    assert_eq!(
        lines,
        [
            r#"└─ "bot"      █████████░  $90.00 of $100.00  active"#,
            r#"   ├─ "a"     ████████░░  $30.00 of $40.00   active"#,
            r#"   │  └─ "b"  ░░░░░░░░░░  $0.00 of $10.00    active"#,
            r#"   └─ "c"     ██████████  $20.00 of $20.00   paused"#,
        ]
    );
    assert_eq!(fuin.json("intent tree a")["intents"].as_array().unwrap().len(), 2);
}

#[test]
fn revoking_or_closing_an_expired_child_returns_its_budget() {
    let fuin = root("--budget 100USD");
    fuin.json("intent derive --key bot --agent brief --budget 30USD --expires 1h");
    fuin.json("intent derive --key bot --agent fired --budget 20USD");
    fuin.json("send 5USDC --to shop --key fired");

    fuin.refused("intent revoke fired --key brief", "Unauthorized");
    fuin.json("intent revoke fired --key bot");
    assert_eq!(remaining(&fuin, "bot"), "65");

    fuin.refused("intent close brief", "IntentStillLive");
    fuin.json("sandbox warp 1h");
    fuin.json("intent close brief");
    assert_eq!(remaining(&fuin, "bot"), "95");
}

#[test]
fn a_handed_off_home_spends_as_the_child_and_holds_no_other_key() {
    let mut fuin = root("--budget 100USD");
    let shop = fuin.field("balance shop", "address");
    fuin.refused(
        "intent derive --key bot --agent scout --budget 9USD --hand-off fuin",
        "InvalidArgument",
    );
    let derived = fuin.json("intent derive --key bot --agent scout --budget 30USD --hand-off away");
    assert_eq!(remaining(&fuin, "bot"), "70");

    let server = &derived["hand_off"]["server"];
    fuin.set_env("FUIN_HOME", server["env"]["FUIN_HOME"].as_str().unwrap());
    let line: Vec<_> =
        server["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    let mut scout = Agent(Client::spawn(&mut fuin.command(&line.join(" "))).unwrap());
    let mut pay = json!({ "mint": "USDC", "destination": shop, "amount_ui": 5 });
    assert_eq!(scout.ok("transfer-spl", pay.clone())["remaining"], "25");

    pay["as"] = json!("bot");
    scout.refused("transfer-spl", pay, "KeyNotFound");
    assert_eq!(fuin.json("key list")["keys"].as_array().unwrap().len(), 1);
    fuin.refused("vault withdraw 1USDC", "NoVault");
}

#[test]
fn a_server_signs_only_as_its_own_key_and_those_that_it_made() {
    let fuin = root("--budget 100USD");
    fuin.json("intent sign --agent shop --budget 100USD --expires 1d");
    fuin.json("intent derive --key shop --agent cousin --budget 10USD");
    let mut bot = Agent::new(&fuin, "bot");

    for other in ["guardian", "shop", "cousin", "fuin/keys/shop.json"] {
        let pay = json!({ "as": other, "mint": "USDC", "destination": "shop", "amount_ui": 1 });
        bot.refused("transfer-spl", pay, "KeyNotFound");
    }
    let target = fuin.field("intent show cousin", "address");
    bot.refused("revoke-intent", json!({ "pda": target }), "Unauthorized");
    assert_eq!(usdc(&fuin, "shop"), "0");
}

#[test]
fn a_sub_agent_cannot_take_over_the_name_of_a_payee() {
    let fuin = root("--budget 100USD");
    let mut bot = Agent::new(&fuin, "bot");
    bot.ok("derive-child-intent", json!({ "child_actor": "shop", "budget": "1 USD" }));

    fuin.refused("send 1USDC --to shop --key bot", "AmbiguousKey");
}

#[test]
fn a_root_that_an_agent_asks_for_exists_only_once_the_guardian_runs_its_command() {
    let fuin = crate::vault();
    let predicate = json!({ "dex": ["Jupiter"], "recipients": ["shop"], "assets": ["SOL", "USDC"], "time_window_hours": 1.5,
        "price_token": "sol", "max_price_usd": 120 });
    let grant = json!({ "budget": "2 SOL", "expires_in_hours": 36, "name": "x'; id #", "per_day": "0.5 SOL",
        "permissions": ["swap", "transfer"], "predicate": predicate });

    let proposal = Agent::new(&fuin, "bot").ok("sign-root-intent", grant.clone());
    assert_eq!(proposal["signed"], false);
    assert_eq!(fuin.json("delegate list")["intents"], json!([]));

    let command = proposal["command"].as_str().unwrap();
    assert!(!command.contains([';', '#']), "{command}");
    // The harness takes a quoted part as a word of its own.
    let signed = fuin.json(&command.trim_start_matches("fuin ").replace("='", " '"));
    assert_eq!(
        (&signed["rules"], &signed["worst_case"]),
        (&proposal["rules"], &proposal["worst_case"])
    );

    assert_eq!(Agent::new(&fuin, "guardian").ok("sign-root-intent", grant)["signed"], true);
}

#[test]
fn two_sub_agents_of_one_name_are_told_apart_by_their_makers() {
    let fuin = root("--budget 100USD");
    fuin.json("intent sign --agent shop --budget 100USD --expires 1d");
    let derive = |key, budget| {
        fuin.field(&format!("intent derive --key {key} --agent scout --budget {budget}"), "agent")
    };
    let (ours, theirs) = (derive("bot", "10USD"), derive("shop", "20USD"));

    let message = fuin.refused("send 1USDC --to shop --key scout", "AmbiguousKey");
    assert!(message.contains(&ours) && message.contains(&theirs), "{message}");
    assert_eq!(fuin.field(&format!("send 1USDC --to shop --key {theirs}"), "remaining"), "19");
    let own = Agent::new(&fuin, "bot").ok("get-delegate-info", json!({ "as": "scout" }));
    assert_eq!((&own["agent"], &own["remaining"]), (&json!(ours), &json!("10")));
}
