use std::time::Duration;

use fuin_sdk::presets::JUP;
use fuin_tests::cli::Cli;

use super::{Crashes, USDC, counter, home, operator, units};

/// Returns the mint of the basket's shares.
fn list_basket(fuin: &Cli) -> String {
    fuin.json("sandbox fund shop 100SOL");
    let basket = fuin.json("dtf launch BLUE ETH=50% JUP=50% --key shop");
    fuin.json("vault basket BLUE");
    basket["shareMint"].as_str().unwrap().into()
}

#[test]
fn deposit() {
    let fuin = home();
    list_basket(&fuin);
    fuin.json("dtf deposit BLUE 10USDC --key bot");
    let line = "dtf deposit BLUE 2USDC --key bot";
    // Rounding may return a few base units.
    let held = units(&fuin, "vault", "USDC");
    Crashes::new(&fuin).check(line, -2, || (held() + USDC / 2) / USDC);
}

#[test]
fn redeem() {
    let fuin = home();
    let shares = list_basket(&fuin);
    fuin.json("dtf deposit BLUE 3000USDC --key bot");
    let line = "dtf redeem BLUE 1shares --key bot";
    Crashes::new(&fuin).check(line, -1_000_000, units(&fuin, "vault", &shares));
}

#[test]
fn redeem_in_kind_from_a_wallet() {
    let fuin = home();
    let shares = list_basket(&fuin);
    fuin.json("sandbox fund shop 3000USDC");
    fuin.json("dtf deposit BLUE 3000USDC --key shop");
    let line = "dtf redeem BLUE 1shares --in-kind --key shop";
    Crashes::new(&fuin).check(line, -1_000_000, units(&fuin, "shop", &shares));
}

/// Stopping is journalled only with a key. Without one, the repeat of a finished cancel is `NoZap`.
#[test]
fn cancel() {
    let (fuin, number) = (home(), counter());
    list_basket(&fuin);
    fuin.json("dtf deposit BLUE 10USDC --key bot");
    let open = || {
        fuin.json("dtf deposit BLUE 2USDC --open-only --key bot --again");
        format!("dtf cancel BLUE --key bot --idempotency-key {}", number())
    };
    Crashes::new(&fuin).check_each(open, 2 * USDC, units(&fuin, "vault", "USDC"));
}

#[test]
fn launch() {
    let (fuin, number) = (home(), counter());
    fuin.json("sandbox fund shop 100SOL");
    let line = || format!("dtf launch B{} ETH=100% --key shop", number());
    let operator = operator(&fuin);
    let launched = || operator.client().unwrap().baskets().unwrap().len() as i64;
    Crashes::new(&fuin).check_each(line, 1, launched);
}

#[test]
fn rebalance() {
    let fuin = home();
    list_basket(&fuin);
    fuin.json("dtf deposit BLUE 3000USDC --key bot");
    fuin.json("dtf init-rebalancer BLUE --key shop");
    let held = units(&fuin, &fuin.field("dtf show BLUE", "address"), "JUP");
    let line = "dtf rebalance BLUE 1JUP --for ETH --key shop";
    Crashes::new(&fuin).check(line, -1_000_000, held);
}

#[test]
fn collect_fees() {
    let fuin = home();
    fuin.json("sandbox fund shop 100SOL");
    let shares =
        fuin.field("dtf launch FEE USDC=50% JUP=50% --exit-fee 10% --key shop", "shareMint");
    fuin.json("vault basket FEE");
    fuin.json("dtf deposit FEE 3000USDC --key bot");
    let earn = || {
        fuin.json("dtf redeem FEE 1shares --key bot --again");
        "dtf collect-fees FEE --key shop".into()
    };
    Crashes::new(&fuin).check_each(earn, 100_000, units(&fuin, "shop", &shares));
}

#[test]
fn bid() {
    let (fuin, number) = (home(), counter());
    fuin.json("sandbox fund shop 100SOL");
    fuin.json("sandbox fund shop 100000USDC");
    let (client, sandbox) = (operator(&fuin).client().unwrap(), crate::sandbox(&fuin));
    let offer = || {
        let launch = format!("dtf launch B{} ETH=50% JUP=50% --key shop", number());
        let basket = fuin.field(&launch, "address");
        fuin.json(&format!("dtf deposit {basket} 10USDC --key shop"));
        let custody = client.token(JUP.mint).unwrap().account_of(&basket.parse().unwrap());
        let mut frozen = client.snapshot([custody]).unwrap().get(&custody).unwrap().clone();
        frozen.data[108] = 2;
        sandbox.set_account(&custody, &frozen).unwrap();
        fuin.json(&format!("dtf auction {basket} JUP --key shop"));
        // By then the price is the holding's worth, just under 5 USDC.
        sandbox.warp(Duration::from_secs(7 * 86_400)).unwrap();
        format!("dtf bid {basket} 6USDC --key shop")
    };
    // Each purchase parks its lot.
    Crashes::new(&fuin).check_each(offer, 1, || client.zaps(None).unwrap().len() as i64);
}
