//! Reading accounts by address, in batches as large as the endpoint takes.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::wire::{EncodedAccount, InContext};
use super::{Rpc, base58, in_parallel};
use crate::Pubkey;
use crate::chain::{Account, ChainError};

/// A node takes 100 addresses at once, and some providers' plans take as few as 5.
pub const BATCH_SIZES: [usize; 4] = [100, 50, 5, 1];

impl Rpc {
    pub(super) fn read_accounts(
        &self,
        addresses: &[Pubkey],
    ) -> Result<Vec<Option<Account>>, ChainError> {
        let size = self.batch_size.load(Ordering::Relaxed);
        let batches: Vec<_> = addresses.chunks(size).collect();
        let read = in_parallel(&batches, |batch| {
            let params = json!([base58(batch), self.account_options()]);
            let reply: InContext<_> = self.call("getMultipleAccounts", params)?;
            self.decode_accounts(reply.value, batch.len())
        });
        let smaller = BATCH_SIZES.into_iter().find(|next| *next < size.min(addresses.len()));
        match (read, smaller) {
            (Err(error), Some(smaller)) if asks_for_fewer(&error) => {
                self.batch_size.fetch_min(smaller, Ordering::Relaxed);
                self.read_accounts(addresses)
            }
            (read, _) => Ok(read?.into_iter().flatten().collect()),
        }
    }

    pub(super) fn account_options(&self) -> Value {
        self.transport.fresh(json!({ "encoding": "base64" }))
    }

    pub(super) fn decode_accounts(
        &self,
        accounts: Vec<Option<EncodedAccount>>,
        expected: usize,
    ) -> Result<Vec<Option<Account>>, ChainError> {
        if accounts.len() != expected {
            return Err(self.malformed("list of accounts"));
        }
        Ok(accounts.into_iter().map(|found| found?.open()).collect())
    }
}

/// A node calls too many addresses invalid parameters, and QuickNode has a code of its own.
fn asks_for_fewer(error: &ChainError) -> bool {
    matches!(
        error,
        ChainError::Rejected { status: 413, .. }
            | ChainError::Rejected { code: Some(-32602 | -32615), .. }
    )
}
