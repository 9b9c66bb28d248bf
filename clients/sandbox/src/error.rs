use std::path::PathBuf;

use fuin_io::sqlite::Fault;
use fuin_sdk::Pubkey;
use fuin_sdk::chain::ChainError;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("Cannot open the sandbox at {}: {cause}", path.display())]
    Open { path: PathBuf, cause: Box<Error> },
    #[error("it has format {found}, and this Fuin reads format {known}. Upgrade Fuin")]
    NewerFormat { found: u32, known: u32 },
    #[error("it is damaged, or is not a sandbox. Move it away to start a new one")]
    NotASandbox,
    #[error("The sandbox's database failed: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("The sandbox has no token with the mint {0}")]
    UnknownToken(Pubkey),
    #[error("{0} holds something other than a mint with that token program and those decimals")]
    NotThatMint(Pubkey),
    #[error("The sandbox holds at most {0} tokens")]
    TooManyTokens(usize),
    #[error("That price is zero, or too far from the other tokens' prices for a pool to quote it")]
    PriceOutOfRange,
    #[error("{address} is a mint or another token's account, so it cannot receive {mint}")]
    CannotHold { address: Pubkey, mint: Pubkey },
    #[error("An account needs at least {0} lamports to exist. Fund it with more")]
    BelowRent(u64),
    #[error("That amount would overflow the balance or the token's supply")]
    Overflow,
    #[error("The sandbox's clock cannot pass the year 9000")]
    TooLate,
    #[error("{0} is one of the sandbox's own programs or sysvars, and cannot be changed")]
    BuiltIn(Pubkey),
    #[error("Cannot load the account {address} into the virtual machine: {cause}")]
    Load { address: Pubkey, cause: String },
    #[error("A scan of a token program needs a filter on the owner, at offset 32")]
    UnboundedScan,
}

impl From<Error> for ChainError {
    fn from(error: Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Newer { found, known } => Self::NewerFormat { found, known },
            Fault::Sqlite(cause) => Self::Database(cause),
            Fault::Io(cause) => Self::Io(cause),
            _ => Self::NotASandbox,
        }
    }
}
