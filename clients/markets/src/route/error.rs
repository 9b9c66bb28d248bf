use fuin_codes::Code;
use fuin_sdk::Pubkey;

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
    /// A service's reply does something other than the order. Nothing was signed.
    #[error("Refused the route before signing: it {0}.")]
    Unsafe(String),
    #[error(transparent)]
    Service(#[from] ServiceError),
    #[error(transparent)]
    Sdk(#[from] fuin_sdk::Error),
}

impl RouteError {
    /// A stable name for scripts.
    pub fn code(&self) -> Code {
        match self {
            Self::NoRoute { .. } => Code::NoRoute,
            Self::BelowMinimum { .. } => Code::named(fuin_sdk::FuinError::SwapBelowFloor.name()),
            Self::NotAPool(_) | Self::WrongPool { .. } => Code::InvalidPool,
            Self::Unsafe(_) => Code::UnsafeRoute,
            Self::Service(error) => error.code(),
            Self::Sdk(error) => Code::named(error.code()),
        }
    }
}
