//! The accounts that every sandbox has, and that no database holds: programs and sysvars.
//!
//! Bytecode comes from this binary, so an old sandbox always runs the current programs.

use anchor_lang::prelude::{Clock, Pubkey, Rent, pubkey};
use fuin_common::token::{ASSOCIATED_TOKEN_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM};
use fuin_sdk::chain::Account;

use crate::timeline::Timeline;

/// Built by `cargo xtask programs`.
static EMBEDDED: &[(Pubkey, &[u8])] = &[
    (fuin::ID, include_bytes!("../programs/fuin.so")),
    (dtf::ID, include_bytes!("../programs/dtf.so")),
    (mock_amm::ID, include_bytes!("../programs/mock_amm.so")),
];

/// The bytecode that comes with LiteSVM.
pub(crate) const STANDARD: [Pubkey; 7] = [
    TOKEN_PROGRAM,
    TOKEN_2022_PROGRAM,
    ASSOCIATED_TOKEN_PROGRAM,
    LOOKUP_TABLE_PROGRAM,
    pubkey!("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"),
    pubkey!("Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo"),
    pubkey!("Stake11111111111111111111111111111111111111"),
];

/// The native programs that clients look for.
const NATIVE: [Pubkey; 4] = [
    anchor_lang::system_program::ID,
    LOADER,
    pubkey!("ComputeBudget111111111111111111111111111111"),
    pubkey!("ZkE1Gama1Proof11111111111111111111111111111"),
];

pub(crate) const LOOKUP_TABLE_PROGRAM: Pubkey = solana_address_lookup_table_interface::program::ID;
pub(crate) const LOADER: Pubkey = pubkey!("BPFLoader2111111111111111111111111111111111");
pub(crate) const CLOCK: Pubkey = pubkey!("SysvarC1ock11111111111111111111111111111111");
pub(crate) const SLOT_HASHES: Pubkey = pubkey!("SysvarS1otHashes111111111111111111111111111");
pub(crate) const RENT: Pubkey = pubkey!("SysvarRent111111111111111111111111111111111");
const SYSVAR_OWNER: Pubkey = pubkey!("Sysvar1111111111111111111111111111111111111");
const NATIVE_LOADER: Pubkey = pubkey!("NativeLoader1111111111111111111111111111111");

/// The bytecode that this binary embeds for one of Fuin's programs, by its default id.
pub fn bytecode(id: &Pubkey) -> Option<&'static [u8]> {
    EMBEDDED.iter().find(|(embedded, _)| embedded == id).map(|(_, bytecode)| *bytecode)
}

pub(crate) fn is_built_in(address: &Pubkey) -> bool {
    bytecode(address).is_some()
        || STANDARD.contains(address)
        || NATIVE.contains(address)
        || [CLOCK, RENT, SLOT_HASHES].contains(address)
}

/// Programs that are not ours show no bytecode here, since only the VM could supply it.
pub(crate) fn built_in(address: &Pubkey, timeline: &Timeline) -> Option<Account> {
    if let Some(bytecode) = bytecode(address) {
        return Some(program(bytecode));
    }
    match *address {
        CLOCK => Some(clock_sysvar(timeline)),
        RENT => Some(rent_sysvar()),
        SLOT_HASHES => Some(slot_hashes_sysvar(timeline)),
        _ if STANDARD.contains(address) => Some(program(&[])),
        _ if NATIVE.contains(address) => Some(Account { owner: NATIVE_LOADER, ..program(&[]) }),
        _ => None,
    }
}

pub(crate) fn program(bytecode: &[u8]) -> Account {
    Account { executable: true, ..rent_exempt(LOADER, bytecode.to_vec()) }
}

pub(crate) fn minimum_balance(data_len: usize) -> u64 {
    Rent::default().minimum_balance(data_len)
}

pub(crate) fn rent_exempt(owner: Pubkey, data: Vec<u8>) -> Account {
    let lamports = minimum_balance(data.len());
    Account { lamports, data, owner, executable: false, rent_epoch: u64::MAX }
}

pub(crate) fn clock_sysvar(timeline: &Timeline) -> Account {
    let Clock { slot, epoch_start_timestamp, epoch, leader_schedule_epoch, unix_timestamp } =
        timeline.clock();
    let words =
        [slot, epoch_start_timestamp as u64, epoch, leader_schedule_epoch, unix_timestamp as u64];
    rent_exempt(SYSVAR_OWNER, words.map(u64::to_le_bytes).concat())
}

/// Mainnet's encoding: the whole price of a byte, a multiplier of one, and an unused percentage.
pub(crate) fn rent_sysvar() -> Account {
    let per_byte = minimum_balance(1) - minimum_balance(0);
    rent_exempt(SYSVAR_OWNER, [&per_byte.to_le_bytes()[..], &1f64.to_le_bytes(), &[50]].concat())
}

/// Lookup tables care only which slots are listed, so the hashes are zero.
pub(crate) fn slot_hashes_sysvar(timeline: &Timeline) -> Account {
    let mut data = (timeline.recent_slots().count() as u64).to_le_bytes().to_vec();
    for slot in timeline.recent_slots() {
        data.extend_from_slice(&slot.to_le_bytes());
        data.extend_from_slice(&[0; 32]);
    }
    rent_exempt(SYSVAR_OWNER, data)
}
