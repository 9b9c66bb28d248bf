//! No transaction by an agent or a stranger crashes the vault program, or takes money uncharged.
//!
//! Bytecode gives libFuzzer no coverage, so each instruction first goes to the raw entrypoint as
//! compiled for this machine, where calls to other programs do nothing. A transaction that gets past
//! that, and a sample of the rest, then runs as bytecode, and the money is checked there.
//!
//! An input is a row of instructions: a program, a count of accounts, the accounts, a length and the
//! data. A program or an account is one byte: an index into the scene's addresses, and two flags.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use anchor_lang::error::ErrorCode;
use anchor_lang::solana_program::entrypoint::{
    MAX_PERMITTED_DATA_INCREASE, NON_DUP_MARKER, SUCCESS,
};
use fuin::state::{Intent, Owned, Vault};
use fuin_common::introspection::INSTRUCTIONS_SYSVAR;
use fuin_sandbox::Sandbox;
use fuin_sdk::chain::Account;
use fuin_sdk::token::{MEMO_PROGRAM, units_in};
use fuin_sdk::{AccountMeta, Instruction, Plan, Pubkey, Token};
use solana_sysvar::program_stubs::{SyscallStubs, set_syscall_stubs};

use crate::scene::{JUP, Scene, USDC};
use crate::{Target, introspection};

const SIGNER: u8 = 0x80;
const WRITABLE: u8 = 0x40;
const INDEX: u8 = 0x3f;
/// One in this many refused transactions runs as bytecode too.
const SAMPLE: u64 = 256;

struct Fixture {
    scene: Scene,
    addresses: Vec<Pubkey>,
    accounts: Vec<Account>,
    /// The vault, the root, and the vault's token accounts.
    watched: [Pubkey; 5],
    before: Vec<Option<Account>>,
}

pub fn target() -> Target {
    set_syscall_stubs(Box::new(TopLevel));
    // Off chain, the program reads the time as zero.
    let scene = Scene::on(Arc::new(Sandbox::frozen_at(0).unwrap()));
    let actions = scene.actions();
    let mut addresses = vec![scene.stranger.address(), MEMO_PROGRAM, Pubkey::default()];
    for instruction in actions.iter().flatten() {
        for address in
            instruction.accounts.iter().map(|it| it.pubkey).chain([instruction.program_id])
        {
            if !addresses.contains(&address) {
                addresses.push(address);
            }
        }
    }
    let [sol, usdc, jup] = [Token::SOL, USDC, JUP].map(|token| token.account_of(&scene.vault));
    let watched = [scene.vault, scene.root, sol, usdc, jup];
    let read = |addresses: &[Pubkey]| scene.client.chain().accounts(addresses).unwrap();
    let accounts = read(&addresses).into_iter().map(Option::unwrap_or_default).collect();
    let fixture = Fixture { before: read(&watched), scene, addresses, accounts, watched };
    let seeds: Vec<_> = actions.iter().map(|action| fixture.encode(action)).collect();
    Target::new(seeds, move |input| fixture.check(input))
}

impl Fixture {
    fn check(&self, input: &[u8]) -> bool {
        let (instructions, mut accounts) = (self.decode(input), self.accounts.clone());
        let ours = (0..instructions.len()).filter(|&at| instructions[at].program_id == fuin::ID);
        let codes: Vec<_> =
            ours.map(|at| self.run_natively(&instructions, at, &mut accounts)).collect();

        // Anchor's reader aborts on chain, where it would refuse, if a string claims more than the heap.
        if codes.contains(&(ErrorCode::InstructionDidNotDeserialize as u64)) {
            return false;
        }

        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        (codes.first() == Some(&SUCCESS) || hasher.finish().is_multiple_of(SAMPLE))
            && self.run_as_bytecode(instructions)
    }

    fn run_as_bytecode(&self, instructions: Vec<Instruction>) -> bool {
        let agent = self.scene.agent.address();
        let mut metas = instructions.iter().flat_map(|it| &it.accounts);
        let agent_signs = metas.any(|meta| meta.is_signer && meta.pubkey == agent);
        let Ok(transaction) = Plan::unique(self.scene.stranger.address(), instructions).draft()
        else {
            return false;
        };
        let run = self.scene.client.chain().simulate(&transaction, &self.watched).unwrap();
        if let Some(error) = run.error {
            let failed = format!("Program {} failed", fuin::ID);
            let first_failure = run.logs.iter().find(|line| line.contains(" failed: "));
            let crashed = format!("{error:?}").contains("ProgramFailedToComplete");
            assert!(
                !(crashed && first_failure.is_some_and(|it| it.starts_with(&failed))),
                "{:#?}",
                run.logs
            );
            return false;
        }

        let [Some(vault), Some(root), tokens @ ..] = &run.accounts[..] else {
            panic!("one is closed")
        };
        let spent = Owned::<Intent>::read(&root.data).unwrap().spent;
        assert!(
            nano_dollars(&self.before) <= nano_dollars(&run.accounts) + u128::from(spent) * 1_000
        );
        assert!(spent <= if agent_signs { 500_000_000 } else { 0 });
        assert_eq!(Owned::<Vault>::read(&vault.data).unwrap().loan.open, 0);
        const DELEGATED_AMOUNT: std::ops::Range<usize> = 121..129;
        assert!(tokens.iter().all(|it| it.as_ref().unwrap().data[DELEGATED_AMOUNT] == [0; 8]));
        true
    }

    /// Lays out one instruction's input as the runtime does, and keeps its changes if it succeeds.
    fn run_natively(&self, all: &[Instruction], at: usize, accounts: &mut [Account]) -> u64 {
        let Instruction { accounts: metas, data, .. } = &all[at];
        accounts[self.index(&INSTRUCTIONS_SYSVAR)].data = introspection::sysvar(all, at);
        let word = |number: usize| (number as u64).to_le_bytes();
        let (mut bytes, mut places) = (word(metas.len()).to_vec(), Vec::new());
        for (position, AccountMeta { pubkey, .. }) in metas.iter().enumerate() {
            if let Some(first) = metas[..position].iter().position(|it| it.pubkey == *pubkey) {
                bytes.extend(word(first));
                continue;
            }
            let mut uses = all.iter().flat_map(|it| &it.accounts).filter(|it| it.pubkey == *pubkey);
            let flags = [uses.clone().any(|it| it.is_signer), uses.any(|it| it.is_writable)];
            let account = &accounts[self.index(pubkey)];
            bytes.extend([
                NON_DUP_MARKER,
                flags[0].into(),
                flags[1].into(),
                account.executable.into(),
                0,
                0,
                0,
                0,
            ]);
            bytes.extend([pubkey.to_bytes(), account.owner.to_bytes()].as_flattened());
            places.push((self.index(pubkey), bytes.len() / 8));
            bytes.extend([account.lamports.to_le_bytes(), word(account.data.len())].as_flattened());
            bytes.extend(&account.data);
            // Room to grow, padding, and the rent epoch.
            bytes.resize((bytes.len() + MAX_PERMITTED_DATA_INCREASE).next_multiple_of(8) + 8, 0);
        }
        bytes.extend([&word(data.len())[..], data, fuin::ID.as_ref()].concat());
        bytes.resize(bytes.len().next_multiple_of(8), 0);

        let mut words = vec![0u64; bytes.len() / 8];
        bytemuck::cast_slice_mut(&mut words).copy_from_slice(&bytes);
        // SAFETY: `words` is aligned, and laid out as the runtime would.
        let code = unsafe { fuin::entrypoint::entrypoint(words.as_mut_ptr().cast()) };
        for (index, at) in places.into_iter().filter(|_| code == SUCCESS) {
            let data = &bytemuck::cast_slice(&words[at + 2..])[..words[at + 1] as usize];
            (accounts[index].lamports, accounts[index].data) = (words[at], data.to_vec());
        }
        code
    }

    fn index(&self, address: &Pubkey) -> usize {
        self.addresses.iter().position(|it| it == address).unwrap()
    }

    fn encode(&self, instructions: &[Instruction]) -> Vec<u8> {
        let meta = |it: &AccountMeta| {
            self.index(&it.pubkey) as u8
                + SIGNER * u8::from(it.is_signer)
                + WRITABLE * u8::from(it.is_writable)
        };
        let encode = |Instruction { program_id, accounts, data }: &Instruction| {
            let head = vec![self.index(program_id) as u8, accounts.len() as u8];
            [head, accounts.iter().map(meta).collect(), vec![data.len() as u8], data.clone()]
                .concat()
        };
        instructions.iter().flat_map(encode).collect()
    }

    fn decode(&self, mut input: &[u8]) -> Vec<Instruction> {
        let signers = [self.scene.agent.address(), self.scene.stranger.address()];
        let address = |byte: u8| self.addresses[usize::from(byte & INDEX) % self.addresses.len()];
        let meta = |&byte: &u8| AccountMeta {
            pubkey: address(byte),
            is_signer: byte & SIGNER != 0 && signers.contains(&address(byte)),
            is_writable: byte & WRITABLE != 0,
        };
        let next = || {
            let program_id = address(*input.split_off_first()?);
            let mut counted = || {
                let len = usize::from(*input.split_off_first()?);
                input.split_off(..len.min(input.len()))
            };
            let accounts = counted()?.iter().map(meta).collect();
            Some(Instruction { program_id, accounts, data: counted()?.to_vec() })
        };
        std::iter::from_fn(next).take(8).collect()
    }
}

/// What the vault holds, at $100 for a SOL and $0.50 for a JUP.
fn nano_dollars(watched: &[Option<Account>]) -> u128 {
    let [Some(vault), _, tokens @ ..] = watched else { panic!("the vault is closed") };
    let held = tokens.iter().map(|account| u128::from(units_in(account.as_ref())));
    let in_tokens: u128 = held.zip([100, 1_000, 500]).map(|(units, price)| units * price).sum();
    u128::from(vault.lamports) * 100 + in_tokens
}

struct TopLevel;

impl SyscallStubs for TopLevel {
    fn sol_get_stack_height(&self) -> u64 {
        1
    }
}
