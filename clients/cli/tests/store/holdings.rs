//! Strategies that share a vault.

use fuin_store::{Content, Kind, Store};

use super::*;

const DCA: &str = "dca fromAsset=USDC toAsset=SOL amountPerRun=1000 cadence=daily";
const EVEN: &str = r#"rebalance targetWeights={"SOL":5000,"USDC":5000}"#;

fn sold(run: &Value) -> [&str; 2] {
    ["amount", "symbol"].map(|field| run["trades"][0]["sold"][field].as_str().unwrap())
}

#[test]
fn a_rebalancer_leaves_a_dcas_buys_alone_whoever_owns_it_and_whichever_came_first() {
    for (order, owner) in [([DCA, EVEN], "bot"), ([EVEN, DCA], "other")] {
        let desk = Desk::with_budget("5000USD");
        delegate(&desk.fuin, "other", "5000USD");
        desk.create(order[0]);
        desk.fuin.json(&format!("strategy create {} --key {owner}", order[1]));

        for _ in 0..3 {
            desk.fuin.json("strategy run --due");
            desk.warp("1d");
        }
        assert_eq!(desk.holds("USDC"), "7000");
    }
}

#[test]
fn beside_a_dca_a_rebalancer_still_follows_prices_with_its_own_holdings() {
    let desk = Desk::with_budget("50000USD");
    let (dca, even) = (desk.create(DCA), desk.create(EVEN));
    desk.run(&dca);
    desk.fuin.json("sandbox price SOL 200");

    // The 9,000 USDC that are left go with 90 SOL.
    assert_eq!(sold(&desk.run(&even)), ["22.5", "SOL"]);
    desk.warp("1d");
    assert_eq!(desk.run(&even)["outcome"], "nothing_to_trade");
}

#[test]
fn the_whole_vault_is_weighed_when_that_is_asked_for() {
    let desk = Desk::with_budget("5000USD");
    let (dca, even) = (desk.create(DCA), desk.create(&format!("{EVEN} wholeVault=true")));
    desk.run(&dca);

    let run = desk.run(&even);
    assert!(matches!(sold(&run), [amount, "SOL"] if amount.starts_with("9.99")), "{run}");
}

#[test]
fn a_lone_rebalancer_takes_in_a_deposit() {
    let desk = Desk::with_budget("5000USD");
    let even = desk.create(EVEN);
    desk.fuin.json(&format!("sandbox fund {} 2000USDC", desk.vault));

    assert_eq!(sold(&desk.run(&even)), ["1000", "USDC"]);
}

#[test]
fn two_rebalancers_do_not_trade_back_and_forth() {
    let desk = Desk::with_budget("50000USD");
    desk.create(EVEN);
    let second = desk.create(r#"rebalance targetWeights={"SOL":9000,"USDC":1000}"#);

    assert!(desk.run(&second)["reason"].as_str().unwrap().contains("held by other strategies"));
    assert_eq!(desk.holds("USDC"), "10000");
}

#[test]
fn a_yield_strategy_whose_position_was_unwound_sells_none_of_the_guardians() {
    let desk = Desk::with_budget("5000USD");
    desk.fuin.json("delegate update bot --can trade --max-loss 500USD");
    desk.fuin.json(&format!("sandbox fund {} 400JUP", desk.vault));
    let id = desk.create("yield asset=USDC protocol=JUP maxAllocation=1000");
    desk.run(&id);
    desk.warp("30d");
    desk.fuin.json("sandbox price JUP 0.51");
    assert_eq!(desk.run(&id)["outcome"], "traded");

    desk.fuin.json("delegate unwind bot");
    desk.warp("30d");
    assert_eq!(desk.run(&id)["outcome"], "nothing_to_trade");
    assert_eq!(desk.holds("JUP"), "400");
}

#[test]
fn a_dca_keeps_its_buys_through_an_edit_that_leaves_their_token() {
    let desk = Desk::with_budget("50000USD");
    let dca = desk.create(DCA);
    desk.run(&dca);
    let sol = fuin_sdk::Token::SOL.mint;
    desk.fuin.json(&format!("strategy update {dca} fromAsset=JUP toAsset={sol}"));

    assert_eq!(sold(&desk.run(&desk.create(EVEN))), ["5", "SOL"]);
}

#[test]
fn a_dca_does_not_spend_what_another_bought() {
    let desk = Desk::with_budget("5000USD");
    desk.run(&desk.create("dca fromAsset=USDC toAsset=JUP amountPerRun=100"));
    let (bought, seller) =
        (desk.holds("JUP"), desk.create("dca fromAsset=JUP toAsset=ETH amountPerRun=50"));

    desk.fuin.refused(&format!("strategy run {seller}"), "InsufficientFunds");
    desk.fuin.json(&format!("sandbox fund {} 50JUP", desk.vault));
    desk.run(&seller);
    assert_eq!(desk.holds("JUP"), bought);
}

#[test]
fn a_rebalancers_sale_under_one_trading_intent_leaves_a_dcas_buys_its_own() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("delegate update bot --can trade --max-loss 5000USD");
    desk.run(&desk.create(DCA));
    let even = desk.create(EVEN);
    desk.fuin.json("sandbox price SOL 180");
    assert_eq!(sold(&desk.run(&even)), ["25", "SOL"]);
    desk.fuin.json(&format!("strategy delete {even}"));

    // Of nearly 85 SOL, the DCA's 10 are left out, and the rest is in balance.
    assert_eq!(desk.run(&desk.create(EVEN))["outcome"], "nothing_to_trade");
}

#[test]
fn a_paused_dca_gives_up_what_was_unwound() {
    let desk = Desk::with_budget("50000USD");
    desk.fuin.json("delegate update bot --can trade --max-loss 500USD");
    let dca = desk.create(DCA);
    desk.run(&dca);
    desk.fuin.json(&format!("strategy pause {dca}"));
    desk.fuin.json("delegate unwind bot");

    assert_eq!(desk.run(&desk.create(EVEN))["outcome"], "nothing_to_trade");
}

#[test]
fn a_swap_in_flight_is_settled_before_its_strategy_moves_to_another_key() {
    let desk = Desk::with_budget("5000USD");
    let (id, other) = (desk.create(DCA), delegate(&desk.fuin, "other", "5000USD"));
    // As if a runner had died once its swap had landed.
    desk.fuin.json("swap 1000USDC --for SOL --key bot --idempotency-key landed");
    let mut store = Store::open(&desk.fuin.home()).unwrap();
    let record = store.fetch(Kind::Strategy, &id).unwrap();
    let mut body: Value = serde_json::from_slice(record.content.body()).unwrap();
    let at = session(&desk.fuin).client().unwrap().now().unwrap();
    body["inFlight"] =
        json!({"idempotencyKey": "landed", "at": at, "endsTurn": true, "effect": "enters"});
    let content = Content::new("strategy", &[body["cluster"].as_str().unwrap()], body.to_string());
    store.update(&record.entry, &content.unwrap()).unwrap();

    desk.fuin.json(&format!("strategy update {id} --intent {other}"));

    assert_eq!((&desk.run(&id)["outcome"], desk.holds("USDC")), (&json!("not_due"), "9000".into()));
}

#[test]
fn stored_holdings_are_kept_to_in_either_format() {
    let fixtures = [
        (include_str!("../../../../migrations/fixtures/store-v1/dca.json"), "1000"),
        (include_str!("../../../../migrations/fixtures/strategy-v2/rebalance.json"), "500"),
    ];
    for (stored, usdc) in fixtures {
        let desk = Desk::with_budget("5000USD");
        let cluster = format!("sandbox {}", session(&desk.fuin).genesis().unwrap());
        let mut body: Value = serde_json::from_str(stored).unwrap();
        (body["cluster"], body["vault"]) = (json!(cluster), json!(desk.vault));
        let content = Content::new("strategy", &[&cluster], body.to_string()).unwrap();
        Store::open(&desk.fuin.home()).unwrap().insert(Kind::Strategy, &content).unwrap();

        assert_eq!(sold(&desk.run(&desk.create(EVEN))), [usdc, "USDC"]);
    }
}
