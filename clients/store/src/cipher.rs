//! AES-256-GCM with a random nonce, stored in front of the ciphertext.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use fuin_io::random;
use zeroize::Zeroizing;

pub const NONCE_BYTES: usize = 12;

/// Seals and opens messages under one key.
pub struct Cipher(Aes256Gcm);

impl Cipher {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(Aes256Gcm::new(key.into()))
    }

    pub fn seal(&self, plaintext: &[u8], aad: &[u8]) -> Vec<u8> {
        let nonce = random::<NONCE_BYTES>();
        let ciphertext = self
            .0
            .encrypt(&nonce.into(), Payload { msg: plaintext, aad })
            .expect("AES-GCM refuses only messages of 64 GB and more");
        [&nonce[..], &ciphertext].concat()
    }

    /// `None` when the key, the associated data or any byte differs from what was sealed.
    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.0.decrypt(nonce.into(), Payload { msg, aad }).ok().map(Zeroizing::new)
    }
}
