//! Plays the model's steps on the bytecode, and reads back what is there.

use std::time::Duration;

use anchor_lang::prelude::Rent;
use fuin::instructions::{RootGrant, Update};
use fuin::state::UNIT_USD;
use fuin_sandbox::Sandbox;
use fuin_sdk::build::{Agent, IntentPath, Superior};
use fuin_sdk::chain::{Account, Chain, Cluster, TransactionStatus};
use fuin_sdk::token::units_in;
use fuin_sdk::{Instruction, Listing, Plan, Price, Pubkey, presets};
use fuin_tests::world::*;
use mock_amm::client::{HOUSE_FEE_BPS, house_pool};

use super::action::{ASSETS, Act, Action, SHOPS};
use super::state::{AGENTS, Id, Model, PLACES, Party, Quote, USDC_DAILY_CAP};
use super::steps::{Accounts, Change, Corruption, Spend, Step};

pub struct Bench {
    pub world: World,
    pub agents: [Pubkey; AGENTS],
    pub places: [Pubkey; PLACES],
    requests: [Pubkey; PLACES],
    rent: Rent,
    prices: Vec<Pubkey>,
    /// Where the vault keeps each asset. For SOL, that is the vault itself.
    holdings: [Pubkey; 3],
    pub sent: usize,
    /// What the vault has been seen to lose to each root's tree, in that tree's unit.
    pub lost: Vec<u64>,
}

#[derive(PartialEq)]
pub struct Observation {
    pub holdings: Vec<Account>,
    /// For SOL, without the vault's rent, which changes with its size.
    pub balances: [u64; 3],
    pub places: Vec<Option<Account>>,
    pub requests: Vec<Option<Account>>,
}

impl Bench {
    pub fn new(now: i64) -> Self {
        let world = World::on(Sandbox::frozen_at(now).unwrap().without_signature_checks());
        let agents = [(); AGENTS].map(|()| world.key());
        for token in ASSETS {
            world.fund(world.vault, tokens(1_000_000, token));
            for owner in agents.into_iter().chain(SHOPS) {
                world.fund(owner, tokens(1, token));
            }
        }
        for agent in agents {
            world.open(agent, SOL);
        }
        let usdc = Listing::preset(&presets::USDC, Cluster::Sandbox).unwrap();
        world.list(Listing { daily_cap: Some(USDC_DAILY_CAP), ..usdc }).assert_ok();

        let (vault, programs) = (world.view(), world.programs());
        let place = |n| programs.intent_address(&world.guardian, &agents[n % AGENTS], n as u64);
        let places: [Pubkey; PLACES] = std::array::from_fn(place);
        Self {
            places,
            requests: places.map(|place| programs.request_address(&place, 0)),
            rent: world.client.snapshot([]).unwrap().rent,
            prices: vault.state.listed()[..3].iter().map(|asset| asset.price_account).collect(),
            holdings: [world.vault, USDC.account_of(&world.vault), JUP.account_of(&world.vault)],
            sent: 0,
            lost: Vec::new(),
            agents,
            world,
        }
    }

    pub fn observe(&self) -> Observation {
        let read = |addresses: &[Pubkey]| self.world.sandbox.accounts(addresses).unwrap();
        let holdings: Vec<Account> = read(&self.holdings).into_iter().flatten().collect();
        let balances = std::array::from_fn(|asset| match &holdings[asset] {
            vault if asset == 0 => vault.lamports - self.rent.minimum_balance(vault.data.len()),
            tokens => units_in(Some(tokens)),
        });
        let (places, requests) = (read(&self.places), read(&self.requests));
        Observation { holdings, balances, places, requests }
    }

    /// What the pool would pay for a swap. The exchange is not under test, so this is its own arithmetic.
    pub fn proceeds(&self, step: &Step) -> u64 {
        let Step::Spend(Spend { action: Action { asset: input, act, .. }, .. }) = *step else {
            return 0;
        };
        let Act::Swap { output, traded: amount, .. } = act else { return 0 };
        let pool = house_pool(&ASSETS[input].mint, &ASSETS[output].mint);
        let reserve =
            |row: usize| units_in(self.world.account(ASSETS[row].account_of(&pool)).as_ref());
        mock_amm::quote(amount, reserve(input), reserve(output), HOUSE_FEE_BPS)
    }

    /// Returns `ok`, or the error's name.
    pub fn perform(&mut self, step: &Step, model: &Model) -> String {
        let (programs, guardian) = (self.world.programs(), self.world.as_guardian());
        let agent_at = |place: usize| self.agents[place % AGENTS];
        let instructions = match *step {
            Step::SignRoot { place, unit, ref terms } => {
                let (unit, terms) = (unit.map_or(UNIT_USD, |row| row as u8), terms.clone());
                let grant = RootGrant { name: "".into(), unit, terms };
                vec![guardian.sign_root(agent_at(place), place as u64, grant).1]
            }
            Step::Derive { parent, place, ref terms } => {
                let (parent, child) = (self.agent(model, parent), agent_at(place));
                vec![
                    parent
                        .derive(guardian.guardian, child, place as u64, "".into(), terms.clone())
                        .1,
                ]
            }
            Step::Spend(ref spend) => self.spending(spend, model),
            Step::Control { id, control, by } => {
                vec![programs.control(control, self.key(by), &self.path(model, id))]
            }
            Step::Sweep { id } => vec![programs.sweep_intent(&self.path(model, id))],
            Step::Close { id } => {
                let payer = self.key(model.intents[id].payer);
                vec![programs.close_intent(&self.path(model, id), payer)]
            }
            Step::Update { change, ref terms, top_up } => {
                let (of, terms) = (change.of, terms.clone());
                let update = Update { of, terms, top_up, keep_recipients: false };
                vec![self.superior(model, change).update_intent(update)]
            }
            Step::Rotate { change, agent } => {
                vec![self.superior(model, change).rotate_intent(change.of, self.agents[agent])]
            }
            Step::Ban { agent, banned } => vec![guardian.set_banned(self.agents[agent], banned)],
            Step::File { by, action } => self.filing(model, by, action),
            Step::Approve { place, ref approval } => {
                vec![guardian.approve_request(self.requests[place], approval.clone())]
            }
            Step::Reject { place } => vec![guardian.reject_request(self.requests[place])],
            Step::Downgrade(ref accounts) => {
                let vault = accounts.vault.then_some(guardian.vault);
                for address in self.addresses(model, accounts).into_iter().chain(vault) {
                    self.world.downgrade(address);
                }
                return "ok".into();
            }
            Step::Upgrade(ref accounts) => {
                let (anyone, others) = (self.agents[0], self.addresses(model, accounts));
                vec![programs.upgrade_accounts(anyone, guardian.vault, guardian.guardian, others)]
            }
            Step::Freeze(true) => vec![programs.freeze(guardian.guardian, guardian.vault)],
            Step::Freeze(false) => vec![guardian.unfreeze()],
            Step::Warp(seconds) => {
                self.world.warp(Duration::from_secs(seconds));
                return "ok".into();
            }
            Step::Silence { asset, seconds } => {
                // A price account that is set by hand no longer follows the clock.
                let (feed, sandbox) = (self.prices[asset], &self.world.sandbox);
                sandbox.set_account(&feed, &self.world.account(feed).unwrap()).unwrap();
                self.world.warp(Duration::from_secs(seconds));
                return "ok".into();
            }
            Step::Price { asset, quote: Quote { mid, confidence } } => {
                let price = Price { mid, confidence, exponent: -6 };
                self.world.sandbox.set_price(&ASSETS[asset].mint, price).unwrap();
                return "ok".into();
            }
        };
        self.send(instructions)
    }

    /// What would become of these instructions: `ok`, or the error's name.
    pub fn probe(&self, instructions: Vec<Instruction>) -> String {
        let simulation =
            self.world.sandbox.simulate(&self.plan(instructions).draft().unwrap(), &[]);
        let simulation = simulation.unwrap();
        simulation.error.map_or("ok".into(), |error| Outcome::name_of(&error, &simulation.logs))
    }

    pub fn agent(&self, model: &Model, id: Id) -> Agent {
        Agent {
            programs: self.world.programs(),
            agent: self.agents[model.intents[id].agent],
            path: self.path(model, id),
            prices: self.prices.clone(),
            approval: None,
        }
    }

    pub fn path(&self, model: &Model, id: Id) -> IntentPath {
        let mut places =
            model.lineage(id).into_iter().map(|id| self.places[model.intents[id].place]);
        let intent = places.next().unwrap();
        IntentPath { vault: self.world.vault, intent, ancestors: places.collect() }
    }

    fn key(&self, party: Party) -> Pubkey {
        party.map_or(self.world.guardian, |agent| self.agents[agent])
    }

    fn superior(&self, model: &Model, change: Change) -> Superior {
        self.world.client.superior(self.key(change.by), self.path(model, change.id))
    }

    fn addresses(&self, model: &Model, accounts: &Accounts) -> Vec<Pubkey> {
        let intents = accounts.intents.iter().map(|&id| self.places[model.intents[id].place]);
        intents.chain(accounts.requests.iter().map(|&place| self.requests[place])).collect()
    }

    /// Whoever filed the request at that address closes it first.
    fn filing(&self, model: &Model, by: Id, action: Action) -> Vec<Instruction> {
        let (request, file) = self.agent(model, by).file_request(0, action.ask(), "".into());
        let filer =
            model.requests[model.intents[by].place].as_ref().map(|it| self.agents[it.agent]);
        let close = filer.map(|filer| self.world.programs().close_request(filer, request, filer));
        close.into_iter().chain([file]).collect()
    }

    fn spending(&self, spend: &Spend, model: &Model) -> Vec<Instruction> {
        let mut agent = self.agent(model, spend.by);
        agent.approval = spend.approval.map(|place| self.requests[place]);
        match &spend.corruption {
            Some(Corruption::Signer) => {
                agent.agent = self.agents[(model.intents[spend.by].agent + 1) % AGENTS];
            }
            Some(Corruption::Prices) => agent.prices.clear(),
            Some(Corruption::Ancestors(places)) => {
                agent.path.ancestors = places.iter().map(|&place| self.places[place]).collect();
            }
            None => {}
        }
        let tokens = ASSETS[spend.action.asset].units(spend.action.amount);
        let till = |shop: usize| tokens.token.account_of(&SHOPS[shop]);
        match spend.action.act {
            Act::Transfer { shop } if tokens.token.is_sol() => {
                vec![agent.execute_transfer(tokens.units, SHOPS[shop])]
            }
            Act::Transfer { shop } => {
                vec![agent.execute_spl_transfer(tokens, SHOPS[shop], till(shop))]
            }
            Act::VerifiedTransfer { shop } => {
                agent.verified_transfer(tokens, SHOPS[shop], till(shop)).into()
            }
            Act::Draw => vec![agent.draw_payment(tokens)],
            Act::Swap { output, slippage_bps, traded } => {
                let route = trade(agent.agent, tokens.token.units(traded), ASSETS[output]);
                agent.swap(tokens, ASSETS[output], slippage_bps, vec![route.instruction()])
            }
        }
    }

    /// The first signer pays, which lets a swap from the eighth level fit without a lookup table.
    fn plan(&self, instructions: Vec<Instruction>) -> Plan {
        let signer = instructions[0].accounts.iter().find(|meta| meta.is_signer);
        Plan::unique(signer.map_or(self.world.guardian, |meta| meta.pubkey), instructions)
    }

    /// A count stands in for the signature.
    fn send(&mut self, instructions: Vec<Instruction>) -> String {
        let recent = self.world.sandbox.recent_blockhash().unwrap();
        let mut transaction =
            self.plan(instructions).compile(400_000, None, recent.blockhash).unwrap();
        self.sent += 1;
        transaction.signatures[0] =
            [(self.sent as u64).to_le_bytes(); 8].concat().try_into().unwrap();
        match self.world.sandbox.send(&transaction, &recent).unwrap() {
            TransactionStatus::Landed { .. } => "ok".into(),
            TransactionStatus::Failed { error, logs } => Outcome::name_of(&error, &logs),
            status => panic!("{status:?}"),
        }
    }
}
