//! Address lookup tables, which let a deep lineage and a long route share one transaction.

use std::collections::BTreeSet;

use anchor_lang::prelude::pubkey;
use solana_address_lookup_table_interface::instruction::{
    close_lookup_table, create_lookup_table, deactivate_lookup_table, extend_lookup_table,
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
/// A slot and its hash, in the SlotHashes sysvar.
const SLOT_HASH_BYTES: usize = 40;

/// A lookup table, as its authority sees it on the way to closing it.
#[derive(Clone, Debug)]
pub struct OwnedTable {
    pub address: Pubkey,
    /// Its rent.
    pub lamports: u64,
    pub stage: TableStage,
}

#[derive(Clone, Debug)]
pub enum TableStage {
    /// With the plan that deactivates it.
    Active(Plan),
    /// Deactivated within the last 512 blocks, so it cannot be closed yet.
    Cooling,
    /// With the plan that closes it, and pays its rent to the authority.
    Closable(Plan),
}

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
        self.find_created(authority, |table| Ok(self.active_table(table)?.filter(&suits)))
    }

    /// The tables that `authority` has: those from [`Client::create_lookup_table`], and any others if
    /// the endpoint allows a scan.
    pub fn owned_lookup_tables(&self, authority: Pubkey) -> Result<Vec<OwnedTable>> {
        let mut addresses = BTreeSet::from_iter(self.scan_tables(&authority).unwrap_or_default());
        self.find_created(&authority, |table| {
            addresses.insert(table);
            Ok(None::<()>)
        })?;
        let snapshot = self.snapshot(addresses.iter().copied().chain([SLOT_HASHES]))?;
        let recent = snapshot.get(&SLOT_HASHES).and_then(|account| {
            let (count, entries) = account.data.split_first_chunk()?;
            let entries = entries.chunks(SLOT_HASH_BYTES).take(u64::from_le_bytes(*count) as usize);
            entries.filter_map(|entry| entry.first_chunk().copied().map(u64::from_le_bytes)).min()
        });
        let read = |address: Pubkey| {
            let account = snapshot.get(&address).filter(|account| account.owner == program::ID)?;
            let meta = AddressLookupTable::deserialize(&account.data).ok()?.meta;
            let plan = |instruction| Plan::new(authority, [instruction]);
            let stage = match meta.deactivation_slot {
                _ if meta.authority != Some(authority) => return None,
                u64::MAX => TableStage::Active(plan(deactivate_lookup_table(address, authority))),
                slot if recent.is_some_and(|oldest| slot < oldest) => {
                    TableStage::Closable(plan(close_lookup_table(address, authority, authority)))
                }
                _ => TableStage::Cooling,
            };
            Some(OwnedTable { address, lamports: account.lamports, stage })
        };
        Ok(addresses.into_iter().filter_map(read).collect())
    }

    /// Shows `pick` the tables that `authority` has created, newest first, until it takes one.
    fn find_created<T>(
        &self,
        authority: &Pubkey,
        mut pick: impl FnMut(Pubkey) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (marker, mut page) = (self.table_marker(authority), Page::newest(CREATIONS_A_PAGE));
        for _ in 0..MAX_CREATIONS / CREATIONS_A_PAGE {
            let records = self.chain.transactions(&marker, &page)?;
            // Anyone can name the marker, but only its authority can pay for a transaction.
            let own = records.iter().filter(|record| record.fee_payer == *authority);
            let creations = own
                .flat_map(|record| &record.instructions)
                .filter(|it| it.program == program::ID && it.accounts.last() == Some(&marker));
            for creation in creations {
                if let Some(picked) = pick(creation.accounts[0])? {
                    return Ok(Some(picked));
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
        for address in self.scan_tables(authority)? {
            if let Some(table) = self.active_table(address)?.filter(&suits) {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    fn scan_tables(&self, authority: &Pubkey) -> Result<Vec<Pubkey>> {
        let owned = Filter::at(AUTHORITY, [&[1], authority.as_ref()].concat());
        let found = self.chain.scan(&program::ID, &[owned])?;
        Ok(found.into_iter().map(|(address, _)| address).collect())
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
