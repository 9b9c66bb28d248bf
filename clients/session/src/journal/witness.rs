//! A small file beside the database, by which a lost, emptied or outdated database is noticed.
//!
//! It holds the secret that the journal hashes with, an id that the database repeats, and how many
//! entries have ever been made. The count is written after each entry, so it is never ahead of a
//! database that is whole.

use std::{
    io::{Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use fuin_io::{files, random};
use zeroize::Zeroizing;

use super::identity::Digest;
use crate::{Error, Result};

const VERSION: u32 = 1;
/// The count has a fixed width and place, so that writing it needs no new space on the disk.
const COUNT_DIGITS: usize = 19;
const COUNT_OFFSET: u64 = 2;

pub struct Witness {
    pub count: i64,
    pub id: [u8; 16],
    pub secret: Zeroizing<Digest>,
}

impl Witness {
    pub fn new(count: i64) -> Self {
        Self { count, id: random(), secret: Zeroizing::new(random()) }
    }

    /// `None` if the file is absent or is not a witness.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = path(folder);
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            read => Zeroizing::new(read.map_err(|cause| Error::io(&path, cause))?),
        };
        let words: Vec<_> = str::from_utf8(&bytes).unwrap_or("").split_whitespace().collect();
        match words.first().and_then(|version| version.parse::<u32>().ok()) {
            Some(found) if found > VERSION => Err(Error::newer_format(&path, found, VERSION)),
            _ => Ok(Self::parse(&words)),
        }
    }

    fn parse(words: &[&str]) -> Option<Self> {
        let [_, count, id, secret] = words else { return None };
        let mut witness = Self::new(count.parse().ok()?);
        hex::decode_to_slice(id, &mut witness.id).ok()?;
        hex::decode_to_slice(secret, &mut *witness.secret).ok()?;
        Some(witness)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let (id, secret) = (hex::encode(self.id), Zeroizing::new(hex::encode(*self.secret)));
        let text = format!("{VERSION} {:0COUNT_DIGITS$} {id} {}\n", self.count, *secret);
        Ok(files::replace(&path(folder), Zeroizing::new(text).as_bytes())?)
    }

    pub fn write_count(folder: &Path, count: i64) -> std::io::Result<()> {
        let mut file = std::fs::File::options().write(true).open(path(folder))?;
        file.seek(SeekFrom::Start(COUNT_OFFSET))?;
        file.write_all(format!("{count:0COUNT_DIGITS$}").as_bytes())
    }
}

/// Not `journal.*`, so that one pattern does not delete both it and the database.
fn path(folder: &Path) -> PathBuf {
    folder.join("idempotency.key")
}
