use fuin_markets::http::HttpError;

/// Why terms could not be read, a payment could not be made, or a URL could not be fetched.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The server's payment terms are not valid x402: {0}.")]
    InvalidTerms(String),
    #[error("These terms cannot be paid: {0}.")]
    Unpayable(String),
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
    #[error("The Base node gave no usable answer to {0}.")]
    Node(&'static str),
    #[error("The catalogue cannot be read: {0}.")]
    InvalidCatalogue(String),
    #[error("The payment could not be signed: {0}.")]
    Signing(String),
}

impl Error {
    /// A name that stays the same across releases.
    pub fn code(&self) -> &'static str {
        match self {
            Self::InvalidTerms(_) => "InvalidPaymentTerms",
            Self::Unpayable(_) => "UnsupportedPaymentTerms",
            Self::InvalidRequest(_) => "InvalidRequest",
            Self::AddressRefused { .. } => "AddressRefused",
            Self::RedirectRefused(_) => "RedirectRefused",
            Self::Http(HttpError::TooLarge { .. }) => "ResponseTooLarge",
            Self::Http(_) => "RequestFailed",
            Self::Node(_) => "ChainUnavailable",
            Self::InvalidCatalogue(_) => "InvalidCatalogue",
            Self::Signing(_) => "SigningFailed",
        }
    }
}

pub(crate) fn signing(cause: impl ToString) -> Error {
    Error::Signing(cause.to_string())
}
