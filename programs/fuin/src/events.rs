//! Events are a convenience. Logs can be truncated, so history rests on instructions instead.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::log::sol_log_data;
use bytemuck::{Pod, Zeroable};

use crate::state::RequestStatus;

/// An agent's action was charged to `intent` and all its ancestors.
#[event]
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spent {
    pub intent: Pubkey,
    /// Base units that left the vault.
    pub amount: u64,
    /// What they were charged, in the tree's unit.
    pub value: u64,
}

#[event]
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SwapSettled {
    /// Base units that the vault gained.
    pub received: u64,
    pub floor: u64,
}

/// The vault was created, or its freeze switch, freeze key, guardian or one of its lists changed.
#[event]
pub struct VaultChanged {
    pub vault: Pubkey,
    pub frozen: bool,
}

#[event]
pub struct Withdrawn {
    pub vault: Pubkey,
    pub mint: Pubkey,
    pub amount: u64,
}

#[event]
pub struct IntentChanged {
    pub vault: Pubkey,
    pub intent: Pubkey,
    pub change: IntentChange,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntentChange {
    Created,
    Updated,
    Paused,
    Resumed,
    Revoked,
    Swept,
    Closed,
    Rotated,
}

#[event]
pub struct RequestChanged {
    pub vault: Pubkey,
    pub request: Pubkey,
    pub status: RequestStatus,
}

/// Logs the same bytes as `emit!` without allocating: an event with no padding is its own encoding.
#[inline(always)]
pub(crate) fn emit_in_place<E: Discriminator + Pod>(event: E) {
    let mut buffer = [0; 8 + size_of::<Spent>()];
    let encoded = &mut buffer[..8 + size_of::<E>()];
    encoded[..8].copy_from_slice(E::DISCRIMINATOR);
    encoded[8..].copy_from_slice(bytemuck::bytes_of(&event));
    sol_log_data(&[encoded]);
}

// These allocate, and are kept out of line so that the program holds one copy of each.

#[inline(never)]
pub(crate) fn vault_changed(vault: &Pubkey, frozen: bool) {
    emit!(VaultChanged { vault: *vault, frozen });
}

#[inline(never)]
pub(crate) fn withdrawn(vault: &Pubkey, mint: &Pubkey, amount: u64) {
    emit!(Withdrawn { vault: *vault, mint: *mint, amount });
}

#[inline(never)]
pub(crate) fn intent_changed(vault: &Pubkey, intent: &Pubkey, change: IntentChange) {
    emit!(IntentChanged { vault: *vault, intent: *intent, change });
}

#[inline(never)]
pub(crate) fn request_changed(vault: &Pubkey, request: &Pubkey, status: RequestStatus) {
    emit!(RequestChanged { vault: *vault, request: *request, status });
}
