//! An exchange that does whatever a test tells it to, with every account and signature it is given.
//!
//! It also signs for one address of its own, so it can stand in for a multisig.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::log::sol_log_data;
use anchor_lang::solana_program::program::invoke_signed;

declare_id!("Hosti1eExchange1111111111111111111111111111");

const SEED: &[u8] = b"authority";

#[derive(Clone, Debug)]
pub enum Trick {
    /// Calls another program, claiming every signature that the instruction asks for.
    Call(Instruction),
    /// Writes so much that the runtime drops the rest of the transaction's log.
    FloodLog,
    /// Logs bytes as an event does.
    Emit(Vec<u8>),
}

/// A [`Trick`] with indices into the instruction's accounts in place of addresses.
#[derive(AnchorSerialize, AnchorDeserialize)]
enum Step {
    /// Each account comes with its signer and writable flags.
    Call {
        program: u8,
        accounts: Vec<(u8, bool, bool)>,
        data: Vec<u8>,
    },
    FloodLog,
    Emit(Vec<u8>),
}

/// The address that this program signs for, and its bump.
pub fn authority() -> (Pubkey, u8) {
    Pubkey::find_program_address(&[SEED], &ID)
}

/// One instruction that plays the tricks in order. Only `signer` really signs it.
pub fn instruction(signer: &Pubkey, tricks: impl IntoIterator<Item = Trick>) -> Instruction {
    let mut accounts = vec![AccountMeta::new(*signer, true)];
    let mut index = |address: Pubkey, writable: bool| {
        let at = accounts.iter().position(|meta| meta.pubkey == address).unwrap_or_else(|| {
            accounts.push(AccountMeta::new_readonly(address, false));
            accounts.len() - 1
        });
        accounts[at].is_writable |= writable;
        at as u8
    };
    let step = |trick| match trick {
        Trick::Call(Instruction { program_id, accounts, data }) => Step::Call {
            program: index(program_id, false),
            accounts: (accounts.iter())
                .map(|m| (index(m.pubkey, m.is_writable), m.is_signer, m.is_writable))
                .collect(),
            data,
        },
        Trick::FloodLog => Step::FloodLog,
        Trick::Emit(bytes) => Step::Emit(bytes),
    };
    let steps: Vec<Step> = tricks.into_iter().map(step).collect();
    let data = borsh::to_vec(&steps).expect("writing to a vector cannot fail");
    Instruction { program_id: ID, accounts, data }
}

#[cfg(target_os = "solana")]
anchor_lang::solana_program::entrypoint!(process);

pub fn process(
    _program: &Pubkey,
    infos: &[AccountInfo],
    data: &[u8],
) -> std::result::Result<(), ProgramError> {
    // As a mint's transfer hook, it lets every transfer pass.
    const EXECUTE: [u8; 8] = [105, 37, 101, 197, 75, 251, 102, 26];
    if data.starts_with(&EXECUTE) {
        return Ok(());
    }
    for step in
        borsh::from_slice::<Vec<Step>>(data).or(Err(ProgramError::InvalidInstructionData))?
    {
        match step {
            Step::Call { program, accounts, data } => {
                let key = |index: u8| *infos[usize::from(index)].key;
                let meta = |(index, is_signer, is_writable)| AccountMeta {
                    pubkey: key(index),
                    is_signer,
                    is_writable,
                };
                let accounts = accounts.into_iter().map(meta).collect();
                let call = Instruction { program_id: key(program), accounts, data };
                invoke_signed(&call, infos, &[&[SEED, &[authority().1]]])?;
            }
            // Short lines at the end leave no room even for a short event.
            Step::FloodLog => {
                (0..10).for_each(|_| sol_log_data(&[&[0; 768]]));
                (0..70).for_each(|_| sol_log_data(&[]));
            }
            Step::Emit(bytes) => sol_log_data(&[&bytes]),
        }
    }
    Ok(())
}
