//! What a change did to balances, as a cluster reports it with each transaction.

use fuin_common::token::{Mint, TokenAccount};
use fuin_sdk::Pubkey;
use fuin_sdk::chain::{Account, Balance, Change, TokenBalance};

use super::Ledger;
use crate::error::Result;

impl Ledger<'_> {
    /// Stores these accounts, and says how their balances changed.
    pub fn apply(&self, changes: &[(Pubkey, Account)]) -> Result<Vec<Balance>> {
        let addresses: Vec<_> = changes.iter().map(|(address, _)| *address).collect();
        self.measure(&addresses, || {
            changes.iter().try_for_each(|(at, account)| self.put(at, account))
        })
    }

    /// Runs `change`, and says what it did to the balances at `addresses`.
    pub fn measure(
        &self,
        addresses: &[Pubkey],
        change: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Balance>> {
        let read = || addresses.iter().map(|it| Ok(self.stored(it)?.unwrap_or_default())).collect();
        let before: Result<Vec<Account>> = read();
        change()?;
        let mut balances = Vec::new();
        for (&address, (before, after)) in addresses.iter().zip(before?.iter().zip(&read()?)) {
            let held = [before, after].map(|it| TokenAccount::parse(&it.owner, &it.data));
            let [was, is] = held.map(|held| held.map_or(0, TokenAccount::amount));
            let tokens = held[1].or(held[0]).map(|held| {
                let mint = self.account(held.mint())?.unwrap_or_default();
                let decimals = Mint::parse(&mint.owner, &mint.data).map_or(0, Mint::decimals);
                let units = Change { before: was, after: is };
                Result::Ok(TokenBalance {
                    mint: *held.mint(),
                    owner: *held.owner(),
                    decimals,
                    units,
                })
            });
            let lamports = Change { before: before.lamports, after: after.lamports };
            balances.push(Balance { address, lamports, tokens: tokens.transpose()? });
        }
        balances.retain(Balance::has_changed);
        Ok(balances)
    }
}
