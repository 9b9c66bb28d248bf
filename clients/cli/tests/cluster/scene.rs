//! A funded vault and a delegate, on the sandbox or on a validator.

use std::{
    io::{BufRead, BufReader, Lines},
    process::{Child, ChildStdout, Stdio},
    time::Duration,
};

use fuin_sdk::{
    Client, Grant, Keypair, Listing, Plan, Pubkey, Signer, Token,
    presets::{SOL, USDC},
};
use fuin_session::{Home, Session};
use fuin_tests::{cli, cli::Cli, validator::Validator};
use serde_json::Value;

pub const ONE_SOL: u64 = 1_000_000_000;

/// The vault holds 100 SOL and 1,000 USDC. The agent, whose key is `agent.json`, may spend $5,000
/// and has no SOL of its own.
pub struct Scene {
    pub fuin: Cli,
    pub session: Session,
    pub client: Client,
    pub validator: Option<Validator>,
    pub guardian: Keypair,
    pub agent: Keypair,
    pub vault: Pubkey,
}

impl Scene {
    pub fn on_sandbox() -> Self {
        Self::new(None)
    }

    pub fn on(validator: Validator) -> Self {
        Self::new(Some(validator))
    }

    fn new(validator: Option<Validator>) -> Self {
        let mut fuin = cli!();
        let url = validator.as_ref().map_or("sandbox", |validator| &validator.url);
        fuin.set_env("SOLANA_RPC_URL", url);
        let session = Session::open(Home::at(fuin.home()), Some(url)).unwrap();
        let (guardian, agent) = (key_file(&fuin, "guardian.json"), key_file(&fuin, "agent.json"));
        let (client, vault) = (session.client().unwrap(), Pubkey::default());
        let scene = Self { fuin, session, client, validator, guardian, agent, vault };
        scene.fund(&scene.guardian.pubkey(), &SOL.mint, 10 * ONE_SOL);
        Self { vault: scene.vault_for(&scene.agent), ..scene }
    }

    /// One more vault like the first.
    pub fn vault_for(&self, agent: &Keypair) -> Pubkey {
        let client = &self.client;
        let cluster = client.chain().cluster().unwrap();
        let listings = [SOL, USDC].map(|preset| Listing::preset(&preset, cluster).unwrap());
        let (vault, plan) = client.create_vault(self.guardian.pubkey(), &listings).unwrap();
        self.as_guardian(&plan);
        self.fund(&vault, &SOL.mint, 100 * ONE_SOL);
        self.fund(&vault, &USDC.mint, 1_000_000_000);
        let grant = Grant::new("bot", "5000USD".parse().unwrap(), Duration::from_secs(7 * 86_400));
        let view = client.vault(vault).unwrap();
        self.as_guardian(&client.issue_delegate(&view, agent.pubkey(), &grant).unwrap().1);
        vault
    }

    pub fn as_guardian(&self, plan: &Plan) {
        self.client.execute(plan, &[&self.guardian]).unwrap();
    }

    /// For an owner that holds none yet.
    pub fn fund(&self, owner: &Pubkey, mint: &Pubkey, units: u64) {
        match &self.validator {
            Some(validator) => validator.set_balance(owner, mint, units),
            None => drop(self.session.sandbox().unwrap().fund(owner, mint, units).unwrap()),
        }
    }

    pub fn lamports(&self, address: &Pubkey) -> u64 {
        self.client.balance(address, Token::SOL).unwrap().units
    }

    /// A transfer of 0.01 SOL by `agent`.
    pub fn payment(&self, agent: &Keypair, to: Pubkey) -> Plan {
        let context = self.client.select(agent.pubkey()).unwrap();
        self.client.transfer(&context, Token::SOL.units(ONE_SOL / 100), to).unwrap().plan
    }
}

pub fn key_file(fuin: &Cli, name: &str) -> Keypair {
    let key = Keypair::new();
    fuin.write(name, format!("{:?}", key.to_bytes()));
    key
}

pub fn stranger() -> Pubkey {
    Keypair::new().pubkey()
}

/// A command that keeps running under `--json`, until this is dropped.
pub struct Running {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(fuin: &Cli, line: &str) -> Self {
        let mut command = fuin.command(&format!("--json {line}"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    pub fn next_value(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().expect("it stopped").unwrap()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
