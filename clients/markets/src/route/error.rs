use fuin_sdk::Pubkey;
use fuin_sdk::chain::ChainError;

use crate::ServiceError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum RouteError {
    #[error("{exchange} has no route for this swap: {reason}.")]
    NoRoute { exchange: &'static str, reason: String },
    #[error("The route pays {expected} base units, and the least allowed is {minimum}.")]
    BelowMinimum { expected: u64, minimum: u64 },
    #[error("{0} is not a Meteora DLMM pool, nor one of the sandbox's, on this cluster.")]
    NotAPool(Pubkey),
    #[error("Pool {pool} trades only {} and {}.", mints[0], mints[1])]
    WrongPool { pool: Pubkey, mints: [Pubkey; 2] },
    #[error("{0} is not a token's mint on this cluster.")]
    NotAMint(Pubkey),
    /// A service's reply does something other than the order. Nothing was signed.
    #[error("Refused Jupiter's route before signing: it {0}.")]
    Unsafe(String),
    #[error(transparent)]
    Service(#[from] ServiceError),
    #[error(transparent)]
    Chain(#[from] ChainError),
}

impl RouteError {
    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoRoute { .. } => "NoRoute",
            Self::BelowMinimum { .. } => "QuoteBelowFloor",
            Self::NotAPool(_) | Self::WrongPool { .. } => "InvalidPool",
            Self::NotAMint(_) => "InvalidMint",
            Self::Unsafe(_) => "UnsafeRoute",
            Self::Service(error) => error.code(),
            Self::Chain(_) => "ChainUnavailable",
        }
    }
}
