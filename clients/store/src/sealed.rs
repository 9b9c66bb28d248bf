//! How a record is encrypted.
//!
//! Each revision has a random key of its own, which seals the *body*. The master key seals the
//! *head*: that key, the label and the tags, stored after the tags' [marks]. So a search reads only
//! heads, and a rotation rewrites only heads.

use zeroize::Zeroizing;

use crate::blind_index::{self, Marks};
use crate::cipher::Cipher;
use crate::key::Unlocked;
use crate::{Content, Entry, Error, Record, Result, Secret};
use fuin_io::random;

/// The version of a record's encryption, which its associated data names.
const VERSION: u32 = 1;
/// Heads are padded to a multiple of this, so that their length does not identify a set of tags.
const HEAD_BLOCK: usize = 256;
/// Ends the label and each tag, which hold no control characters. The padding is more of the same.
const END: char = '\0';

#[derive(Clone, Copy)]
enum Part {
    Head = 1,
    Body = 2,
}

/// Ties a ciphertext to its row: moved to another record, revision or kind, it no longer opens.
fn associated_data(entry: &Entry, part: Part) -> Vec<u8> {
    [
        &VERSION.to_le_bytes()[..],
        &[part as u8, entry.kind as u8, entry.deleted.into()],
        &entry.revision.to_le_bytes(),
        &entry.size.to_le_bytes(),
        &entry.created_at.to_le_bytes(),
        &entry.updated_at.to_le_bytes(),
        entry.id.as_bytes(),
    ]
    .concat()
}

fn damaged(entry: &Entry) -> Error {
    Error::Damaged(entry.id.escape_default().take(32).collect())
}

pub struct Sealed {
    pub entry: Entry,
    pub head: Vec<u8>,
    pub body: Vec<u8>,
}

impl Sealed {
    pub fn new(key: &Unlocked, entry: Entry, content: &Content) -> Result<Self> {
        let body_key = Secret::new(random());
        let mut head = Zeroizing::new(body_key.to_vec());
        for text in std::iter::once(&content.label).chain(&content.tags) {
            head.extend(text.bytes().chain([END as u8]));
        }
        let padded = head.len().next_multiple_of(HEAD_BLOCK);
        head.resize(padded, END as u8);
        Ok(Self {
            head: Head(head).seal(key, &entry)?,
            body: Cipher::new(&body_key).seal(&content.body, &associated_data(&entry, Part::Body)),
            entry,
        })
    }

    pub fn open(&self, key: &Unlocked) -> Result<Record> {
        let entry = &self.entry;
        let head = Head::open(key, entry, &self.head)?;
        let (label, tags) = head.names(entry)?;
        let body = head.0.first_chunk().and_then(|body_key| {
            Cipher::new(body_key).open(&self.body, &associated_data(entry, Part::Body))
        });
        let content = Content {
            label: label.into(),
            tags: tags.map(String::from).collect(),
            body: body.ok_or_else(|| damaged(entry))?,
        };
        Ok(Record { entry: entry.clone(), content })
    }
}

/// A decrypted head.
pub struct Head(Zeroizing<Vec<u8>>);

impl Head {
    pub fn open(key: &Unlocked, entry: &Entry, sealed: &[u8]) -> Result<Self> {
        let (marks, sealed) = sealed.split_first_chunk().ok_or_else(|| damaged(entry))?;
        let plaintext = key.heads.open(sealed, &Self::associated_data(entry, marks));
        plaintext.map(Self).ok_or_else(|| damaged(entry))
    }

    pub fn seal(&self, key: &Unlocked, entry: &Entry) -> Result<Vec<u8>> {
        let marks = blind_index::new(&key.master, self.names(entry)?.1);
        let sealed = key.heads.seal(&self.0, &Self::associated_data(entry, &marks));
        Ok([&marks[..], &sealed].concat())
    }

    fn associated_data(entry: &Entry, marks: &Marks) -> Vec<u8> {
        [&marks[..], &associated_data(entry, Part::Head)].concat()
    }

    /// The label and the tags.
    pub fn names(&self, entry: &Entry) -> Result<(&str, impl Iterator<Item = &str> + Clone)> {
        let text = self.0.get(32..).and_then(|bytes| str::from_utf8(bytes).ok());
        let (label, tags) =
            text.and_then(|text| text.split_once(END)).ok_or_else(|| damaged(entry))?;
        Ok((label, tags.split(END).take_while(|tag| !tag.is_empty())))
    }
}
