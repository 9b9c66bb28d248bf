//! The guardian brings back what no keeper can.

use fuin_sdk::{Plan, Prepared, presets::ETH};

use crate::{
    Market,
    vaults::{grant, list},
};

/// Returns a vault whose redemption of 10 shares has stopped with ETH, which is frozen, and with JUP,
/// which the vault has disabled.
fn stopped(market: &Market) -> String {
    let (fuin, vault) = (&market.fuin, grant(market, "--can lp"));
    list(market);
    fuin.json("dtf deposit BLUE 40USDC --key bot");
    fuin.json("dtf redeem BLUE 10shares --open-only --key bot");
    fuin.json("vault asset JUP --disable");
    market.set_frozen(ETH.mint, true);
    fuin.refused("dtf cancel BLUE --key bot", "RefundStalled");
    vault
}

#[test]
fn unsigned_it_offers_the_refund_that_can_land() {
    let market = Market::new();
    let vault = stopped(&market);

    let reply = market.fuin.json("dtf recall BLUE --unsigned");

    let (guardian, offered) = (market.session("guardian"), &reply["unsigned"]["transaction"]);
    let client = guardian.client().unwrap();
    let transaction = fuin_sdk::chain::rpc::decode(offered.as_str().unwrap()).unwrap();
    let prepared = Prepared { transaction, recent: client.chain().recent_blockhash().unwrap() };
    client.submit(&prepared.sign(&[guardian.agent().unwrap().signer()]).unwrap()).unwrap();
    assert!(market.balance(&vault, "JUP").starts_with("9.99"));
    let left = market.fuin.outcome("dtf recall BLUE --unsigned").unwrap_err();
    assert!(left["message"].as_str().unwrap().contains("ETH could not go back"), "{left}");
}

#[test]
fn an_escrow_that_is_stuck_hides_no_other() {
    let market = Market::new();
    let (fuin, vault) = (&market.fuin, grant(&market, "--can lp"));
    list(&market);
    fuin.json("dtf deposit BLUE 40USDC --key bot");
    let (bot, payer) = (market.session("bot"), market.address("bot"));
    let client = bot.client().unwrap();
    for shares in [10, 20] {
        fuin.json(&format!("dtf redeem BLUE {shares}shares --open-only --key bot"));
        let zap = client.zap(&market.basket.parse().unwrap(), &vault.parse().unwrap());
        let zap = zap.unwrap().unwrap();
        fuin.json("sandbox warp 6m");
        let stop = [client.dtf().cancel(&zap, payer), client.dtf().park(&zap, payer)];
        bot.as_agent(&Plan::new(payer, stop)).unwrap();
    }
    market.set_frozen(ETH.mint, true);

    let left = fuin.outcome("dtf recall BLUE").unwrap_err();
    assert!(left["message"].as_str().unwrap().contains("ETH could not go back"), "{left}");
    assert!(market.balance(&vault, "JUP").starts_with("29.98"));

    market.set_frozen(ETH.mint, false);
    fuin.json("dtf recall BLUE");
    assert!(market.balance(&vault, "ETH").starts_with("0.00749"));
    fuin.refused("dtf recall BLUE", "NoZap");
}

#[test]
fn each_refusal_over_a_disabled_token_names_it_and_who_can_help() {
    let market = Market::new();
    let (fuin, vault) = (&market.fuin, grant(&market, "--can lp"));
    list(&market);
    fuin.json("dtf deposit BLUE 40USDC --key bot");
    fuin.json("dtf redeem BLUE 10shares --open-only --key bot");
    fuin.json("vault asset JUP --disable");

    let said = fuin.refused("dtf cancel BLUE --key bot", "RefundStalled");
    assert!(said.contains("fuin dtf recall") && !said.contains("Cancel again"), "{said}");
    for line in ["dtf deposit BLUE 5USDC", "dtf redeem BLUE 5shares"] {
        let said = fuin.refused(&format!("{line} --key bot"), "AssetNotListed");
        assert!(said.contains("disabled JUP"), "{said}");
    }
    assert_eq!((&*market.balance(&vault, "USDC"), market.shares(&vault)), ("9960", 29_999_000));
}
