//! What Fuin needs from a cluster. The sandbox and JSON-RPC both provide it.

mod error;
mod record;
#[cfg(feature = "rpc")]
pub mod rpc;

pub use error::ChainError;
pub use record::{Balance, Change, Executed, Listed, Page, Record, TokenBalance};
pub use solana_account::Account;
pub use solana_hash::Hash;
pub use solana_transaction_error::TransactionError;

use crate::{Pubkey, Signature, VersionedTransaction};

pub const MAX_TRANSACTION_BYTES: usize = 1232;

/// A Solana cluster. Calls block, and one value may serve many threads.
///
/// They may be made inside any asynchronous runtime. Use `spawn_blocking` there if other tasks must
/// run meanwhile.
pub trait Chain: Send + Sync {
    /// Which cluster this is, going by its genesis hash.
    fn cluster(&self) -> Result<Cluster, ChainError>;

    /// Reads accounts in one batch, the Clock and Rent sysvars included. `None` is an empty address.
    fn accounts(&self, addresses: &[Pubkey]) -> Result<Vec<Option<Account>>, ChainError>;

    /// The accounts of `program` that pass every filter. For a token program, one filter must be the
    /// token account's owner, at offset 32.
    fn scan(
        &self,
        program: &Pubkey,
        filters: &[Filter],
    ) -> Result<Vec<(Pubkey, Account)>, ChainError>;

    /// Runs a transaction and keeps nothing, ignoring its signatures and blockhash. The result holds
    /// the accounts in `watch` as the transaction would leave them.
    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: &[Pubkey],
    ) -> Result<Simulation, ChainError>;

    /// A blockhash to sign with.
    fn recent_blockhash(&self) -> Result<RecentBlockhash, ChainError>;

    /// The price of a compute unit, in micro-lamports, for a transaction that writes these accounts.
    fn priority_fee(&self, writable: &[Pubkey]) -> Result<u64, ChainError>;

    /// Sends a signed transaction and waits for its status. Sending the same bytes again is safe, and
    /// reports the first landing. An error says nothing about whether the transaction landed.
    fn send(
        &self,
        transaction: &VersionedTransaction,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError>;

    /// The status of a transaction as far as it is known now, without sending or waiting.
    fn status(
        &self,
        signature: &Signature,
        recent: &RecentBlockhash,
    ) -> Result<TransactionStatus, ChainError>;

    /// One successful transaction.
    fn transaction(&self, signature: &Signature) -> Result<Option<Record>, ChainError>;

    /// The successful transactions that mention `address`, newest first. Fewer than `page.limit`
    /// means that there are no more.
    fn transactions(&self, address: &Pubkey, page: &Page) -> Result<Vec<Record>, ChainError> {
        let listed = self.signatures(address, page)?;
        self.records(&listed.iter().map(|it| it.signature).collect::<Vec<_>>())
    }

    /// As [`transactions`](Self::transactions), without fetching any of them.
    fn signatures(&self, address: &Pubkey, page: &Page) -> Result<Vec<Listed>, ChainError>;

    /// Transactions that were listed as successful: all of them in that order, or an error.
    fn records(&self, signatures: &[Signature]) -> Result<Vec<Record>, ChainError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cluster {
    Sandbox,
    Mainnet,
    Devnet,
    Testnet,
    /// Any other cluster, such as a local validator, with its genesis hash.
    Other(Hash),
}

/// Matches accounts whose data holds `bytes` at `offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Filter {
    pub fn at(offset: usize, bytes: impl AsRef<[u8]>) -> Self {
        Self { offset, bytes: bytes.as_ref().to_vec() }
    }

    pub fn matches(&self, data: &[u8]) -> bool {
        data.get(self.offset..).is_some_and(|rest| rest.starts_with(&self.bytes))
    }
}

/// A blockhash, and the last block in which a transaction that carries it can land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecentBlockhash {
    pub blockhash: Hash,
    pub last_valid_height: u64,
}

#[derive(Clone, Debug)]
pub struct Simulation {
    pub error: Option<TransactionError>,
    pub logs: Vec<String>,
    pub compute_units: u64,
    /// The size of the accounts and programs that it loaded, if the chain reports that.
    pub loaded_bytes: Option<u32>,
    /// One entry for each watched address. Empty when the transaction failed.
    pub accounts: Vec<Option<Account>>,
}

/// What became of a signed transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TransactionStatus {
    Landed {
        slot: u64,
    },
    /// It ran and failed. It moved nothing but its fee, and these bytes can never land.
    Failed {
        error: TransactionError,
        logs: Vec<String>,
    },
    /// Proven: its blockhash ran out and it never landed. Only now is it safe to sign again.
    Expired,
    /// It may have landed, or may still land.
    Unknown,
}
