//! Times the vault's operations through each interface, on one sandbox that grows tenfold.

use std::sync::Arc;
use std::time::Instant;

use fuin_sandbox::Sandbox;
use fuin_sdk::chain::Page;
use fuin_sdk::{Client, Grant, Keypair, Plan, Pubkey, Signer};
use fuin_tests::agent::Agent;
use fuin_tests::bench::{Took, digits, median_time, row, table, time};
use fuin_tests::cli::Cli;
use fuin_tests::dashboard::Dashboard;
use fuin_tests::hosted::Hosted;
use fuin_tests::world::{HOUR, SOL, USDC, trade, usd};
use serde_json::{Value, json};

/// Intents, and entries of history.
const SIZES: [(usize, usize); 2] = [(1_000, 10_000), (10_000, 100_000)];
const SAMPLES: usize = 11;
const GRANT: &str = "--budget 1000000USD --expires 7d --can transfer,swap";

fn main() {
    let fuin = fuin_tests::cli!();
    let vault: Pubkey = fuin.field("init", "vault").parse().unwrap();
    let (agent, user) = (Keypair::new(), fuin.json("user add visitor"));
    let shop: Pubkey = fuin.field("key new shop", "address").parse().unwrap();
    fuin.json("key new bot");
    for key in ["bot", &agent.pubkey().to_string(), user["address"].as_str().unwrap()] {
        fuin.json(&format!("intent sign --agent {key} {GRANT}"));
        fuin.json(&format!("sandbox fund {key} 1000SOL"));
    }
    let client = Client::new(Arc::new(Sandbox::open(fuin.home().join("sandbox.db")).unwrap()));
    let sdk = Sdk { client, agent, vault, shop };

    let mut grown = (0, 0);
    for (intents, entries) in SIZES {
        (grown.0..intents).for_each(|_| sdk.derive());
        (grown.1 - grown.0..entries - intents).for_each(|_| sdk.pay());
        grown = (intents, entries);

        table(format!("{intents} intents, {entries} entries | SDK | CLI | MCP, stdio | MCP, HTTP"));
        measure(&fuin, &sdk, user["token"].as_str().unwrap());
        measure_dashboard(&fuin, &sdk);
    }
}

/// What to time: a name, the SDK's calls, a command line, and a tool with its arguments. In the last
/// two, `#` stands for a random number, so that no call is a duplicate.
type Row = (&'static str, fn(&Sdk), &'static str, Option<(&'static str, Value)>);

fn rows(shop: String) -> [Row; 8] {
    let pay = json!({"mint": "USDC", "destination": shop, "amount": "#"});
    let swap = json!({"input_mint": "USDC", "output_mint": "SOL", "amount_ui": "1.#"});
    let derive = json!({"child_actor": "child-#", "budget": "1 USD"});
    [
        ("Balances", Sdk::balances, "balance", Some(("get-balance", json!({})))),
        (
            "An intent's limits",
            Sdk::limits,
            "intent show bot",
            Some(("get-delegate-info", json!({}))),
        ),
        ("Pay", Sdk::pay, "send 1.#USDC --to shop --key bot --again", Some(("transfer-spl", pay))),
        ("Swap", Sdk::swap, "swap 1.#USDC --for SOL --key bot --again", Some(("swap", swap))),
        (
            "Derive",
            Sdk::derive,
            "intent derive --key bot --agent cli-# --budget 1USD",
            Some(("derive-child-intent", derive)),
        ),
        ("History, a page", Sdk::history, "history", Some(("get-history", json!({})))),
        ("The tree", Sdk::tree, "intent tree", Some(("swarm-state", json!({})))),
        ("The vault and its exposure", Sdk::tree, "vault show", None),
    ]
}

fn measure(fuin: &Cli, sdk: &Sdk, token: &str) {
    let mut stdio = Agent::start(fuin, "--key bot");
    let hosted = Hosted::start(fuin, "");
    let visitor = hosted.visitor(token);

    for (name, call, line, tool) in rows(sdk.shop.to_string()) {
        let mut times = vec![
            median_time(SAMPLES, || call(sdk)),
            median_time(SAMPLES, || fuin.text(&line.replace('#', &digits()))),
        ];
        if let Some((tool, arguments)) = tool {
            let arguments = || arguments.to_string().replace('#', &digits()).parse().unwrap();
            times.push(median_time(SAMPLES, || stdio.ok(tool, arguments())));
            times.push(median_time(SAMPLES, || {
                assert_eq!(visitor.call(tool, arguments())["error"], Value::Null);
            }));
        }
        row(name, (0..4).map(|at| times.get(at).map(Took::to_string).unwrap_or_default()));
    }
    let mut rows = 0;
    let took = time(|| rows = fuin.text("history --csv").lines().count() - 1);
    println!("| History, all {rows} as CSV | | {took} | | |");
}

/// The page polls, so each call is timed on a quiet vault, and just after a payment.
fn measure_dashboard(fuin: &Cli, sdk: &Sdk) {
    let page = Dashboard::start(fuin);
    let call = |name: &str, args: &Value| {
        let reply = page.call(name, args.clone());
        assert_eq!(reply["error"], Value::Null);
        reply
    };
    let activity = json!({"period": "all", "limit": 50});
    let began = Instant::now();
    let first = time(|| call("activity", &activity));
    while call("activity", &activity)["note"].as_str().unwrap().starts_with("Still reading") {}

    table("Dashboard | Nothing new | A payment, then the call");
    println!("| Activity, first opened | {first} | |");
    println!("| Activity, reading all of it | {} | |", Took(began.elapsed()));
    for (title, name, args) in [
        ("Activity", "activity", activity),
        ("Vault", "overview", json!({})),
        ("Tree", "tree", json!({})),
        ("Tree, searched", "tree", json!({"search": "worker"})),
    ] {
        let quiet = median_time(SAMPLES, || call(name, &args));
        let busy = median_time(SAMPLES, || {
            sdk.pay();
            call(name, &args)
        });
        row(title, [quiet, busy]);
    }
}

struct Sdk {
    client: Client,
    agent: Keypair,
    vault: Pubkey,
    shop: Pubkey,
}

impl Sdk {
    fn balances(&self) {
        assert!(!self.client.vault(self.vault).unwrap().holdings().is_empty());
    }

    fn limits(&self) {
        assert!(self.client.select(self.agent.pubkey()).unwrap().remaining() > 0);
    }

    fn pay(&self) {
        let context = self.client.select_to_pay(self.agent.pubkey(), self.shop).unwrap();
        self.execute(&self.client.transfer(&context, USDC.units(1), self.shop).unwrap().plan);
    }

    fn swap(&self) {
        let context = self.client.select(self.agent.pubkey()).unwrap();
        let order = context.swap_order(USDC.units(1_000_000), SOL, None).unwrap();
        let route = vec![trade(order.taker, order.lent, SOL).instruction()];
        self.execute(&self.client.swap(&context, &order, route, Vec::new()).unwrap().plan);
    }

    fn derive(&self) {
        let context = self.client.select(self.agent.pubkey()).unwrap();
        let grant = Grant::new("worker", usd(1), HOUR);
        self.execute(&self.client.derive(&context, Pubkey::new_unique(), &grant).unwrap().1);
    }

    fn history(&self) {
        assert_eq!(self.client.history(self.vault, Page::newest(20)).unwrap().entries.len(), 20);
    }

    fn tree(&self) {
        let vault = self.client.vault(self.vault).unwrap();
        assert!(self.client.tree(&vault).unwrap().exposure(&vault).is_some());
    }

    fn execute(&self, plan: &Plan) {
        self.client.execute(plan, &[&self.agent]).unwrap();
    }
}
