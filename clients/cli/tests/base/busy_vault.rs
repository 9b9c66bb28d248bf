//! A vault, and every kind of thing that can happen to one.

use std::sync::Arc;

use fuin_sdk::{Client, Keypair, Plan, Pubkey, Signer, Token, program::state::Seller};
use fuin_tests::{cli::Cli, dice::Dice, world};
use serde_json::json;
use spl_token_2022_interface::instruction::burn;

use crate::{Agent, sandbox, vault};

const GRANT: &str =
    "--budget 1000000USD --expires 90d --can transfer,swap,pay,lp --max-slippage-bps 300";

pub struct World {
    pub fuin: Cli,
    pub client: Client,
    pub vault: Pubkey,
    basket: String,
    /// An agent that pays for APIs, and so holds tokens of its own.
    pub buyer: Keypair,
    pub stranger: Keypair,
    /// A token that takes 1% of each transfer.
    taxed: Token,
    /// A token whose issuer, the stranger, can take it from anyone.
    seizable: Token,
}

impl World {
    pub fn new() -> Self {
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
        fuin.json("key new trader");
        fuin.json("intent sign --agent trader --budget 9000USD --expires 90d --can trade --max-loss 900USD");
        let vault = fuin.field("vault show", "address").parse().unwrap();

        let issuer = world::World::on(sandbox(&fuin));
        let taxed = issuer.token_with_fee(100);
        let seizable = issuer.token_with_permanent_delegate(stranger.pubkey());
        for token in [taxed, seizable] {
            fuin.json(&format!("vault asset {} --feed {}", token.mint, hex::encode(token.mint)));
            for owner in [vault, stranger.pubkey()] {
                issuer.fund(owner, world::tokens(100, token));
            }
        }
        let client = Client::new(Arc::new(sandbox(&fuin)));
        Self { client, fuin, vault, basket, buyer, stranger, taxed, seizable }
    }

    pub const ACTIONS: usize = 30;

    pub fn act(&self, action: usize, dice: &mut Dice) {
        let Self { fuin, client, vault, basket, buyer, stranger, taxed, seizable } = self;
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
        let signed = |plan: Plan, by: &Keypair| _ = client.execute(&plan, &[by]).unwrap();
        let deposit = |tokens| signed(client.deposit(stranger.pubkey(), *vault, tokens), stranger);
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
            8 => deposit(Token::SOL.units(n)),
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
            17 => {
                run(format!("intent derive --key bot --agent old{n} --budget 5USD"));
                run(format!("send 1.{n}USDC --to shop --key old{n}"));
                run(format!("key new new{n}"));
                run(format!("intent rotate old{n} --to new{n}"));
                run(format!("sandbox fund new{n} 1SOL"));
                run(format!("send 2.{n}USDC --to shop --key new{n}"));
                run(format!("intent update new{n} --top-up 1USD"));
                run(format!("intent pause new{n}"));
                run(format!("intent resume new{n}"));
            }
            18 => {
                deposit(taxed.units(n));
                run(format!("send '1.{n} {}' --to shop --key bot", taxed.mint));
                run(format!("vault withdraw '2.{n} {}'", taxed.mint));
            }
            19 => {
                run(format!("swap 3.{n}USDC --for {} --slippage-bps 300 --key bot", taxed.mint));
                run(format!("swap '2.{n} {}' --for SOL --slippage-bps 300 --key bot", taxed.mint));
            }
            20 => {
                run(format!("swap 40.{n}USDC --for JUP --key trader"));
                run(format!("swap 9.{n}JUP --for SOL --key trader"));
                run("swap all JUP --for USDC --key trader --again".into());
            }
            21 => {
                run(format!("swap 20.{n}USDC --for SOL --key trader"));
                run("intent unwind trader --again".into());
            }
            22 => {
                run(format!("dtf deposit {basket} 15.{n}USDC --open-only --key bot"));
                run(format!("dtf recall {basket}"));
            }
            // The shares are burnt, and the basket's tokens come back.
            23 => {
                run(format!("dtf deposit {basket} 25.{n}USDC --key bot"));
                run(format!("dtf redeem {basket} 8.{n}shares --open-only --key bot"));
                run(format!("dtf cancel {basket} --key bot"));
            }
            24 => {
                let (issuer, account) = (stranger.pubkey(), seizable.account_of(vault));
                let seize = burn(&seizable.program, &account, &seizable.mint, &issuer, &[], n);
                signed(Plan::new(issuer, [seize.unwrap()]), stranger);
            }
            25 => {
                let context = client.select(buyer.pubkey()).unwrap();
                let paid = client.verified_transfer(&context, usdc.units(n), stranger.pubkey());
                signed(paid.unwrap().plan, buyer);
                signed(client.prove_live(&context), buyer);
            }
            26 => {
                run(format!(
                    "intent derive --key bot --agent a{n} --budget 9USD --approve-above 1USD"
                ));
                for decision in ["reject", "approve"] {
                    let ask = format!("request approval 3.{n}USDC --to shop --key a{n} --again");
                    run(format!("request {decision} {}", fuin.field(&ask, "address")));
                }
                run(format!("send 3.{n}USDC --to shop --key a{n}"));
                run(format!("panic --agent a{n}"));
                run(format!("vault unban a{n}"));
            }
            27 => {
                let heir = stranger.pubkey();
                run(format!("vault freezer {heir}"));
                run("vault freeze".into());
                run(format!("vault withdraw 1.{n}USDC"));
                run("vault unfreeze".into());
                run("vault freezer --remove".into());
                run(format!("vault guardian {heir}"));
                run("vault guardian --cancel".into());
            }
            28 => {
                run(format!("intent derive --key bot --agent e{n} --budget 5USD --expires 1m"));
                let intent = fuin.field(&format!("intent show e{n}"), "address").parse().unwrap();
                run("sandbox warp 2m".into());
                let (context, programs) = (client.context(intent).unwrap(), client.programs());
                let (path, payer) = (context.path(), context.intent().state.payer);
                let ending = [programs.sweep_intent(&path), programs.close_intent(&path, payer)];
                signed(Plan::new(stranger.pubkey(), ending), stranger);
            }
            // The index is a cache, and it is also filled from the newest end.
            _ => {
                let _ = std::fs::remove_dir_all(fuin.home().join("index"));
                run("history --limit 3".into());
            }
        }
    }
}
