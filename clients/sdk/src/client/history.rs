use super::Client;
use crate::chain::Page;
use crate::history::{Entry, History};
use crate::{Pubkey, Result};

/// The most transactions asked for at once.
const BATCH: usize = 1000;

impl Client {
    /// At least `page.limit` entries if there are so many: a transaction is never split.
    ///
    /// A token deposit shows only if its transaction names the vault, as [`Client::deposit`] does.
    pub fn history(&self, vault: Pubkey, page: Page) -> Result<History> {
        self.history_where(vault, vault, page, |_| true)
    }

    /// The entries that `keep` accepts, among the transactions that mention `address`. A spend
    /// mentions every ancestor, so an intent's address gives the spending of its whole subtree.
    pub fn history_where(
        &self,
        vault: Pubkey,
        address: Pubkey,
        page: Page,
        keep: impl Fn(&Entry) -> bool,
    ) -> Result<History> {
        let mut history = History { next: page.before, ..History::default() };
        let mut limit = page.limit.min(BATCH);
        while history.entries.len() < page.limit {
            let records = self
                .chain()
                .transactions(&address, &Page { before: history.next, until: page.until, limit })?;
            history.newest = history.newest.or(records.first().map(|record| record.signature));
            for record in &records {
                if history.entries.len() >= page.limit {
                    return Ok(history);
                }
                history.entries.extend(
                    Entry::all_in(&self.programs(), vault, record).into_iter().rev().filter(&keep),
                );
                history.next = Some(record.signature);
            }
            if records.len() < limit {
                return Ok(History { next: None, ..history });
            }
            // Anyone can fill an address with transactions that do nothing, so stride through them.
            limit = (limit * 4).min(BATCH);
        }
        Ok(history)
    }
}
