//! A statement adds up to what the vault held, and says who spent it.

use std::collections::{BTreeMap, BTreeSet};

use fuin_books::{
    Kind,
    history::{self, Pages},
};
use fuin_sdk::{Client, Pubkey, Signer, Token, amount::parse_units};
use fuin_session::{Home, Operator};
use fuin_tests::{cli::Cli, dice::Dice};
use serde_json::{Value, json};

use crate::{busy_vault::World, delegate, root, sandbox};

fn today(fuin: &Cli) -> String {
    fuin_session::text::timestamp(sandbox(fuin).now().unwrap())[..10].into()
}

fn line<'a>(statement: &'a Value, asset: &str) -> &'a Value {
    statement["assets"].as_array().unwrap().iter().find(|it| it["asset"] == asset).unwrap()
}

/// What the vault holds of each token, read from its accounts.
fn holdings(client: &Client, vault: Pubkey) -> BTreeMap<String, (u64, u8)> {
    let tokens = client.token_accounts(&vault).unwrap().into_iter().map(|(_, tokens)| tokens);
    let all = tokens.chain([client.vault(vault).unwrap().balance(Token::SOL)]);
    all.map(|it| (it.token.mint.to_string(), (it.units, it.token.decimals))).collect()
}

#[test]
fn it_reconciles_to_the_base_unit_over_random_histories() {
    for seed in 0..2 {
        let (world, mut dice) = (World::new(), Dice::new(seed));
        let mut actions: Vec<_> =
            (0..World::ACTIONS).chain((0..6).map(|_| dice.index(World::ACTIONS))).collect();
        (1..actions.len()).for_each(|last| actions.swap(last, dice.index(last + 1)));
        let mut days = Vec::new();
        // So that no action's warp crosses a midnight.
        let past_midnight = sandbox(&world.fuin).now().unwrap() % 86_400;
        world.fuin.json(&format!("sandbox warp {}s", 86_400 - past_midnight));
        for day in actions.chunks(6) {
            world.fuin.json("sandbox warp 1d");
            let opening = holdings(&world.client, world.vault);
            day.iter().for_each(|&action| world.act(action, &mut dice));
            days.push((today(&world.fuin), opening, holdings(&world.client, world.vault)));
        }

        let history = world.fuin.json("history --limit 1000");
        let entries = history["entries"].as_array().unwrap().iter();
        let seen: BTreeSet<Kind> =
            entries.map(|it| it["kind"].as_str().unwrap().parse().unwrap()).collect();
        let missing: Vec<_> = Kind::ALL.iter().filter(|it| !seen.contains(it)).collect();
        // An upgrade needs a released vault, and the rest are only events of `watch`.
        assert_eq!(
            format!("{missing:?}"),
            "[Upgrade, Refusal, RepeatedRefusals, BudgetLow, Expiring]"
        );

        for (day, opening, closing) in days {
            let statement = world.fuin.json(&format!("statement --from {day} --to {day}"));
            let assets = statement["assets"].as_array().unwrap();
            assert!(
                assets.iter().all(|it| it["not_in_history"].is_null()),
                "seed {seed}: {statement}"
            );
            for (mint, &(held, decimals)) in &closing {
                let asset = assets.iter().find(|it| it["mint"] == *mint);
                let units = |name: &str| {
                    asset.map_or(0, |it| parse_units(it[name].as_str().unwrap(), decimals).unwrap())
                };
                let before = opening.get(mint).map_or(0, |(units, _)| *units);
                assert_eq!(
                    [units("opening"), units("closing")],
                    [before, held],
                    "seed {seed}, {day}, {mint}"
                );
                assert_eq!(before + units("in") - units("out"), held, "seed {seed}, {day}, {mint}");
            }
        }
    }
}

#[test]
fn a_reader_knows_the_intents_and_draws_that_another_process_indexed_meanwhile() {
    let world = World::new();
    world.act(10, &mut Dice::new(1));
    let operator = Operator::open(Home::at(world.fuin.home()), Some("sandbox")).unwrap();
    let mut pages = Pages::open(&operator, &history::Args::default()).unwrap();

    let theirs = world.fuin.json("history --limit 1000");

    assert_eq!(theirs["entries"][0]["kind"], "return");
    assert_eq!(json!(pages.next_page(1_000).unwrap().entries), theirs["entries"]);
}

#[test]
fn a_draw_names_its_seller_and_what_comes_back_is_a_return() {
    let world = World::new();
    world.act(10, &mut Dice::new(1));
    world.act(7, &mut Dice::new(2));

    let history = world.fuin.json("history --limit 3");

    let (entries, seller) =
        (history["entries"].as_array().unwrap(), world.stranger.pubkey().to_string());
    let kinds: Vec<_> = entries.iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["deposit", "return", "payment"]);
    // The first reading learnt of the draw as it fetched. This one finds it in the index.
    assert_eq!(world.fuin.json("history --limit 3"), history);
    assert_eq!(
        [&entries[2]["counterparty"], &entries[2]["seller"]["untrusted"]],
        [&seller, "api.example.com"]
    );
    let payee = &world.fuin.json("statement")["payees"][0];
    let micros = |number: &Value| parse_units(number.as_str().unwrap(), 6).unwrap();
    assert_eq!(payee["address"], seller);
    assert_eq!(
        micros(&payee["usd"]),
        micros(&entries[2]["amount"]) - micros(&entries[1]["amount"])
    );
    let returned =
        format!("returned {} USDC that it had drawn.", entries[1]["amount"].as_str().unwrap());
    let printed = world.fuin.text("statement");
    assert!(printed.contains(&returned), "{printed}");
}

#[test]
fn it_totals_agents_subtrees_payees_and_fees() {
    let fuin = root("--budget 100USD");
    fuin.json("intent derive --key bot --agent scout --budget 30USD");
    for (amount, key) in [("1USDC", "bot"), ("0.02SOL", "scout"), ("3USDC", "scout")] {
        fuin.json(&format!("send {amount} --to shop --key {key}"));
    }

    let statement = fuin.json("statement");

    let agents = statement["agents"].as_array().unwrap().iter();
    let agents: Vec<_> = agents
        .map(|it| json!([it["name"]["untrusted"], it["usd"], it["subtree"]["usd"], it["fees"]]))
        .collect();
    assert_eq!(
        agents,
        [json!(["bot", "1", "6", "0.000005"]), json!(["scout", "5", "5", "0.00001"])]
    );
    assert_eq!(
        [&statement["payees"][0]["name"]["untrusted"], &statement["days"][0]["usd"]],
        ["shop", "6"]
    );
    assert_eq!([&line(&statement, "USDC")["out"], &line(&statement, "SOL")["out"]], ["4", "0.02"]);
    assert_eq!(fuin.json("statement --intent scout")["days"][0]["usd"], "5");
    assert!(fuin.text("statement --csv").contains(",USDC,0,10000,4,9996,"));
    fuin.refused("statement --intent sco", "NotFound");
    fuin.refused("statement --month 2027-13", "InvalidDuration");
}

#[test]
fn profit_is_realised_on_what_the_agent_had_bought() {
    let fuin = delegate("--budget 1000USD --can swap");
    fuin.json("swap 100USDC --for SOL --key bot");
    let bought = fuin.json("history --limit 1")["entries"][0]["received"]["amount"].clone();
    fuin.json("sandbox price SOL 120");
    fuin.json(&format!("swap {}SOL --for USDC --key bot", bought.as_str().unwrap()));

    let proceeds = fuin.json("history --limit 1")["entries"][0]["received"]["amount"].clone();
    let micros = |number: &Value| parse_units(number.as_str().unwrap(), 6).unwrap();
    assert_eq!(micros(&fuin.json("statement")["realised_profit"]), micros(&proceeds) - 100_000_000);
}

#[test]
fn a_spend_keeps_the_dollar_value_that_it_had() {
    let fuin = delegate("--budget 5SOL");
    fuin.json("send 1SOL --to shop --key bot");
    fuin.json("sandbox price SOL 250");

    assert_eq!(fuin.json("history --spends")["entries"][0]["usd"], "100");
}

#[test]
fn days_begin_in_the_callers_time_zone() {
    let fuin = delegate("--budget 100USD");
    let past_midnight = sandbox(&fuin).now().unwrap() % 86_400;
    fuin.json(&format!("sandbox warp {}s", 86_400 - past_midnight + 60));
    fuin.json("send 1USDC --to shop --key bot");
    let (day, only) =
        (today(&fuin), |zone: &str| format!("statement --from {0} --to {0} {zone}", today(&fuin)));

    assert_eq!(fuin.json(&only(""))["days"][0]["day"], day);
    assert_eq!(fuin.json(&only("--time-zone -05:00"))["days"], json!([]));
}

#[test]
fn a_new_fixed_price_does_not_revalue_earlier_spends() {
    for budget in ["100USD", "100USDC"] {
        let swaps = budget == "100USD";
        let fuin = delegate(&format!("--budget {budget} --can transfer,swap"));
        fuin.json(if swaps {
            "swap 10USDC --for SOL --key bot"
        } else {
            "send 10USDC --to shop --key bot"
        });
        fuin.json("vault asset USDC --fixed-price 2");
        fuin.json("send 4USDC --to shop --key bot");
        // As on another machine, which noted no price.
        fuin_io::sqlite::remove(&fuin.home().join("notes.db")).unwrap();

        let spends = fuin.json("history --spends");

        assert_eq!([0, 1].map(|at| &spends["entries"][at]["usd"]), ["8", "10"], "{budget}");
    }
}

#[test]
fn a_token_that_a_key_never_drew_is_a_deposit_and_no_return() {
    let world = World::new();
    let World { fuin, client, vault, buyer, .. } = &world;
    world.act(9, &mut Dice::new(1));
    fuin.json(&format!("sandbox fund {} 5JUP", buyer.pubkey()));
    let jup = client.vault(*vault).unwrap().token("JUP").unwrap().whole("5").unwrap();
    client.execute(&client.deposit(buyer.pubkey(), *vault, jup), &[buyer]).unwrap();

    let entry = &fuin.json("history")["entries"][0];

    assert_eq!([&entry["kind"], &entry["asset"]], ["deposit", "JUP"]);
}
