//! A call as the journal sees it.

use fuin_sdk::Pubkey;
use fuin_store::Cipher;
use serde_json::json;
use sha2::{Digest as _, Sha256};
use zeroize::Zeroizing;

use super::Call;
use crate::{Key, Result};

pub type Digest = [u8; 32];

/// Hashes with a secret, so that the database shows no argument and no guess at one can be checked.
pub struct Hasher {
    secret: Zeroizing<Digest>,
    cluster: String,
}

impl Hasher {
    pub fn new(secret: Zeroizing<Digest>, cluster: &str) -> Self {
        Self { secret, cluster: cluster.into() }
    }

    pub fn hash(&self, part: &str, text: &str) -> Digest {
        let message = json!([part, self.cluster, text]).to_string();
        Sha256::new().chain_update(*self.secret).chain_update(message).finalize().into()
    }

    /// Stands for a signer or an intent.
    pub fn owner(&self, address: &Pubkey) -> Digest {
        self.hash("owner", &address.to_string())
    }

    /// Seals receipts.
    pub fn cipher(&self) -> Cipher {
        Cipher::new(&Zeroizing::new(self.hash("receipt", "")))
    }
}

/// The names that an entry is found by.
pub struct Names {
    pub hasher: Hasher,
    pub call: Digest,
    pub key: Option<Digest>,
}

impl Names {
    pub fn new(hasher: Hasher, call: &Call) -> Result<Self> {
        let key = call.checked_key()?.map(|key| hasher.hash("key", key));
        Ok(Self { call: hasher.hash("call", &call.what.clone()?), key, hasher })
    }

    /// Format 1 hashed with the signer's own secret, where format 2 uses the journal's.
    pub fn in_format_1(signer: &Key, cluster: &str, call: &Call) -> Result<Self> {
        Self::new(Hasher::new(signer.derive_secret("fuin journal"), cluster), call)
    }
}
