//! Address lookup tables, which let a deep lineage and a long route share one transaction.

use anchor_lang::prelude::pubkey;
use solana_address_lookup_table_interface::instruction::{
    create_lookup_table, extend_lookup_table,
};
use solana_address_lookup_table_interface::program;
use solana_address_lookup_table_interface::state::AddressLookupTable;

use super::Client;
use crate::chain::{ChainError, Filter, Page};
use crate::{AccountMeta, Error, LookupTable, Plan, Pubkey, Result};

const SLOT_HASHES: Pubkey = pubkey!("SysvarS1otHashes111111111111111111111111111");
/// Where a table keeps `Some(authority)`.
const AUTHORITY: usize = 21;
/// As many addresses as fit beside the table's creation.
const MAX_NEW_ADDRESSES: usize = 27;
/// How many of an authority's latest creations are looked through, and how many at a time.
const MAX_CREATIONS: usize = 64;
const CREATIONS_A_PAGE: usize = 4;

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
            *newest
                .ok_or_else(|| ChainError::Unusable("The cluster gave no recent slot.".into()))?,
        );

        let (mut create, table) = create_lookup_table(authority, authority, slot);
        create.accounts.push(AccountMeta::new_readonly(self.table_marker(&authority), false));
        let addresses = addresses.iter().take(MAX_NEW_ADDRESSES).copied().collect();
        Ok((
            table,
            Plan::unique(
                authority,
                [create, extend_lookup_table(table, authority, Some(authority), addresses)],
            ),
        ))
    }

    /// The newest table from [`Client::create_lookup_table`] that `authority` has and that `suits`.
    pub fn find_lookup_table(
        &self,
        authority: &Pubkey,
        suits: impl Fn(&LookupTable) -> bool,
    ) -> Result<Option<LookupTable>> {
        let (marker, mut page) = (self.table_marker(authority), Page::newest(CREATIONS_A_PAGE));
        for _ in 0..MAX_CREATIONS / CREATIONS_A_PAGE {
            let records = self.chain.transactions(&marker, &page)?;
            // Anyone can name the marker, but only its authority can pay for a transaction.
            let own = records.iter().filter(|record| record.fee_payer == *authority);
            let creations = own
                .flat_map(|record| &record.instructions)
                .filter(|it| it.program == program::ID && it.accounts.last() == Some(&marker));
            for creation in creations {
                if let Some(table) = self.active_table(creation.accounts[0])?.filter(&suits) {
                    return Ok(Some(table));
                }
            }
            match records.get(CREATIONS_A_PAGE - 1) {
                Some(oldest) => page.before = Some(oldest.signature),
                None => break,
            }
        }
        Ok(None)
    }

    /// Any table of `authority`'s that `suits`, however it was made. Many endpoints refuse this scan,
    /// so try [`Client::find_lookup_table`] first.
    pub fn scan_for_lookup_table(
        &self,
        authority: &Pubkey,
        suits: impl Fn(&LookupTable) -> bool,
    ) -> Result<Option<LookupTable>> {
        let owned = Filter::at(AUTHORITY, [&[1], authority.as_ref()].concat());
        for (address, _) in self.chain.scan(&program::ID, &[owned])? {
            if let Some(table) = self.active_table(address)?.filter(&suits) {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    fn active_table(&self, address: Pubkey) -> Result<Option<LookupTable>> {
        match self.lookup_tables(&[address]) {
            Err(Error::NotFound(_)) => Ok(None),
            tables => Ok(tables?.pop()),
        }
    }

    /// An empty address that each creation names, so that its history lists an authority's tables.
    /// Providers refuse to scan the lookup-table program.
    fn table_marker(&self, authority: &Pubkey) -> Pubkey {
        Pubkey::find_program_address(&[b"lookup-tables", authority.as_ref()], &self.programs.fuin).0
    }
}
