//! Every command that moves money is killed, or meets a full disk, at a write. Repeated as it was, with
//! no idempotency key, it has then happened exactly once.

mod baskets;
mod harness;

use std::{cell::Cell, collections::HashSet, time::Duration};

use fuin_demo::shop::Serving;
use fuin_sdk::Pubkey;
use fuin_session::{Home, Operator};
use fuin_tests::{
    cli::Cli,
    server::{Reply, Server},
};
use fuin_x402::{evm::Usdc, wire::encode_header};
use harness::Crashes;
use serde_json::json;

const USDC: i64 = 1_000_000;

fn home() -> Cli {
    let fuin = crate::vault();
    let terms = "--budget 9000USD --expires 3000d --can transfer,swap,pay,lp";
    fuin.json(&format!("intent sign --agent bot {terms}"));
    fuin.json("sandbox fund bot 100SOL");
    fuin
}

fn operator(fuin: &Cli) -> Operator {
    Operator::open(Home::at(fuin.home()), Some("sandbox")).unwrap()
}

/// Reads an owner's base units of a token. The owner `vault` is the vault.
fn units(fuin: &Cli, owner: &str, asset: &str) -> impl Fn() -> i64 + use<> {
    let operator = operator(fuin);
    let owner: Pubkey = match owner {
        "vault" => operator.vault().unwrap().address,
        name => operator.address(name).unwrap(),
    };
    let (client, token) = (operator.client().unwrap(), operator.token(asset).unwrap());
    move || client.balance(&owner, token).unwrap().units as i64
}

fn intents(fuin: &Cli) -> impl Fn() -> i64 + use<> {
    let operator = operator(fuin);
    move || operator.client().unwrap().tree(&operator.vault().unwrap()).unwrap().nodes.len() as i64
}

/// Gives 1, 2, 3 and so on.
fn counter() -> impl Fn() -> u32 {
    let last = Cell::new(0);
    move || {
        last.set(last.get() + 1);
        last.get()
    }
}

#[test]
fn send_with_a_reference() {
    let (fuin, number) = (home(), counter());
    let line = || format!("send 1USDC --to shop --reference INV-{} --key bot", number());
    Crashes::new(&fuin).check_each(line, USDC, units(&fuin, "shop", "USDC"));
}

#[test]
fn send_a_sheet() {
    let (fuin, number) = (home(), counter());
    let line = || {
        let number = number();
        let rows = format!(
            "recipient,amount,asset,reference\nshop,1,USDC,A{number}\nshop,2,USDC,B{number}\n"
        );
        format!("send --csv {} --key bot", fuin.write("rows.csv", rows).display())
    };
    Crashes::new(&fuin).check_each(line, 3 * USDC, units(&fuin, "shop", "USDC"));
}

#[test]
fn send() {
    let fuin = home();
    Crashes::new(&fuin).check("send 1USDC --to shop --key bot", USDC, units(&fuin, "shop", "USDC"));
}

#[test]
fn send_again() {
    let (fuin, line) = (home(), "send 1USDC --to shop --key bot --again");
    Crashes::new(&fuin).check(line, USDC, units(&fuin, "shop", "USDC"));
}

#[test]
fn swap() {
    let (fuin, line) = (home(), "swap 1USDC --for SOL --key bot");
    Crashes::new(&fuin).check(line, -USDC, units(&fuin, "vault", "USDC"));
}

#[test]
fn unwind() {
    let fuin = crate::vault();
    fuin.json(
        "intent sign --agent bot --budget 500USD --expires 3000d --can trade --max-loss 400USD",
    );
    fuin.json("sandbox fund bot 100SOL");
    let buy = || {
        fuin.json("swap 2USDC --for SOL --key bot --again");
        "intent unwind bot".into()
    };
    let held = units(&fuin, "vault", "SOL");
    let start = held();
    Crashes::new(&fuin).check_each(buy, -1, || (held() - start).signum());
}

#[test]
fn deposit() {
    let fuin = home();
    fuin.json("sandbox fund guardian 5000USDC");
    Crashes::new(&fuin).check("vault deposit 1USDC", USDC, units(&fuin, "vault", "USDC"));
}

#[test]
fn withdraw() {
    let fuin = home();
    Crashes::new(&fuin).check("vault withdraw 1USDC --to shop", USDC, units(&fuin, "shop", "USDC"));
}

#[test]
fn issue() {
    let fuin = home();
    // A second root on the same terms would be refused, so each round has a budget of its own.
    let count = intents(&fuin);
    let line = || format!("delegate issue --agent shop --budget {}USD --expires 30d", count() + 1);
    Crashes::new(&fuin).check_each(line, 1, intents(&fuin));
}

#[test]
fn top_up() {
    let fuin = home();
    let left = || crate::remaining(&fuin, "bot").parse().unwrap();
    Crashes::new(&fuin).check("intent update bot --top-up 1USD", 1, left);
}

#[test]
fn derive() {
    let (fuin, line) = (home(), "intent derive --key bot --agent scout --budget 1USD");
    Crashes::new(&fuin).check(line, 1, intents(&fuin));
}

#[test]
fn approve() {
    let fuin = crate::delegate("--budget 100USD --approve-above 1USD");
    let ask = || {
        let request = fuin.field("request approval 2USDC --to shop --key bot", "address");
        format!("request approve {request} --valid-for 7d")
    };
    let approved = || fuin.json("request list --all").to_string().matches("\"approved\"").count();
    Crashes::new(&fuin).check_each(ask, 1, || approved() as i64);
}

/// Whatever is left in the agent's account or a channel is recovered before each measurement.
fn x402_pay(scheme: &str, cost: i64) {
    x402_pay_from(home(), scheme, cost);
}

fn x402_pay_from(fuin: Cli, scheme: &str, cost: i64) {
    let shop = Serving::start(&operator(&fuin), 0, Default::default()).unwrap();
    let line = format!("x402 pay {}/weather?replay&scheme={scheme} --key bot", shop.url);
    let held = units(&fuin, "vault", "USDC");
    Crashes::new(&fuin).check(&line, -cost, || {
        for _ in 0..2 {
            shop.collect();
            fuin.json("x402 recover --key bot");
        }
        held()
    });
}

/// Each round leaves a channel open, with the unused part of its deposit to come back.
#[test]
fn x402_recover() {
    let fuin = home();
    let shop = Serving::start(&operator(&fuin), 0, Default::default()).unwrap();
    let pay = || loop {
        fuin.json(&format!("x402 pay {}/weather?scheme=session --key bot", shop.url));
        // This asks the seller to close it. A seller that is quick leaves nothing to recover.
        if fuin.json("x402 recover --key bot")["pending"][0].is_object() {
            shop.collect();
            return "x402 recover --key bot".into();
        }
    };
    Crashes::new(&fuin).check_each(pay, 9 * USDC / 100, units(&fuin, "vault", "USDC"));
}

#[test]
fn x402_exact() {
    x402_pay("exact", USDC / 100);
}

#[test]
fn x402_straight_from_the_vault() {
    let mut fuin = home();
    fuin.set_env("FUIN_X402_SMART_WALLET_HOSTS", "127.0.0.1");
    x402_pay_from(fuin, "exact", USDC / 100);
}

#[test]
fn x402_upto() {
    x402_pay("upto", USDC / 200);
}

#[test]
fn mpp_charge() {
    x402_pay("charge", USDC / 100);
}

#[test]
fn mpp_session() {
    x402_pay("session", USDC / 100);
}

/// Each authorization can be collected once, so the seller is owed a cent for each that it was handed.
#[test]
fn x402_on_base() {
    let fuin = home();
    let offer = json!({
        "scheme": "exact",
        "network": "eip155:8453",
        "amount": "10000",
        "asset": Usdc::BASE.address,
        "payTo": "0x1111111111111111111111111111111111111111",
        "maxTimeoutSeconds": 600,
    });
    let terms = encode_header(&json!({"x402Version": 2, "accepts": [offer]}));
    let receipt = encode_header(&json!({"success": true, "transaction": format!("0x{:064}", 7)}));
    let seller = Server::start(move |request| match request.header("payment-signature") {
        Some(_) => Reply::text(200, "goods").header("payment-response", receipt.clone()),
        None => Reply::json(402, json!({})).header("payment-required", terms.clone()),
    });
    let handed = || {
        let requests = seller.requests();
        let payments = requests.iter().filter_map(|it| it.header("payment-signature"));
        payments.collect::<HashSet<_>>().len() as i64
    };
    Crashes::new(&fuin).check(&format!("x402 pay {} --writes all", seller.url()), 1, handed);
}

#[test]
fn strategy_create() {
    let fuin = home();
    let line = "strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=1 --key bot --again";
    let saved = || {
        let page = fuin.json("strategy list --limit 500");
        page["strategies"].as_array().unwrap().len() as i64
    };
    Crashes::new(&fuin).check(line, 1, saved);
}

#[test]
fn strategy_run() {
    let fuin = home();
    fuin.json(
        "strategy create dca fromAsset=USDC toAsset=SOL amountPerRun=1 cadence=daily --key bot",
    );
    let next_day = || {
        crate::sandbox(&fuin).warp(Duration::from_secs(86_400)).unwrap();
        "strategy run --due".into()
    };
    Crashes::new(&fuin).check_each(next_day, -USDC, units(&fuin, "vault", "USDC"));
}

#[test]
fn shield() {
    let fuin = home();
    let mint = fuin.field("wallet faucet --key bot", "mint");
    let line = format!("wallet shield 1 {mint} --key bot");
    Crashes::new(&fuin).check(&line, -1_000_000, units(&fuin, "bot", &mint));
}

#[test]
fn unshield() {
    let fuin = home();
    let mint = fuin.field("wallet faucet --key bot", "mint");
    fuin.json(&format!("wallet shield 1000 {mint} --key bot"));
    let line = format!("wallet unshield 1 {mint} --key bot");
    Crashes::new(&fuin).check(&line, 1_000_000, units(&fuin, "bot", &mint));
}
