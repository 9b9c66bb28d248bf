//! Times payments through each interface on a validator, and counts the requests that they make.
//!
//! `cargo xtask bench validator` sets `FUIN_TEST_SURFPOOL`.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use fuin_sdk::chain::rpc::Rpc;
use fuin_sdk::{Client, Grant, Keypair, Listing, Plan, Pubkey, Signer, Token, presets};
use fuin_tests::agent::Agent;
use fuin_tests::bench::{Took, digits, median, row, table, time};
use fuin_tests::cli::Cli;
use fuin_tests::hosted::Hosted;
use fuin_tests::server::{Reply, Server};
use fuin_tests::validator::Validator;
use serde_json::{Value, json};

const INTENTS: [usize; 2] = [30, 300];
const SAMPLES: usize = 5;
const ROWS: u32 = 1_000;
const ONE_SOL: u64 = 1_000_000_000;

fn main() {
    let scene = Scene::new();
    let mut issued = 0;
    for intents in INTENTS {
        scene.issue(&Vec::from_iter((issued..intents).map(|_| stranger())));
        issued = intents;
        table(format!("{intents} other intents | SDK | CLI | MCP, stdio | MCP, HTTP"));
        scene.pay();
    }
    scene.pay_a_list();
}

/// A vault with 1,000 SOL, and two delegates: the key in `agent.json`, and a hosted user.
struct Scene {
    fuin: Cli,
    /// Passes each request on to the validator.
    proxy: Server,
    /// Goes around the proxy.
    direct: Client,
    guardian: Keypair,
    agent: Keypair,
    vault: Pubkey,
    token: String,
}

impl Scene {
    fn new() -> Self {
        let validator = Arc::new(Validator::with_slots_of(Duration::from_millis(400)));
        let (direct, node) = (Client::new(Arc::new(validator.chain())), validator.clone());
        let proxy = Server::start(move |request| Reply::json(200, node.post(&request.json())));
        let (mut fuin, guardian, agent) = (fuin_tests::cli!(), Keypair::new(), Keypair::new());
        fuin.set_env("SOLANA_RPC_URL", &proxy.url());
        fuin.write("agent.json", format!("{:?}", agent.to_bytes()));
        let user = fuin.json("user add visitor");
        let visitor: Pubkey = user["address"].as_str().unwrap().parse().unwrap();

        let fund = |owner| validator.set_balance(&owner, &Token::SOL.mint, 2_000 * ONE_SOL);
        [guardian.pubkey(), agent.pubkey(), visitor].into_iter().for_each(fund);
        let listing = Listing::new(presets::SOL.mint);
        let (vault, plan) = direct.create_vault(guardian.pubkey(), &[listing]).unwrap();
        let deposit = direct.deposit(guardian.pubkey(), vault, Token::SOL.units(1_000 * ONE_SOL));
        for plan in [plan, deposit] {
            direct.execute(&plan, &[&guardian]).unwrap();
        }
        let token = user["token"].as_str().unwrap().into();
        let scene = Self { fuin, proxy, direct, guardian, agent, vault, token };
        scene.issue(&[scene.agent.pubkey(), visitor]);
        scene
    }

    fn issue(&self, agents: &[Pubkey]) {
        let (client, guardian) = (&self.direct, &self.guardian);
        let vault = client.vault(self.vault).unwrap();
        let grant = Grant::new("bench", "100SOL".parse().unwrap(), Duration::from_secs(86_400));
        let issue = |pair: &[Pubkey]| {
            let plans = pair.iter().map(|agent| client.issue_delegate(&vault, *agent, &grant));
            let plan =
                Plan::new(guardian.pubkey(), plans.flat_map(|it| it.unwrap().1.instructions));
            client.execute(&plan, &[guardian]).unwrap();
        };
        thread::scope(|scope| {
            for share in agents.chunks(20) {
                scope.spawn(|| share.chunks(2).for_each(issue));
            }
        });
    }

    fn pay(&self) {
        let (client, shop) =
            (Client::new(Arc::new(Rpc::new(&self.proxy.url()).unwrap())), stranger());
        let mut stdio = Agent::start(&self.fuin, "--key agent.json");
        let hosted = Hosted::start(&self.fuin, "");
        let visitor = hosted.visitor(&self.token);
        let amount = || format!("0.01{}", digits());
        let payment = || json!({"destination": shop.to_string(), "amount_sol": amount()});

        let costs = [
            self.cost(|| {
                let context = client.select_to_pay(self.agent.pubkey(), shop).unwrap();
                let sol = Token::SOL.whole(&amount()).unwrap();
                let plan = client.transfer(&context, sol, shop).unwrap().plan;
                client.execute(&plan, &[&self.agent]).unwrap();
            }),
            self.cost(|| {
                self.fuin.text(&format!("send {}SOL --to {shop} --key agent.json", amount()));
            }),
            self.cost(|| drop(stdio.ok("transfer-sol", payment()))),
            self.cost(|| assert_eq!(visitor.call("transfer-sol", payment())["error"], Value::Null)),
        ];
        row("A confirmed payment", costs.map(|(took, _)| took));
        row("Its requests", costs.map(|(_, requests)| requests));
    }

    /// The medians of the time and of the number of requests.
    fn cost(&self, mut work: impl FnMut()) -> (Took, usize) {
        let once = |_| {
            let before = self.proxy.requests().len();
            (time(&mut work), self.proxy.requests().len() - before)
        };
        let (times, requests): (Vec<_>, Vec<_>) = (0..SAMPLES).map(once).unzip();
        (median(times), median(requests))
    }

    fn pay_a_list(&self) {
        let (fuin, vault) = (&self.fuin, self.vault);
        let rows: String =
            (0..ROWS).map(|n| format!("{},0.01,SOL,INV-{n}\n", stranger())).collect();
        fuin.write("rows.csv", format!("recipient,amount,asset,reference\n{rows}"));
        let single =
            || drop(fuin.text(&format!("send 0.01SOL --to {} --key agent.json", stranger())));
        let history = || {
            let before = self.proxy.requests().len();
            fuin.text(&format!("history --csv --vault {vault}"));
            let requests = self.proxy.requests();
            requests[before..].iter().filter(|it| it.json()["method"] == "getTransaction").count()
        };

        table(format!("{ROWS} payments | "));
        row("One at a time, scaled up from the median", [Took(self.cost(single).0.0 * ROWS)]);
        history();
        row("`fuin send --csv`", [time(|| fuin.text("send --csv rows.csv --key agent.json"))]);
        for run in ["next", "following"] {
            row(format!("Transactions that the {run} `fuin history --csv` fetches"), [history()]);
        }
    }
}

fn stranger() -> Pubkey {
    Keypair::new().pubkey()
}
