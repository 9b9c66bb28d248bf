//! What every kind of strategy shares: validation, editing, and whose it is.

use super::*;

const DCA: &str = "dca fromAsset=USDC toAsset=SOL amountPerRun=50";

#[test]
fn a_model_creates_a_strategy_with_parameters_as_listed_or_as_text() {
    let desk = Desk::with_budget("100USD");
    let mut bot = Agent::new(&desk.fuin, "bot");
    let mut saved = |kind: &str, params: Value| {
        let id = bot.ok("agent_create", json!({"kind": kind, "params": params}))["id"].clone();
        bot.ok("agent_get", json!({"id": id}))["params"].clone()
    };
    let weights = json!({"SOL": 6000, "USDC": 4000});
    let dca = json!({"fromAsset": "USDC", "toAsset": "SOL", "amountPerRun": 2.5});

    let listed = json!({"targetWeights": weights.to_string(), "tolerance": 300.0});
    assert_eq!(saved("rebalance", listed)["targetWeights"], weights);
    assert_eq!(saved("dca", dca.to_string().into())["amountPerRun"], "2.5");
    let misspelt = json!({"kind": "rebalance", "params": {"targetWeights": weights, "drift": 1}});
    bot.refused("agent_create", misspelt, "InvalidStrategy");
}

#[test]
fn bad_parameters_are_refused_by_name_and_nothing_is_saved() {
    let desk = Desk::with_budget("100USD");
    for (params, named) in [
        ("dca fromAsset=USDC toAsset=SOL", "missing field `amountPerRun`"),
        (&format!("{DCA} amount=5"), "unknown field `amount`"),
        (&format!("{DCA} cadence=fortnightly"), "cadence: unknown variant"),
        (&format!("{DCA} amountPerRun=0.0"), "more than zero"),
        (&format!("{DCA} amountPerRun=1,000"), "has a comma"),
        (&format!("{DCA} amountPerRun=0.0000001"), "more than the 6 decimals"),
        (&format!("{DCA} amountPerRun=1SOL"), "must be in USDC or in dollars"),
        (&format!("{DCA} toAsset=usdc"), "USDC is named twice"),
        (&format!("{DCA} maxSlippageBps=1001"), "at most 1000"),
        (&format!("{DCA} expiresAt=2001-01-01"), "has passed"),
        (&format!("{DCA} expiresAt=2099-01-01T09:00"), "a time with its zone"),
        (r#"rebalance targetWeights={"SOL":60,"USDC":40}"#, "sum to 10000, not 100"),
        ("yield asset=SOL protocol=JUP maxAllocation=unlimited", "must be a number"),
    ] {
        let message =
            desk.fuin.refused(&format!("strategy create {params} --key bot"), "InvalidStrategy");
        assert!(message.contains(named), "{params}: {message}");
    }
    desk.fuin.refused(&format!("strategy create {DCA} toAsset=BONK --key bot"), "AssetNotListed");
    assert_eq!(desk.fuin.json("strategy list")["strategies"], json!([]));
}

#[test]
fn edits_keep_the_other_parameters_and_earn_no_extra_turn() {
    let desk = Desk::with_budget("1000USD");
    let mut bot = Agent::new(&desk.fuin, "bot");
    let params =
        json!({"fromAsset": " usdc", "toAsset": "Sol", "amountPerRun": 1.005, "cadence": "Weekly"});
    let id = bot.ok("agent_create", json!({"kind": "DCA", "params": params}))["id"].clone();
    assert_eq!(bot.ok("agent_run", json!({"id": id, "dry_run": true}))["outcome"], "would_trade");
    assert_eq!(desk.holds("USDC"), "10000");
    bot.ok("agent_run", json!({"id": id}));
    assert!(!bot.ok("agent_list", json!({})).to_string().contains("1.005"));

    let changes = json!({"amountPerRun": "75", "cadence": "daily"});
    let changed = bot.ok("agent_update", json!({"id": id, "params": changes}));
    assert_eq!(changed["params"]["toAsset"], "Sol");
    assert_eq!(bot.ok("agent_run", json!({"id": id}))["outcome"], "not_due");

    desk.warp("1d");
    bot.ok("agent_update", json!({"id": id, "status": "paused"}));
    assert_eq!(bot.ok("agent_run", json!({"id": id}))["outcome"], "paused");
    bot.ok("agent_update", json!({"id": id, "status": "active"}));
    let keyed = json!({"id": id, "idempotency_key": "tuesday"});
    let signature = bot.ok("agent_run", keyed.clone())["signature"].clone();

    desk.warp("1d");
    let again = bot.ok("agent_run", keyed);
    assert_eq!((&again["outcome"], &again["signature"]), (&json!("duplicate"), &signature));
    bot.ok("agent_delete", json!({"id": id}));
    bot.refused("agent_run", json!({"id": id}), "RecordNotFound");
    assert_eq!(desk.holds("USDC"), "9923.995");
}

#[test]
fn an_expired_strategy_buys_no_more() {
    let desk = Desk::with_budget("1000USD");
    let end = jiff::Timestamp::from_second(desk.sandbox().now().unwrap() + 86_400).unwrap();
    let id = desk.create(&format!("{DCA} expiresAt={end}"));
    desk.warp("1d");

    assert_eq!(desk.run(&id)["outcome"], "expired");
    assert_eq!(desk.fuin.json("strategy run --due")["runs"], json!([]));
    assert_eq!(desk.holds("USDC"), "10000");
}

#[test]
fn one_agent_cannot_reach_anothers_strategy() {
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(DCA);
    delegate(&desk.fuin, "rival", "1USD");
    let mut rival = Agent::new(&desk.fuin, "rival");

    assert_eq!(rival.ok("agent_list", json!({}))["strategies"], json!([]));
    for tool in ["agent_get", "agent_run", "agent_delete"] {
        rival.refused(tool, json!({"id": id}), "RecordNotFound");
    }
    rival.refused(
        "agent_update",
        json!({"id": id, "params": {"amountPerRun": 999}}),
        "RecordNotFound",
    );
    rival.refused("data_fetch", json!({"id": id}), "RecordNotFound");
    assert_eq!(desk.run(&id)["trades"][0]["sold"]["amount"], "50");
}

#[test]
fn a_refused_strategy_holds_up_no_other() {
    let desk = Desk::with_budget("60USD");
    desk.create(&format!("{DCA} amountPerRun=500"));
    desk.create(DCA);

    assert!(
        desk.fuin.refused("strategy run --due", "IntentBudgetExceeded").contains("Swapped 50 USDC")
    );
    assert_eq!(desk.holds("USDC"), "9950");
}

#[test]
fn a_strategy_waits_for_its_first_grant_and_outlives_a_renewal() {
    let desk = Desk::with_budget("1USD");
    desk.fuin.json("key new late");
    let id = desk.fuin.field(&format!("strategy create {DCA} --key late"), "id");
    desk.fuin.refused(&format!("strategy run {id}"), "NotFound");

    for _ in 0..2 {
        desk.fuin.json("delegate issue --agent late --budget 50USD --expires 1d --can swap");
        assert_eq!(desk.run(&id)["outcome"], "traded");
        desk.warp("7d");
        desk.fuin.refused(&format!("strategy run {id}"), "IntentExpired");
    }
    assert_eq!(desk.holds("USDC"), "9900");
}

#[test]
fn after_a_rotation_a_strategy_moves_to_the_new_key_with_its_schedule() {
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(DCA);
    desk.run(&id);
    desk.fuin.json("key new fresh");
    desk.fuin.json("delegate rotate bot --to fresh");
    desk.warp("7d");
    assert!(desk.fuin.refused("strategy run --due", "NotFound").contains("a new key"));

    desk.fuin.json(&format!("strategy update {id} --intent {}", desk.intent));
    for _ in 0..2 {
        desk.fuin.json("strategy run --due --key fresh");
    }
    assert_eq!(desk.holds("USDC"), "9900");
}

#[test]
fn a_stored_strategy_opens_and_stays_on_its_own_cluster() {
    use fuin_store::{Content, Kind, Store};

    let desk = Desk::with_budget("1000USD");
    let stored = include_str!("../../../../migrations/fixtures/store-v1/strategy.json");
    let add = |body: &str| {
        let content = Content::new("strategy", &[], body).unwrap();
        Store::open(&desk.fuin.home()).unwrap().insert(Kind::Strategy, &content).unwrap().id
    };

    let id = add(stored);
    let shown = desk.fuin.json(&format!("strategy show {id}"));
    assert_eq!(
        (&shown["kind"], &shown["nextRunAt"]),
        (&json!("yield"), &json!("2027-01-03T00:00:00Z"))
    );
    assert!(desk.fuin.refused(&format!("strategy run {id}"), "WrongCluster").contains("mainnet"));
    desk.fuin.refused(&format!("strategy show {}", add(r#"{"version": 3}"#)), "NewerFormat");
}

#[test]
fn a_deleted_strategy_is_restored_with_its_schedule() {
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(DCA);
    desk.run(&id);
    desk.fuin.json(&format!("strategy delete {id}"));

    desk.fuin.json(&format!("strategy restore {id}"));
    assert_eq!(desk.run(&id)["outcome"], "not_due");
}

#[test]
fn a_strategy_from_an_old_copy_arrives_paused_and_does_not_buy_again() {
    let desk = Desk::with_budget("1000USD");
    let id = desk.create(DCA);
    desk.fuin.json("store export copy");
    desk.run(&id);
    assert_eq!(desk.fuin.json("store import copy")["kept"], 1);
    fs::remove_file(desk.fuin.home().join("store.db")).unwrap();

    assert_eq!(desk.fuin.json("store import copy")["paused"], 1);
    assert_eq!(desk.run(&id)["outcome"], "paused");
    assert_eq!(desk.holds("USDC"), "9950");
}
