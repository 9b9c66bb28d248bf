//! An agent with the `lp` permission.

use fuin_tests::agent::Agent;
use serde_json::json;

use crate::Market;

/// Returns the vault's address.
pub fn grant(market: &Market, terms: &str) -> String {
    market.fuin.json("key new bot");
    market.fuin.json(&format!("delegate issue --agent bot --budget 100USD --expires 1d {terms}"));
    market.fuin.field("vault show", "address")
}

pub fn list(market: &Market) {
    market.fuin.json(&format!("vault basket {}", market.basket));
}

#[test]
fn an_empty_page_of_baskets_says_why() {
    let market = Market::new();
    assert!(!market.fuin.text("dtf list").contains("--offset"));
    assert!(market.fuin.text("dtf list --offset 1").starts_with("The list ends at 1."));
    assert!(market.fuin.text("dtf list nothing").starts_with("No basket matches."));
}

#[test]
fn an_agent_enters_and_leaves_a_listed_basket_for_its_vault() {
    let market = Market::new();
    let vault = grant(&market, "--can lp");
    let mut tools = market.server("--key bot");
    let deposit = |usdc: &str| json!({"vault": market.basket, "usdcAmount": usdc});

    tools.refused("deposit", deposit("40000000"), "BasketNotListed");
    list(&market);
    assert_eq!(tools.ok("whoami", json!({}))["allowedBaskets"], json!([market.basket]));
    assert_eq!(tools.ok("deposit", deposit("40000000"))["user"], vault);
    assert_eq!((market.shares(&vault), market.shares("bot")), (39_999_000, 0));
    assert_eq!(tools.ok("get_portfolio", json!({}))["positions"][0]["user"], vault);

    tools.ok("redeem", json!({"vault": market.basket, "shares": "all"}));
    assert!(market.balance(&vault, "USDC").starts_with("9999.95"));
    assert_eq!(market.balance("bot", "USDC"), "0");
    tools.refused("deposit", deposit("20000000"), "IntentBudgetExceeded");
    let history = market.fuin.text("history");
    assert!(
        history.contains("put 40 USDC into basket") && history.contains("redeemed"),
        "{history}"
    );
}

#[test]
fn a_trader_leaves_with_its_own_shares_at_no_charge_whoever_closed_its_deposit() {
    let market = Market::new();
    let (fuin, basket) = (&market.fuin, &market.basket);
    let vault = grant(&market, "--can lp,trade --max-loss 10USD");
    list(&market);
    fuin.json("key new saver");
    fuin.json("delegate issue --agent saver --budget 20USD --expires 1d --can lp");
    fuin.json(&format!("dtf deposit {basket} 20USDC --key saver"));
    let savers = market.shares(&vault);
    fuin.refused(&format!("dtf redeem {basket} all --key bot"), "ZeroAmount");

    fuin.json(&format!("dtf deposit {basket} 60USDC --key bot"));
    fuin.json(&format!("dtf deposit {basket} 40USDC --open-only --key bot"));
    fuin.json("dtf crank --once --key alice");
    let bought = fuin_sdk::amount::format_units(market.shares(&vault) - savers, 6);
    let held = || fuin.json("delegate show bot")["basket_shares"].clone();
    assert_eq!(held(), json!([{"basket": basket, "symbol": "BLUE", "amount": bought}]));

    let redeem = format!("dtf redeem {basket} all --key bot");
    assert_eq!(fuin.json(&redeem)["completed"], true);
    assert_eq!(fuin.json(&redeem)["duplicate"], true);
    assert_eq!((market.shares(&vault), held()), (savers, json!([])));
    fuin.refused(&format!("dtf redeem {basket} 5shares --key bot"), "IntentBudgetExceeded");
    let history = fuin.text("history");
    assert!(history.contains("put 40 USDC into basket"), "{history}");
    let spent = &fuin.json("statement")["agents"][0];
    assert_eq!(spent["unvalued"], 0);
    assert!(spent["usd"].as_str().unwrap().starts_with("200.0"), "{spent}");
}

#[test]
fn a_zap_says_what_the_intent_was_charged_and_shares_go_by_their_baskets_symbol() {
    let market = Market::new();
    let fuin = &market.fuin;
    grant(&market, "--can lp,trade --max-loss 10USD");
    list(&market);
    let mut tools = Agent::start(fuin, "--tools dtf,markets --key bot");

    let said = fuin.text("dtf deposit BLUE 40USDC --key bot");
    assert!(said.contains("The intent was charged $40.00."), "{said}");
    assert_eq!(fuin.json("dtf deposit BLUE 40USDC --key bot")["charged"], "$40.00");
    assert_eq!(fuin.json("dtf deposit BLUE 12USDC --key alice")["charged"], json!(null));

    let alice = market.address("alice").to_string();
    for shown in [
        fuin.text("delegate show bot"),
        fuin.text("balance alice"),
        tools.ok("solana_list_balances", json!({})).to_string(),
        tools.ok("solana_list_balances", json!({"address": alice})).to_string(),
    ] {
        assert!(shown.contains("BLUE shares"), "{shown}");
    }
    let redeemed = tools.ok("redeem", json!({"vault": market.basket, "shares": "all"}));
    assert_eq!(redeemed["charged"], "$0.00");
}

#[test]
fn the_agents_own_wallet_and_the_managers_tools_need_writes_all() {
    let market = Market::new();
    let mut tools = market.server("--key alice");
    let deposit = json!({"vault": market.basket, "usdcAmount": "12000000"});

    tools.refused("deposit", deposit, "WritesDisabled");
    assert_eq!(market.balance("alice", "USDC"), "1000");
    let names = tools.0.tool_names().unwrap();
    for manager in ["launch_vault", "update_vault_assets", "transfer_admin", "rebalance"] {
        assert!(!names.contains(&manager.into()), "{manager}");
    }
}

#[test]
fn a_revoked_agent_does_not_turn_to_its_own_wallet_unasked() {
    let market = Market::new();
    grant(&market, "--can lp");
    list(&market);
    market.fuin.json("sandbox fund bot 50USDC");
    market.fuin.json("delegate revoke bot");

    market.fuin.refused("dtf deposit BLUE 12USDC --key bot", "IntentRevoked");
    market.fuin.json("dtf deposit BLUE 12USDC --key bot --own-wallet");
    assert_eq!((market.shares("bot"), &*market.balance("bot", "USDC")), (11_999_000, "38"));
}

#[test]
fn an_agent_loosens_up_to_its_limit_and_cancels_into_the_vault() {
    let market = Market::new();
    let vault = grant(&market, "--can lp");
    list(&market);
    market.fuin.json("dtf deposit BLUE 50USDC --slippage 0.5% --open-only --key bot");

    let loosened = market.fuin.json("dtf loosen BLUE --key bot");
    assert_eq!((&loosened["slippageBps"], &loosened["capped"]), (&json!(100), &json!(true)));
    market.fuin.refused("dtf loosen BLUE --key bot", "SlippageTooHigh");
    market.fuin.json("dtf cancel BLUE --key bot");
    assert_eq!(market.balance(&vault, "USDC"), "10000");
}

#[test]
fn one_agents_open_escrow_does_not_pass_for_anothers_deposit() {
    let market = Market::new();
    grant(&market, "--can lp");
    list(&market);
    market.fuin.json("delegate issue --agent alice --budget 100USD --expires 1d --can lp");
    market.fuin.json("dtf deposit BLUE 12USDC --open-only --key bot");

    market.fuin.refused("dtf deposit BLUE 12USDC --key alice", "ZapInProgress");
    market.fuin.refused("dtf cancel BLUE --key alice", "ZapOfAnotherIntent");
    assert_eq!(market.fuin.json("dtf status BLUE")["legsFilled"], 0);
}

/// Returns the address of a vault that has 50 USDC in an escrow which anyone may fill.
fn in_escrow(market: &Market) -> String {
    let vault = grant(market, "--can lp");
    list(market);
    market.fuin.json("dtf deposit BLUE 50USDC --open-only --key bot");
    vault
}

#[test]
fn a_panic_brings_back_what_is_in_escrow() {
    for panic in ["panic", "panic --agent bot"] {
        let market = Market::new();
        let vault = in_escrow(&market);
        market.fuin.json(&format!("vault basket {} --remove", market.basket));

        market.fuin.json(panic);
        assert_eq!(market.balance(&vault, "USDC"), "10000");
    }
}

#[test]
fn no_leg_trades_after_the_freeze_key_has_frozen_the_vault() {
    let market = Market::new();
    let vault = in_escrow(&market);
    market.fuin.json("vault freezer alice");
    market.fuin.json("vault freeze --guardian alice");

    assert_eq!(market.fuin.json("dtf status BLUE")["isStopped"], true);
    market.fuin.json("dtf recall BLUE --guardian alice");
    assert_eq!(market.balance(&vault, "USDC"), "10000");
}

#[test]
fn disabling_an_asset_stops_a_deposit_that_would_buy_it() {
    let market = Market::new();
    let vault = in_escrow(&market);
    market.fuin.json("vault asset JUP --disable");

    market.fuin.json("dtf crank --once --key alice");
    assert_eq!((&*market.balance(&vault, "USDC"), market.shares(&vault)), ("10000", 0));
}

#[test]
fn the_eighth_level_deposits_in_fifteen_assets() {
    let mut market = Market::new();
    let registry = market.fuin.json("dtf tokens --add-samples");
    let weight = |(index, token): (usize, &serde_json::Value)| {
        format!("{}={}bps ", token["symbol"].as_str().unwrap(), if index == 0 { 676 } else { 666 })
    };
    let assets: String =
        registry["tokens"].as_array().unwrap()[1..].iter().enumerate().map(weight).collect();
    market.basket = market.fuin.field(&format!("dtf launch WIDE {assets} --key alice"), "address");
    list(&market);

    let fuin = &market.fuin;
    fuin.json("key new bot");
    let root =
        fuin.field("intent sign --agent bot --budget 100USD --expires 1d --can lp", "address");
    let leaf = (1..8).fold(root, |parent, _| {
        let derive =
            format!("intent derive --key bot --parent {parent} --agent bot --budget 100USD");
        fuin.field(&derive, "address")
    });
    let deposit = fuin.json(&format!("dtf deposit WIDE 12USDC --key bot --intent {leaf}"));
    assert_eq!(deposit["sharesOut"], "11999000");
}

#[test]
fn every_total_of_a_vault_counts_its_shares_listed_or_not() {
    let market = Market::new();
    grant(&market, "--can lp");
    list(&market);
    market.fuin.json("dtf deposit BLUE 40USDC --key bot");
    market.fuin.json(&format!("vault basket {} --remove", market.basket));

    let dollars = |value: &serde_json::Value| {
        fuin_sdk::amount::parse_units(value.as_str().unwrap(), 6).unwrap()
    };
    let shown = market.fuin.json("vault show");
    let assets: u64 =
        shown["assets"].as_array().unwrap().iter().map(|it| dollars(&it["usd"])).sum();
    let shares = dollars(&shown["shares"][0]["usd"]);

    assert!((39_900_000..=40_000_000).contains(&shares), "{shown}");
    assert_eq!(dollars(&shown["total_usd"]), assets + shares);
    assert_eq!(market.fuin.json("balance")["total_usd"], shown["total_usd"]);
}

#[test]
fn a_vaults_total_counts_what_is_in_an_open_escrow() {
    let market = Market::new();
    grant(&market, "--can lp");
    list(&market);
    let before = market.fuin.field("vault show", "total_usd");
    let deposit = json!({"vault": market.basket, "usdcAmount": "40 USDC", "openOnly": true});
    market.server("--key bot").ok("deposit", deposit);

    let shown = market.fuin.json("vault show");

    assert_eq!([&shown["escrowed"][0]["amount"], &shown["total_usd"]], ["40", &before]);
    assert_eq!(
        [market.fuin.field("balance", "total_usd"), market.balance("", "USDC")],
        [before, "9960".into()]
    );
}

#[test]
fn an_agent_that_is_not_low_takes_fee_money_for_an_escrow_that_costs_more_than_it_has() {
    let market = Market::new();
    let vault = grant(&market, "--can lp,transfer");
    list(&market);
    let little = fuin_sdk::chain::Account { lamports: 5_500_000, ..Default::default() };
    market
        .session("alice")
        .sandbox()
        .unwrap()
        .set_account(&market.address("bot"), &little)
        .unwrap();

    market.fuin.json(&format!("dtf deposit {} 40USDC --key bot", market.basket));

    assert_eq!(market.shares(&vault), 39_999_000);
    assert_eq!(
        market.balance(&vault, "SOL"),
        "99.98",
        "once for the escrow, and once for its legs"
    );
}

#[test]
fn the_last_place_among_the_positions_is_kept_for_an_open_deposit() {
    let market = Market::new();
    let (fuin, vault) = (&market.fuin, grant(&market, "--can lp,trade --max-loss 10USD"));
    list(&market);
    for symbol in ["A", "B", "C", "D", "LAST"] {
        fuin.json(&format!("dtf launch {symbol} JUP=100% --key alice"));
        fuin.json(&format!("vault basket {symbol}"));
    }
    for symbol in ["A", "B", "C", "D"] {
        fuin.json(&format!("dtf deposit {symbol} 10USDC --key bot"));
    }
    fuin.json("swap 5USDC --for JUP --key bot");
    fuin.json("swap 5USDC --for ETH --key bot");
    fuin.json("dtf deposit BLUE 10USDC --open-only --key bot");

    for line in ["dtf deposit LAST 10USDC", "swap 5USDC --for SOL", "swap 1JUP --for SOL"] {
        let said = fuin.refused(&format!("{line} --key bot"), "TooManyPositions");
        assert!(said.contains(&market.basket), "{said}");
    }
    let mut agent = Agent::start(fuin, "--key bot");
    let mut reasons = |amount, output| {
        let swap =
            json!({"kind": "swap", "amount": amount, "asset": "USDC", "outputAsset": output});
        agent.ok("evaluate_spend", swap)["reasonCodes"].take()
    };
    assert_eq!(reasons("5", "JUP"), json!([]));
    assert_eq!(reasons("5", "SOL"), json!(["TOO_MANY_POSITIONS"]));
    assert_eq!(reasons("500", "SOL"), json!(["INTENT_BUDGET_EXCEEDED", "TOO_MANY_POSITIONS"]));
    fuin.refused("swap 500USDC --for SOL --key bot", "IntentBudgetExceeded");
    assert_eq!(market.balance(&vault, "USDC"), "9940");
    for line in ["dtf deposit A 2USDC", "swap 1USDC --for JUP", "swap all JUP --for SOL"] {
        fuin.json(&format!("{line} --key bot"));
    }
    fuin.json("dtf finish BLUE --key bot");
    assert_eq!(fuin.json("delegate show bot")["basket_shares"].as_array().unwrap().len(), 5);
}

#[test]
fn a_model_is_shown_the_fifty_most_valuable_of_an_addresss_shares() {
    let market = Market::new();
    let (fuin, vault) = (&market.fuin, grant(&market, "--can lp"));
    list(&market);
    fuin.json("dtf deposit BLUE 40USDC --key bot");
    fuin.json("dtf deposit BLUE 40USDC --key alice");
    fuin.json("sandbox fund alice 10SOL");
    let (alice, owners) = (market.session("alice"), [vault, market.address("alice").to_string()]);
    let client = alice.client().unwrap();
    let mut manager = market.server("--key alice --writes all");
    let blue = client.basket(market.basket.parse().unwrap()).unwrap().share();
    for number in 0..51 {
        let basket = fuin.field(&format!("dtf launch S{number} JUP=100% --key alice"), "address");
        let share = client.basket(basket.parse().unwrap()).unwrap().share();
        for owner in owners.iter().map(|owner| owner.parse().unwrap()) {
            let model = blue.account_of(&owner);
            let mut account = client.snapshot([model]).unwrap().get(&model).unwrap().clone();
            account.data[..32].copy_from_slice(share.mint.as_ref());
            alice.sandbox().unwrap().set_account(&share.account_of(&owner), &account).unwrap();
        }
    }

    let mut tools = Agent::new(fuin, "bot");
    for owner in owners {
        let shown = tools.ok("get-balance", json!({"address": owner}));
        let text = shown["balances"].to_string();
        assert_eq!((text.matches(" shares").count(), text.contains("BLUE shares")), (50, true));
        let whole = fuin.json(&format!("balance {owner}"));
        assert_eq!(whole["balances"].to_string().matches(" shares").count(), 52);
        assert_eq!(shown["total_usd"], whole["total_usd"]);
        let positions = manager.ok("get_portfolio", json!({"user": owner}))["positions"].clone();
        assert_eq!(
            (positions.as_array().unwrap().len(), &positions[0]["symbol"]),
            (50, &json!("BLUE"))
        );
    }
}
