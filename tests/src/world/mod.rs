//! A funded vault on a frozen sandbox, so that a test reads as a story.
//!
//! A world holds every key that it makes, and signs each transaction with those that it asks for.

mod draft;
mod holder;
mod layout_1;
mod money;
mod outcome;
mod tamper;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use draft::Draft;
use fuin_sandbox::{Price, Sandbox};
use fuin_sdk::build::Guardian;
use fuin_sdk::chain::{Account, Chain, Cluster, TransactionStatus};
use fuin_sdk::{
    Amount, Client, Instruction, Keypair, Listing, Plan, Programs, Pubkey, Signed, Signer, Token,
    TokenAmount, VaultView, presets,
};
pub use holder::{Holder, pool_token, trade};
pub use money::*;
pub use outcome::Outcome;

/// Where the clock starts: 00:00 UTC.
pub const START: i64 = 1_800_057_600;
pub const SECOND: Duration = Duration::from_secs(1);
pub const HOUR: Duration = Duration::from_secs(3_600);
pub const DAY: Duration = Duration::from_secs(86_400);

pub struct World {
    pub sandbox: Arc<Sandbox>,
    pub client: Client,
    pub guardian: Pubkey,
    pub vault: Pubkey,
    shop: Pubkey,
    /// Pays for [`World::run`], so that no party's balance moves by a fee.
    fee_payer: Pubkey,
    keys: Arc<Mutex<Vec<Keypair>>>,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// The vault holds 100 SOL and 10,000 USDC. It lists SOL, USDC, JUP and ETH, in that order, and
    /// allows the sandbox's exchange.
    pub fn new() -> Self {
        Self::on(Sandbox::frozen_at(START).unwrap())
    }

    pub fn on(sandbox: Sandbox) -> Self {
        Self::found(Arc::new(sandbox), Arc::default())
    }

    /// Another guardian with a like vault, on the same chain. Either world can sign for both.
    pub fn neighbour(&self) -> Self {
        Self::found(self.sandbox.clone(), self.keys.clone())
    }

    fn found(sandbox: Arc<Sandbox>, keys: Arc<Mutex<Vec<Keypair>>>) -> Self {
        let [guardian, shop, fee_payer] = [(); 3].map(|()| new_key(&sandbox, &keys));
        let client = Client::new(sandbox.clone());
        let listings = [presets::SOL, presets::USDC, presets::JUP, presets::ETH]
            .map(|preset| Listing::preset(&preset, Cluster::Sandbox).unwrap());
        let (vault, plan) = client.create_vault(guardian, &listings).unwrap();
        let world = Self { sandbox, client, guardian, vault, shop, fee_payer, keys };
        world.execute(&plan).assert_ok();
        world.run([world.as_guardian().set_program(mock_amm::ID, true)]).assert_ok();
        world.fund(vault, sol(100));
        world.fund(vault, usdc(10_000));
        world
    }

    /// A wallet to pay. Like every key, it starts with 10 SOL and no token account.
    pub fn shop(&self) -> Pubkey {
        self.shop
    }

    /// A new key with 10 SOL.
    pub fn key(&self) -> Pubkey {
        new_key(&self.sandbox, &self.keys)
    }

    /// The secret half of one of this world's keys.
    pub fn keypair(&self, address: Pubkey) -> Keypair {
        let keys = self.keys.lock().unwrap();
        let key = keys.iter().find(|key| key.pubkey() == address);
        key.unwrap_or_else(|| panic!("{address} is not a key of this world")).insecure_clone()
    }

    /// Starts a root intent for a new agent, which may transfer and derive for 30 days.
    pub fn root(&self, budget: impl Budget) -> Draft<'_> {
        Draft::new(self, None, budget.amount())
    }

    pub fn programs(&self) -> Programs {
        self.client.programs()
    }

    /// Builders for the guardian's instructions.
    pub fn as_guardian(&self) -> Guardian {
        let Self { guardian, vault, .. } = *self;
        Guardian { programs: self.programs(), guardian, payer: guardian, vault }
    }

    pub fn view(&self) -> VaultView {
        self.client.vault(self.vault).unwrap()
    }

    pub fn freeze(&self) -> Outcome {
        self.run([self.programs().freeze(self.guardian, self.vault)])
    }

    pub fn list(&self, listing: Listing) -> Outcome {
        self.attempt(self.client.set_asset(&self.view(), &listing))
    }

    /// Deploys the hostile exchange, and allows it in the vault.
    pub fn allow_hostile_exchange(&self) {
        self.deploy_hostile_exchange();
        self.run([self.as_guardian().set_program(hostile_exchange::ID, true)]).assert_ok();
    }

    pub fn deploy_hostile_exchange(&self) {
        let bytecode = include_bytes!("../../hostile-exchange/hostile_exchange.so");
        self.sandbox.add_program(&hostile_exchange::ID, bytecode).unwrap();
    }

    pub fn fund(&self, owner: Pubkey, tokens: TokenAmount) {
        self.sandbox.fund(&owner, &tokens.token.mint, tokens.units).unwrap();
    }

    /// Opens `owner`'s associated token account, for wrapped SOL too, and returns its address.
    pub fn open(&self, owner: Pubkey, token: Token) -> Pubkey {
        self.run([token.create_account(&self.fee_payer, &owner)]).assert_ok();
        token.account_of(&owner)
    }

    /// For SOL, all of an address's lamports: a vault's rent too.
    pub fn balance(&self, owner: Pubkey, token: Token) -> TokenAmount {
        self.client.balance(&owner, token).unwrap()
    }

    pub fn account(&self, address: Pubkey) -> Option<Account> {
        self.sandbox.accounts(&[address]).unwrap().remove(0)
    }

    /// Loads accounts of `program` from a fixture: JSON that maps each address to the account's
    /// length, and its bytes in hex without the trailing zeros. Each gets 1 SOL.
    pub fn restore(&self, program: Pubkey, fixture: &str) {
        let accounts: BTreeMap<String, (usize, String)> = serde_json::from_str(fixture).unwrap();
        for (address, (len, bytes)) in accounts {
            let mut account = Account::new(sol(1).units, len, &program);
            hex::decode_to_slice(&bytes, &mut account.data[..bytes.len() / 2]).unwrap();
            self.sandbox.set_account(&address.parse().unwrap(), &account).unwrap();
        }
    }

    pub fn now(&self) -> i64 {
        self.sandbox.now().unwrap()
    }

    pub fn warp(&self, by: Duration) {
        self.sandbox.warp(by).unwrap();
    }

    /// Moves the feed and the pools.
    pub fn set_price(&self, token: Token, price: Amount) {
        self.sandbox.set_price(&token.mint, Price::fixed(dollars(price))).unwrap();
    }

    /// Sends instructions as they are, in one transaction.
    pub fn run(&self, instructions: impl IntoIterator<Item = Instruction>) -> Outcome {
        self.execute(&Plan::unique(self.fee_payer, instructions))
    }

    /// Executes a plan, unless the SDK has refused to make it.
    pub fn attempt(&self, plan: fuin_sdk::Result<Plan>) -> Outcome {
        plan.map_or_else(Outcome::unsent, |plan| self.execute(&plan))
    }

    /// Sends a plan without simulating it first, so that any refusal is the bytecode's own. Checks
    /// that a failure leaves every account that the plan names as it was.
    pub fn execute(&self, plan: &Plan) -> Outcome {
        let signed = self.sign(plan);
        let metas = plan.instructions.iter().flat_map(|instruction| &instruction.accounts);
        let mut writable: Vec<_> = metas.filter(|m| m.is_writable).map(|m| m.pubkey).collect();
        writable.push(plan.payer);
        let before = self.sandbox.accounts(&writable).unwrap();

        match self.sandbox.send(&signed.transaction, &signed.recent).unwrap() {
            TransactionStatus::Landed { .. } => Outcome::landed(signed.signature()),
            TransactionStatus::Failed { error, logs } => {
                assert_eq!(self.sandbox.accounts(&writable).unwrap(), before);
                Outcome::failed(
                    self.client.explain(&signed.transaction, &error, &logs),
                    error,
                    logs,
                )
            }
            status => panic!("{status:?}"),
        }
    }

    fn sign(&self, plan: &Plan) -> Signed {
        let recent = self.sandbox.recent_blockhash().unwrap();
        let transaction = plan.compile(1_400_000, None, recent.blockhash).unwrap();
        let mut prepared = fuin_sdk::Prepared { transaction, recent };
        for signer in prepared.missing_signers() {
            prepared.sign_partly(&[&self.keypair(signer)]).unwrap();
        }
        prepared.sign(&[]).unwrap()
    }
}

fn new_key(sandbox: &Sandbox, keys: &Mutex<Vec<Keypair>>) -> Pubkey {
    let key = Keypair::new();
    let address = key.pubkey();
    keys.lock().unwrap().push(key);
    sandbox.fund(&address, &SOL.mint, sol(10).units).unwrap();
    address
}
