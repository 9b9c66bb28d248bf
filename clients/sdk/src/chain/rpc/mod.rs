//! A [`Chain`] on a JSON-RPC endpoint, which may be slow, rate-limited, or several nodes behind one
//! address. Everything is read at `confirmed` commitment.

mod accounts;
mod endpoint;
mod expiry;
mod history;
mod scan;
mod send;
mod transport;
mod url;
mod wire;

use std::sync::atomic::AtomicUsize;
use std::{fmt, panic::resume_unwind, thread, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use solana_message::VersionedMessage;

use self::transport::Transport;
use self::wire::{Base58, EncodedAccount, Failure, InContext};
use super::{
    Account, Chain, ChainError, Cluster, Filter, Hash, MAX_TRANSACTION_BYTES, Page,
    RecentBlockhash, Record, Simulation, TransactionStatus,
};
use crate::{Pubkey, Signature, VersionedTransaction};

/// Micro-lamports a compute unit. Recent fees are mostly zeros, which say nothing of the next block.
/// For a payment this adds under a tenth to the base fee.
pub const DEFAULT_MIN_PRIORITY_FEE: u64 = 10_000;

/// Micro-lamports a compute unit. At the largest compute limit, that is 0.00014 SOL a transaction.
pub const DEFAULT_MAX_PRIORITY_FEE: u64 = 100_000;

/// The most accounts that `getRecentPrioritizationFees` takes.
const MAX_FEE_ACCOUNTS: usize = 128;

/// How many requests one call keeps in flight, within the endpoint's rate limit.
const PARALLEL_REQUESTS: usize = 8;

pub struct Rpc {
    transport: Transport,
    /// How many addresses the endpoint is thought to take in one read.
    batch_size: AtomicUsize,
    sightings: scan::Sightings,
    min_priority_fee: u64,
    max_priority_fee: u64,
}

impl Rpc {
    /// Makes no request. Fails unless `url` is an HTTP or HTTPS URL.
    pub fn new(url: &str) -> Result<Self, ChainError> {
        Ok(Self {
            transport: Transport::new(url)?,
            batch_size: accounts::BATCH_SIZES[0].into(),
            sightings: scan::Sightings::default(),
            min_priority_fee: DEFAULT_MIN_PRIORITY_FEE,
            max_priority_fee: DEFAULT_MAX_PRIORITY_FEE,
        })
    }

    /// Adds an endpoint for the calls that those before it fail, refuse or would delay. It is used only
    /// if its genesis hash is the first endpoint's, so that one must answer once, or be known through
    /// [`with_genesis`](Self::with_genesis).
    pub fn with_fallback(mut self, url: &str) -> Result<Self, ChainError> {
        self.transport.add(url)?;
        Ok(self)
    }

    /// Says what the first endpoint's genesis hash is, so that a fallback serves even if that endpoint
    /// is down from the start. Its own answer counts for more.
    pub fn with_genesis(mut self, genesis: Hash) -> Self {
        self.transport.known_genesis = Some(genesis);
        self
    }

    pub fn genesis(&self) -> Result<Hash, ChainError> {
        self.transport.genesis()
    }

    /// The least that [`Chain::priority_fee`] gives, unless the cap is lower.
    pub fn with_min_priority_fee(mut self, micro_lamports: u64) -> Self {
        self.min_priority_fee = micro_lamports;
        self
    }

    /// Caps [`Chain::priority_fee`], in micro-lamports a compute unit.
    pub fn with_max_priority_fee(mut self, micro_lamports: u64) -> Self {
        self.max_priority_fee = micro_lamports;
        self
    }

    /// How long to keep asking an endpoint that fails or lags. 20 s by default. A rate limit is
    /// waited out for three times as long.
    pub fn with_patience(mut self, patience: Duration) -> Self {
        self.transport.patience = patience;
        self
    }

    /// The first URL's scheme, host and port. The rest may hold an API key.
    pub fn origin(&self) -> &str {
        self.transport.origin()
    }

    /// Calls any JSON-RPC method, with the same pacing, retries and fallback. It may be sent more
    /// than once.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> Result<T, ChainError> {
        self.transport.call(method, &params)
    }

    fn malformed(&self, what: &str) -> ChainError {
        ChainError::Malformed {
            origin: self.origin().into(),
            detail: format!("a malformed {what}"),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Simulated {
    err: Option<Failure>,
    logs: Option<Vec<String>>,
    accounts: Option<Vec<Option<EncodedAccount>>>,
    units_consumed: Option<u64>,
    loaded_accounts_data_size: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LatestBlockhash {
    blockhash: Base58<Hash>,
    last_valid_block_height: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RecentFee {
    prioritization_fee: u64,
}

impl fmt::Debug for Rpc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Rpc({})", self.origin())
    }
}

impl Chain for Rpc {
    fn cluster(&self) -> Result<Cluster, ChainError> {
        let genesis = self.transport.genesis()?;
        Ok(match genesis.to_string().as_str() {
            "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d" => Cluster::Mainnet,
            "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG" => Cluster::Devnet,
            "4uhcVJyU9pJkvQyS88uRDiswHXSCkY3zQawwpjk2NsNY" => Cluster::Testnet,
            _ => Cluster::Other(genesis),
        })
    }

    fn accounts(&self, addresses: &[Pubkey]) -> Result<Vec<Option<Account>>, ChainError> {
        self.read_accounts(addresses)
    }

    fn scan(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<(Pubkey, Account)>, ChainError> {
        self.scan_accounts(program, filters)
    }

    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: &[Pubkey],
    ) -> Result<Simulation, ChainError> {
        let mut options = json!({ "encoding": "base64", "replaceRecentBlockhash": true });
        if !watch.is_empty() {
            options["accounts"] = json!({ "encoding": "base64", "addresses": base58(watch) });
        }
        let params = json!([encode(transaction)?, self.transport.fresh(options)]);
        let InContext::<Simulated> { value, .. } = self.call("simulateTransaction", params)?;
        let accounts = match value.err {
            Some(_) => Vec::new(),
            None => self.decode_accounts(value.accounts.unwrap_or_default(), watch.len())?,
        };
        Ok(Simulation {
            error: value.err.map(|failure| failure.0),
            logs: value.logs.unwrap_or_default(),
            compute_units: value.units_consumed.unwrap_or_default(),
            loaded_bytes: value.loaded_accounts_data_size,
            accounts,
        })
    }

    fn recent_blockhash(&self) -> Result<RecentBlockhash, ChainError> {
        let params = json!([self.transport.fresh(json!({}))]);
        let InContext::<LatestBlockhash> { value, .. } = self.call("getLatestBlockhash", params)?;
        Ok(RecentBlockhash {
            blockhash: value.blockhash.0,
            last_valid_height: value.last_valid_block_height,
        })
    }

    /// The price that would have been enough in three of every four recent blocks, between the floor
    /// and the cap.
    fn priority_fee(&self, writable: &[Pubkey]) -> Result<u64, ChainError> {
        let params = json!([base58(&writable[..writable.len().min(MAX_FEE_ACCOUNTS)])]);
        // Only a hint, and one that some providers withhold, so it never holds up a payment.
        let recent: Vec<RecentFee> =
            self.transport.hint("getRecentPrioritizationFees", &params).unwrap_or_default();
        let mut fees: Vec<u64> = recent.iter().map(|block| block.prioritization_fee).collect();
        fees.sort_unstable();
        let usual = fees.get(fees.len() * 3 / 4).copied().unwrap_or_default();
        Ok(usual.max(self.min_priority_fee).min(self.max_priority_fee))
    }

    fn send(
        &self,
        transaction: &VersionedTransaction,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        self.send_and_wait(transaction, recent)
    }

    fn status(
        &self,
        signature: &Signature,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError> {
        self.proven_status(signature, recent)
    }

    fn transaction(&self, signature: &Signature) -> Result<Option<Record>, ChainError> {
        self.read_record(signature)
    }

    fn signatures(&self, address: &Pubkey, page: &Page) -> Result<Vec<super::Listed>, ChainError> {
        self.successes(address, page)
    }

    fn records(&self, signatures: &[Signature]) -> Result<Vec<Record>, ChainError> {
        self.listed_records(signatures)
    }
}

/// A transaction as JSON-RPC carries it: its wire bytes in base64.
pub fn encode(transaction: &VersionedTransaction) -> Result<String, ChainError> {
    let bytes = wincode::serialize(transaction).map_err(|error| {
        ChainError::Unusable(format!("the transaction cannot be encoded: {error}"))
    })?;
    Ok(BASE64_STANDARD.encode(bytes))
}

/// The reverse of [`encode`], for text that anyone may have written. `None` unless it is a legacy or
/// v0 transaction that fits a packet, with every index in range and a place for each signature.
pub fn decode(text: &str) -> Option<VersionedTransaction> {
    let bytes =
        BASE64_STANDARD.decode(text.trim()).ok().filter(|it| it.len() <= MAX_TRANSACTION_BYTES)?;
    let transaction: VersionedTransaction = wincode::deserialize(&bytes).ok()?;
    let known =
        matches!(transaction.message, VersionedMessage::Legacy(_) | VersionedMessage::V0(_));
    (known && transaction.sanitize().is_ok()).then_some(transaction)
}

fn base58(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

/// Maps `items` on a few threads, keeping their order.
fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    each: impl Fn(&T) -> Result<U, ChainError> + Sync,
) -> Result<Vec<U>, ChainError> {
    let run = |share: &[T]| share.iter().map(&each).collect::<Result<Vec<U>, _>>();
    if items.len() <= 1 {
        return run(items);
    }
    thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(PARALLEL_REQUESTS));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| run(share))).collect();
        let mut results = Vec::with_capacity(items.len());
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Ok(results)
    })
}
