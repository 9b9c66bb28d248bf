//! The master key wrapped by a passphrase, in VeilNet's format: PBKDF2-SHA256, then AES-256-GCM.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::cipher::{Cipher, NONCE_BYTES};
use crate::key::{KeyFile, parse_versioned, read_key_file};
use crate::{Error, MasterKey, Result, Secret};
use fuin_io::files::Draft;
use fuin_io::random;

const ITERATIONS: u32 = 600_000;
/// A file must not be able to keep us busy for hours.
const MAX_ITERATIONS: u32 = 10_000_000;
const MIN_PASSPHRASE_CHARS: usize = 8;

/// A key in a file that the user names: Fuin's or VeilNet's `master.key`, or a backup of either.
pub enum KeyExport {
    Plain(MasterKey),
    Wrapped(WrappedKey),
}

impl KeyExport {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_key_file(path)?;
        match parse_versioned::<Stored>(&bytes, path) {
            Ok(stored) => stored
                .decode()
                .map(Self::Wrapped)
                .map_err(|why| Error::KeyMalformed { path: path.into(), why }),
            Err(_) => Ok(Self::Plain(KeyFile::parse(&bytes, path)?.current)),
        }
    }
}

/// It holds the 32-byte root and, once the key has been rotated, the payer's 32 bytes after it.
pub struct WrappedKey {
    salt: Vec<u8>,
    iterations: u32,
    sealed: Vec<u8>,
}

impl WrappedKey {
    pub fn new(key: &MasterKey, passphrase: &str) -> Result<Self> {
        if passphrase.chars().count() < MIN_PASSPHRASE_CHARS {
            return Err(Error::WeakPassphrase(MIN_PASSPHRASE_CHARS));
        }
        let salt = random::<16>().to_vec();
        let sealed = stretch(passphrase, &salt, ITERATIONS).seal(&key.to_bytes(), &[]);
        Ok(Self { salt, iterations: ITERATIONS, sealed })
    }

    pub fn open(&self, passphrase: &str) -> Result<MasterKey> {
        let cipher = stretch(passphrase, &self.salt, self.iterations);
        let plaintext = cipher.open(&self.sealed, &[]).ok_or(Error::WrongPassphrase)?;
        MasterKey::from_bytes(&plaintext).ok_or_else(|| {
            Error::Invalid("The backup opens, but what it holds is not a key.".into())
        })
    }

    /// Writes a new file. An older backup is never overwritten.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (nonce, ciphertext) = self.sealed.split_at(NONCE_BYTES);
        let stored = Stored {
            salt: BASE64_STANDARD.encode(&self.salt),
            iv: BASE64_STANDARD.encode(nonce),
            ct: BASE64_STANDARD.encode(ciphertext),
            iterations: self.iterations,
            version: 1,
        };
        let text = serde_json::to_vec_pretty(&stored).expect("strings serialize");
        Ok(Draft::new(path, &text)?.create()?)
    }
}

fn stretch(passphrase: &str, salt: &[u8], iterations: u32) -> Cipher {
    let mut key = Secret::default();
    pbkdf2::pbkdf2_hmac::<Sha256>(passphrase.as_bytes(), salt, iterations, &mut *key);
    Cipher::new(&key)
}

#[derive(Serialize, Deserialize)]
struct Stored {
    salt: String,
    iv: String,
    ct: String,
    iterations: u32,
    version: u32,
}

impl Stored {
    fn decode(&self) -> std::result::Result<WrappedKey, &'static str> {
        let decode = |text: &str| {
            BASE64_STANDARD.decode(text.trim()).map_err(|_| "`salt`, `iv` and `ct` must be base64")
        };
        let nonce = decode(&self.iv)?;
        if nonce.len() != NONCE_BYTES {
            return Err("`iv` must be 12 bytes");
        }
        if !(1..=MAX_ITERATIONS).contains(&self.iterations) {
            return Err("`iterations` must be between 1 and 10,000,000");
        }
        let sealed = [nonce, decode(&self.ct)?].concat();
        Ok(WrappedKey { salt: decode(&self.salt)?, iterations: self.iterations, sealed })
    }
}
