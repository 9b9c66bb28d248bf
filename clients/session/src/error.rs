use std::{fmt::Display, path::Path};

use fuin_codes::Code;
use fuin_io::files::FileError;
use fuin_io::sqlite::{DatabaseError, Fault};
use fuin_markets::{ServiceError, route::RouteError};
use fuin_sdk::{amount::AmountError, chain::ChainError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation did not happen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// A stable name for scripts. For a policy refusal it is the program's own error name.
    pub code: Code,
    /// The cause, and what to do next.
    pub message: String,
    /// The transaction concerned, when one was sent and its outcome is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string(), signature: None }
    }

    /// An argument that cannot be used as it is.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// A fault in Fuin itself, which no input should cause.
    pub fn internal(message: impl Display) -> Self {
        Self::new(Code::Internal, message)
    }

    /// A file or folder that could not be read or written.
    pub fn io(path: &Path, cause: impl Display) -> Self {
        Self::new(Code::Io, format!("{}: {cause}", path.display()))
    }

    /// A stored format that this release does not know.
    pub fn newer_format(path: &Path, found: impl Display, known: impl Display) -> Self {
        Self::new(
            Code::NewerFormat,
            format!(
                "{} is in format {found}, and this Fuin reads format {known}. Upgrade Fuin; \
                 nothing was changed.",
                path.display()
            ),
        )
    }

    pub fn with_signature(self, signature: impl Display) -> Self {
        Self { signature: Some(signature.to_string()), ..self }
    }
}

impl From<ChainError> for Error {
    fn from(cause: ChainError) -> Self {
        Self::new(Code::ChainUnavailable, cause)
    }
}

impl From<fuin_sdk::Error> for Error {
    fn from(cause: fuin_sdk::Error) -> Self {
        let error = Self::new(Code::named(cause.code()), &cause);
        match cause {
            fuin_sdk::Error::Unknown { signature, .. } => error.with_signature(signature),
            _ => error,
        }
    }
}

impl From<AmountError> for Error {
    fn from(cause: AmountError) -> Self {
        fuin_sdk::Error::from(cause).into()
    }
}

impl From<fuin_sandbox::Error> for Error {
    fn from(cause: fuin_sandbox::Error) -> Self {
        Self::new(Code::Sandbox, format!("{cause}."))
    }
}

impl From<FileError> for Error {
    fn from(cause: FileError) -> Self {
        Self::new(Code::Io, cause)
    }
}

impl From<DatabaseError> for Error {
    fn from(cause: DatabaseError) -> Self {
        match cause.fault {
            Fault::Newer { found, known } => Self::newer_format(&cause.path, found, known),
            Fault::Io(_) => Self::new(Code::Io, cause),
            Fault::Sqlite(_) => Self::new(Code::Database, cause),
            _ => Self::new(
                Code::Database,
                format!("{cause}. Restore it from a backup, or move it away."),
            ),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::new(Code::Database, format!("A local database failed: {cause}"))
    }
}

impl From<ServiceError> for Error {
    fn from(cause: ServiceError) -> Self {
        Self::new(cause.code(), cause)
    }
}

impl From<RouteError> for Error {
    fn from(cause: RouteError) -> Self {
        match cause {
            RouteError::Sdk(cause) => cause.into(),
            cause => Self::new(cause.code(), cause),
        }
    }
}

impl From<fuin_store::Error> for Error {
    fn from(cause: fuin_store::Error) -> Self {
        Self::new(cause.code(), cause)
    }
}

impl From<fuin_x402::Error> for Error {
    fn from(cause: fuin_x402::Error) -> Self {
        Self::new(cause.code(), cause)
    }
}
