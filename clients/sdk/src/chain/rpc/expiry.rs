//! Proof that a transaction never landed, which is what lets a caller sign the payment again.
//!
//! "Not found" is no proof: the node that says so may lag, or may have pruned the block. And behind
//! a load balancer, what one reply shows about its node says nothing about the next. So the reply
//! that denies the transaction must itself show that its node has seen every block in which the
//! transaction could have landed.

use serde::Deserialize;
use serde_json::json;
use solana_rpc_client_api::request::RpcRequest;

use super::{
    Rpc,
    transport::{Failure, Kind},
};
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

/// How often to step further back in search of a block of a given height.
const SEARCH_STEPS: usize = 5;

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
    signatures: Vec<String>,
}

impl Rpc {
    pub(super) fn proven_status(
        &self,
        signature: &Signature,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        let tip: Tip = self
            .transport
            .call(RpcRequest::GetEpochInfo, json!([{ "commitment": "finalized" }]))?;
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
        let block = match self.block_up_to(tip, born) {
            Ok(Some(block)) => block,
            Ok(None) | Err(Failure { kind: Kind::Final, .. }) => {
                return Ok(TransactionStatus::Unknown);
            }
            Err(failure) => return Err(failure.into()),
        };
        // Only an idle test validator makes empty blocks. Having kept the block must do there.
        let witness = block.signatures.first().map(|text| self.parse("signature", text));
        Ok(self.status_as_of(tip, signature, recent, witness.transpose()?)?.0)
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

    /// A block at `height` or a little below, if the endpoint still has one.
    fn block_up_to(&self, tip: Tip, height: u64) -> Result<Option<Block>, Failure> {
        let options = json!({
            "transactionDetails": "signatures",
            "rewards": false,
            "maxSupportedTransactionVersion": 1,
        });
        // Skipped slots make this guess too late, never too early.
        let mut from = tip.slot.saturating_sub(tip.height - height);
        for _ in 0..SEARCH_STEPS {
            let slots: Vec<u64> =
                self.transport.call(RpcRequest::GetBlocksWithLimit, json!([from, 1]))?;
            let Some(slot) = slots.first() else { break };
            let block: Option<Block> =
                self.transport.call(RpcRequest::GetBlock, json!([slot, options]))?;
            let Some(found) = block.as_ref().and_then(|block| block.block_height) else { break };
            if found <= height {
                return Ok(block);
            }
            from = from.saturating_sub((found - height).saturating_mul(2));
        }
        Ok(None)
    }
}
