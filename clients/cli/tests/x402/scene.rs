//! A home whose sandbox holds a funded vault, and an agent's key in the environment.

use std::time::Duration;

use fuin_sandbox::Sandbox;
use fuin_sdk::program::state::{CAN_PAY, CAN_TRANSFER};
use fuin_sdk::{Pubkey, TokenAmount};
use fuin_session::{Home, Key, Session};
use fuin_tests::world::*;
use fuin_tests::{agent::Agent, cli::Cli};

pub const VAULT_USDC: u64 = 10_000_000_000;

pub struct Scene {
    pub fuin: Cli,
    pub world: World,
    pub agent: Pubkey,
}

impl Scene {
    pub fn new() -> Self {
        let mut fuin = fuin_tests::cli!();
        std::fs::create_dir_all(fuin.home()).unwrap();
        let sandbox = Sandbox::open(fuin.home().join("sandbox.db")).unwrap();
        sandbox.freeze_clock().unwrap();
        let world = World::on(sandbox);
        let agent = world.key();
        fuin.set_env("DELEGATE_PRIVATE_KEY", &world.keypair(agent).to_base58_string());
        Self { fuin, world, agent }
    }

    /// Starts the agent's grant, which may pay and transfer.
    pub fn grant(&self, dollars: u32) -> Draft<'_> {
        self.world.root(usd(dollars)).held_by(self.agent).can(CAN_PAY | CAN_TRANSFER)
    }

    /// Writes the `[x402]` section of the config.
    pub fn configure(&self, settings: &str) {
        self.fuin.write("fuin/config.toml", format!("[x402]\n{settings}\n"));
    }

    pub fn mcp(&self, flags: &str) -> Agent {
        Agent::start(&self.fuin, flags)
    }

    /// The same home, from inside this process.
    pub fn session(&self, agent: Pubkey) -> Session {
        let key = Key::parse(&self.world.keypair(agent).to_base58_string(), "a test").unwrap();
        Session::open(Home::at(self.fuin.home()), Some("sandbox")).unwrap().with_agent(key)
    }

    /// Moves the clock past every blockhash that has been signed with.
    pub fn let_payments_lapse(&self) {
        self.world.warp(Duration::from_secs(300));
    }

    /// The USDC that has left the vault, that the agent holds, and that the shop has.
    pub fn money(&self) -> [TokenAmount; 3] {
        let [vault, agent, shop] = [self.world.vault, self.agent, self.world.shop()]
            .map(|owner| self.world.balance(owner, USDC));
        [USDC.units(VAULT_USDC - vault.units), agent, shop]
    }

    #[track_caller]
    pub fn assert_money(&self, drawn: &str, held: &str, paid: &str) {
        assert_eq!(
            self.money().map(|tokens| tokens.number()),
            [drawn, held, paid],
            "drawn, held, paid"
        );
    }
}
