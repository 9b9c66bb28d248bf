//! Address lookup tables, which let a deep lineage and a long route share one transaction.

use anchor_lang::prelude::pubkey;
use solana_address_lookup_table_interface::instruction::{
    create_lookup_table, extend_lookup_table,
};
use solana_address_lookup_table_interface::program;
use solana_address_lookup_table_interface::state::AddressLookupTable;

use super::Client;
use crate::chain::ChainError;
use crate::{Error, LookupTable, Plan, Pubkey, Result};

const SLOT_HASHES: Pubkey = pubkey!("SysvarS1otHashes111111111111111111111111111");
/// As many addresses as fit beside the table's creation.
const MAX_NEW_ADDRESSES: usize = 27;

impl Client {
    /// The tables at `addresses`, each with only the entries that are usable in the current slot.
    pub fn lookup_tables(&self, addresses: &[Pubkey]) -> Result<Vec<LookupTable>> {
        let snapshot = self.snapshot(addresses.iter().copied())?;
        let read = |&key: &Pubkey| {
            let account = snapshot.get(&key).filter(|account| account.owner == program::ID);
            let table =
                account.and_then(|account| AddressLookupTable::deserialize(&account.data).ok());
            let table = table.filter(|table| table.meta.deactivation_slot == u64::MAX);
            let table = table.ok_or_else(|| {
                Error::NotFound(format!("There is no active lookup table at {key}."))
            })?;
            let warm = snapshot.clock.slot > table.meta.last_extended_slot;
            let usable = if warm {
                table.addresses.len()
            } else {
                table.meta.last_extended_slot_start_index.into()
            };
            Ok(LookupTable { key, addresses: table.addresses[..usable].to_vec() })
        };
        addresses.iter().map(read).collect()
    }

    /// A new table that `authority` pays for, with the first 27 of `addresses`. It can be used from
    /// the slot after it lands. Returns its address too.
    pub fn create_lookup_table(
        &self,
        authority: Pubkey,
        addresses: &[Pubkey],
    ) -> Result<(Pubkey, Plan)> {
        // A count, then slots with their hashes, newest first.
        let snapshot = self.snapshot([SLOT_HASHES])?;
        let newest =
            snapshot.get(&SLOT_HASHES).and_then(|account| account.data.get(8..)?.first_chunk());
        let slot = u64::from_le_bytes(
            *newest.ok_or_else(|| ChainError("The cluster gave no recent slot.".into()))?,
        );

        let (create, table) = create_lookup_table(authority, authority, slot);
        let addresses = addresses.iter().take(MAX_NEW_ADDRESSES).copied().collect();
        Ok((
            table,
            Plan::unique(
                authority,
                [create, extend_lookup_table(table, authority, Some(authority), addresses)],
            ),
        ))
    }
}
