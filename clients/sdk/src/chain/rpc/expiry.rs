//! Proof that a transaction never landed, which is what lets a caller sign the payment again.
//!
//! "Not found" is no proof: the node that says so may lag, or may have pruned the block. And behind
//! a load balancer, what one reply shows about its node says nothing about the next. So the reply
//! that denies the transaction must itself show that its node has seen every block in which the
//! transaction could have landed.

use serde::Deserialize;
use serde_json::json;

use super::Rpc;
use super::history::LONGEST_LIST;
use super::wire::{Base58, Listed};
use crate::{
    Signature,
    chain::{ChainError, RecentBlockhash, TransactionStatus},
};

/// How many blocks before its last valid height a blockhash was made.
const BLOCKHASH_AGE: u64 = 150;

/// Every node, even one just started from a snapshot, knows the statuses of this many blocks.
const STATUS_CACHE_BLOCKS: u64 = 300;

/// A validator checks a blockhash's age against the parent block, which lets a transaction land
/// one block after the height that nodes report. Allow a few.
const MARGIN: u64 = 4;

/// How many blocks to read in search of one that is old enough and holds a transaction.
const SEARCH_STEPS: usize = 8;

/// A finalized block.
#[derive(Clone, Copy, Deserialize)]
struct Tip {
    #[serde(rename = "absoluteSlot")]
    slot: u64,
    #[serde(rename = "blockHeight")]
    height: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    block_height: Option<u64>,
    #[serde(default)]
    signatures: Vec<Base58<Signature>>,
}

impl Rpc {
    pub(super) fn proven_status(
        &self,
        signature: &Signature,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        let tip: Tip = self.call("getEpochInfo", json!([{ "commitment": "finalized" }]))?;
        let (status, node_slot) = self.status_as_of(tip, signature, recent, None)?;
        if status != TransactionStatus::Expired {
            return Ok(status);
        }

        let born = recent.last_valid_height.saturating_sub(BLOCKHASH_AGE);
        let node_height_at_most = tip.height.saturating_add(node_slot - tip.slot);
        if node_height_at_most.saturating_add(MARGIN) < born.saturating_add(STATUS_CACHE_BLOCKS) {
            return Ok(TransactionStatus::Expired);
        }

        // The status cache has moved on, so the answer rests on the node's ledger. Ask again,
        // along with a transaction from before the blockhash, which a pruned node would deny too.
        match self.witness(tip, born) {
            Ok(Some(witness)) => Ok(self.status_as_of(tip, signature, recent, Some(witness))?.0),
            Err(error) if error.is_retryable() => Err(error),
            Ok(None) | Err(_) => Ok(TransactionStatus::Unknown),
        }
    }

    /// The status going by one reply, and the slot that its node had reached.
    fn status_as_of(
        &self,
        tip: Tip,
        signature: &Signature,
        recent: &RecentBlockhash,
        witness: Option<Signature>,
    ) -> Result<(TransactionStatus, u64), ChainError> {
        let asked: Vec<Signature> = [*signature].into_iter().chain(witness).collect();
        let reply = self.search(&asked)?;
        if reply.value.len() != asked.len() {
            return Err(self.malformed("list of statuses"));
        }
        let ran_out = tip.height > recent.last_valid_height.saturating_add(MARGIN);
        let caught_up = reply.context.slot >= tip.slot;
        let remembers = reply.value[1..].iter().all(Option::is_some);
        let status = match &reply.value[0] {
            Some(status) => self.settled(signature, status).unwrap_or(TransactionStatus::Unknown),
            None if ran_out && caught_up && remembers => TransactionStatus::Expired,
            None => TransactionStatus::Unknown,
        };
        Ok((status, reply.context.slot))
    }

    /// A transaction that landed at `height` or below, if the endpoint still has one. That it has a
    /// block proves nothing, since another node may answer for statuses, and a block may be empty.
    fn witness(&self, tip: Tip, height: u64) -> Result<Option<Signature>, ChainError> {
        let options = json!({
            "transactionDetails": "signatures",
            "rewards": false,
            "maxSupportedTransactionVersion": 1,
        });
        // Skipped slots make this guess too late, never too early.
        let mut from = tip.slot.saturating_sub(tip.height - height);
        let (mut empty_slot, mut stride) = (None, 1);
        for _ in 0..SEARCH_STEPS {
            let slots: Vec<u64> = self.call("getBlocksWithLimit", json!([from, 1]))?;
            let Some(&slot) = slots.first() else { break };
            let block: Option<Block> = self.call("getBlock", json!([slot, options]))?;
            let Some(Block { block_height: Some(found), signatures }) = block else { break };
            if found > height {
                from = from.saturating_sub((found - height).saturating_mul(2));
            } else if let Some(Base58(signature)) = signatures.first() {
                return Ok(Some(*signature));
            } else {
                empty_slot = empty_slot.max(Some(slot));
                (from, stride) = (from.saturating_sub(stride), stride * 4);
            }
        }
        empty_slot.map_or(Ok(None), |slot| self.transfer_up_to(slot))
    }

    /// On an idle cluster nearly every block is empty, but then the system program's history is short.
    fn transfer_up_to(&self, slot: u64) -> Result<Option<Signature>, ChainError> {
        let params =
            json!([anchor_lang::system_program::ID.to_string(), { "limit": LONGEST_LIST }]);
        let listed: Vec<Listed> = self.call("getSignaturesForAddress", params)?;
        Ok(listed.iter().find(|it| it.slot <= slot).and_then(|it| it.signature.parse().ok()))
    }
}
