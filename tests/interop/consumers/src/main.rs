//! `consumers RPC_URL BYTECODE` runs one scenario, built from the IDL alone, through anchor-client on
//! a validator and then on solana-program-test.

mod anchor;
mod program_test;
mod scenario;

use anchor_lang::{AccountDeserialize, prelude::Pubkey, solana_program::instruction::Instruction};
use anyhow::{Result, bail};
use solana_keypair::Keypair;
use solana_transaction_error::TransactionError;

use anchor_client::anchor_lang;

anchor_lang::declare_program!(fuin);

/// Somewhere to run the program, with a funded payer.
trait Runtime {
    fn payer(&self) -> Pubkey;
    /// Signs with the payer and `signer`. A transaction that fails gives a [`TransactionError`].
    fn send(&self, instructions: &[Instruction], signer: &Keypair) -> Result<()>;
    fn account<T: AccountDeserialize>(&self, address: Pubkey) -> Result<T>;
    fn lamports_and_data(&self, address: Pubkey) -> Result<(u64, Vec<u8>)>;
}

/// The number of the program's error, if that is why it failed.
fn refusal(outcome: Result<()>) -> Option<u32> {
    use anchor_lang::solana_program::instruction::error::InstructionError::Custom;
    match outcome.err()?.downcast().ok()? {
        TransactionError::InstructionError(_, Custom(code)) => Some(code),
        _ => None,
    }
}

fn main() -> Result<()> {
    let [_, url, bytecode] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: consumers RPC_URL BYTECODE");
    };
    scenario::run(&anchor::Anchor::connect(url)?)?;
    println!("anchor-client: passed");
    scenario::run(&program_test::Bank::start(std::fs::read(bytecode)?)?)?;
    println!("solana-program-test: passed");
    Ok(())
}
