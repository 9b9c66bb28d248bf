use fuin::FuinError;

use crate::amount::AmountError;
use crate::chain::ChainError;
use crate::{Pubkey, Signature};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Fuin's program said no, and nothing moved.
    #[error("Refused: {}", .0.message)]
    Refused(Refusal),
    /// The runtime or another program failed the transaction. `code` is that error's name.
    #[error("{message}")]
    Failed { code: String, message: String },
    #[error(
        "The transaction {0} expired without landing. Nothing moved, so it is safe to sign again."
    )]
    Expired(Signature),
    /// `cause` is the endpoint's error, if it gave one.
    #[error(
        "The transaction {signature} may or may not have landed{}. Look it up before signing another.",
        cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default()
    )]
    Unknown { signature: Signature, cause: Option<Box<ChainError>> },
    #[error(
        "The transaction needs {bytes} bytes and {accounts} accounts, and at most 1232 and 64 fit. \
         Nothing was signed. Use a shorter route or shorter lists."
    )]
    TooLarge { bytes: usize, accounts: usize },
    #[error("{0}")]
    NotFound(String),
    /// More than one intent fits, or the one named does not. `choices` are those that would.
    #[error("{message}")]
    Ambiguous { message: String, choices: Vec<Pubkey> },
    #[error(
        "The account {address} has layout version {version}, which is newer than this client. Upgrade Fuin."
    )]
    NewerFormat { address: Pubkey, version: u8 },
    #[error("{0}")]
    Invalid(String),
    #[error("The trade permission needs a loss limit.")]
    NoLossLimit,
    #[error(transparent)]
    Amount(#[from] AmountError),
    #[error(transparent)]
    Chain(#[from] ChainError),
}

/// One rule that an action breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub error: FuinError,
    /// The intent whose rule it is, which may be an ancestor. `None` for a rule of the vault.
    pub intent: Option<Pubkey>,
    /// Says which limit, what is left, when it resets, and what to do.
    pub message: String,
}

impl From<FuinError> for Refusal {
    fn from(error: FuinError) -> Self {
        Self { error, intent: None, message: format!("{error}.") }
    }
}

impl Error {
    /// A stable name. For a refusal it is the program's own.
    pub fn code(&self) -> String {
        match self {
            Self::Refused(refusal) => return refusal.error.name(),
            Self::Failed { code, .. } => code,
            Self::Expired(_) => "TransactionExpired",
            Self::Unknown { .. } => "OutcomeUnknown",
            Self::TooLarge { .. } => "TransactionTooLarge",
            Self::NotFound(_) => "NotFound",
            Self::Ambiguous { .. } => "AmbiguousIntent",
            Self::NewerFormat { .. } => "NewerFormat",
            Self::Invalid(_) => "InvalidInput",
            Self::NoLossLimit => "NoLossLimit",
            Self::Amount(_) => "InvalidAmount",
            Self::Chain(_) => "ChainUnavailable",
        }
        .into()
    }

    /// Whether the same call may succeed later, with nothing changed. After [`Error::Unknown`] only
    /// the same signed bytes are safe to send again, so that is not counted here.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Expired(_) => true,
            Self::Chain(error) => error.is_retryable(),
            _ => false,
        }
    }

    /// The program's error, if it refused.
    pub fn refusal(&self) -> Option<FuinError> {
        match self {
            Self::Refused(refusal) => Some(refusal.error),
            _ => None,
        }
    }
}
