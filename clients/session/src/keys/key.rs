use std::{fmt, path::Path, path::PathBuf, sync::Arc};

use fuin_sdk::{Keypair, Pubkey, Signer};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{Code, Error, Result, files};

const ENVIRONMENT: &str = "DELEGATE_PRIVATE_KEY";

/// A private key. It is cheap to clone, and has no way to be printed or serialised.
#[derive(Clone)]
pub struct Key {
    keypair: Arc<Keypair>,
    origin: Origin,
}

/// Where a key came from, which is how a config can refer to it without holding it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Fuin's key folder, under this name.
    Named(String),
    /// A keypair file that the user named.
    File(PathBuf),
    /// The environment or standard input, or it is not saved yet.
    Memory,
}

impl Key {
    pub fn generate() -> Self {
        Self { keypair: Arc::new(Keypair::new()), origin: Origin::Memory }
    }

    /// The same seed always gives the same key.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self { keypair: Arc::new(Keypair::new_from_array(*seed)), origin: Origin::Memory }
    }

    /// The key in `DELEGATE_PRIVATE_KEY`, if that is set.
    pub fn from_environment() -> Result<Option<Self>> {
        let text = Zeroizing::new(std::env::var(ENVIRONMENT).unwrap_or_default());
        if text.trim().is_empty() { Ok(None) } else { Self::parse(&text, ENVIRONMENT).map(Some) }
    }

    /// Reads a Solana keypair file. `None` means that there is no such file.
    pub fn from_file(path: &Path) -> Result<Option<Self>> {
        let Some(text) = files::read_text(path)?.map(Zeroizing::new) else { return Ok(None) };
        let key = Self::parse(&text, &path.display().to_string())?;
        let path = std::path::absolute(path).map_err(|cause| Error::io(path, cause))?;
        Ok(Some(Self { origin: Origin::File(path), ..key }))
    }

    /// The key in a keypair file, which is first made if there is none.
    pub fn in_file_or_new(path: &Path) -> Result<Self> {
        if !path.exists() {
            files::create(path, Self::generate().file_content().as_bytes())?;
        }
        Self::from_file(path)?.ok_or_else(|| Error::io(path, "was removed meanwhile."))
    }

    /// Reads base58 or a JSON array. An error names `source`, and never repeats the text.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let refuse = |why: &str| {
            let forms = "A private key is 64 bytes, as base58 or as a JSON array of numbers.";
            Error::new(Code::InvalidKey, format!("{source} {why}. {forms}"))
        };
        // Quotes come along when a key is copied out of a .env or JSON file.
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\"'\u{feff}".contains(c));
        let bytes = match text {
            _ if text.starts_with('[') => {
                Some(serde_json::from_str::<Vec<u8>>(text).map_err(|cause| {
                    let (line, column) = (cause.line(), cause.column());
                    refuse(&format!(
                        "is not an array of numbers from 0 to 255, at line {line}, column {column}"
                    ))
                })?)
            }
            _ if text.len() <= 88 => bs58::decode(text).into_vec().ok(),
            _ => None,
        };
        let bytes = Zeroizing::new(bytes.ok_or_else(|| refuse("does not hold a key"))?);
        let keypair = match bytes.len() {
            64 => Keypair::try_from(&bytes[..])
                .map_err(|_| refuse("is damaged: its two halves do not belong together")),
            32 => Err(refuse("holds 32 bytes, which is an address or a bare seed")),
            length => Err(refuse(&format!("holds {length} bytes"))),
        }?;
        Ok(Self { keypair: Arc::new(keypair), origin: Origin::Memory })
    }

    pub fn address(&self) -> Pubkey {
        self.keypair.pubkey()
    }

    pub fn signer(&self) -> &dyn Signer {
        &*self.keypair
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn name(&self) -> Option<&str> {
        match &self.origin {
            Origin::Named(name) => Some(name),
            _ => None,
        }
    }

    /// A secret for one `purpose`, which tells nothing about the key.
    pub fn derive_secret(&self, purpose: &str) -> Zeroizing<[u8; 32]> {
        let hash = Sha256::new().chain_update(purpose).chain_update(self.keypair.secret_bytes());
        Zeroizing::new(hash.finalize().into())
    }

    pub(super) fn named(&self, name: &str) -> Self {
        Self { keypair: self.keypair.clone(), origin: Origin::Named(name.into()) }
    }

    /// Solana's own keypair format, so that its tools read Fuin's keys.
    pub(super) fn file_content(&self) -> Zeroizing<String> {
        Zeroizing::new(format!("{:?}\n", *Zeroizing::new(self.keypair.to_bytes())))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.address())
    }
}
