mod controls;
mod exchange;
mod storage;
mod transactions;

use anchor_lang::solana_program::instruction::error::InstructionError;
use fuin_sandbox::{SOL, Sandbox};
use fuin_sdk::chain::{Chain, Fate, Lifetime, TransactionError};
use fuin_sdk::{Instruction, Keypair, Pubkey, Signer, VersionedTransaction};
use solana_message::{AddressLookupTableAccount, VersionedMessage, v0};
use solana_system_interface::instruction::transfer;

const NOW: i64 = 1_800_000_000;
const ONE_SOL: u64 = 1_000_000_000;
const FEE: u64 = 5_000;

fn frozen() -> Sandbox {
    Sandbox::frozen_at(NOW).unwrap()
}

fn wallet(sandbox: &Sandbox) -> Keypair {
    let key = Keypair::new();
    sandbox.fund(&key.pubkey(), &SOL, 1_000 * ONE_SOL).unwrap();
    key
}

fn sign(
    sandbox: &Sandbox,
    key: &Keypair,
    instructions: &[Instruction],
    tables: &[AddressLookupTableAccount],
) -> (VersionedTransaction, Lifetime) {
    let lifetime = sandbox.lifetime().unwrap();
    let message =
        v0::Message::try_compile(&key.pubkey(), instructions, tables, lifetime.blockhash).unwrap();
    (VersionedTransaction::try_new(VersionedMessage::V0(message), &[key]).unwrap(), lifetime)
}

fn payment(sandbox: &Sandbox, from: &Keypair, to: &Pubkey) -> (VersionedTransaction, Lifetime) {
    sign(sandbox, from, &[transfer(&from.pubkey(), to, ONE_SOL)], &[])
}

fn send(sandbox: &Sandbox, key: &Keypair, instructions: &[Instruction]) -> Fate {
    let (transaction, lifetime) = sign(sandbox, key, instructions, &[]);
    sandbox.send(&transaction, &lifetime).unwrap()
}

#[track_caller]
fn assert_landed(fate: Fate) {
    assert!(matches!(fate, Fate::Landed { .. }), "{fate:#?}");
}

#[track_caller]
fn failure(fate: Fate) -> TransactionError {
    let Fate::Failed { error, .. } = fate else { panic!("{fate:?}") };
    error
}

fn custom(index: u8, code: impl Into<u32>) -> TransactionError {
    TransactionError::InstructionError(index, InstructionError::Custom(code.into()))
}
