use std::collections::HashMap;

use anchor_lang::prelude::{Clock, Rent};
use anchor_lang::solana_program::sysvar::SysvarId;

use crate::chain::{Account, Chain, ChainError};
use crate::{Instruction, Pubkey, Result, Token};

/// Accounts read so far, so that one job asks the cluster for each address only once.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    accounts: HashMap<Pubkey, Option<Account>>,
    pub clock: Clock,
    pub rent: Rent,
}

impl Snapshot {
    /// Reads `addresses`, the clock and the rent in one round trip.
    pub fn read(chain: &dyn Chain, addresses: impl IntoIterator<Item = Pubkey>) -> Result<Self> {
        let mut snapshot = Self::default();
        snapshot.load(chain, [Clock::id(), Rent::id()].into_iter().chain(addresses))?;
        let unreadable =
            || ChainError::Unusable("The cluster gave no readable clock or rent.".into());
        let data = |id| snapshot.get(&id).map(|account| &account.data[..]).unwrap_or_default();
        let (clock, rent) =
            (bincode::deserialize(data(Clock::id())), bincode::deserialize(data(Rent::id())));
        (snapshot.clock, snapshot.rent) = clock.ok().zip(rent.ok()).ok_or_else(unreadable)?;
        Ok(snapshot)
    }

    /// Reads those of `addresses` that are not here yet. If all are, the cluster is not asked.
    pub fn load(
        &mut self,
        chain: &dyn Chain,
        addresses: impl IntoIterator<Item = Pubkey>,
    ) -> Result<()> {
        let mut wanted: Vec<_> =
            addresses.into_iter().filter(|address| !self.accounts.contains_key(address)).collect();
        wanted.sort_unstable();
        wanted.dedup();
        if !wanted.is_empty() {
            let accounts = chain.accounts(&wanted)?;
            self.accounts.extend(wanted.into_iter().zip(accounts));
        }
        Ok(())
    }

    /// `None` for an empty address, and for one that was not loaded.
    pub fn get(&self, address: &Pubkey) -> Option<&Account> {
        self.accounts.get(address)?.as_ref()
    }

    /// Creates `owner`'s associated token account, unless this snapshot shows that it exists.
    pub fn open_account(
        &self,
        token: Token,
        payer: &Pubkey,
        owner: &Pubkey,
    ) -> Option<Instruction> {
        let exists = self
            .get(&token.account_of(owner))
            .is_some_and(|account| account.owner == token.program);
        (!exists).then(|| token.create_account(payer, owner))
    }

    /// The cluster's time, in Unix seconds.
    pub fn now(&self) -> i64 {
        self.clock.unix_timestamp
    }
}
