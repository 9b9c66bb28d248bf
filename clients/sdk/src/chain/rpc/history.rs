//! Reading past transactions. A stretch of history comes back whole, or not at all.

use serde_json::{Value, json};
use solana_rpc_client_api::{
    request::{MAX_GET_CONFIRMED_SIGNATURES_FOR_ADDRESS2_LIMIT as LONGEST_LIST, RpcRequest},
    response::RpcConfirmedTransactionStatusWithSignature as Listed,
};
use solana_transaction_status_client_types::{
    EncodedConfirmedTransactionWithStatusMeta as Fetched, TransactionConfirmationStatus,
    UiInnerInstructions, UiInstruction, UiLoadedAddresses,
};

use super::{
    Rpc, in_parallel,
    transport::{Failure, Kind},
};
use crate::{
    Pubkey, Signature, VersionedTransaction,
    chain::{ChainError, Executed, Page, Record},
};

impl Rpc {
    pub(super) fn read_record(&self, signature: &Signature) -> Result<Option<Record>, ChainError> {
        match self.transport.call(RpcRequest::GetTransaction, fetch_params(signature))? {
            Some(fetched) => self.record(fetched),
            None => Ok(None),
        }
    }

    pub(super) fn read_records(
        &self,
        address: &Pubkey,
        page: &Page,
    ) -> Result<Vec<Record>, ChainError> {
        in_parallel(&self.successes(address, page)?, |signature| {
            let record = self.record(self.fetch_known(signature)?)?;
            record.ok_or_else(|| self.malformed("list of transactions"))
        })
    }

    /// A failed transaction's logs. Its error is known already, so they are not worth failing for.
    pub(super) fn logs(&self, signature: &Signature) -> Vec<String> {
        let meta = self.fetch_known(signature).ok().and_then(|fetched| fetched.transaction.meta);
        meta.and_then(|meta| meta.log_messages.into()).unwrap_or_default()
    }

    /// Anyone can bury an address under failed transactions, so they do not count toward the limit.
    fn successes(&self, address: &Pubkey, page: &Page) -> Result<Vec<Signature>, ChainError> {
        let mut signatures = Vec::new();
        let mut before = page.before.map(|signature| signature.to_string());
        let until = page.until.map(|signature| signature.to_string());
        let mut limit = page.limit.saturating_mul(2).min(LONGEST_LIST);
        while signatures.len() < page.limit {
            let options = json!({ "before": before, "until": until, "limit": limit });
            let params = json!([address.to_string(), self.transport.fresh(options)]);
            let listed: Vec<Listed> =
                self.transport.call(RpcRequest::GetSignaturesForAddress, params)?;
            for entry in &listed {
                if entry.confirmation_status == Some(TransactionConfirmationStatus::Processed) {
                    continue;
                }
                // A node that has not reached a page's bounds would answer as if there were none.
                self.transport.saw(entry.slot);
                if entry.err.is_none() {
                    signatures.push(self.parse("signature", &entry.signature)?);
                }
            }
            let last = listed.last().map(|entry| entry.signature.clone());
            if listed.len() < limit {
                break;
            } else if last == before {
                return Err(self.malformed("list of transactions"));
            }
            (before, limit) = (last, LONGEST_LIST);
        }
        signatures.truncate(page.limit);
        Ok(signatures)
    }

    /// Fetches a transaction that is known to be confirmed, so a node that lacks it is behind.
    fn fetch_known(&self, signature: &Signature) -> Result<Fetched, Failure> {
        let (transport, request) = (&self.transport, RpcRequest::GetTransaction);
        transport.retry(|| {
            transport.once::<Option<Fetched>>(request, fetch_params(signature))?.ok_or_else(|| {
                transport.failure(Kind::Passing, request, &format!("it lacks {signature}"))
            })
        })
    }

    /// `None` for a transaction that failed.
    fn record(&self, fetched: Fetched) -> Result<Option<Record>, ChainError> {
        let malformed = || self.malformed("transaction");
        let meta = fetched.transaction.meta.ok_or_else(malformed)?;
        if meta.err.is_some() {
            return Ok(None);
        }
        let transaction = fetched.transaction.transaction.decode().ok_or_else(malformed)?;
        let inner: Vec<UiInnerInstructions> =
            Option::from(meta.inner_instructions).ok_or_else(|| {
                let origin = self.origin();
                ChainError(format!("{origin} keeps no inner instructions, which history needs"))
            })?;
        let loaded: UiLoadedAddresses = Option::from(meta.loaded_addresses).unwrap_or_default();
        let mut keys = transaction.message.static_account_keys().to_vec();
        for address in loaded.writable.iter().chain(&loaded.readonly) {
            keys.push(self.parse("address", address)?);
        }
        Ok(Some(Record {
            signature: transaction.signatures[0],
            slot: fetched.slot,
            time: match fetched.block_time {
                Some(time) => time,
                None => self.transport.call(RpcRequest::GetBlockTime, json!([fetched.slot]))?,
            },
            fee_payer: keys[0],
            instructions: executed(&transaction, &inner, &keys).ok_or_else(malformed)?,
            logs: Option::from(meta.log_messages).unwrap_or_default(),
        }))
    }
}

fn fetch_params(signature: &Signature) -> Value {
    let options = json!({
        "encoding": "base64",
        "commitment": "confirmed",
        "maxSupportedTransactionVersion": 1,
    });
    json!([signature.to_string(), options])
}

/// Every instruction in the order it ran. `None` if one names an account that is not among `keys`.
fn executed(
    transaction: &VersionedTransaction,
    inner: &[UiInnerInstructions],
    keys: &[Pubkey],
) -> Option<Vec<Executed>> {
    let key = |index: &u8| keys.get(usize::from(*index)).copied();
    let resolve = |program: &u8, accounts: &[u8], data, stack_height| {
        let accounts = accounts.iter().map(key).collect::<Option<_>>()?;
        Some(Executed { program: key(program)?, accounts, data, stack_height })
    };
    let mut all = Vec::new();
    for (index, top) in transaction.message.instructions().iter().enumerate() {
        all.push(resolve(&top.program_id_index, &top.accounts, top.data.clone(), 1)?);
        let groups = inner.iter().filter(|group| usize::from(group.index) == index);
        for invoked in groups.flat_map(|group| &group.instructions) {
            let UiInstruction::Compiled(invoked) = invoked else { return None };
            let data = bs58::decode(&invoked.data).into_vec().ok()?;
            let height = u8::try_from(invoked.stack_height.unwrap_or(2)).ok()?;
            all.push(resolve(&invoked.program_id_index, &invoked.accounts, data, height)?);
        }
    }
    Some(all)
}
