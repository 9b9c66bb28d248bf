//! Broadcasting a transaction until its status is known.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::json;

use super::wire::{Commitment, Failure, InContext};
use super::{Rpc, base58, encode};
use crate::{
    Signature, VersionedTransaction,
    chain::{ChainError, RecentBlockhash, TransactionError, TransactionStatus},
};

const BROADCAST_EVERY: Duration = Duration::from_millis(1500);
/// Most transactions land before the second broadcast. Later polls are fewer, to spare the quota.
const FIRST_POLLS: u32 = 6;
const LATER_POLLS: u32 = 1;

/// Expiry is decided by block height. This only ends the wait on a cluster that has stalled.
const LONGEST_WAIT: Duration = Duration::from_secs(150);

pub type Statuses = InContext<Vec<Option<SignatureStatus>>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignatureStatus {
    slot: u64,
    /// `None` once the block is finalized.
    confirmations: Option<u64>,
    err: Option<Failure>,
    confirmation_status: Option<Commitment>,
}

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
        let (mut accepted, mut polls) = (false, FIRST_POLLS);
        while started.elapsed() < LONGEST_WAIT {
            let sent = self.transport.once::<String>("sendTransaction", &params);
            accepted |= sent.is_ok();
            for _ in 0..polls {
                sleep(BROADCAST_EVERY / polls);
                if let Some(status) = self.poll(signature) {
                    return Ok(status);
                }
            }
            polls = LATER_POLLS;
            match (self.proven_status(signature, recent)?, sent) {
                (TransactionStatus::Unknown, Err(failure))
                    if !accepted && started.elapsed() >= self.transport.patience =>
                {
                    return Err(failure);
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
        let reply: Statuses = self.transport.hint("getSignatureStatuses", &params).ok()?;
        self.settled(signature, reply.value.first()?.as_ref()?)
    }

    /// Searches the node's whole ledger.
    pub(super) fn search(&self, signatures: &[Signature]) -> Result<Statuses, ChainError> {
        let params = json!([base58(signatures), { "searchTransactionHistory": true }]);
        self.call("getSignatureStatuses", params)
    }

    /// What a node's status shows, unless its block may still be dropped with its fork.
    pub(super) fn settled(
        &self,
        signature: &Signature,
        status: &SignatureStatus,
    ) -> Option<TransactionStatus> {
        let unnamed = if status.confirmations.is_none() {
            Commitment::Finalized
        } else {
            Commitment::Processed
        };
        if status.confirmation_status.unwrap_or(unnamed) == Commitment::Processed {
            return None;
        }
        self.transport.saw(status.slot);
        Some(match &status.err {
            None => TransactionStatus::Landed { slot: status.slot },
            Some(Failure(error)) => {
                TransactionStatus::Failed { error: error.clone(), logs: self.logs(signature) }
            }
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
