use fuin_codes::Code;
use fuin_io::http::HttpError;

/// Why terms could not be read, a payment could not be made, or a URL could not be fetched.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The server's payment terms cannot be read: {0}.")]
    InvalidTerms(String),
    #[error("These terms cannot be paid: {0}.")]
    Unpayable(String),
    #[error("The server's request for a sign-in was refused: {0}.")]
    SignInRefused(String),
    #[error("The request cannot be sent: {0}.")]
    InvalidRequest(String),
    #[error(
        "{host} is {kind}, which agents may not reach. \
         The operator can allow it with `allow_hosts` under [x402] in the config."
    )]
    AddressRefused { host: String, kind: &'static str },
    #[error("The redirect was not followed: {0}.")]
    RedirectRefused(String),
    #[error("The request failed: {0}.")]
    Http(#[from] HttpError),
    #[error("{host} answered with a compressed body that cannot be decompressed: {cause}.")]
    Undecodable { host: String, cause: String },
    #[error("The Base node gave no usable answer to {0}.")]
    Node(&'static str),
    #[error("The catalogue cannot be read: {0}.")]
    InvalidCatalogue(String),
    #[error("The payment could not be signed: {0}.")]
    Signing(String),
}

impl Error {
    /// A name that stays the same across releases.
    pub fn code(&self) -> Code {
        match self {
            Self::InvalidTerms(_) => Code::InvalidPaymentTerms,
            Self::Unpayable(_) => Code::UnsupportedPaymentTerms,
            Self::SignInRefused(_) => Code::SignInRefused,
            Self::InvalidRequest(_) => Code::InvalidRequest,
            Self::AddressRefused { .. } => Code::AddressRefused,
            Self::RedirectRefused(_) => Code::RedirectRefused,
            Self::Http(HttpError::TooLarge { .. }) => Code::ResponseTooLarge,
            Self::Http(_) | Self::Undecodable { .. } => Code::RequestFailed,
            Self::Node(_) => Code::ChainUnavailable,
            Self::InvalidCatalogue(_) => Code::InvalidCatalogue,
            Self::Signing(_) => Code::SigningFailed,
        }
    }
}

pub(crate) fn signing(cause: impl ToString) -> Error {
    Error::Signing(cause.to_string())
}
