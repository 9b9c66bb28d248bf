//! A funded vault with a root and a child. Its addresses are the same in every run, so that saved
//! inputs keep their meaning.

use std::sync::Arc;
use std::time::Duration;

use fuin::state::{CAN_PAY, CAN_SWAP, CAN_TRANSFER};
use fuin_sandbox::Sandbox;
use fuin_sdk::build::Agent;
use fuin_sdk::chain::{Cluster, Hash, RecentBlockhash};
use fuin_sdk::presets::{self, Preset};
use fuin_sdk::token::TOKEN_PROGRAM;
use fuin_sdk::{Client, Grant, Instruction, Listing, Plan, Pubkey, Seller, Token};
use fuin_session::{Home, Key, Network, Session};
use mock_amm::client as amm;
use tempfile::TempDir;

pub const USDC: Token = classic(presets::USDC);
pub const JUP: Token = classic(presets::JUP);
pub const SHOP: Pubkey = Pubkey::new_from_array([9; 32]);
pub const ANY_BLOCKHASH: RecentBlockhash =
    RecentBlockhash { blockhash: Hash::new_from_array([0; 32]), last_valid_height: 9 };

const fn classic(preset: Preset) -> Token {
    Token { mint: preset.mint, program: TOKEN_PROGRAM, decimals: preset.decimals }
}

pub fn key(byte: u8) -> Key {
    Key::from_seed(&[byte; 32])
}

/// A confined session on a new sandbox, which lasts as long as the folder.
pub fn session() -> (Session, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Session::on(Home::at(folder.path()), Network::Sandbox).unwrap(), folder)
}

pub struct Scene {
    pub client: Client,
    pub vault: Pubkey,
    pub root: Pubkey,
    /// The child's.
    pub agent: Key,
    /// Has SOL, and no say over the vault.
    pub stranger: Key,
    builder: Agent,
}

impl Scene {
    pub fn on(sandbox: Arc<Sandbox>) -> Self {
        let client = Client::new(sandbox.clone());
        let [guardian, parent, agent, stranger] = [1, 2, 3, 4].map(key);
        let run = |key: &Key, instructions: Vec<Instruction>| {
            client.execute(&Plan::unique(key.address(), instructions), &[key.signer()]).unwrap();
        };
        let listings = [presets::SOL, presets::USDC, presets::JUP]
            .map(|preset| Listing::preset(&preset, Cluster::Sandbox).unwrap());
        let (vault, plan) = client.create_vault(guardian.address(), &listings).unwrap();
        let keys = [&guardian, &parent, &agent, &stranger].map(Key::address);
        for owner in keys.into_iter().chain([SHOP]) {
            sandbox.fund(&owner, &Token::SOL.mint, 10_000_000_000).unwrap();
        }
        run(&guardian, plan.instructions);
        for token in [Token::SOL, USDC, JUP] {
            sandbox.fund(&vault, &token.mint, 10_000_000_000).unwrap();
            let open = |owner| token.create_account(&guardian.address(), &owner);
            run(&guardian, [vault, agent.address(), SHOP].map(open).into());
        }

        let (view, year) = (client.vault(vault).unwrap(), Duration::from_secs(365 * 86_400));
        let grant = Grant {
            permissions: Some((CAN_TRANSFER | CAN_SWAP | CAN_PAY).into()),
            per_day: "$500".parse().ok(),
            ..Grant::new("root", "$1000".parse().unwrap(), year)
        };
        let mut terms = grant.for_root(&view).unwrap();
        terms.terms.levels_below = 3;
        let (root, sign) = client.guardian(&view).sign_root(parent.address(), 0, terms);
        run(&guardian, vec![client.guardian(&view).set_program(mock_amm::ID, true), sign]);

        let context = client.context(root).unwrap();
        let grant = Grant { budget: "$600".parse().ok(), ..Grant::default() };
        let terms = grant.for_child(&view, context.intent()).unwrap();
        let (child, derive) = client.agent(&context).derive(
            guardian.address(),
            agent.address(),
            0,
            "child".into(),
            terms,
        );
        run(&parent, vec![derive]);

        let price = |token: Token| view.asset(&token.mint).unwrap().price_account;
        let prices = [Token::SOL, USDC, JUP].map(price).into();
        let builder = Agent { prices, ..client.agent(&client.context(child).unwrap()) };
        Self { client, vault, root, agent, stranger, builder }
    }

    /// A sound transaction for each of the child's ways to act.
    pub fn actions(&self) -> Vec<Vec<Instruction>> {
        let (builder, dollar, till) =
            (&self.builder, USDC.units(1_000_000), USDC.account_of(&SHOP));
        let pooled = |token: Token| amm::Token { mint: token.mint, program: token.program };
        let trade = amm::Swap {
            pool: amm::house_pool(&USDC.mint, &JUP.mint),
            trader: builder.agent,
            input: pooled(USDC),
            output: pooled(JUP),
            source: USDC.account_of(&builder.agent),
            destination: JUP.account_of(&builder.agent),
            amount_in: dollar.units,
            minimum_out: 0,
        };
        let seller = Seller { payee: SHOP, host: "shop.example".into() };
        vec![
            vec![builder.execute_transfer(1_000_000, SHOP)],
            vec![builder.execute_spl_transfer(dollar, SHOP, till)],
            vec![builder.draw_payment(dollar)],
            vec![builder.draw_payment_to(dollar, seller)],
            vec![builder.programs.unwrap_sol(self.vault), builder.verify_read_only()],
            builder.verified_transfer(dollar, SHOP, till).into(),
            builder.swap(dollar, JUP, 100, vec![trade.instruction()]),
        ]
    }
}
