//! Price feeds that nobody updates any more.

use fuin_common::pyth::{PUSH_ORACLES, Update, push_account};

use super::Client;
use crate::{Pubkey, Result};

/// Longer than any market stays closed.
const DORMANT_SECONDS: i64 = 7 * 86_400;

impl Client {
    /// When a feed was last published, if that is over a week ago. Pyth stops sponsoring feeds and
    /// leaves their accounts in place. Without `account`, its push accounts are read.
    pub fn dormant_since(
        &self,
        feed_id: &[u8; 32],
        account: Option<Pubkey>,
    ) -> Result<Option<i64>> {
        let pushed = || PUSH_ORACLES.iter().map(|oracle| push_account(oracle, feed_id)).collect();
        let addresses: Vec<_> = account.map_or_else(pushed, |account| vec![account]);
        let snapshot = self.snapshot(addresses.iter().copied())?;
        let published = addresses.iter().filter_map(|address| {
            let account = snapshot.get(address)?;
            Some(Update::parse(&account.owner, &account.data, feed_id).ok()?.published_at)
        });
        Ok(published.max().filter(|time| *time < snapshot.now() - DORMANT_SECONDS))
    }
}
