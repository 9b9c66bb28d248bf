//! Broadcasting a transaction until its status is known.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;
use solana_rpc_client_api::{request::RpcRequest, response::Response};
use solana_transaction_status_client_types::{
    TransactionConfirmationStatus, TransactionStatus as SignatureStatus,
};

use super::{Rpc, base58, encode, transport::Failure};
use crate::{
    Signature, VersionedTransaction,
    chain::{ChainError, RecentBlockhash, TransactionError, TransactionStatus},
};

const POLL: Duration = Duration::from_millis(250);
const POLLS_PER_BROADCAST: u32 = 6;

/// Expiry is decided by block height. This only ends the wait on a cluster that has stalled.
const LONGEST_WAIT: Duration = Duration::from_secs(150);

pub type Statuses = Response<Vec<Option<SignatureStatus>>>;

impl Rpc {
    pub(super) fn send_and_wait(
        &self,
        transaction: &VersionedTransaction,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        if let Some(error) = defect(transaction) {
            return Ok(TransactionStatus::Failed { error, logs: Vec::new() });
        }
        let signature = &transaction.signatures[0];
        // A failed preflight would prove nothing: the same bytes may be on their way already, or
        // pass once the state changes. Callers simulate before they sign.
        let options = json!({
            "encoding": "base64",
            "skipPreflight": true,
            "preflightCommitment": "confirmed",
        });
        let params = json!([encode(transaction)?, options]);

        let started = Instant::now();
        let mut accepted = false;
        while started.elapsed() < LONGEST_WAIT {
            let sent = self.transport.once::<String>(RpcRequest::SendTransaction, params.clone());
            accepted |= sent.is_ok();
            for _ in 0..POLLS_PER_BROADCAST {
                sleep(POLL);
                if let Some(status) = self.poll(signature) {
                    return Ok(status);
                }
            }
            match (self.proven_status(signature, recent)?, sent) {
                (TransactionStatus::Unknown, Err(failure))
                    if !accepted && started.elapsed() >= self.transport.patience =>
                {
                    return Err(failure.into());
                }
                (TransactionStatus::Unknown, _) => {}
                (status, _) => return Ok(status),
            }
        }
        Ok(TransactionStatus::Unknown)
    }

    /// A quick look among recent transactions. A failure only costs one turn.
    fn poll(&self, signature: &Signature) -> Option<TransactionStatus> {
        let params = json!([[signature.to_string()]]);
        let reply: Statuses = self.transport.once(RpcRequest::GetSignatureStatuses, params).ok()?;
        self.settled(signature, reply.value.first()?.as_ref()?)
    }

    /// Searches the node's whole ledger.
    pub(super) fn search(&self, signatures: &[Signature]) -> Result<Statuses, Failure> {
        let params = json!([base58(signatures), { "searchTransactionHistory": true }]);
        self.transport.call(RpcRequest::GetSignatureStatuses, params)
    }

    /// The status that a status shows, unless its block may still be dropped with its fork.
    pub(super) fn settled(
        &self,
        signature: &Signature,
        status: &SignatureStatus,
    ) -> Option<TransactionStatus> {
        if status.confirmation_status() == TransactionConfirmationStatus::Processed {
            return None;
        }
        self.transport.saw(status.slot);
        Some(match status.err.clone() {
            None => TransactionStatus::Landed { slot: status.slot },
            Some(error) => TransactionStatus::Failed { error, logs: self.logs(signature) },
        })
    }
}

/// What makes a validator drop these bytes without a word, whenever they arrive.
fn defect(transaction: &VersionedTransaction) -> Option<TransactionError> {
    if transaction.sanitize().is_err() {
        Some(TransactionError::SanitizeFailure)
    } else if transaction.verify_with_results().contains(&false) {
        Some(TransactionError::SignatureFailure)
    } else {
        None
    }
}
