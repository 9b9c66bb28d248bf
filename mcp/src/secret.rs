//! Unguessable strings.

use fuin_session::Error;

/// 256 random bits, in hexadecimal.
pub(crate) fn random() -> Result<String, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::internal(format!("The system gave no randomness: {error}.")))?;
    Ok(hex::encode(bytes))
}
