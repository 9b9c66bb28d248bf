//! The master key, the secrets derived from it, and its file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hkdf::Hkdf;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::cipher::Cipher;
use crate::{Error, Result, paths};
use fuin_io::files::{self, Draft};
use fuin_io::random;

const VERSION: u32 = 1;
/// No key file comes near this, so a wrong path cannot fill the memory.
const MAX_KEY_FILE_BYTES: usize = 16 * 1024;

/// Thirty-two bytes that are wiped when dropped.
pub type Secret = Zeroizing<[u8; 32]>;

#[derive(Clone)]
pub struct MasterKey {
    pub(crate) root: Secret,
    /// The payer's secret, when it came from an earlier root.
    pub(crate) payer: Option<Secret>,
}

impl MasterKey {
    /// The key in `folder`, made on first use. It is never made beside an existing database: there
    /// a missing key has been lost, and a new one would silently change the payer's address.
    pub fn open(folder: &Path) -> Result<Self> {
        if !Self::path(folder).exists() && !paths::database(folder).exists() {
            let fresh = Self { root: Zeroizing::new(random()), payer: None };
            files::create_folder(folder)?;
            match KeyFile::settled(fresh).create(&Self::path(folder)) {
                // If another process was first, its key is the one.
                Ok(()) | Err(Error::FileExists(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(KeyFile::load(folder)?.current)
    }

    pub fn path(folder: &Path) -> PathBuf {
        paths::master_key(folder)
    }

    /// The secp256k1 secret of the x402 payer on Base. Rotation leaves it as it is.
    pub fn payer_secret(&self) -> Secret {
        self.payer.clone().unwrap_or_else(|| self.derive("fuin/v1/x402-evm-payer"))
    }

    /// A public name for this key, which tells backups apart and says nothing about the key.
    pub fn fingerprint(&self) -> String {
        hex::encode(&self.derive("fuin/v1/fingerprint")[..8])
    }

    /// A new root with the same payer.
    pub(crate) fn successor(&self) -> Self {
        Self { root: Zeroizing::new(random()), payer: Some(self.payer_secret()) }
    }

    /// The root and, once the key has been rotated, the payer's secret after it.
    pub(crate) fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let payer = self.payer.as_ref().map_or(&[][..], |payer| &payer[..]);
        Zeroizing::new([&self.root[..], payer].concat())
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes.as_chunks::<32>() {
            ([root], []) => Some(Self { root: Secret::new(*root), payer: None }),
            ([root, payer], []) => {
                Some(Self { root: Secret::new(*root), payer: Some(Secret::new(*payer)) })
            }
            _ => None,
        }
    }

    /// The key file itself, where `master.key` is a link to it.
    pub(crate) fn real_path(folder: &Path) -> Result<PathBuf> {
        let path = Self::path(folder);
        if path.is_symlink() { path.canonicalize().map_err(Error::io(&path)) } else { Ok(path) }
    }

    pub(crate) fn derive(&self, purpose: &str) -> Secret {
        let mut secret = Secret::default();
        Hkdf::<Sha256>::new(None, &*self.root)
            .expand(purpose.as_bytes(), &mut *secret)
            .expect("HKDF gives up to 8,160 bytes");
        secret
    }
}

/// A master key, with what every transaction needs from it.
pub(crate) struct Unlocked {
    pub master: MasterKey,
    pub fingerprint: String,
    pub heads: Cipher,
}

impl From<MasterKey> for Unlocked {
    fn from(master: MasterKey) -> Self {
        let heads = Cipher::new(&master.derive("fuin/v1/heads"));
        Self { fingerprint: master.fingerprint(), heads, master }
    }
}

/// What `master.key` holds. `next` is there only while a rotation is under way, so that the key
/// which opens the database is on the disk whenever the process dies.
pub(crate) struct KeyFile {
    pub current: MasterKey,
    pub next: Option<MasterKey>,
}

impl KeyFile {
    pub fn settled(current: MasterKey) -> Self {
        Self { current, next: None }
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = MasterKey::path(folder);
        if !path.exists() {
            return Err(Error::KeyMissing(path));
        }
        if let Some(mode) = files::exposed_mode(&path)? {
            return Err(Error::KeyExposed { path, mode });
        }
        Self::parse(&read_key_file(&path)?, &path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let stored: Stored = parse_versioned(bytes, path)?;
        let malformed =
            || Error::KeyMalformed { path: path.into(), why: "a key must be 32 bytes in base64" };
        let next = stored.next.map(|next| next.decode().ok_or_else(malformed)).transpose()?;
        Ok(Self { current: stored.key.decode().ok_or_else(malformed)?, next })
    }

    /// The one of its keys that has this fingerprint.
    pub fn select(&self, fingerprint: &str) -> Result<&MasterKey> {
        let mut keys = std::iter::once(&self.current).chain(&self.next);
        keys.find(|key| key.fingerprint() == fingerprint).ok_or_else(|| Error::WrongKey {
            needed: fingerprint.escape_default().take(16).collect(),
            held: self.current.fingerprint(),
        })
    }

    pub fn create(&self, path: &Path) -> Result<()> {
        Ok(Draft::new(path, &self.encode())?.create()?)
    }

    /// The caller holds the database's write lock.
    pub fn save(&self, folder: &Path) -> Result<()> {
        self.save_as(&MasterKey::real_path(folder)?)
    }

    /// The caller holds the database's write lock.
    pub fn save_as(&self, path: &Path) -> Result<()> {
        Ok(Draft::exclusive(path, &self.encode())?.replace()?)
    }

    fn encode(&self) -> Zeroizing<Vec<u8>> {
        let stored = Stored {
            version: VERSION,
            key: StoredKey::encode(&self.current),
            next: self.next.as_ref().map(StoredKey::encode),
        };
        Zeroizing::new(serde_json::to_vec_pretty(&stored).expect("strings serialize"))
    }
}

/// The bytes of a key file, less the byte-order mark that some editors add.
pub(crate) fn read_key_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_KEY_FILE_BYTES));
    File::open(path)
        .and_then(|file| file.take(MAX_KEY_FILE_BYTES as u64).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

/// Reads a key file or a backup. The parser's own message is dropped, since it may quote the key.
pub(crate) fn parse_versioned<'a, T: Deserialize<'a>>(bytes: &'a [u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let malformed = |why| Error::KeyMalformed { path: path.into(), why };
    let Versioned { version } =
        serde_json::from_slice(bytes).map_err(|_| malformed("it is not JSON with a `version`"))?;
    if version > VERSION {
        return Err(Error::NewerFormat { path: path.into(), found: version, known: VERSION });
    }
    serde_json::from_slice(bytes)
        .map_err(|_| malformed("it needs `masterKey`, or `salt`, `iv`, `ct` and `iterations`"))
}

/// VeilNet's `master.key` has this shape too.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    key: StoredKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<StoredKey>,
}

#[derive(Serialize, Deserialize, ZeroizeOnDrop)]
#[serde(rename_all = "camelCase")]
struct StoredKey {
    master_key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    payer_key: Option<String>,
}

impl StoredKey {
    fn encode(key: &MasterKey) -> Self {
        Self {
            master_key: BASE64_STANDARD.encode(&key.root),
            payer_key: key.payer.as_ref().map(|payer| BASE64_STANDARD.encode(payer)),
        }
    }

    fn decode(&self) -> Option<MasterKey> {
        let decode = |text: &str| {
            let bytes = Zeroizing::new(BASE64_STANDARD.decode(text.trim()).ok()?);
            Some(Secret::new(bytes.as_slice().try_into().ok()?))
        };
        let payer = match &self.payer_key {
            Some(text) => Some(decode(text)?),
            None => None,
        };
        Some(MasterKey { root: decode(&self.master_key)?, payer })
    }
}
