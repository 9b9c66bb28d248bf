mod controls;
mod exchange;
mod storage;
mod transactions;

use anchor_lang::solana_program::instruction::error::InstructionError;
use fuin_sandbox::{SOL, Sandbox};
use fuin_sdk::chain::{Chain, RecentBlockhash, TransactionError, TransactionStatus};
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
) -> (VersionedTransaction, RecentBlockhash) {
    let recent = sandbox.recent_blockhash().unwrap();
    let message =
        v0::Message::try_compile(&key.pubkey(), instructions, tables, recent.blockhash).unwrap();
    (VersionedTransaction::try_new(VersionedMessage::V0(message), &[key]).unwrap(), recent)
}

fn payment(
    sandbox: &Sandbox,
    from: &Keypair,
    to: &Pubkey,
) -> (VersionedTransaction, RecentBlockhash) {
    sign(sandbox, from, &[transfer(&from.pubkey(), to, ONE_SOL)], &[])
}

fn send(sandbox: &Sandbox, key: &Keypair, instructions: &[Instruction]) -> TransactionStatus {
    let (transaction, recent) = sign(sandbox, key, instructions, &[]);
    sandbox.send(&transaction, &recent).unwrap()
}

#[track_caller]
fn assert_landed(status: TransactionStatus) {
    assert!(matches!(status, TransactionStatus::Landed { .. }), "{status:#?}");
}

#[track_caller]
fn failure(status: TransactionStatus) -> TransactionError {
    let TransactionStatus::Failed { error, .. } = status else { panic!("{status:?}") };
    error
}

fn custom(index: u8, code: impl Into<u32>) -> TransactionError {
    TransactionError::InstructionError(index, InstructionError::Custom(code.into()))
}
