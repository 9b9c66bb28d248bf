//! What makes two calls the same call.

use serde::Serialize;
use serde_json::json;
use sha2::{Digest as _, Sha256};
use zeroize::Zeroizing;

use crate::{Error, Key, Result, text::given};

const MAX_KEY_BYTES: usize = 200;

pub type Digest = [u8; 32];

/// One request to spend.
pub struct Call {
    what: Result<String>,
    key: Option<String>,
}

/// A call as the journal sees it. Each part is hashed with a secret that only its signer has, so the
/// file shows no argument, and no guess at one can be checked.
pub struct Identity {
    pub call: Digest,
    pub key: Option<Digest>,
    pub sealing_key: Zeroizing<Digest>,
}

impl Call {
    /// `arguments` is what the caller asked for, without the idempotency key. Leave out anything that
    /// is looked up and could change between a call and its retry, such as a quote.
    pub fn new(operation: &str, arguments: &impl Serialize) -> Self {
        let what = serde_json::to_value(arguments).map_err(Error::internal).map(|mut arguments| {
            arguments.sort_all_objects();
            json!([operation, arguments]).to_string()
        });
        Self { what, key: None }
    }

    /// With an idempotency key a call is made once, however much later it is repeated.
    pub fn key(self, key: Option<&str>) -> Self {
        Self { key: given(key).map(Into::into), ..self }
    }

    pub(super) fn identify(self, signer: &Key, cluster: &str) -> Result<Identity> {
        if self.key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
            return Err(Error::invalid(format!(
                "An idempotency key has at most {MAX_KEY_BYTES} bytes."
            )));
        }
        let secret = signer.derive_secret("fuin journal");
        let hash = |part: &str, text: &str| -> Digest {
            let message = json!([part, cluster, text]).to_string();
            Sha256::new().chain_update(*secret).chain_update(message).finalize().into()
        };
        Ok(Identity {
            call: hash("call", &self.what?),
            key: self.key.map(|key| hash("key", &key)),
            sealing_key: Zeroizing::new(hash("receipt", "")),
        })
    }
}

/// A key that no other call has, for a caller who means to repeat a payment.
pub fn fresh_key() -> String {
    hex::encode(fuin_sdk::build::random::<16>())
}
