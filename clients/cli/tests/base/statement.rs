//! A statement adds up to what the vault held, and says who spent it.

use std::{collections::BTreeMap, sync::Arc};

use fuin_sdk::{
    Client, Keypair, Plan, Pubkey, Signer, Token, amount::parse_units, program::state::Seller,
};
use fuin_tests::{cli::Cli, dice::Dice};
use serde_json::{Value, json};

use crate::{Agent, delegate, root, sandbox, vault};

const GRANT: &str = "--budget 1000000USD --expires 90d --can transfer,swap,pay,lp";

fn client(fuin: &Cli) -> Client {
    Client::new(Arc::new(sandbox(fuin)))
}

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

/// A vault on which anything can happen.
struct World {
    fuin: Cli,
    client: Client,
    vault: Pubkey,
    basket: String,
    /// An agent that pays for APIs, and so holds tokens of its own.
    buyer: Keypair,
    stranger: Keypair,
}

impl World {
    fn new() -> Self {
        let (fuin, buyer, stranger) = (vault(), Keypair::new(), Keypair::new());
        fuin.json("sandbox fund shop 1000USDC");
        fuin.json("sandbox fund shop 5SOL");
        let basket = fuin.field("dtf launch BLUE ETH=50% JUP=50% --key shop", "address");
        fuin.json(&format!("vault basket {basket}"));
        for agent in ["bot".into(), buyer.pubkey().to_string()] {
            fuin.json(&format!("intent sign --agent {agent} {GRANT}"));
        }
        fuin.json(&format!("sandbox fund {} 1SOL", buyer.pubkey()));
        for amount in ["1000USDC", "100SOL"] {
            fuin.json(&format!("sandbox fund {} {amount}", stranger.pubkey()));
        }
        let vault = fuin.field("vault show", "address").parse().unwrap();
        Self { client: client(&fuin), fuin, vault, basket, buyer, stranger }
    }

    const ACTIONS: usize = 18;

    fn act(&self, action: usize, dice: &mut Dice) {
        let Self { fuin, client, vault, basket, buyer, stranger } = self;
        let (n, run) = (dice.within(100_000..999_999), |line: String| drop(fuin.json(&line)));
        let usdc = client.vault(*vault).unwrap().token("USDC").unwrap();
        let plain_transfer = |from: &Keypair, units| {
            let owner = from.pubkey();
            let transfer = usdc.units(units).transfer(
                &usdc.account_of(&owner),
                &usdc.account_of(vault),
                &owner,
            );
            client.execute(&Plan::new(owner, [transfer]), &[from]).unwrap();
        };
        let draw = || {
            let seller = Seller { payee: stranger.pubkey(), host: "api.example.com".into() };
            let context = client.select(buyer.pubkey()).unwrap();
            client
                .execute(
                    &client.draw_payment_to(&context, usdc.units(n), &seller).unwrap().plan,
                    &[buyer],
                )
                .unwrap();
        };
        let basket_tool = |name, args| Agent::start(fuin, "--tools dtf --key bot").ok(name, args);
        match action {
            0 => run(format!("send 1.{n}USDC --to {} --key bot", Keypair::new().pubkey())),
            1 => run(format!("send 0.{n}SOL --to shop --key bot --reference r{n} --memo m")),
            2 => run(format!("swap 3.{n}USDC --for SOL --key bot")),
            3 => run(format!("swap 0.0{n}SOL --for USDC --key bot")),
            4 => run(format!("vault withdraw 2.{n}USDC")),
            5 => run(format!("vault withdraw 0.{n}SOL")),
            6 => run(format!("sandbox fund {vault} 1.{n}{}", dice.pick(&["SOL", "USDC", "JUP"]))),
            7 => plain_transfer(stranger, n),
            8 => drop(
                client
                    .execute(
                        &client.deposit(stranger.pubkey(), *vault, Token::SOL.units(n)),
                        &[stranger],
                    )
                    .unwrap(),
            ),
            9 => draw(),
            10 => {
                draw();
                plain_transfer(buyer, n / 2);
            }
            11 => drop(basket_tool(
                "deposit",
                json!({"vault": basket, "usdcAmount": format!("20.{n} USDC")}),
            )),
            12 => {
                basket_tool(
                    "deposit",
                    json!({"vault": basket, "usdcAmount": format!("30.{n} USDC")}),
                );
                basket_tool("redeem", json!({"vault": basket, "shares": format!("9.{n} shares")}));
            }
            // A vault's rent changes with its lists.
            13 => {
                let program = Keypair::new().pubkey();
                run(format!("vault program {program}"));
                run(format!("vault program {program} --remove"));
            }
            14 => {
                run(format!("intent derive --key bot --agent c{n} --budget 5USD"));
                run(format!("send 1.{n}USDC --to shop --key c{n}"));
                run(format!("intent revoke c{n}"));
            }
            15 => {
                fuin.write(
                    "rows.csv",
                    format!("recipient,amount\nshop,1.{n} USDC\nshop,0.{n} SOL\n"),
                );
                run("send --csv rows.csv --key bot".into());
            }
            16 => run(format!("vault deposit 0.{n}SOL")),
            // The index is a cache, and it is also filled from the newest end.
            _ => {
                let _ = std::fs::remove_dir_all(fuin.home().join("index"));
                run("history --limit 3".into());
            }
        }
    }
}

#[test]
fn it_reconciles_to_the_base_unit_over_random_histories() {
    for seed in 0..2 {
        let (world, mut dice) = (World::new(), Dice::new(seed));
        let mut actions: Vec<_> =
            (0..World::ACTIONS).chain((0..6).map(|_| dice.index(World::ACTIONS))).collect();
        (1..actions.len()).for_each(|last| actions.swap(last, dice.index(last + 1)));
        let mut days = Vec::new();
        for day in actions.chunks(6) {
            world.fuin.json("sandbox warp 1d");
            let opening = holdings(&world.client, world.vault);
            day.iter().for_each(|&action| world.act(action, &mut dice));
            days.push((today(&world.fuin), opening, holdings(&world.client, world.vault)));
        }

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
fn a_draw_names_its_seller_and_what_comes_back_is_a_return() {
    let world = World::new();
    world.act(10, &mut Dice::new(1));
    world.act(7, &mut Dice::new(2));

    let history = world.fuin.json("history --limit 3");

    let (entries, seller) =
        (history["entries"].as_array().unwrap(), world.stranger.pubkey().to_string());
    let kinds: Vec<_> = entries.iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["deposit", "return", "payment"]);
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
