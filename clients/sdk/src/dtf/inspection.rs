//! How an opening shows the program that the basket's tokens can move.

use ::dtf::limits::TOKENS_PER_INSPECTION;
use ::dtf::{accounts, instruction as args};

use super::BasketView;
use crate::{AccountMeta, Instruction};

/// More custody accounts than this would crowd a vault's lineage out of the opening transaction.
const MOST_INLINE: usize = 8;

impl BasketView {
    /// What must land within two minutes before a deposit or a redemption for USDC opens. Each fits
    /// in a transaction of its own. A small basket needs none.
    pub fn inspections(&self) -> Vec<Instruction> {
        if self.inline_custody().is_some() {
            return Vec::new();
        }
        let (basket, factory) = (self.address, self.dtf().factory_address());
        let inspect = |(part, rows)| {
            let accounts = accounts::InspectCustody { basket, factory };
            let mut inspect = self.dtf().instruction(accounts, args::InspectCustody { part });
            inspect.accounts.extend(self.custody_accounts(rows));
            inspect
        };
        (0..).zip(self.custody_rows().chunks(TOKENS_PER_INSPECTION)).map(inspect).collect()
    }

    /// The remaining accounts of `open_deposit` and `open_redeem`.
    pub(super) fn opening_accounts(&self) -> Vec<AccountMeta> {
        [self.price_accounts(), self.inline_custody().unwrap_or_default()].concat()
    }

    fn inline_custody(&self) -> Option<Vec<AccountMeta>> {
        Some(self.custody_accounts(&self.custody_rows())).filter(|it| it.len() <= MOST_INLINE)
    }

    /// The registry is append-only, so it lacks a holding only in a view that is out of date.
    fn custody_rows(&self) -> Vec<usize> {
        self.factory.state.custody_rows(&self.state).unwrap_or_default()
    }

    fn custody_accounts(&self, rows: &[usize]) -> Vec<AccountMeta> {
        let assets = rows.iter().map(|&row| &self.factory.state.assets[row]);
        let addresses = assets.flat_map(|it| {
            [it.custody(&self.address)]
                .into_iter()
                .chain(it.has_extensible_mint().then_some(it.mint))
        });
        addresses.map(|address| AccountMeta::new_readonly(address, false)).collect()
    }
}
