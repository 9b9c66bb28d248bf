//! Our reader of the instructions sysvar yields what Solana's own does, from any bytes.

use anchor_lang::prelude::AccountInfo;
use anchor_lang::solana_program::sysvar::instructions::{BorrowedAccountMeta, BorrowedInstruction};
use fuin_common::introspection::{INSTRUCTIONS_SYSVAR, Siblings};
use fuin_sdk::{AccountMeta, Instruction, Pubkey};
use solana_instructions_sysvar::{
    construct_instructions_data, load_current_index_checked, load_instruction_at_checked,
    store_current_index_checked,
};

use crate::Target;

pub fn target() -> Target {
    let instruction = |size: u8| Instruction {
        program_id: [size; 32].into(),
        accounts: (0..size).map(|byte| AccountMeta::new([byte; 32].into(), byte == 0)).collect(),
        data: (0..size * 3).collect(),
    };
    let instructions = [1, 0, 3, 2].map(instruction);
    Target::new([sysvar(&instructions[..2], 0), sysvar(&instructions, 1)], check)
}

/// The sysvar as the runtime writes it.
pub fn sysvar(instructions: &[Instruction], current: usize) -> Vec<u8> {
    fn borrowed(it: &Instruction) -> BorrowedInstruction<'_> {
        let accounts = it.accounts.iter().map(|meta| BorrowedAccountMeta {
            pubkey: &meta.pubkey,
            is_signer: meta.is_signer,
            is_writable: meta.is_writable,
        });
        BorrowedInstruction {
            program_id: &it.program_id,
            accounts: accounts.collect(),
            data: &it.data,
        }
    }
    let mut data =
        construct_instructions_data(&instructions.iter().map(borrowed).collect::<Vec<_>>());
    store_current_index_checked(&mut data, current as u16).unwrap();
    data
}

fn check(input: &[u8]) -> bool {
    let Some(mut ours) = Siblings::after_current(&INSTRUCTIONS_SYSVAR, input) else {
        assert!(input.len() < 2);
        return false;
    };
    let (address, owner) = (INSTRUCTIONS_SYSVAR, Pubkey::default());
    let (mut lamports, mut data) = (0, input.to_vec());
    let account = AccountInfo::new(&address, false, false, &mut lamports, &mut data, &owner, false);

    let first = usize::from(load_current_index_checked(&account).unwrap()) + 1;
    let mut index = first;
    while let Ok(theirs) = load_instruction_at_checked(index, &account) {
        let sibling = ours.next().expect("an instruction is missed");
        assert_eq!((sibling.program, sibling.data), (&theirs.program_id, &theirs.data[..]));
        let accounts = (0..).map_while(|at| sibling.account(at));
        assert!(accounts.eq(theirs.accounts.iter().map(|meta| &meta.pubkey)));
        index += 1;
    }
    assert!(ours.next().is_none(), "an instruction is made up");
    index > first
}
