//! Calendar caps, thresholds, long lists, and the words for them.

use fuin_sdk::{
    Keypair, Signer,
    program::state::{PERIOD_MONTH, period_end},
};
use fuin_tests::cli::Cli;
use serde_json::json;

use crate::{delegate, remaining, root, sandbox, usdc, vault};

fn pay(amount: u32) -> String {
    format!("send {amount}USDC --to shop --key bot --again")
}

fn warp_to_next_month(fuin: &Cli, early_by: i64) {
    let now = sandbox(fuin).now().unwrap();
    fuin.json(&format!("sandbox warp {}s", period_end(now, PERIOD_MONTH) - now - early_by));
}

fn wallets(count: usize) -> Vec<String> {
    (0..count).map(|_| Keypair::new().pubkey().to_string()).collect()
}

fn listed(fuin: &Cli, intent: &str) -> usize {
    fuin.json(&format!("intent show {intent}"))["predicate"]["recipients"].as_array().unwrap().len()
}

#[test]
fn a_monthly_cap_lasts_until_the_first_and_a_daily_one_binds_beside_it() {
    for month in ["--per-month 10USD", "--per-period 10USD --period 1month"] {
        let fuin = vault();
        warp_to_next_month(&fuin, 0);
        let terms = format!("--budget 99USD --expires 365d --per-day 6USD {month}");
        fuin.json(&format!("delegate issue --agent bot {terms}"));
        fuin.json(&pay(6));
        fuin.refused(&pay(1), "DailyLimitExceeded");

        warp_to_next_month(&fuin, 1);
        fuin.refused(&pay(5), "DailyLimitExceeded");
        let binding = &fuin.json("delegate show bot")["binding"];
        assert_eq!([&binding["limit"], &binding["left"]], ["monthly cap", "4"]);
        assert!(binding["resets_at"].as_str().unwrap().ends_with("-01T00:00:00Z"), "{binding}");

        fuin.json("sandbox warp 1s");
        fuin.json(&pay(5));
        assert_eq!(usdc(&fuin, "shop"), "11");
    }
}

#[test]
fn a_daily_threshold_catches_a_payment_that_was_split() {
    let fuin = delegate("--budget 500USD --approve-above 50USD --approve-above-daily 80USD");
    fuin.json(&pay(45));
    fuin.refused(&pay(45), "RequiresGuardianCosign");
    assert_eq!(fuin.field("delegate show bot", "without_approval"), "35");

    let request = fuin.field("request approval 45USDC --to shop --key bot", "address");
    fuin.json(&format!("request approve {request}"));
    fuin.json(&pay(45));
    assert_eq!(usdc(&fuin, "shop"), "90");
}

#[test]
fn the_worst_case_names_what_each_limit_leaves_open() {
    let fuin = vault();
    warp_to_next_month(&fuin, 0);
    for (terms, words) in [
        ("--per-month 10USD", "take up to $20.00"),
        ("--per-month 10USD", "It first resets at 2"),
        ("--per-week 10USD", "allows $20.00 within moments"),
        ("--per-day 10USD --opens-in 10d --closes-in 13d", "take up to $30.00"),
        ("--opens-in 10d", "Worst case: from 2"),
        ("--approve-above 5USD", "it can be split"),
        ("--can pay --sellers https://API.example.com:443/", "only to: api.example.com. "),
        ("--can pay --sellers localhost:8402", "does not bind a stolen key"),
        ("--can trade --max-loss 25USD", "lose or keep $25.00"),
        ("--can trade --max-loss 25USD", "does not bound a fall in price"),
    ] {
        let line = format!("delegate issue --agent bot --budget 900USD --expires 40d {terms}");
        let printed = fuin.text(&line);
        assert!(printed.contains(words), "{terms}: {printed}");
    }
}

#[test]
fn a_grant_that_could_never_spend_is_refused() {
    let fuin = root("--budget 100USD");
    for (terms, why) in [
        ("--budget 0USD", "budget is zero"),
        ("--budget 9USD --per-week 0USD", "period is zero"),
        ("--budget 9USD --uses 0", "no uses"),
        ("--budget 9USD --opens-in 2d", "time window"),
        ("--budget 9USD --to none", "recipients is empty"),
        ("--budget 9USD --can pay --to shop", "unless it may also transfer"),
        ("--budget 9SOL --assets USDC", "leave out the token"),
        ("--budget 9USD --can swap --assets SOL", "two assets"),
        ("--budget 9USD --can trade --max-loss 0USD", "loss limit is zero"),
        ("--budget 9USD --sellers api.example.com", "needs the pay permission"),
        ("--budget 9USD --can pay --sellers api.example.com/v1", "no path"),
    ] {
        let line = format!("delegate issue --agent shop --expires 1d {terms}");
        let message = fuin.refused(&line, "InvalidArgument");
        assert!(message.contains(why), "{terms}: {message}");
    }
    fuin.refused("intent derive --key bot --agent idle --budget 9USD --uses 0", "InvalidArgument");
    assert_eq!(fuin.json("intent tree")["intents"].as_array().unwrap().len(), 1);

    fuin.json("intent derive --key bot --agent reader --budget 0USD --read-only");
    fuin.json("intent update bot --per-day 0USD");
}

#[test]
fn a_child_is_shown_the_ancestors_limit_that_binds_it() {
    let fuin = root("--budget 100USD --per-day 30USD");
    fuin.json("intent derive --key bot --agent scout --budget 50USD");
    fuin.json(&pay(25));

    let binding = &fuin.json("intent show scout")["binding"];
    assert_eq!([&binding["limit"], &binding["left"]], ["daily cap", "5"]);
    assert_eq!(binding["intent"], fuin.json("intent show bot")["address"]);
    fuin.refused("send 5.01USDC --to shop --key scout", "DailyLimitExceeded");
}

#[test]
fn a_trader_is_shown_its_positions_and_profit() {
    let fuin = delegate("--budget 500USD --can trade --max-loss 50USD");
    assert_eq!(fuin.json("delegate show bot")["pnl"], "0");
    fuin.json("swap 100USDC --for SOL --key bot");
    fuin.json("sandbox price SOL 80");

    let shown = fuin.json("delegate show bot");
    let pnl: f64 = shown["pnl"].as_str().unwrap().parse().unwrap();
    assert!((-21.0..=-20.0).contains(&pnl), "{shown}");
    assert_eq!([&shown["positions"][0]["asset"], &shown["max_loss"]], ["SOL", "50"]);
}

#[test]
fn a_thousand_recipients_can_be_listed_and_replaced() {
    let (fuin, staff) = (vault(), wallets(1001));
    let issue = |to: &[String]| {
        format!("intent sign --agent bot --budget 99USD --expires 1d --to {}", to.join(","))
    };
    fuin.refused(&issue(&staff), "InvalidInput");
    let keyed = format!("{} --idempotency-key payroll", issue(&staff[..1000]));
    fuin.json(&keyed);
    assert_eq!(listed(&fuin, "bot"), 1000);
    fuin.json(&format!("send 1USDC --to {} --key bot", staff[999]));
    fuin.refused(&format!("send 1USDC --to {} --key bot", staff[1000]), "AddressNotWhitelisted");

    let child = "intent derive --key bot --budget 9USD --agent";
    fuin.json(&format!("{child} clerk --to {}", staff[..60].join(",")));
    assert_eq!(listed(&fuin, "clerk"), 60);
    fuin.refused(&format!("{child} rogue --to {}", staff[950..].join(",")), "PredicateNotSubset");

    fuin.json(&format!("intent update bot --to {}", staff[50..].join(",")));
    // A repeat of the grant must not bring back those who have been taken off since.
    assert_eq!(fuin.json(&keyed)["duplicate"], json!(true));
    assert_eq!(listed(&fuin, "bot"), 951);
    fuin.refused(&format!("send 1USDC --to {} --key clerk", staff[0]), "AddressNotWhitelisted");
    assert_eq!(remaining(&fuin, "bot"), "89");
}

#[test]
fn a_second_root_on_the_same_terms_must_be_meant_and_counts_the_first() {
    let fuin = delegate("--budget 50USD");
    let issue = "delegate issue --agent bot --expires 7d --budget 50USD";
    fuin.json("sandbox warp 1h");
    assert!(fuin.refused(issue, "InvalidArgument").contains("these very terms"));

    let worst_case = fuin.field(&format!("{issue} --again"), "worst_case");
    assert!(worst_case.ends_with("in all is $100.00."), "{worst_case}");
}

#[test]
fn a_duplicate_shows_the_terms_that_hold() {
    let fuin = delegate("--budget 1000USD");
    for _ in 0..2 {
        let printed = fuin.text("delegate update bot --top-up 10USD");
        assert!(
            printed.contains("Its budget is $1010.00") && !printed.contains("1020."),
            "{printed}"
        );
    }
}

#[test]
fn recipients_can_be_pasted_one_to_a_line() {
    let fuin = delegate(&format!("--budget 9USD --to '{},'", wallets(3).join("\r\n")));
    assert_eq!(listed(&fuin, "bot"), 3);
}

#[test]
fn a_traders_child_needs_a_loss_limit_of_its_own() {
    let fuin = root("--budget 100USD --can trade --max-loss 10USD");
    let derive = "intent derive --key bot --agent scout --budget 9USD";
    assert!(fuin.refused(derive, "NoLossLimit").contains("--max-loss"));

    fuin.json(&format!("{derive} --max-loss 2USD"));
    assert_eq!(fuin.json("intent show scout")["permissions"], json!(["trade"]));
}
